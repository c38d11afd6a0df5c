"""What every command works in: the home folder, the settings and the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from fairplay._errors import FairplayError
from fairplay._settings import Environment, Settings
from fairplay._store.database import open_database


@dataclass(frozen=True, slots=True)
class Workspace:
    home: Path
    settings: Settings
    db: Engine


@contextmanager
def open_workspace(environment: Environment) -> Iterator[Workspace]:
    """Open the home and the database, making them if this is their first use."""
    home = environment.home
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds personal data.
    except OSError as error:
        why = "it is a file" if home.is_file() else error.strerror
        raise FairplayError(
            f"cannot use {home} as the home folder (FAIRPLAY_HOME): {why}"
        ) from None
    db = open_database(home, environment.database_url)
    try:
        yield Workspace(home, environment.settings, db)
    finally:
        db.dispose()
