"""How far each SQL source has been read.

A source's own row counts its seat rows. The rows under ``source/`` count each table's moves.
"""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, Engine, delete, literal, select

from fairplay.records.sql.source import Bookmark
from fairplay.records.sql.spool import SourcePosition
from fairplay.store.database import in_groups, insert_rows, reading
from fairplay.store.prepared import digest_of
from fairplay.store.schema import bookmarks, tables

_ALL_MOVES = 2**31 - 1


def read_place(db: Engine, source: str) -> SourcePosition | None:
    query = select(bookmarks.c.rows_read, bookmarks.c.table_id).where(bookmarks.c.source == source)
    with reading(db) as tx:
        found = tx.execute(query).first()
    return SourcePosition(*found) if found else None


def read_move_counts(db: Engine, source: str) -> Iterator[tuple[str, int]]:
    """How many moves were read, by table. Of a table's two counts, the later one holds."""
    # A table that replays under the rule book lacks nothing. Release 0.1 kept no counts.
    whole = select(tables.c.table_id, literal(_ALL_MOVES)).where(tables.c.ante > 0)
    counted = select(bookmarks.c.table_id, bookmarks.c.rows_read).where(
        bookmarks.c.source.startswith(f"{source}/")
    )
    with reading(db) as tx:
        for query in (whole, counted):
            yield from map(tuple, tx.execute(query.execution_options(yield_per=10_000)))


def save_bookmarks(
    tx: Connection, source: str, place: SourcePosition | None, read: Sequence[Bookmark]
) -> None:
    """Call this in the transaction that stores the tables."""
    rows = {f"{source}/{digest_of(b.table_id)}": (b.moves, b.table_id) for b in read if b.moves}
    if place:
        rows[source] = place
    for keys in in_groups(rows):
        tx.execute(delete(bookmarks).where(bookmarks.c.source.in_(keys)))
    insert_rows(tx, bookmarks, [(key, *row) for key, row in rows.items()])
