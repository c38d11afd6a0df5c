"""This module defines the options that say how to read files and a site's SQL database."""

import functools
import inspect
import re
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from fairplay.records.options import (
    AS_FOUND,
    DateOrder,
    DecimalMark,
    ReadOptionError,
    ReadOptions,
    parse_options,
)


def _read_options(
    *,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TITLE",
            help="Read the column with this title as NAME, as in account=Who. May be repeated.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="TITLE", help="Do not read this column or field. May be repeated."),
    ] = None,
    unrated: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TITLE=VALUE",
            help="Games with this value are not rated, as in League=no. May be repeated.",
        ),
    ] = None,
    split_by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TITLE",
            help="Rows that differ in this column, such as Round, are different tables.",
        ),
    ] = None,
    game: Annotated[
        str | None, typer.Option(metavar="NAME", help="The game of results that name none.")
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(case_sensitive=False, help="The order of dates such as 01/03/2026."),
    ] = None,
    lowest_wins: Annotated[
        bool, typer.Option("--lowest-wins", help="The lowest score is the best, as in golf.")
    ] = False,
    decimal: Annotated[
        DecimalMark | None,
        typer.Option(case_sensitive=False, help="The decimal mark of scores such as 1,250."),
    ] = None,
    encoding: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The text's encoding, such as cp949 or cp1252."),
    ] = None,
    date: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"],
            metavar="YYYY-MM-DD",
            help="The day of a sheet that has no dates. Its rows are rated in their order.",
        ),
    ] = None,
) -> ReadOptions:
    if game == "":
        raise typer.BadParameter("a game needs a name", param_hint="--game")
    try:
        return parse_options(
            column=column,
            ignore=ignore,
            unrated=unrated,
            split_by=split_by,
            game=game,
            date_order=date_order,
            lowest_wins=lowest_wins,
            decimal=decimal,
            encoding=encoding,
            date=date.date() if date else None,
        )
    except ReadOptionError as error:
        raise typer.BadParameter(error.reason, param_hint=f"--{error.option}") from None


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's parameter ``reading`` by a command-line option for each of its fields.

    The command still receives one `ReadOptions`.
    """
    options = inspect.signature(_read_options).parameters
    own = [
        each for each in inspect.signature(command).parameters.values() if each.name != "reading"
    ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = _read_options(**{name: given.pop(name) for name in options})
        command(**given, reading=reading)

    parameters = [*own, *options.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


if TYPE_CHECKING:
    from fairplay.records.sql.source import SqlSource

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
    """Return the site's database that the options name, or None if they name none."""
    if sql is None and query is None and moves_query is None:
        return None
    if sql is None or query is None:
        raise typer.BadParameter("a database is read with --sql URL and --query FILE together")
    if reading != AS_FOUND:
        raise typer.BadParameter(
            "--column, --game and the like are for files; with --sql, let the query do that"
        )

    from fairplay.records.sql.source import SqlSource, read_query
    from fairplay.records.urls import read_source_url

    moves = read_query(moves_query) if moves_query else None
    return SqlSource(read_source_url(sql, "--sql"), read_query(query), moves)


def refuse_urls(paths: Sequence[Path], command: str) -> None:
    """Refuse a database URL given as a file, since a file error would print its password."""
    if any(re.match(r"(postgres|sqlite|mysql|mariadb)[\w+]*:/", str(path)) for path in paths):
        raise typer.BadParameter(
            f"to read a database, use `fairplay {command} --sql URL --query FILE`"
        )
