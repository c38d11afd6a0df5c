"""Telling a table whose moves came late from one that was changed."""

from itertools import chain

from sqlalchemy import Connection, select

from fairplay._records.play import RuledPlay
from fairplay._store.prepared import PreparedTable, unpack_play
from fairplay._store.schema import plays, seats, tables


def only_adds_moves(tx: Connection, row: int, table: PreparedTable) -> bool:
    """Whether a table is the one stored at a row, with more moves among those that it had."""
    if table.packed_play is None:
        return False
    query = select(tables, plays.c.packed).join_from(
        tables, plays, tables.c.play == plays.c.id, isouter=True
    )
    stored = tx.execute(query.where(tables.c.id == row)).one()
    heading = "game", "rated", "started_at", "ended_at", "cash"
    if any(getattr(stored, name) != getattr(table, name) for name in heading):
        return False
    # Ranks that came from a part of a log change with the rest of it.
    width = 2 if stored.variants and stored.batch else 3
    seated = select(seats.c.account, seats.c.name, seats.c.rank).where(seats.c.table_row == row)
    if {seat[:width] for seat in tx.execute(seated)} != {seat[:width] for seat in table.seats}:
        return False
    if stored.packed is None:
        return True
    before, after = unpack_play(stored.packed), unpack_play(table.packed_play)
    if isinstance(before, RuledPlay) and stored.batch:
        return False
    had, has = (list(chain.from_iterable(play.events)) for play in (before, after))
    rest = iter(has)
    return len(had) < len(has) and all(event in rest for event in had)
