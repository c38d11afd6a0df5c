"""This module assembles the console, as a separate application whose errors are HTML pages."""

import logging
from collections.abc import Sequence

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from sqlalchemy import exc
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fairplay.core.messages.catalog import Message as Said
from fairplay.moderation.refusals import RefusalError
from fairplay.store.workspace import Workspace
from fairplay.web.admission import Writers
from fairplay.web.console import (
    accounts,
    cases,
    connections,
    decisions,
    labels,
    periods,
    quarantine,
    queue,
    records,
    reviews,
    second_factor,
    signing_in,
    single_sign_on,
    viewer,
)
from fairplay.web.console.rendering import page

ROUTERS = tuple(
    part.router
    for part in (
        signing_in,
        second_factor,
        single_sign_on,
        queue,
        cases,
        decisions,
        reviews,
        labels,
        viewer,
        accounts,
        connections,
        records,
        periods,
        quarantine,
    )
)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}

_log = logging.getLogger("fairplay.web")


def create_console(workspace: Workspace) -> ASGIApp:
    app = FastAPI(openapi_url=None)
    app.state.workspace = workspace
    app.state.writers = Writers(workspace.settings.service.lock_timeout_seconds)
    for router in ROUTERS:
        app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("fairplay.web.console", "static")]))
    _answer_with_pages(app)
    return _WithHeaders(app)


def _answer_with_pages(app: FastAPI) -> None:
    def error_page(
        request: Request, status: int, cause: Said | str, fields: Sequence[str] = ()
    ) -> Response:
        """Render an error page.

        ``cause`` is a refusal's message, or the name of one of the console's own errors.
        """
        typed = getattr(request.state, "typed", None)
        return page(
            request, "error", status, status=status, cause=cause, fields=fields, typed=typed
        )

    @app.exception_handler(RefusalError)
    def refused(request: Request, error: RefusalError) -> Response:
        return error_page(request, error.status, error.said)

    @app.exception_handler(HTTPException)
    def misdirected(request: Request, error: HTTPException) -> Response:
        return error_page(request, error.status_code, "no_page")

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        fields = sorted({str(fault["loc"][1]) for fault in error.errors() if fault["loc"][1:]})
        return error_page(request, 422, "malformed", fields)

    @app.exception_handler(exc.OperationalError)
    @app.exception_handler(exc.TimeoutError)
    async def unavailable(request: Request, error: Exception) -> Response:
        _log.error("database unavailable", exc_info=error)
        return error_page(request, 503, "database")

    # Starlette raises the error again afterwards, and `RequestLog` then logs it.
    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> Response:
        return error_page(request, 500, "bug")


class _WithHeaders:
    """Adds the security headers to every response of the console."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(part: Message) -> None:
            if part["type"] == "http.response.start":
                MutableHeaders(scope=part).update(_HEADERS)
            await send(part)

        await self._app(scope, receive, send_with_headers)
