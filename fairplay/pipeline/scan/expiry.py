"""This module erases expired addresses and devices after a scan."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime

from sqlalchemy.exc import DBAPIError

from fairplay.moderation.operations.erasure import erase_expired
from fairplay.store.erasure import Erased
from fairplay.store.workspace import Workspace


@contextmanager
def expiring_afterwards(
    workspace: Workspace, now: datetime, tell: Callable[[Erased], None]
) -> Iterator[None]:
    """Erase expired data when the block ends, and call ``tell`` with the amount erased.

    Personal data must expire even while scans keep failing, so this also happens after an error. It
    does not happen after Ctrl-C or SIGTERM, which ask the program to stop at once.
    """

    def expire() -> None:
        tell(erase_expired(workspace.db, workspace.settings.privacy, now))

    try:
        yield
    except Exception:
        with suppress(DBAPIError, OSError):  # The scan's own error is the one to report.
            expire()
        raise
    expire()
