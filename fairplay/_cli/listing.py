"""Opening the database for a command that only lists what it holds."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fairplay._cli.output import note

if TYPE_CHECKING:
    from fairplay._workspace import Workspace


@contextmanager
def open_for_listing() -> Iterator["Workspace"]:
    """Where there is no database, say so and make none. Scripts still get their empty list."""
    from fairplay._settings import load_environment
    from fairplay._store.database import NoDatabaseError
    from fairplay._workspace import open_workspace

    environment = load_environment()
    with ExitStack() as stack:
        try:
            workspace = stack.enter_context(open_workspace(environment, create=False))
        except NoDatabaseError as error:
            note(f"warning: {error}")
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fairplay-")))
            empty = replace(environment, home=folder, database_url=None)
            workspace = stack.enter_context(open_workspace(empty))
        yield workspace
