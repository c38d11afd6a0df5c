"""This module logs each request, and decides how many requests run at once."""

import asyncio
import inspect
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager

from fastapi import Request
from sqlalchemy import exc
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


# Nearly every page is ready within this many seconds. One that is not stops holding up the others.
_TURN_SECONDS = 0.05


class ReadersInTurn:
    """Answers quick GET requests one after another, which on SQLite takes far less CPU time.

    SQLite's driver gives up Python's interpreter lock for each row that it reads. Threads that read
    at once therefore spend most of their time in handing that lock to each other.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._turn = app, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "GET":
            await self._app(scope, receive, send)
            return
        await self._turn.acquire()
        with ExitStack() as turn:
            turn.callback(self._turn.release)
            timer = asyncio.get_running_loop().call_later(_TURN_SECONDS, turn.close)
            turn.callback(timer.cancel)

            async def send_after_turn(part: Message) -> None:
                turn.close()  # A slow client holds up nobody.
                await send(part)

            await self._app(scope, receive, send_after_turn)


# The API and the console each admit this many writers, out of Starlette's 40 threads.
_AT_ONCE = 12


class Writers:
    """Limits how many requests that may write run at once. The others wait without a thread.

    A request that waits for the database's write lock holds a thread while it waits. Without this
    limit, such requests could leave no thread for the readers.
    """

    def __init__(self, wait: float) -> None:
        self._wait, self._places = wait, asyncio.Semaphore(_AT_ONCE)

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[None]:
        """Wait until this request may run.

        The caller must have read the body already. Otherwise slow senders could use up the limit.
        """
        if request.method == "GET" or inspect.iscoroutinefunction(request.scope["endpoint"]):
            yield
            return
        try:
            async with asyncio.timeout(self._wait):
                await self._places.acquire()
        except TimeoutError:
            raise exc.TimeoutError("too many requests are waiting to write") from None
        try:
            yield
        finally:
            self._places.release()
