"""This module imports files and SQL sources.

It reads records in chunks, has workers check them, and stores the chunks in their original order.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from fairplay.pipeline.importing.chunks import CheckedChunk, Checker, Unchecked
from fairplay.pipeline.importing.repeated_games import warn_of_repeated_games
from fairplay.pipeline.importing.source_changes import report_source_changes
from fairplay.pipeline.move_cache import write_cache
from fairplay.pipeline.workers.spreading import spreading
from fairplay.records.causes import Fault, RecordWarning
from fairplay.records.derived_ids import PREFIX
from fairplay.records.entries import Entry
from fairplay.records.files import STANDARD_INPUT, files_in, read_parts
from fairplay.records.options import AS_FOUND, ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.sql.source import SqlSource, TableReading
from fairplay.records.summary import Summary
from fairplay.records.values import quoted
from fairplay.store.bookmarks import read_known_tables, save_bookmarks
from fairplay.store.database import writing
from fairplay.store.influxes import Channel, RecordGroup
from fairplay.store.intake import (
    Intake,
    read_alias_key,
    read_derived_ids,
    read_replayed,
    store_chunk,
)
from fairplay.store.quarantine import release_mended
from fairplay.store.workspace import Workspace

# A chunk of this many records is stored in about 0.1 seconds, during which other writers wait.
CHUNK_RECORDS = 1000
# A chunk also ends at this many characters, which bounds the memory that large records take.
_CHUNK_CHARACTERS = 8 << 20

# A progress callback receives the number of records done, and their share of the input if known.
Progress: TypeAlias = Callable[[int, float | None], None]


@dataclass(slots=True)
class ImportReport:
    """What an import did.

    ``fallbacks`` counts the stored and replaced tables that were kept as results-only. ``released``
    counts the records that left quarantine, and ``changed_at_source`` the stored tables that a SQL
    source has changed or dropped. ``failures`` describes each source that could not be read to its
    end, and ``columns`` says how each sheet was read.
    """

    stored: int = 0
    unchanged: int = 0
    replaced: int = 0
    quarantined: int = 0
    fallbacks: int = 0
    released: int = 0
    changed_at_source: int = 0
    summary: Summary = field(default_factory=Summary)
    failures: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)

    @property
    def records(self) -> int:
        return self.stored + self.unchanged + self.replaced + self.quarantined

    @property
    def problems(self) -> list[str]:
        """One example of each cause of refusal."""
        return [cause.example for cause in self.summary.refusals]

    @property
    def exit_status(self) -> int:
        """The command's exit status: 1 if a source failed, 3 if a record was refused, or else 0."""
        return 1 if self.failures else 3 if self.quarantined else 0


@dataclass(slots=True)
class _Source:
    """A file, a sheet or a SQL source, with what has been counted of it so far.

    Only a SQL source has a ``bookmark_key``.
    """

    name: str
    entries: Iterable[tuple[Entry, TableReading | None]]
    bookmark_key: str | None = None
    share_read: Callable[[], float | None] = lambda: None
    is_sheet: bool = False
    counts_repeats: bool = True  # Whether a record that is refused once more is reported.
    failure: SourceError | None = None
    records: int = 0
    stored: int = 0
    # This maps each id that was derived for a sheet without ids to its table's game and end.
    derived: dict[str, tuple[str, int]] = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # The accounts and games of a sheet.
    refused_ids: set[str] = field(default_factory=set)  # It is filled only for a SQL source.


class _Chunk(NamedTuple):
    """A part of one source. A source's last chunk may be empty."""

    source: _Source
    entries: list[Entry]
    readings: list[TableReading | None]
    share_read: float | None
    is_last: bool


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    *,
    replace: bool = False,
    results_fallback: bool = False,
    reading: ReadOptions = AS_FOUND,
    progress: Progress | None = None,
    record_group: RecordGroup | None = None,
) -> ImportReport:
    """Import files and folders in order.

    A file that cannot be read is reported, and does not stop the others.
    """
    report, meter = ImportReport(), _Meter([file for path in paths for file in files_in(path)])

    def sources() -> Iterator[_Source]:
        for path in paths:
            for part in read_parts(path, reading, report.summary.warn_of_source, meter.add):
                if part.columns:
                    report.columns.append(f"{part.name}: {part.columns}")
                entries = ((entry, None) for entry in part.entries)
                yield _Source(part.name, entries, share_read=meter.share, is_sheet=part.is_sheet)

    return _import(workspace, sources(), report, replace, results_fallback, progress, record_group)


