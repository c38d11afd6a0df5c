"""New SQLite databases with the current schema, which are copied instead of migrated."""

import tempfile
from functools import cache
from pathlib import Path

from fairplay.store.database import open_database
from fairplay.store.private_files import PRIVATE_FILE


def migrated_database(file: Path) -> Path:
    """Put an empty database of the current schema at this path, unless a file is there."""
    if not file.exists():
        file.touch(PRIVATE_FILE)
        file.write_bytes(_template())
    return file


def migrated_home(home: Path) -> Path:
    """Give a home its default database, so that opening the home runs no migration."""
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    migrated_database(home / "fairplay.db")
    return home


@cache
def _template() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        open_database(Path(folder)).dispose()
        return Path(folder, "fairplay.db").read_bytes()
