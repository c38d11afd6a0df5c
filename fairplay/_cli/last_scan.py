"""What the commands that read the last scan share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay._cli.listing import open_for_listing

if TYPE_CHECKING:
    from fairplay._store.scans import Published
    from fairplay._workspace import Workspace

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


@contextmanager
def last_scan() -> Iterator[tuple["Workspace", "Published | None"]]:
    from fairplay._store.scans import published

    with open_for_listing() as workspace, published(workspace.db) as last:
        yield workspace, last