def import_sql(
    workspace: Workspace,
    source: SqlSource,
    *,
    restart: bool = False,
    replace: bool = False,
    results_fallback: bool = False,
    progress: Progress | None = None,
    record_group: RecordGroup | None = None,
) -> ImportReport:
    """Import what is new or changed in a site's database, and report what no longer matches.

    With ``restart`` or ``replace``, the tables that have not changed are checked again too.
    """
    if _is_own_file(workspace, source):
        return ImportReport(failures=[f"{source.name}: is Fairplay's own database, not the site's"])
    db, settings, absent = workspace.db, workspace.settings, set[str]()
    known = read_known_tables(db, source.key, repeat_all=restart or replace)
    entries = source.read(settings.site.zone, settings.sql, known, absent.update)
    read = _Source(source.name, entries, source.key, counts_repeats=restart or replace)
    report = _import(
        workspace, [read], ImportReport(), replace, results_fallback, progress, record_group
    )
    if not report.failures:
        report.changed_at_source = report_source_changes(
            db, source, report.summary, absent=absent, refused=read.refused_ids, keep_absent=restart
        )
    return report


def _is_own_file(workspace: Workspace, source: SqlSource) -> bool:
    """Return whether the source is Fairplay's own SQLite file.

    Closing that file as a source would drop the locks that this process holds on it.
    """
    urls = workspace.db.url, source.url
    files = [
        Path(u.database or "").expanduser().resolve() for u in urls if u.drivername == "sqlite"
    ]
    return len(set(files)) < len(files)


class _Meter:
    """Tracks the share of the input files that has been read, if all their sizes are known."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._read = 0
        sized = all(path != STANDARD_INPUT and os.path.isfile(path) for path in paths)  # noqa: PTH113
        self._total = sum(path.stat().st_size for path in paths) if sized else 0

    def add(self, size: int) -> None:
        self._read += size

    def share(self) -> float | None:
        return min(self._read / self._total, 1.0) if self._total else None


def _import(
    workspace: Workspace,
    sources: Iterable[_Source],
    report: ImportReport,
    replace: bool,
    results_fallback: bool,
    progress: Progress | None,
    record_group: RecordGroup | None,
) -> ImportReport:
    """Check and store the sources' records, and add the outcome to ``report``."""
    settings, began = workspace.settings, datetime.now(UTC)
    record_group = record_group or RecordGroup(Channel.COMMAND, datetime.now(UTC))
    met_again: set[int] = set()
    checker = Checker(
        workspace.home, settings.site.zone, read_alias_key(workspace.db), results_fallback
    )
    chunks = (chunk for source in sources for chunk in _chunks_of(source))

    def unchecked(chunk: _Chunk) -> Unchecked:
        table_ids = filter(None, (entry.likely_id for entry in chunk.entries))
        return Unchecked(chunk.entries, read_replayed(workspace.db, table_ids))

    warn = report.summary.warn_of_source
    with spreading(
        checker, chunks, settings.scan, workspace.home, unchecked, warn
    ) as checked_chunks:
        for chunk, checked in checked_chunks:
            intake = _store(workspace, chunk, checked, replace, record_group)
            met_again.update(intake.met_again)
            _tally(report, chunk, checked, intake)
            if chunk.is_last and (sheet := chunk.source).derived:
                warn_of_repeated_games(workspace, sheet.name, sheet.derived, report.summary)
                if sheet.stored:
                    _warn_of_old_rows(workspace, sheet, began, replace, report.summary)
            if progress:
                progress(report.records, chunk.share_read)
    now = datetime.now(UTC)
    report.released += release_mended(workspace.db, began, now, met_again)
    return report


def summarise(summary: Summary, file: str, checked: CheckedChunk, intake: Intake) -> None:
    """Add a stored chunk's refusals, warnings and discrepancies to a summary."""
    for bad in intake.rejected:
        summary.refuse(file, bad.line, bad.table_id, bad.move, Fault(bad.cause, bad.reason))
    for warning in checked.warnings:
        summary.warn(file, *warning)
    line_of = {table.table_id: line for line, table, _ in checked.arrivals if table}
    for kind, earlier, name, table_id in intake.look_alikes:
        reason = (
            f"{quoted(earlier)} and {quoted(name)} differ only in case, spacing or the order of"
            f" partners, and are kept as two {kind}s"
        )
        summary.warn(file, line_of.get(table_id), table_id, RecordWarning("look_alike", reason))
    for table in intake.kept:
        summary.note(table.table_id, table.discrepancies)


def _chunks_of(source: _Source) -> Iterator[_Chunk]:
    """Cut a source into chunks. An error that ends the source is kept in ``source.failure``."""
    entries: list[Entry] = []
    readings: list[TableReading | None] = []
    size = 0
    try:
        for entry, reading in source.entries:
            entries.append(entry)
            readings.append(reading)
            size += entry.size
            if len(entries) >= CHUNK_RECORDS or size >= _CHUNK_CHARACTERS:
                yield _Chunk(source, entries, readings, source.share_read(), is_last=False)
                entries, readings, size = [], [], 0
    except SourceError as error:
        source.failure = error
    yield _Chunk(source, entries, readings, source.share_read(), is_last=True)


