"""This module checks and stores the tables that a game server sends, in the request's thread."""

import io
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from fairplay.core.addresses import hide_addresses
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.moderation.refusals import InvalidError, TooLargeError
from fairplay.pipeline.importing.chunks import Checker, Unchecked
from fairplay.pipeline.importing.importer import CHUNK_RECORDS, summarise
from fairplay.records.entries import Entry
from fairplay.records.files import read_entries
from fairplay.records.json_files import read_json_lines
from fairplay.records.options import AS_FOUND
from fairplay.records.record import SourceError, UnknownFormatError
from fairplay.records.summary import Cause, DiscrepancyCause, Summary
from fairplay.records.text import Unpacked, read_pieces
from fairplay.store.database import in_groups, writing
from fairplay.store.influxes import Channel, RecordGroup
from fairplay.store.intake import Intake, read_alias_key, store_chunk
from fairplay.store.quarantine import release_mended
from fairplay.store.small_batches import SMALL_BATCH
from fairplay.store.workspace import Workspace

# A body may hold this many records, which bounds how long one request can take.
_MAX_RECORDS = 50_000
# A receipt lists this many of the quarantined records.
_LISTED_PROBLEMS = 10


@dataclass(frozen=True, slots=True)
class Problem:
    """Where a quarantined record was in the body, and why it was refused."""

    line: int
    table_id: str | None
    move: int | None
    reason: str


@dataclass(frozen=True, slots=True)
class Receipt:
    """What became of the records in a body. `problems` lists the first ten that were quarantined.

    `warnings` and `discrepancies` are counted by cause. `released` counts earlier records that have
    left quarantine because their tables are now stored.
    """

    stored: int
    unchanged: int
    quarantined: int
    problems: list[Problem]
    warnings: list[Cause]
    discrepancies: list[DiscrepancyCause]
    released: int


def deliver_tables(
    workspace: Workspace, body: bytes, *, results_fallback: bool = False, by: Actor, now: datetime
) -> Receipt:
    """Store the tables in a request's body. Everything that the receipt counts is committed."""
    by.require(Permission.SEND)
    settings, db = workspace.settings, workspace.db
    alias_key, source = read_alias_key(db), f"API ({by.name})"
    summary = Summary()
    record_group = RecordGroup(Channel.HTTP, now.replace(second=0, microsecond=0))

    def store(entries: list[Entry]) -> Intake:
        with tempfile.TemporaryDirectory() as scratch:
            # The next scan joins small batches together, so a cache for one would never be read.
            home = Path(scratch) if len(entries) < SMALL_BATCH else workspace.home
            checker = Checker(home, settings.site.zone, alias_key, results_fallback)
            checked = checker(Unchecked(entries))
        with writing(db) as tx:
            intake = store_chunk(
                tx,
                source,
                checked.arrivals,
                lambda n: entries[n].text,
                replace=False,
                record_group=record_group,
                now=now,
            )
        summarise(summary, source, checked, intake)
        return intake

    entries = _read_whole(body, settings.service.max_tables_mib << 20, summary)
    intakes = [store(chunk) for chunk in in_groups(entries, CHUNK_RECORDS)]
    met_again = {row for intake in intakes for row in intake.met_again}
    table_ids = {table.table_id for intake in intakes for table in intake.kept}
    released = release_mended(db, now, now, met_again, table_ids)
    judge_waiting_reports(workspace, now)
    rejected = [record for intake in intakes for record in intake.rejected]
    return Receipt(
        sum(intake.stored for intake in intakes),
        sum(intake.unchanged for intake in intakes),
        len(rejected),
        [Problem(r.line, r.table_id, r.move, r.reason) for r in rejected[:_LISTED_PROBLEMS]],
        summary.warnings,
        summary.discrepancies,
        released + sum(intake.released for intake in intakes),
    )


def _read_whole(body: bytes, most: int, summary: Summary) -> list[Entry]:
    """Read every entry before any is stored, so that a body that is refused stores nothing.

    The limit of ``most`` bytes is applied again here, after gzip has been unpacked.
    """
    entries, size = [], 0
    try:
        for entry in _entries_of(body, summary):
            entries.append(entry)
            size += entry.size
            if size > most:
                raise TooLargeError("body_size", most=most)
            if len(entries) > _MAX_RECORDS:
                raise TooLargeError("records", most=_MAX_RECORDS)
    except SourceError as error:
        raise InvalidError("unreadable", why=hide_addresses(str(error))) from None
    return entries


def _entries_of(body: bytes, summary: Summary) -> Iterator[Entry]:
    """Yield the records in a request's body.

    A body of unknown format is read as JSON Lines, so that even a single bad line is quarantined.
    """
    try:
        yield from read_entries(io.BytesIO(body).read, warn=summary.warn_of_source)
    except UnknownFormatError:
        yield from read_json_lines(read_pieces(Unpacked(io.BytesIO(body).read)), AS_FOUND)
