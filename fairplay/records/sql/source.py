"""This module reads a site's own database through a query for seats and one for moves."""

import hashlib
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from fairplay.core.settings import SqlSettings
from fairplay.records.encodings import UNDECODED
from fairplay.records.entries import SeatRows
from fairplay.records.record import SourceError
from fairplay.records.sql.columns import ColumnQuery, select_columns
from fairplay.records.sql.connection import read_only
from fairplay.records.sql.seat_rows import MAX_MOVE_ROWS, entries_of, numbered_seats
from fairplay.records.sql.spool import Bookmark, KnownTable, Spool, checksum_of
from fairplay.records.text import Unpacked, read_pieces
from fairplay.records.urls import cause_of, shown_url

# SQLite allows 32,766 parameters in one statement, and the other databases allow more.
_MAX_IDS_IN_A_STATEMENT = 30_000
# A site's collation may treat ids that differ in case as equal. These expressions do not.
_EXACT_ID = {"sqlite": "hex(table_id)", "mysql": "hex(table_id)", "postgresql": "table_id::text"}
# A source's key is stored once for every table, so it is cut to this many hexadecimal digits.
_KEY_LENGTH = 16


class TableReading(NamedTuple):
    """The checksums of one table's rows. ``is_repeat`` is true if the last import saw the same."""

    bookmark: Bookmark
    is_repeat: bool


@dataclass(frozen=True, slots=True)
class SqlSource:
    """A site's database, with the queries that give its seats and, optionally, its moves."""

    url: URL
    query: str
    moves_query: str | None = None

    @property
    def name(self) -> str:
        return shown_url(self.url)

    @property
    def key(self) -> str:
        """Identify the database and the queries. A new password does not change the key."""
        identity = repr((self.name, self.query, self.moves_query))
        return hashlib.sha256(identity.encode()).hexdigest()[:_KEY_LENGTH]

    def read(
        self,
        zone: ZoneInfo,
        limits: SqlSettings,
        known: Iterable[KnownTable] = (),
        note_absent: Callable[[list[str]], None] = lambda table_ids: None,
    ) -> Iterator[tuple[SeatRows, TableReading]]:
        """Yield the new and the changed tables in order of time and id, all from one snapshot.

        A row's line is its number in that order. ``note_absent`` receives the ids of the
        ``known`` tables that the source no longer gives.
        """
        try:
            with closing(Spool()) as spool:
                with read_only(self.url, zone, limits) as site:
                    seats, moves = select_columns(site, self.query, self.moves_query)
                    # Line numbers follow the site's database, which decides where NULL sorts.
                    nulls_first = site.dialect.name == "sqlite"
                    spool.add_seats(_rows(site, seats.sql), seats.columns, nulls_first)
                    spool.skip_unchanged(known)
                    if moves:
                        spool.add_moves(_moves(site, moves, _wanted_ids(site, moves, spool)))
                note_absent(spool.absent_ids())
                yield from _tables(spool, seats.columns, moves.columns[1:] if moves else ())
        except DBAPIError as error:
            raise SourceError(cause_of(error)) from None
        except sqlite3.OperationalError as error:
            raise SourceError(f"cannot sort its rows in the temporary folder: {error}") from None


def read_query(path: Path) -> str:
    """Return the SELECT statement in a file, without its comments and its final semicolon."""
    try:
        with path.open("rb") as stream:
            text = "".join(read_pieces(Unpacked(stream.read)))
    except OSError as error:
        raise SourceError(f"{path}: cannot read the query: {error.strerror}") from None
    # Comments are of no use to the database, and may be in any encoding.
    tokens = r"""('[^']*'|"[^"]*")|--[^\n]*|/\*.*?\*/"""
    query = re.sub(tokens, lambda match: match[1] or " ", text, flags=re.DOTALL).strip("; \t\n")
    if not query or re.search("[\0\ud800-\udfff]", query):
        raise SourceError(f"{path}: expected one SELECT statement, saved as UTF-8")
    return query


def _rows(site: Connection, query: str, values: Sequence[object] = ()) -> Iterator[Sequence[Any]]:
    with site.exec_driver_sql(query, tuple(values)) as result:
        yield from chain.from_iterable(result.partitions(1000))


def _wanted_ids(site: Connection, moves: ColumnQuery, spool: Spool) -> list[object] | None:
    """Return the ids of the tables whose moves are needed, or None to read every table's moves."""
    if spool.wants_all():
        return None
    counts = (
        f"SELECT table_id, count(*) FROM ({moves.sql}) AS moves"
        f" GROUP BY table_id, {_EXACT_ID[site.dialect.name]}"
    )
    ids = [table_id for table_id, count in _rows(site, counts) if spool.wants(table_id, count)]
    has_broken_text = any(isinstance(each, str) and UNDECODED.search(each) for each in ids)
    return None if has_broken_text or len(ids) > _MAX_IDS_IN_A_STATEMENT else ids


def _moves(
    site: Connection, moves: ColumnQuery, ids: list[object] | None
) -> Iterable[Sequence[Any]]:
    """Return the move rows of the tables with these ids, or of all tables if ``ids`` is None."""
    if ids == []:
        return ()
    query = f"SELECT * FROM ({moves.sql}) AS moves"
    if ids:
        placeholder = "?" if site.dialect.name == "sqlite" else "%s"
        query = query if placeholder == "?" else query.replace("%", "%%")
        query += f" WHERE table_id IN ({', '.join([placeholder] * len(ids))})"
    # An action log is sorted later, when it is parsed, because its numbers may be stored as text.
    if "event" in moves.columns:
        query += " ORDER BY 1, 2, 3"  # These columns are the table, the round and the move.
    return _rows(site, query, ids or ())


def _tables(
    spool: Spool, seat_columns: tuple[str, ...], move_columns: tuple[str, ...]
) -> Iterator[tuple[SeatRows, TableReading]]:
    for table_id, last_row, seats_checksum, known in spool.wanted_tables():
        moves = list(islice(spool.moves(table_id), MAX_MOVE_ROWS))
        bookmark = Bookmark(table_id, seats_checksum, len(moves), checksum_of(moves))
        if known and not known.repeat and _is_unchanged(known.bookmark, bookmark):
            continue
        reading = TableReading(bookmark, known is not None and known.bookmark == bookmark)
        rows = numbered_seats(seat_columns, spool.seats(table_id), last_row)
        yield from ((entry, reading) for entry in entries_of(rows, moves, move_columns))


def _is_unchanged(before: Bookmark, now: Bookmark) -> bool:
    """Return whether a table is as it was. A site that deletes old logs changes no table."""
    has_same_moves = now.moves == 0 or now.moves_checksum == before.moves_checksum
    return has_same_moves and now.seats_checksum == before.seats_checksum
