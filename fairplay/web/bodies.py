"""This module reads a request's body under Starlette's size limit."""

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.types import Message, Receive, Scope, Send

from fairplay.moderation.refusals import TooLargeError

FORM_BYTES = 1 << 20  # The limit for every body except a delivery of tables.


async def with_body(request: Request, max_bytes: int) -> Request:
    """Return the same request with its body read, or raise `TooLargeError`.

    The middleware wraps only the reading. Around a whole route it would answer in plain text,
    and our clients are promised a problem document or a page.
    """
    limited = request

    async def read(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal limited
        limited = Request(scope, receive)
        try:
            await limited.body()
        except HTTPException:
            raise TooLargeError("body_size", most=max_bytes) from None

    await RequestBodyLimitMiddleware(read, max_bytes)(request.scope, request.receive, _send_nothing)
    return limited


async def _send_nothing(message: Message) -> None:
    raise AssertionError("reading a body sends no response")
