"""This module replays a well-formed record, so that every rank is known and agrees with the
moves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

import seotda
from fairplay.records.causes import RefusalCode
from fairplay.records.entries import Entry
from fairplay.records.fields import standard_ranks
from fairplay.records.play import LoggedPlay, ReplayResult, RuledPlay
from fairplay.records.record import InvalidRecordError, Seat, TableRecord
from fairplay.records.values import normal_text, quoted


class Replayed(NamedTuple):
    """The result of checking one record.

    ``record`` is None if the record's shape is wrong. ``outcome`` is None unless the record has
    valid moves.
    """

    record: TableRecord | None
    outcome: ReplayResult | None = None
    error: InvalidRecordError | None = None


def replay_entries(
    entries: Iterable[Entry], zone: tzinfo, table_id: str | None = None
) -> Iterator[Replayed]:
    """Parse and replay each raw record. If ``table_id`` is given, skip all other tables."""
    wanted = table_id and normal_text(table_id)
    for entry in entries:
        try:
            record = entry.parse(zone)
        except InvalidRecordError as error:
            if wanted in (None, error.table_id):
                yield Replayed(None, error=error)
        else:
            if wanted in (None, record.table_id):
                yield replay_record(record)


def replay_record(record: TableRecord) -> Replayed:
    """Replay a record's moves, if it has any, and fill in its ranks."""
    if record.play is None:
        return Replayed(by_results(record))
    try:
        outcome = outcome_of(record, record.play.replay)
        return Replayed(with_places(record, outcome), outcome)
    except InvalidRecordError as error:
        return Replayed(record, error=error)


def outcome_of(record: TableRecord, replay: Callable[[int], ReplayResult]) -> ReplayResult:
    """Replay the record with the given function. Raises `InvalidRecordError` for unusable moves."""
    try:
        outcome = replay(len(record.seats))
    except seotda.SeotdaError as error:
        row = record.move_rows[error.move - 1 : error.move] if error.move else ()
        reason = ": ".join((*row, error.reason))
        raise InvalidRecordError(error.code, reason, record.table_id, error.move) from None
    for number, (seat, chips) in enumerate(zip(record.seats, outcome.chips, strict=True)):
        if seat.final_chips is not None and seat.final_chips != (chips or 0):
            given = f"seat {number} has final_chips {quoted(seat.final_chips)}"
            raise InvalidRecordError(
                "final_chips", f"{given}, but the moves give {chips or 0}", record.table_id
            )
    return with_cash_winnings(record, outcome)


def with_cash_winnings(record: TableRecord, outcome: ReplayResult) -> ReplayResult:
    """Add each seat's winnings to the outcome of a cash table under the rule book."""
    if not record.cash or not isinstance(record.play, RuledPlay):
        return outcome
    start = record.play.rules.chips
    return outcome._replace(net=[(chips or 0) - start for chips in outcome.chips])


def fallback_cause(record: TableRecord) -> RefusalCode:
    """Return the cause for which the moves of a stored results-only table were not used."""
    try:
        if record.play:
            outcome_of(record, record.play.replay)
    except InvalidRecordError as error:
        return error.cause
    # The moves are legal, so they must have contradicted final_chips, which is not stored.
    return "final_chips"


def with_places(record: TableRecord, outcome: ReplayResult) -> TableRecord:
    """Return the record with the ranks that its replay gives.

    Raises `InvalidRecordError` if the record states a different rank. The exception is a record of
    logged rounds that gives every seat a rank: those ranks are used, because a site may rank by
    more than chips.
    """
    if isinstance(record.play, LoggedPlay) and (ranked := by_results(record)):
        return ranked
    for number, (seat, place) in enumerate(zip(record.seats, outcome.places, strict=True)):
        if seat.rank is not None and seat.rank != place:
            raise InvalidRecordError(
                "rank",
                f"seat {number} has rank {quoted(seat.rank)}, but the moves give place {place}",
                record.table_id,
            )
    return _ranked(record, outcome.places)


def by_results(record: TableRecord) -> TableRecord | None:
    """Return the record with its given ranks in the form 1, 1, 3, or None if a seat has no rank."""
    ranks = [seat.rank for seat in record.seats if seat.rank is not None]
    return _ranked(record, standard_ranks(ranks)) if len(ranks) == len(record.seats) else None


def _ranked(record: TableRecord, ranks: Sequence[int]) -> TableRecord:
    if all(seat.rank == rank for seat, rank in zip(record.seats, ranks, strict=True)):
        return record
    seats = (
        Seat(seat.account, rank, seat.name, seat.ip, seat.device, identity=seat.identity)
        for seat, rank in zip(record.seats, ranks, strict=True)
    )
    return replace(record, seats=tuple(seats))
