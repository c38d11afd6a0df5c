"""``fairplay replay``."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay._cli.output import Format, FormatOption, Row, note, print_rows
from fairplay._cli.reading import with_read_options
from fairplay._cli.sql_options import (
    MovesQueryOption,
    QueryOption,
    SqlOption,
    refuse_urls,
    sql_source_of,
)
from fairplay._errors import FairplayError
from fairplay._records.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from fairplay._records.checking import Replayed
    from fairplay._records.entries import Entry

_COLUMNS = ("table_id", "valid", "chips", "ranks", "move", "reason", "net", "unpaid")


@with_read_options
def replay(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", readable=False, help="Records to check; - is standard input."
        ),
    ] = None,
    table: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Show this table: from FILE, or else from the store."),
    ] = None,
    sql: SqlOption = None,
    query: QueryOption = None,
    moves_query: MovesQueryOption = None,
    format: FormatOption = Format.TABLE,
    reading: ReadOptions = AS_FOUND,
) -> None:
    """Check records against the rules, or show one table move by move.

    Stores nothing. A file of several records is listed, a line for each.
    """
    from fairplay._cli.walkthrough import print_walkthrough

    failures: list[FairplayError] = []
    if file is not None and sql is not None:
        raise typer.BadParameter("give either a FILE, or --sql URL with --query FILE")
    source = sql_source_of(sql, query, moves_query, reading)
    name = source.name if source else file
    if source is not None:
        parts = [(source.name, (entry for entry, _ in source.read()))]
        results = _from_parts(parts, table, failures)
    elif file is not None:
        from fairplay._records.files import read_parts

        refuse_urls([file], "replay")
        files = read_parts(file, reading, lambda warning: note(f"warning: {warning}"))
        results = _from_parts(files, table, failures)
    elif table is not None:
        results = iter([_from_store(table)])
    else:
        raise typer.BadParameter("give a FILE, --sql URL, or --table ID for a stored table")
    first = list(islice(results, 2))
    if not first:
        _raise_any(failures)
    if not first and table is not None:
        raise FairplayError(f"{name} holds no table {table!r}")

    invalid = 0

    def tallied() -> Iterator["Replayed"]:
        nonlocal invalid
        for result in chain(first, results):
            invalid += result.error is not None
            yield result

    if format is Format.TABLE and (len(first) == 1 or table is not None):
        for result in tallied():
            print_walkthrough(result)
    else:
        print_rows(map(_row, tallied()), _COLUMNS, format, empty=f"{name} holds no records.")
        if format is Format.TABLE and first:
            note(f"{invalid:,} invalid. Add --table ID to see one table move by move.")
    _raise_any(failures)
    raise typer.Exit(3 if invalid else 0)


def _raise_any(failures: list[FairplayError]) -> None:
    for failure in failures[:-1]:
        note(f"error: {failure}")
    if failures:
        raise failures[-1]


def _from_parts(
    parts: Iterable[tuple[str, Iterable["Entry"]]], table: str | None, failures: list[FairplayError]
) -> Iterator["Replayed"]:
    """A file that breaks off adds to ``failures``, so that the listing so far is still closed."""
    from fairplay._records.checking import replay_entries
    from fairplay._records.record import SourceError
    from fairplay._settings import load_environment

    zone = load_environment().settings.site.zone
    for name, entries in parts:
        try:
            yield from replay_entries(entries, zone, table)
        except SourceError as error:
            failures.append(SourceError(f"{name}: {error}"))


def _from_store(table: str) -> "Replayed":
    from fairplay._records.checking import replay_record
    from fairplay._scan.workspace import open_workspace
    from fairplay._settings import load_environment
    from fairplay._store.tables import read_table

    with open_workspace(load_environment()) as workspace:
        record = read_table(workspace.db, table)
    if record is None:
        raise FairplayError(f"no table {table!r} is stored; it may be in `fairplay quarantine`")
    return replay_record(record)


def _row(result: "Replayed") -> Row:
    record, outcome, error = result
    if error:
        return {
            "table_id": error.table_id,
            "valid": False,
            "move": error.move,
            "reason": error.reason,
        }
    assert record is not None
    ranks = [seat.rank for seat in record.seats]
    row: Row = {"table_id": record.table_id, "valid": True, "chips": outcome and outcome.chips}
    if outcome and outcome.net:
        return {**row, "net": outcome.net, "ranks": ranks, "unpaid": outcome.unpaid}
    return {**row, "ranks": ranks}
