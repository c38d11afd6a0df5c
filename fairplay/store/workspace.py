"""What every command works in: the home folder, the settings and the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from fairplay.core.errors import FairplayError
from fairplay.core.settings import Environment, Settings
from fairplay.store.database import WAIT_SECONDS, open_database


@dataclass(frozen=True, slots=True)
class Workspace:
    home: Path
    settings: Settings
    db: Engine


@contextmanager
def open_workspace(
    environment: Environment, *, create: bool = True, wait: float = WAIT_SECONDS
) -> Iterator[Workspace]:
    """Open the home and the database. On their first use ``create`` them, or else refuse."""
    home = environment.home
    if create or home.exists():
        _make_home(home)
    db = open_database(home, environment.database_url, create=create, wait=wait)
    try:
        _make_home(home)  # A database that lies elsewhere still needs one for its caches.
        yield Workspace(home, environment.settings, db)
    finally:
        db.dispose()


def _make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds personal data.
    except OSError as error:
        why = "it is a file" if home.is_file() else error.strerror
        raise FairplayError(
            f"cannot use {home} as the home folder (FAIRPLAY_HOME): {why}"
        ) from None
