"""This module logs each request, and answers one that fails with a bug."""

import logging
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairplay.web.problems import problem

_log = logging.getLogger("fairplay.web")


class RequestLog:
    """Logs each request, and answers one that fails with a bug.

    The log has the route's pattern. It never has the path, the query or the client's address, which
    may be personal data.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, request, status = time.perf_counter(), secrets.token_hex(6), None

        async def send_noting(part: Message) -> None:
            nonlocal status
            if part["type"] == "http.response.start":
                status, headers = part["status"], MutableHeaders(scope=part)
                headers["X-Request-Id"] = request
                headers["X-Content-Type-Options"] = "nosniff"
                headers.setdefault("Cache-Control", "no-store")
            await send(part)

        try:
            await self._app(scope, receive, send_noting)
        except Exception:
            _log.exception("request failed", extra={"fields": {"request": request}})
            if status is None:
                detail = f"Fairplay failed. Its log has the cause, under the request {request}."
                await problem(500, "bug", detail)(scope, receive, send_noting)
        route, actor = scope.get("route"), scope.get("state", {}).get("actor")
        fields = {
            "request": request,
            "method": route and scope["method"],
            "route": getattr(route, "path", None),
            "status": status,
            "actor": actor and actor.name,
            "ms": round((time.perf_counter() - began) * 1000, 1),
        }
        _log.info("request", extra={"fields": fields})
