"""This module defines the errors that refuse a request, each with an HTTP status and a message."""

from typing import Any, ClassVar

from fairplay.core.errors import FairplayError
from fairplay.core.messages.catalog import message, render


class RefusalError(FairplayError):
    """A refused request.

    ``name`` is the message's key in the catalog section ``refusal``, and ``said`` is the message,
    which can be rendered in any language.
    """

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


class ProviderError(RefusalError):
    """The identity provider failed. The status is not 502, whose page many proxies replace."""

    status = 503
