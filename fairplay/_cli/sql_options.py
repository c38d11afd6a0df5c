"""The options that name a site's database, for the commands that read one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeAlias

import typer

from fairplay._records.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from fairplay._records.sql.source import SqlSource

SqlOption: TypeAlias = Annotated[
    str | None,
    typer.Option(metavar="URL", help="Read a site's SQLite, PostgreSQL or MySQL database instead."),
]
QueryOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A SELECT with a row for each seat.")
]
MovesQueryOption: TypeAlias = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A SELECT with a row for each move.")
]


def sql_source_of(
    sql: str | None, query: Path | None, moves_query: Path | None, reading: ReadOptions
) -> "SqlSource | None":
    """None if the options name no database."""
    if sql is None and query is None and moves_query is None:
        return None
    if sql is None or query is None:
        raise typer.BadParameter("a database is read with --sql URL and --query FILE together")
    if reading != AS_FOUND:
        raise typer.BadParameter(
            "--column, --game and the like are for files; with --sql, let the query do that"
        )

    from fairplay._records.sql.source import SqlSource, read_query
    from fairplay._records.urls import read_source_url

    moves = read_query(moves_query) if moves_query else None
    return SqlSource(read_source_url(sql, "--sql"), read_query(query), moves)


def refuse_urls(paths: Sequence[Path], command: str) -> None:
    """Reporting a database's address as a missing file would print its password."""
    if any(re.match(r"(postgres|sqlite|mysql|mariadb)[\w+]*:/", str(path)) for path in paths):
        raise typer.BadParameter(
            f"to read a database, use `fairplay {command} --sql URL --query FILE`"
        )
