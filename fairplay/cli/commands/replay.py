"""This module defines the command ``fairplay replay``."""

import pickle
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fairplay.cli.causes import SummaryOption, print_listing, print_summary_rows, summary_lines
from fairplay.cli.output import (
    Format,
    FormatOption,
    Row,
    counted,
    note,
    print_rows,
    progress_bar,
    say,
)
from fairplay.cli.source_options import (
    MovesQueryOption,
    QueryOption,
    SqlOption,
    refuse_urls,
    sql_source_of,
    with_read_options,
)
from fairplay.core.errors import FairplayError
from fairplay.records.options import AS_FOUND, ReadOptions

if TYPE_CHECKING:
    from fairplay.records.checking import Replayed
    from fairplay.records.files import FilePart
    from fairplay.replay.calling import CallModel
    from fairplay.store.voids import Void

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
    summary: SummaryOption = False,
    format: FormatOption = Format.TABLE,
    reading: ReadOptions = AS_FOUND,
) -> None:
    """Check records against the rules, or show one table move by move.

    Nothing is stored. Several records are summarised by cause, and then listed one on each line.
    """
    from fairplay.cli.walkthrough import print_walkthrough
    from fairplay.records.files import FilePart, read_parts

    if file is not None and sql is not None:
        raise typer.BadParameter("give either a FILE, or --sql URL with --query FILE")
    source, check = sql_source_of(sql, query, moves_query, reading), _Check()
    extra: Row = {}
    calls = None
    name = source.name if source else file
    if source is not None:
        from fairplay.core.settings_loading import load_environment

        settings = load_environment().settings
        read = source.read(settings.site.zone, settings.sql)
        results = check.parts([FilePart(source.name, (entry for entry, _ in read))], table)
    elif file is not None:
        refuse_urls([file], "replay")
        parts = read_parts(file, reading, check.found.warn_of_source)
        results = check.parts(parts, table)
    elif table is not None:
        stored, void, calls = _from_store(table)
        results, extra = iter([check.counted(stored, "the store", None)]), {"void": bool(void)}
        if void:
            tell = say if format is Format.TABLE else note
            tell(f"VOID since {void.at:%Y-%m-%d %H:%M} UTC, by {void.actor}: {void.reason}")
    else:
        raise typer.BadParameter("give a FILE, --sql URL, or --table ID for a stored table")
    first = list(islice(results, 2))
    results = chain(first, results)
    if not first and (check.failures or table is not None):
        check.print_summary(note)
        check.raise_failures()
        raise FairplayError(f"{name} holds no table {table!r}")

    if format is not Format.TABLE and not summary:
        print_rows(({**_row(each), **extra} for each in results), (*_COLUMNS, *extra), format)
        check.print_summary(note)
    elif format is not Format.TABLE:
        deque(results, maxlen=0)
        found = check.found
        print_summary_rows(found.refusals, found.warnings, found.discrepancies, format)
    elif not first:
        check.print_summary(note)
        note(f"{name} holds no records.")
    elif (len(first) == 1 or table is not None) and not summary:
        for result in results:
            print_walkthrough(result, calls)
        sys.stdout.flush()
        check.print_summary(note)
    else:
        _print_summary_first(check, results, listed=not summary)
    check.raise_failures()
    raise typer.Exit(3 if check.invalid else 0)


class _Check:
    """This class counts the records that have been replayed so far, and their faults."""

    def __init__(self) -> None:
        from fairplay.records.summary import Summary

        self.found = Summary()
        self.records = self.invalid = 0
        self.failures: list[FairplayError] = []

    def parts(self, parts: Iterable["FilePart"], table: str | None) -> Iterator["Replayed"]:
        """Replay each part's records. A part that breaks off is added to ``failures``, so that the
        listing can still be completed.
        """
        from fairplay.core.settings_loading import load_environment
        from fairplay.records.checking import replay_entries
        from fairplay.records.record import SourceError

        zone = load_environment().settings.site.zone
        for name, entries, columns, _ in parts:
            if columns:
                note(f"{name}: {columns}")
            try:
                for entry in entries:
                    for result in replay_entries([entry], zone, table):
                        yield self.counted(result, name, entry.line)
            except SourceError as error:
                self.failures.append(SourceError(f"{name}: {error}"))

    def counted(self, result: "Replayed", file: str, line: int | None) -> "Replayed":
        """Add a result to the counts, and return it."""
        record, outcome, error = result
        self.records += 1
        if error:
            self.invalid += 1
            self.found.refuse(file, error.line or line, error.table_id, error.move, error.fault)
        if record:
            for warning in record.warnings:
                self.found.warn(file, line, record.table_id, warning)
            self.found.note(record.table_id, outcome.discrepancies if outcome else ())
        return result

    def print_summary(self, print_line: Callable[[str], None]) -> None:
        """Pass each line of the summary to a function that prints it."""
        found = self.found
        causes = found.refusals, found.warnings, found.discrepancies
        for line in summary_lines(*causes, refused="invalid"):
            print_line(line)

    def raise_failures(self) -> None:
        """If any source could not be read, print the errors and raise the last one."""
        for failure in self.failures[:-1]:
            note(f"error: {failure}")
        if self.failures:
            raise self.failures[-1]


def _print_summary_first(check: _Check, results: Iterator["Replayed"], *, listed: bool) -> None:
    """Print the summary and then the listing. The rows wait in a temporary file until all are
    counted.
    """
    with tempfile.SpooledTemporaryFile(1 << 20) as rows:
        with progress_bar("Checking") as show:
            for result in results:
                if listed:
                    pickle.dump(_row(result), rows)
                if not check.records % 500:
                    show(counted(check.records, "record"), None)
        counts = f"{check.records - check.invalid:,} valid, {check.invalid:,} invalid"
        say(f"Checked {counted(check.records, 'record')}: {counts}.")
        say()
        check.print_summary(say)
        if listed:
            rows.seek(0)
            print_listing(
                (pickle.load(rows) for _ in range(check.records)), check.records, _COLUMNS
            )
            sys.stdout.flush()
            note(f"{check.invalid:,} invalid. Add --table ID to see one table move by move.")


def _from_store(table: str) -> tuple["Replayed", "Void | None", "CallModel"]:
    from fairplay.core.settings_loading import load_environment
    from fairplay.moderation.cases.cited_moves import site_call_model
    from fairplay.records.checking import Replayed, fallback_cause, replay_record
    from fairplay.records.record import InvalidRecordError
    from fairplay.store.database import reading
    from fairplay.store.tables import read_fallback_reason, read_table
    from fairplay.store.voids import read_void
    from fairplay.store.workspace import open_workspace

    with open_workspace(load_environment(), create=False) as workspace:
        record = read_table(workspace.db, table)
        reason = read_fallback_reason(workspace.db, record.table_id) if record else None
        with reading(workspace.db) as tx:
            void = read_void(tx, record.table_id) if record else None
        calls = site_call_model(workspace)
    if record is None:
        raise FairplayError(f"no table {table!r} is stored; it may be in `fairplay quarantine`")
    result = replay_record(record)
    if reason and not result.error:
        error = InvalidRecordError(fallback_cause(record), reason, record.table_id)
        result = Replayed(record, error=error)
    return result, void, calls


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
