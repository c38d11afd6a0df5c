"""This module reads stored tables back, with their seats, their moves and their discrepancies."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, Engine, func, select

from fairplay.records.fields import storable
from fairplay.records.record import Seat, TableRecord
from fairplay.records.summary import DiscrepancyCause
from fairplay.records.values import normal_text
from fairplay.store.database import in_groups, reading
from fairplay.store.prepared import unpack_play
from fairplay.store.schema import batches, discrepancies, plays, seats, tables
from fairplay.store.voids import VOID_ROWS


class StoredPlay(NamedTuple):
    """A table's compressed moves, and its number of seats."""

    table_id: str
    seats: int
    packed: bytes


def read_table(db: Engine, table_id: str) -> TableRecord | None:
    """Return a stored table, void or not, without its addresses and devices.

    A table that was kept as results-only still has the moves that did not replay.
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
        found.started_at,
        found.ended_at,
        tuple(Seat(*row) for row in rows),
        unpack_play(found.packed) if found.packed else None,
        found.cash,
    )


def read_fallback_reason(db: Engine, table_id: str) -> str | None:
    """Return why a stored table was kept as results-only, or None if it was not.

    Replaying its moves may not show the reason, because ``final_chips`` are not stored.
    """
    query = select(tables.c.fallback_reason).where(tables.c.table_id == table_id)
    with reading(db) as tx:
        reason: str | None = tx.scalar(query)
    return reason


def count_plays(db: Engine) -> int:
    """Return how many tables have arrived with moves, including those replaced since."""
    with reading(db) as tx:
        return tx.scalar(select(func.max(plays.c.id))) or 0


def read_batch_contents(db: Engine, batch_ids: Iterable[int]) -> dict[int, str]:
    """Return the content digest of each of the batches."""
    query = select(batches.c.id, batches.c.contents)
    with reading(db) as tx:
        return {
            batch: contents
            for group in in_groups(batch_ids)
            for batch, contents in tx.execute(query.where(batches.c.id.in_(group)))
        }


def read_plays(db: Engine, batch: int) -> list[StoredPlay]:
    """Return the moves of a batch as it was stored, including tables replaced since."""
    query = select(plays.c.table_id, plays.c.seats, plays.c.packed).where(plays.c.batch == batch)
    with reading(db) as tx:
        return list(map(StoredPlay._make, tx.execute(query.order_by(plays.c.id))))


def read_table_plays(db: Engine, batch_of: Mapping[str, int]) -> list[StoredPlay]:
    """Return the moves of some tables, each as it was stored in the batch that is given for it."""
    query = select(plays.c.batch, plays.c.table_id, plays.c.seats, plays.c.packed).where(
        plays.c.batch.in_(set(batch_of.values())), plays.c.table_id.in_(batch_of)
    )
    with reading(db) as tx:
        rows = tx.execute(query.order_by(plays.c.id)).all()
    return [StoredPlay(*row[1:]) for row in rows if batch_of[row.table_id] == row.batch]


_BILLION = 10**9


def read_discrepancies(tx: Connection) -> list[DiscrepancyCause]:
    """Count the discrepancies of the tables that are not void by cause, the commonest first.

    Each cause has the first discrepancy that was stored as its example.
    """
    found = discrepancies.c
    alike, first_row = (found.kind, found.favoured, found.paid), func.min(found.table_row)
    # Chips are summed in two parts, because SQLite refuses a sum that outgrows 64 bits.
    sums = func.sum(found.chips // _BILLION), func.sum(found.chips % _BILLION)
    groups = select(*alike, func.count(), *sums, first_row).group_by(*alike)
    groups = groups.where(found.table_row.not_in(VOID_ROWS))
    places = select(tables.c.table_id, found.round, found.move).join_from(discrepancies, tables)
    causes = []
    for kind, favoured, paid, count, billions, rest, row in tx.execute(
        groups.order_by(func.count().desc(), first_row, *alike)
    ).all():
        these = found.kind == kind, found.favoured == favoured, found.paid == paid
        first = places.where(found.table_row == row, *these).order_by(found.round).limit(1)
        chips = int(billions) * _BILLION + int(rest)
        causes.append(
            DiscrepancyCause(kind, favoured, paid, count, chips, *tx.execute(first).one())
        )
    return causes
