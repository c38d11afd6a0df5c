"""This module joins small batches of tables into large ones.

A game server sends each table as it ends, so each becomes a batch of its own. A scan reads and
caches moves by the batch, and would otherwise handle as many files as there are tables.
"""

from sqlalchemy import Engine, delete, func, insert, select, update

from fairplay.store.database import in_groups, reading, writing
from fairplay.store.prepared import digest_of
from fairplay.store.schema import batches, plays, tables

# A batch with fewer tables than this is small.
SMALL_BATCH = 100
# A joined batch has at most this many tables, as a batch from an import does.
_FULL_BATCH = 1000
# Fewer small batches than this cost a scan too little to be worth joining.
_MIN_BATCHES_TO_JOIN = 10


def join_small_batches(db: Engine) -> None:
    """Move the tables of small batches into new batches, and delete the emptied batches.

    The caller must hold the scan lock, because a scan expects its tables to stay in their batches.
    """
    in_use = select(tables.c.batch).where(tables.c.batch.is_not(None)).group_by(tables.c.batch)
    small = in_use.having(func.count() < SMALL_BATCH).correlate(None)
    with reading(db) as tx:
        if len(tx.scalars(small.limit(_MIN_BATCHES_TO_JOIN)).all()) < _MIN_BATCHES_TO_JOIN:
            return
        rows = tx.scalars(select(tables.c.id).where(tables.c.batch.in_(small))).all()
    for group in in_groups(sorted(rows), _FULL_BATCH):
        in_group = tables.c.id.in_(group)
        with writing(db) as tx:
            digests = tx.scalars(select(tables.c.digest).where(in_group).order_by(tables.c.play))
            new = insert(batches).values(contents=digest_of(" ".join(digests)))
            batch = tx.execute(new.returning(batches.c.id)).scalar_one()
            moved = plays.c.id.in_(select(tables.c.play).where(in_group))
            tx.execute(update(plays).where(moved).values(batch=batch))
            tx.execute(update(tables).where(in_group).values(batch=batch))
    empty = select(batches.c.id).where(~select(plays).where(plays.c.batch == batches.c.id).exists())
    with reading(db) as tx:
        emptied = tx.scalars(empty).all()
    for ids in in_groups(emptied, _FULL_BATCH):
        with writing(db) as tx:
            tx.execute(delete(batches).where(batches.c.id.in_(ids)))
