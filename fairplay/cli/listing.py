"""This module opens the database, or the last published scan, for a command that only reads."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay.cli.output import note

if TYPE_CHECKING:
    from fairplay.store.scans import Published
    from fairplay.store.workspace import Workspace

NO_SCAN = "No scan has finished yet. Run `fairplay scan FILE`."

AccountOption: TypeAlias = Annotated[
    str | None, typer.Option("--account", metavar="ID", help="Only this account.")
]
GameOption: TypeAlias = Annotated[
    str | None, typer.Option("--game", metavar="NAME", help="Only this game.")
]
LimitOption: TypeAlias = Annotated[
    int | None,
    typer.Option("--limit", min=0, max=10**9, metavar="N", help="Only the first N rows."),
]


def time_option(option: str, text: str | None, zone: tzinfo) -> datetime | None:
    """Read the time that an option was given. A time without an offset is in ``zone``."""
    from fairplay.records.times import read_time

    try:
        return None if text is None else read_time(text, zone)
    except ValueError as error:
        raise typer.BadParameter(f"{text!r} {error}", param_hint=option) from None


@contextmanager
def open_for_listing() -> Iterator["Workspace"]:
    """Open the workspace without creating a database.

    If there is none, warn and give an empty temporary one, so that scripts get an empty list.
    """
    from fairplay.core.settings_loading import load_environment
    from fairplay.store.database import NoDatabaseError
    from fairplay.store.workspace import open_workspace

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


@contextmanager
def last_scan() -> Iterator[tuple["Workspace", "Published | None"]]:
    """Give the workspace and its published scan, which is None before the first scan."""
    from fairplay.store.scans import published

    with open_for_listing() as workspace, published(workspace.db) as last:
        yield workspace, last
