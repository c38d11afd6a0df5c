"""From a well-formed record to one whose every rank is known and agrees with its moves."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

import seotda
from fairplay._records.entries import Entry
from fairplay._records.fields import normal_text, quoted, standard_ranks
from fairplay._records.record import InvalidRecordError, Seat, TableRecord


class Replayed(NamedTuple):
    """``record`` is None if even its shape is wrong, and ``chips`` if it has no valid moves."""

    record: TableRecord | None
    chips: list[int] | None = None
    error: InvalidRecordError | None = None


def replay_entries(
    entries: Iterable[Entry], zone: tzinfo, table_id: str | None = None
) -> Iterator[Replayed]:
    """Check each entry on its own, or only those with this id."""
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
    if record.rules is None:
        return Replayed(by_results(record))
    try:
        table = seotda.replay(len(record.seats), record.rules, record.rounds)
        return Replayed(with_places(record, table.places()), table.chips)
    except seotda.SeotdaError as error:
        return Replayed(record, error=InvalidRecordError(error.reason, record.table_id, error.move))
    except InvalidRecordError as error:
        return Replayed(record, error=error)


def with_places(record: TableRecord, places: Sequence[int]) -> TableRecord:
    """Take the ranks from a replay. Raises `InvalidRecordError` where a given rank differs."""
    for number, (seat, place) in enumerate(zip(record.seats, places, strict=True)):
        if seat.rank is not None and seat.rank != place:
            raise InvalidRecordError(
                f"seat {number} has rank {quoted(seat.rank)}, but the moves give place {place}",
                record.table_id,
            )
    return _ranked(record, places)


def by_results(record: TableRecord) -> TableRecord | None:
    """Take the given ranks, in the form 1, 1, 3. None if a seat has no rank."""
    ranks = [seat.rank for seat in record.seats if seat.rank is not None]
    return _ranked(record, standard_ranks(ranks)) if len(ranks) == len(record.seats) else None


def _ranked(record: TableRecord, ranks: Sequence[int]) -> TableRecord:
    if all(seat.rank == rank for seat, rank in zip(record.seats, ranks, strict=True)):
        return record
    seats = (
        Seat(seat.account, rank, seat.name, seat.ip, seat.device)
        for seat, rank in zip(record.seats, ranks, strict=True)
    )
    return replace(record, seats=tuple(seats))