def _store(
    workspace: Workspace,
    chunk: _Chunk,
    checked: CheckedChunk,
    replace: bool,
    record_group: RecordGroup,
) -> Intake:
    """Store a chunk with its bookmarks in one transaction, and then cache its moves."""
    now, source, arrivals = datetime.now(UTC), chunk.source, checked.arrivals
    with writing(workspace.db) as tx:
        intake = store_chunk(
            tx,
            source.name,
            arrivals,
            lambda at: chunk.entries[at].text,
            replace=replace,
            late_moves=source.bookmark_key is not None,
            record_group=record_group,
            now=now,
        )
        if source.bookmark_key:
            bookmarks = (reading.bookmark for reading in chunk.readings if reading)
            save_bookmarks(tx, source.bookmark_key, bookmarks)
    if intake.batch_contents and intake.batch_contents != checked.cached:
        keep = np.isin(checked.replayed_at, intake.batch_members)
        # A copy of a stored table is not replayed, but is still stored if the original was replaced
        # meanwhile. Its moves are then missing here, so the next scan builds the batch's cache.
        if keep.sum() == len(intake.batch_members):
            moves = checked.moves if keep.all() else checked.moves.only(keep)
            write_cache(workspace.home, intake.batch_contents, moves)
    return intake


def _tally(report: ImportReport, chunk: _Chunk, checked: CheckedChunk, intake: Intake) -> None:
    """Add a stored chunk to the counts of its source and of the report."""
    source = chunk.source
    if source.bookmark_key:
        source.refused_ids.update(filter(None, (bad.table_id for bad in intake.rejected)))
        if not source.counts_repeats:
            checked, intake = _without_repeated_refusals(chunk, checked, intake)
    if source.is_sheet:  # The sheet's reader has warned of look-alikes within the sheet.
        source.names.update(seat[0] for table in intake.kept for seat in table.seats)
        source.names.update(table.game for table in intake.kept)
        intake.look_alikes = [it for it in intake.look_alikes if it.earlier not in source.names]
    source.records += len(chunk.entries)
    source.stored += intake.stored + intake.replaced
    source.derived.update(
        (t.table_id, (t.game, t.ended_at)) for t in intake.kept if t.table_id.startswith(PREFIX)
    )
    report.stored += intake.stored
    report.unchanged += intake.unchanged
    report.replaced += intake.replaced
    report.fallbacks += intake.fallbacks
    report.quarantined += len(intake.rejected)
    report.released += intake.released
    summarise(report.summary, source.name, checked, intake)
    if chunk.is_last and source.failure:
        report.failures.append(_describe_failure(source))
    elif chunk.is_last and not source.records and not source.bookmark_key:
        report.summary.warn_of_source(f"{source.name}: holds no records")


def _without_repeated_refusals(
    chunk: _Chunk, checked: CheckedChunk, intake: Intake
) -> tuple[CheckedChunk, Intake]:
    """Leave out the refusals of tables whose rows have not changed since the previous import.

    Otherwise one bad row at the source would give every later import the exit status 3.
    """
    repeats = {each.bookmark.table_id for each in chunk.readings if each and each.is_repeat}
    repeats.intersection_update(bad.table_id for bad in intake.rejected)
    intake.rejected = [bad for bad in intake.rejected if bad.table_id not in repeats]
    warnings = [warning for warning in checked.warnings if warning[1] not in repeats]
    return checked._replace(warnings=warnings), intake


def _warn_of_old_rows(
    workspace: Workspace, sheet: _Source, began: datetime, replace: bool, summary: Summary
) -> None:
    """Warn if the new games in a sheet without ids may be corrections of stored games."""
    if not replace and sheet.stored == len(sheet.derived):
        return  # Every game is new, so the sheet was probably never imported before.
    stored = dict(
        read_derived_ids(workspace.db, began, {game for game, _ in sheet.derived.values()})
    )
    times = {time for table_id, (_, time) in sheet.derived.items() if table_id not in stored}
    old = [id for id, at in stored.items() if id not in sheet.derived and (replace or at in times)]
    if old and times:
        summary.warn_of_source(
            f"{sheet.name}: without a table_id column, a corrected row is a new game and the old"
            f" row stays. Stored, but not in this sheet: {len(old):,}, such as {old[0]}"
        )


def _describe_failure(source: _Source) -> str:
    what = f"{source.name}: {source.failure}. {source.stored} tables were stored from it"
    if not source.records:
        return what
    return f"{what}, of {source.records} records read; importing all of it later adds the rest"
