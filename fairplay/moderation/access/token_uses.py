"""This module records when each token was last used, without making any request write or wait."""

import threading
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Engine, exc, update

from fairplay.store.case_schema import tokens
from fairplay.store.database import writing

SAVE_SECONDS = 30  # The service saves the uses this often, and once more when it stops.
_WAIT_SECONDS = 2  # If the write lock stays busy for this long, the next save tries again.


class TokenUses:
    """Keeps the latest use of each token in memory until it is saved."""

    def __init__(self, db: Engine) -> None:
        self._db = db
        self._lock = threading.Lock()
        self._unsaved: dict[int, datetime] = {}

    def note(self, token_id: int, now: datetime) -> None:
        with self._lock:
            self._unsaved[token_id] = now

    def save(self) -> None:
        """Write the unsaved uses. They stay in memory if the database is busy or out of reach."""
        with self._lock:
            uses = dict(self._unsaved)
        if not uses:
            return
        with suppress(exc.OperationalError, exc.TimeoutError):
            with writing(self._db, wait=_WAIT_SECONDS) as tx:
                for token_id, at in uses.items():
                    tx.execute(update(tokens).filter_by(id=token_id).values(last_used_at=at))
            with self._lock:
                self._unsaved = dict(self._unsaved.items() - uses.items())
