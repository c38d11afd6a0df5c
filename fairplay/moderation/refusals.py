"""The ways in which a request is refused. Each carries its HTTP status and a catalog message."""

from typing import Any, ClassVar

from fairplay.core.errors import FairplayError
from fairplay.core.messages.catalog import message, render


class RefusalError(FairplayError):
    """``said`` can be put into any language; ``name`` is its key in the section ``refusal``."""

    status: ClassVar[int]

    def __init__(self, name: str, /, **values: Any) -> None:
        self.name = name
        self.said = message(f"refusal.{name}", **values)
        super().__init__(render(self.said))


class UnknownActorError(RefusalError):
    status = 401


class ForbiddenError(RefusalError):
    status = 403


class NotFoundError(RefusalError):
    status = 404


class ConflictError(RefusalError):
    status = 409


class TooLargeError(RefusalError):
    status = 413


class InvalidError(RefusalError):
    status = 422


class TooManyError(RefusalError):
    status = 429
