"""The options that say how to read files, for every command that reads them."""

import codecs
import functools
import inspect
from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

import typer

from fairplay._records.options import DateOrder, DecimalMark, ReadOptions


def _read_options(
    *,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=TITLE",
            help="Read the column with this title as NAME, as in account=Who. May be repeated.",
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
        typer.Option(metavar="NAME", help="For text that is not Unicode or CP949, such as cp1252."),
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
    from fairplay._records.sheets.titles import read_mapping

    try:
        columns = tuple(map(read_mapping, column or ()))
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="--column") from None
    if game is not None and not (game := game.strip()):
        raise typer.BadParameter("a game needs a name", param_hint="--game")
    if encoding is not None:
        try:
            "a".encode(encoding)  # Unlike a look-up, this refuses codecs that are not for text.
        except (LookupError, ValueError):
            raise typer.BadParameter(f"{encoding!r} is unknown", param_hint="--encoding") from None
        encoding = codecs.lookup(encoding).name
    day = date.date() if date else None
    return ReadOptions(columns, game, date_order, lowest_wins, decimal, encoding, day)


def with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show a command's parameter ``reading``, a `ReadOptions`, as one option for each field."""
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
