"""Joining small batches.

A game server sends each table as it ends, which makes a batch of each. A scan reads and caches
by the batch, so it would meet as many files as tables.
"""

from sqlalchemy import Engine, delete, func, insert, select, update

from fairplay.store.database import in_groups, reading, writing
from fairplay.store.prepared import digest_of
from fairplay.store.schema import batches, plays, tables

SMALL_BATCH = 100
_FULL = 1000
_WORTH_JOINING = 10


def join_small_batches(db: Engine) -> None:
    """Move their tables into new batches, and delete those that this empties.

    The caller holds the scan lock, since a scan must find its tables where it saw them.
    """
    in_use = select(tables.c.batch).where(tables.c.batch.is_not(None)).group_by(tables.c.batch)
    small = in_use.having(func.count() < SMALL_BATCH).correlate(None)
    with reading(db) as tx:
        if len(tx.scalars(small.limit(_WORTH_JOINING)).all()) < _WORTH_JOINING:
            return
        rows = tx.scalars(select(tables.c.id).where(tables.c.batch.in_(small))).all()
    for group in in_groups(sorted(rows), _FULL):
        these = tables.c.id.in_(group)
        with writing(db) as tx:
            digests = tx.scalars(select(tables.c.digest).where(these).order_by(tables.c.play))
            new = insert(batches).values(contents=digest_of(" ".join(digests)))
            batch = tx.execute(new.returning(batches.c.id)).scalar_one()
            moved = plays.c.id.in_(select(tables.c.play).where(these))
            tx.execute(update(plays).where(moved).values(batch=batch))
            tx.execute(update(tables).where(these).values(batch=batch))
    empty = select(batches.c.id).where(~select(plays).where(plays.c.batch == batches.c.id).exists())
    with reading(db) as tx:
        emptied = tx.scalars(empty).all()
    for ids in in_groups(emptied, _FULL):
        with writing(db) as tx:
            tx.execute(delete(batches).where(batches.c.id.in_(ids)))
