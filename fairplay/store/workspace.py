"""This module opens the workspace of a command: its home folder, settings and database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from fairplay.core.errors import FairplayError
from fairplay.core.settings import Environment, Settings
from fairplay.store.database import WAIT_SECONDS, open_database
from fairplay.store.journal import ensure_journal
from fairplay.store.private_files import PRIVATE_FOLDER, make_private


@dataclass(frozen=True, slots=True)
class Workspace:
    home: Path
    settings: Settings
    db: Engine


@contextmanager
def open_workspace(
    environment: Environment, *, create: bool = True, wait: float = WAIT_SECONDS
) -> Iterator[Workspace]:
    """Open the home and the database.

    A missing database is created if ``create`` is true, and is refused otherwise.
    """
    home = environment.home
    if create or home.exists():
        _make_home(home)
    db = open_database(home, environment.database_url, create=create, wait=wait)
    try:
        _make_home(home)  # Caches need a home even if the database lies elsewhere.
        make_private(home / "cache")
        if create:
            ensure_journal(db)
        yield Workspace(home, environment.settings, db)
    finally:
        db.dispose()


def _make_home(home: Path) -> None:
    """Create a private home. An existing folder keeps its mode, as it may hold other things."""
    try:
        home.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
    except OSError as error:
        why = "it is a file" if home.is_file() else error.strerror
        raise FairplayError(
            f"cannot use {home} as the home folder (FAIRPLAY_HOME): {why}"
        ) from None
