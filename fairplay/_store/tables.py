"""Stored tables, read back one at a time or a batch at a time."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Engine, func, select

from fairplay._records.fields import storable
from fairplay._records.record import Seat, TableRecord
from fairplay._records.times import from_microseconds
from fairplay._records.values import normal_text
from fairplay._store.database import in_groups, reading
from fairplay._store.prepared import unpack_play
from fairplay._store.schema import batches, plays, seats, tables


class StoredPlay(NamedTuple):
    table_id: str
    seats: int
    packed: bytes


def read_table(db: Engine, table_id: str) -> TableRecord | None:
    """A stored table without its addresses and devices.

    One that was kept as results-only still has the moves that did not replay.
    """
    query = select(tables, plays.c.packed).select_from(tables.outerjoin(plays))
    with reading(db) as tx:
        found = tx.execute(
            query.where(tables.c.table_id == storable(normal_text(table_id)))
        ).first()
        if found is None:
            return None
        seated = select(seats.c.account, seats.c.rank, seats.c.name).order_by(seats.c.seat)
        rows = tx.execute(seated.where(seats.c.table_row == found.id)).all()
    return TableRecord(
        found.table_id,
        found.game,
        found.rated,
        None if found.started_at is None else from_microseconds(found.started_at),
        from_microseconds(found.ended_at),
        tuple(Seat(*row) for row in rows),
        unpack_play(found.packed) if found.packed else None,
        found.cash,
    )


def read_fallback_reason(db: Engine, table_id: str) -> str | None:
    """Why a stored table was kept as results-only, if it was.

    Replaying its moves may not tell, since the `final_chips` that they missed are not stored.
    """
    query = select(tables.c.fallback_reason).where(tables.c.table_id == table_id)
    with reading(db) as tx:
        reason: str | None = tx.scalar(query)
    return reason


def count_plays(db: Engine) -> int:
    """How many tables have come with moves, including those that have since been replaced."""
    with reading(db) as tx:
        return tx.scalar(select(func.max(plays.c.id))) or 0


def read_batch_contents(db: Engine, batch_ids: Iterable[int]) -> dict[int, str]:
    """The digest of each batch's contents."""
    query = select(batches.c.id, batches.c.contents)
    with reading(db) as tx:
        return {
            batch: contents
            for group in in_groups(batch_ids)
            for batch, contents in tx.execute(query.where(batches.c.id.in_(group)))
        }


def read_plays(db: Engine, batch: int) -> list[StoredPlay]:
    """A batch as it was stored, including tables that have since been replaced."""
    query = select(plays.c.table_id, plays.c.seats, plays.c.packed).where(plays.c.batch == batch)
    with reading(db) as tx:
        return list(map(StoredPlay._make, tx.execute(query.order_by(plays.c.id))))


def read_table_plays(db: Engine, batch_of: Mapping[str, int]) -> list[StoredPlay]:
    """Some tables' plays, each as it was stored in the given batch."""
    query = select(plays.c.batch, plays.c.table_id, plays.c.seats, plays.c.packed).where(
        plays.c.batch.in_(set(batch_of.values())), plays.c.table_id.in_(batch_of)
    )
    with reading(db) as tx:
        rows = tx.execute(query.order_by(plays.c.id)).all()
    return [StoredPlay(*row[1:]) for row in rows if batch_of[row.table_id] == row.batch]
