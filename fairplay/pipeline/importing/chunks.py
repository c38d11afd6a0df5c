"""This module is a worker's part of an import: it parses, replays and prepares a chunk."""

from dataclasses import dataclass
from datetime import tzinfo
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fairplay.pipeline.move_cache import write_cache
from fairplay.records.causes import RecordWarning
from fairplay.records.checking import by_results, outcome_of, with_places
from fairplay.records.entries import Entry
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.records.play import RuledPlay
from fairplay.records.record import InvalidRecordError, TableRecord
from fairplay.store.intake import Arrival, batch_contents
from fairplay.store.prepared import PreparedTable, digest_of, prepare_table
from fairplay.store.quarantine import Rejected


class Unchecked(NamedTuple):
    """A chunk to check. ``replayed`` has the digests of stored tables that it may repeat."""

    entries: list[Entry]
    replayed: frozenset[str] = frozenset()


class CheckedChunk(NamedTuple):
    """The result of checking a chunk of records.

    ``arrivals`` has the outcome for each record. ``moves`` has the moves of the records at the
    positions ``replayed_at``. ``cached`` is the content digest under which those moves were cached,
    or None if they were not.
    """

    arrivals: list[Arrival]
    moves: Moves
    replayed_at: list[int]
    warnings: list[tuple[int, str, RecordWarning]]  # Each has a line and a table id.
    cached: str | None


@dataclass(frozen=True, slots=True)
class Checker:
    """Checks chunks. It is sent to workers, so it holds only what can be pickled."""

    home: Path
    zone: tzinfo
    alias_key: bytes
    results_fallback: bool

    def __call__(self, chunk: Unchecked) -> CheckedChunk:
        recorder = MovesRecorder()
        arrivals, replayed_at, warnings = [], [], []
        for position, entry in enumerate(chunk.entries):
            record = copy = None
            try:
                record = entry.parse(self.zone)
                copy = self._as_stored(record, chunk.replayed)
                arrival = (
                    Arrival(entry.line, copy) if copy else self._check(entry, record, recorder)
                )
            except InvalidRecordError as error:
                arrival = Arrival(entry.line, None, _rejected(entry, error, record))
            # A refused record keeps its warnings, because an ignored field may explain the refusal.
            if record:
                warnings += [(entry.line, record.table_id, warning) for warning in record.warnings]
            if arrival.table and arrival.table.replays and not copy:
                replayed_at.append(position)
            arrivals.append(arrival)
        moves, cached = recorder.moves(), None
        # New tables will be stored exactly as they are here, so the worker caches their moves and
        # saves the single writer that work.
        if replayed_at and not chunk.replayed and len(set(moves.table_ids)) == len(replayed_at):
            cached = batch_contents(arrival.table for arrival in arrivals if arrival.table)
            write_cache(self.home, cached, moves)
        return CheckedChunk(arrivals, moves, replayed_at, warnings, cached)

    def _as_stored(self, record: TableRecord, replayed: frozenset[str]) -> PreparedTable | None:
        """Return the prepared table if an identical one is stored, so that it needs no replay.

        Otherwise return None.
        """
        if not replayed or record.cash or not isinstance(record.play, RuledPlay):
            return None
        if any(seat.rank is None or seat.final_chips is not None for seat in record.seats):
            return None
        try:
            table = prepare_table(record, self.alias_key)
        except (TypeError, ValueError, OverflowError):  # An event is not text.
            return None
        return table if table.digest in replayed else None

    def _check(self, entry: Entry, record: TableRecord, recorder: MovesRecorder) -> Arrival:
        """Replay a record, and return its table or the reason to refuse it."""
        if record.play is None:
            return Arrival(entry.line, self._as_results(record, None))
        try:
            outcome = outcome_of(record, partial(recorder.replay, record.play))
        except InvalidRecordError as error:
            table = self._as_results(record, str(error))
            if table and self.results_fallback:
                return Arrival(entry.line, table)
            rejected = _rejected(entry, error, record)
            if table:
                rejected = rejected._replace(fingerprint=table.fingerprint)
            return Arrival(entry.line, table, rejected)
        table = prepare_table(with_places(record, outcome), self.alias_key, outcome=outcome)
        recorder.keep(record.table_id)
        return Arrival(entry.line, table)

    def _as_results(self, record: TableRecord, reason: str | None) -> PreparedTable | None:
        """Prepare a table from its ranks alone, or return None if it lacks any."""
        ranked = by_results(record)
        return prepare_table(ranked, self.alias_key, reason) if ranked else None


def _rejected(entry: Entry, error: InvalidRecordError, record: TableRecord | None) -> Rejected:
    ended_at = record.ended_at if record else None
    line, text = error.line or entry.line, entry.text
    return Rejected(line, error.table_id, error.move, *error.fault, ended_at, digest_of(text), text)
