"""This module remembers what each SQL source gave for each of its tables.

The next import compares the source with these bookmarks to find new, changed and absent tables.
"""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, Engine, Select, delete, select

from fairplay.records.sql.spool import Bookmark, KnownTable
from fairplay.records.times import EPOCH
from fairplay.store.database import in_groups, insert_rows, reading
from fairplay.store.prepared import digest_of
from fairplay.store.schema import bookmarks, quarantine, tables

# Tables that ended within a week of a source's newest table count as recent.
_RECENT_PERIOD = timedelta(days=7)
# The moves of at most this many recent tables are read again, which bounds the nightly cost.
_MAX_RECENT_TABLES = 10_000
_ROWS_AT_ONCE = 10_000

_WITH_TABLE = tables.c.table_id == bookmarks.c.table_id


class AbsentTables(NamedTuple):
    """The ids of stored tables that their source no longer gives, oldest first.

    An ``aged_out`` table is not recent, and is older than every table that the source still
    gives. A query that selects only the last few months drops such tables every day.
    """

    vanished: list[str]
    aged_out: list[str]


def read_known_tables(db: Engine, source: str, *, repeat_all: bool) -> Iterator[KnownTable]:
    """Yield the tables that were read from a source, and say which of them to read again."""
    in_quarantine = bookmarks.c.table_id.in_(select(quarantine.c.table_id))
    columns = (bookmarks.c[name] for name in Bookmark._fields)
    query = select(*columns, in_quarantine).where(bookmarks.c.source == source)
    with reading(db) as tx:
        newest = _stored_ends(source).order_by(tables.c.ended_at.desc()).limit(_MAX_RECENT_TABLES)
        ends = tx.execute(newest).all()
        recent = {table_id for table_id, end in ends if ends[0].ended_at - end <= _RECENT_PERIOD}
        for *marks, quarantined in tx.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
            bookmark = Bookmark(*marks)
            yield KnownTable(bookmark, bookmark.table_id in recent, repeat_all or bool(quarantined))


def classify_absent(tx: Connection, source: str, absent: Collection[str]) -> AbsentTables:
    """Split the ``absent`` tables into those that vanished and those too old for the query."""
    found, oldest_present, newest = [], None, EPOCH
    query = _stored_ends(source).order_by(tables.c.ended_at, tables.c.id)
    for table_id, newest in tx.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)):
        if table_id in absent:
            found.append((table_id, newest))
        elif oldest_present is None:
            oldest_present = newest
    # A query that suddenly gives no table at all is broken, so nothing has merely aged out.
    count = sum(
        oldest_present is not None and end < oldest_present and newest - end > _RECENT_PERIOD
        for _, end in found
    )
    table_ids = [table_id for table_id, _ in found]
    return AbsentTables(vanished=table_ids[count:], aged_out=table_ids[:count])


def save_bookmarks(tx: Connection, source: str, read: Iterable[Bookmark]) -> None:
    """Write bookmarks. Call this in the transaction that stores their tables."""
    latest = {bookmark.table_id: bookmark for bookmark in read}
    forget_bookmarks(tx, source, latest)
    insert_rows(tx, bookmarks, [(source, digest_of(id), *each) for id, each in latest.items()])


def forget_bookmarks(tx: Connection, source: str, table_ids: Iterable[str]) -> None:
    of_source = delete(bookmarks).where(bookmarks.c.source == source)
    for digests in in_groups(map(digest_of, table_ids)):
        tx.execute(of_source.where(bookmarks.c.id_digest.in_(digests)))


def _stored_ends(source: str) -> Select[str, datetime]:
    """Select the id and the end of each stored table that was read from a source."""
    query = select(tables.c.table_id, tables.c.ended_at).join(bookmarks, _WITH_TABLE)
    return query.where(bookmarks.c.source == source)
