"""Reading a request's body within a limit."""

from fastapi import Request
from starlette.types import Message

from fairplay.moderation.refusals import TooLargeError

FORM_BYTES = 1 << 20  # For everything but tables.


async def with_body(request: Request, most: int) -> Request:
    """The same request with its body read. The limit holds whatever length it declares."""
    declared, size = request.headers.get("content-length", ""), 0
    if declared.isdecimal() and int(declared[:20]) > most:
        raise TooLargeError("body_size", most=most)

    async def receive() -> Message:
        nonlocal size
        part = await request.receive()
        size += len(part.get("body", b""))
        if size > most:
            raise TooLargeError("body_size", most=most)
        return part

    limited = Request(request.scope, receive)
    await limited.body()
    return limited
