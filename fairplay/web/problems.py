"""This module answers every error of the API with a problem document (RFC 9457)."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy import exc
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from fairplay.core.messages.catalog import render
from fairplay.moderation.refusals import RefusalError
from fairplay.records.fields import storable
from fairplay.store.scrubbing import UnfinishedErasureError
from fairplay.web.schemas import reference_to

_MEDIA_TYPE = "application/problem+json"
_FAULTS_TOLD = 10

_log = logging.getLogger("fairplay.web")


class ProblemDocument(BaseModel):
    """An error. `code` names the cause for programs, and `detail` explains it to people."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str


_CONTENT = {_MEDIA_TYPE: {"schema": reference_to(ProblemDocument)}}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "Refused", "content": _CONTENT},
    "503": {"description": "The database is out of reach", "content": _CONTENT},
}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    title = HTTPStatus(status).phrase
    body = ProblemDocument(title=title, status=status, detail=storable(detail), code=code)
    return JSONResponse(body.model_dump(), status, headers, _MEDIA_TYPE)


def answer_with_problems(app: FastAPI) -> None:
    """Register the handlers of expected errors. `RequestLog` logs and answers all others."""

    @app.exception_handler(RefusalError)
    async def refused(request: Request, error: RefusalError) -> Response:
        challenge = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
        site = request.app.state.workspace.settings.site
        # Only the limit on reports is shown to players, so only it is in the site's language.
        language = site.language if error.name == "reports" else "en"
        return problem(error.status, error.name, render(error.said, language, site.zone), challenge)

    @app.exception_handler(HTTPException)
    async def misdirected(_: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        return problem(error.status_code, code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        # The answer never quotes the wrong value, because it may be an address.
        faults = error.errors()[:_FAULTS_TOLD]
        detail = "; ".join(f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in faults)
        if faults[0]["loc"][0] == "path":
            return problem(404, "not_found", detail)
        return problem(422, "malformed", detail)

    @app.exception_handler(ClientDisconnect)
    async def abandoned(_: Request, error: ClientDisconnect) -> Response:
        return problem(400, "cut_short", "The body broke off.")

    @app.exception_handler(UnfinishedErasureError)
    async def unfinished(_: Request, error: UnfinishedErasureError) -> Response:
        _log.warning("erasure unfinished")
        return problem(503, "erasure_unfinished", str(error), {"Retry-After": "60"})

    @app.exception_handler(exc.OperationalError)
    @app.exception_handler(exc.TimeoutError)
    async def unavailable(_: Request, error: Exception) -> Response:
        _log.error("database unavailable", exc_info=error)
        detail = (
            "The database is busy, full, read-only or out of reach. It is safe to send this again."
        )
        return problem(503, "database", detail, {"Retry-After": "5"})
