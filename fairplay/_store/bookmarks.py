"""How far each SQL source has been read."""

from sqlalchemy import Connection, Engine, delete, insert, select

from fairplay._records.sql_source import Bookmark
from fairplay._store.database import reading
from fairplay._store.schema import bookmarks


def read_bookmark(db: Engine, source: str) -> Bookmark | None:
    query = select(bookmarks.c.rows_read, bookmarks.c.table_id).where(bookmarks.c.source == source)
    with reading(db) as tx:
        found = tx.execute(query).first()
    return Bookmark(*found) if found else None


def save_bookmark(tx: Connection, source: str, bookmark: Bookmark) -> None:
    """Call this in the transaction that stores the tables up to the bookmark."""
    tx.execute(delete(bookmarks).where(bookmarks.c.source == source))
    place = {"rows_read": bookmark.rows, "table_id": bookmark.table_id}
    tx.execute(insert(bookmarks).values(source=source, **place))
