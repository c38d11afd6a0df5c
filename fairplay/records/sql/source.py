"""Reading a site's own database: a row for each seat, and optionally a row for each move."""

import hashlib
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from fairplay.records.causes import TOO_LARGE, Fault
from fairplay.records.encodings import UNDECODED
from fairplay.records.entries import Row, SeatRows
from fairplay.records.limits import MAX_RECORD_BYTES
from fairplay.records.record import SourceError
from fairplay.records.sql.action_log import LogRows
from fairplay.records.sql.cells import cell_of, number_in, plain_cell_of
from fairplay.records.sql.columns import ColumnQuery, select_columns
from fairplay.records.sql.connection import read_only
from fairplay.records.sql.spool import SourcePosition, Spool
from fairplay.records.text import Unpacked, read_pieces
from fairplay.records.urls import cause_of, shown_url
from fairplay.records.values import quoted

_NUMBER_COLUMNS = ("seat", "final_chips", "opening_bet")
_MAX_LOG_SIZE = 8 * MAX_RECORD_BYTES  # Rows repeat what a record says once.
_MAX_ROWS = MAX_RECORD_BYTES // 4  # More rows than this are over the limit, whatever they hold.
_MOST_IDS = 30_000  # That one statement can name.
# A site's collation may take ids that differ in case for one.
_EXACT_ID = {"sqlite": "hex(table_id)", "mysql": "hex(table_id)", "postgresql": "table_id::text"}


class Bookmark(NamedTuple):
    """A table that was read, with this many moves. One read again for its moves has no place."""

    table_id: str
    moves: int
    place: SourcePosition | None


@dataclass(frozen=True, slots=True)
class SqlSource:
    url: URL
    query: str
    moves_query: str | None = None

    @property
    def name(self) -> str:
        return shown_url(self.url)

    @property
    def key(self) -> str:
        """Tells one source from another. A new password does not change it."""
        return hashlib.sha256(repr((self.name, self.query, self.moves_query)).encode()).hexdigest()

    def read(
        self,
        zone: ZoneInfo,
        after: SourcePosition | None = None,
        moves_read: Iterable[tuple[str, int]] = (),
    ) -> Iterator[tuple[SeatRows, Bookmark]]:
        """Yield tables in order of (ended_at, table_id), all from one snapshot.

        A row's line is its number in that order. If rows have come or gone before ``after``,
        the count no longer leads to its table, and reading starts over: so a table that arrives
        late, or shares its time with the last one read, is never skipped. Nor is one that has
        more moves than ``moves_read`` counts for it.
        """
        try:
            with closing(Spool()) as spool:
                with read_only(self.url, zone) as site:
                    seats, moves = select_columns(site, self.query, self.moves_query)
                    # Bookmarks count rows in the order that the site's database would give.
                    spool.add_seats(_rows(site, seats.sql), site.dialect.name == "sqlite")
                    if after and not spool.pass_over(after, moves_read if moves else ()):
                        after = None
                    if moves:
                        ids = _wanted_ids(site, moves, spool) if after else None
                        spool.add_moves(_moves(site, moves, ids))
                yield from _tables(spool, seats, moves, after.rows if after else 0)
        except DBAPIError as error:
            raise SourceError(cause_of(error)) from None
        except sqlite3.OperationalError as error:
            raise SourceError(f"cannot sort its rows in the temporary folder: {error}") from None


def read_query(path: Path) -> str:
    """The one SELECT in a file, without its final semicolon."""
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
    """The tables whose moves are needed. None if a statement cannot name them."""
    counts = (
        f"SELECT table_id, count(*) FROM ({moves.sql}) AS moves"
        f" GROUP BY table_id, {_EXACT_ID[site.dialect.name]}"
    )
    ids = [table_id for table_id, count in _rows(site, counts) if spool.wants(table_id, count)]
    unnamed = any(isinstance(each, str) and UNDECODED.search(each) for each in ids)
    return None if unnamed or len(ids) > _MOST_IDS else ids


def _moves(
    site: Connection, moves: ColumnQuery, ids: list[object] | None
) -> Iterable[Sequence[Any]]:
    if ids == []:
        return ()
    query = f"SELECT * FROM ({moves.sql}) AS moves"
    if ids:
        mark = "?" if site.dialect.name == "sqlite" else "%s"
        query = query if mark == "?" else query.replace("%", "%%")
        query += f" WHERE table_id IN ({', '.join([mark] * len(ids))})"
    # By table, round and move. A log is sorted as it is parsed, where its numbers may be text.
    return _rows(site, query + " ORDER BY 1, 2, 3" * ("event" in moves.columns), ids or ())


def _tables(
    spool: Spool, seats: ColumnQuery, moves: ColumnQuery | None, done: int
) -> Iterator[tuple[SeatRows, Bookmark]]:
    for place in spool.places():
        found = sorted(
            (_cells(seats.columns, row) for row in spool.seats(place.table_id)), key=_seat
        )
        rows = [Row(line, cells) for line, cells in enumerate(found, place.rows - len(found) + 1)]
        played = list(islice(spool.moves(place.table_id), _MAX_ROWS))
        bookmark = Bookmark(place.table_id, len(played), place if place.rows > done else None)
        if not place.table_id:
            yield from ((SeatRows([row]), bookmark) for row in rows)
        elif not played or not moves:
            yield SeatRows(_within_limit(rows)), bookmark
        elif "event" in moves.columns:
            yield _ruled_table(rows, played), bookmark
        else:
            yield _logged_table(rows, played, moves.columns[1:]), bookmark


def _cells(columns: Sequence[str], row: Sequence[Any]) -> dict[str, str]:
    return {
        name: cell
        for name, value in zip(columns, row, strict=True)
        if (cell := (plain_cell_of if name in _NUMBER_COLUMNS else cell_of)(value))
    }


def _seat(cells: dict[str, str]) -> tuple[object, ...]:
    """Numbers first, and then text, whatever the column's type and the database's collation."""
    number = number_in(label := cells.get("seat", ""))
    return number is None, number or 0, label, cells.get("account", "")


def _within_limit(seats: list[Row], size: int = 0) -> list[Row]:
    rows: list[Row] = []
    for row in seats:
        size += sum(len(cell.encode(errors="replace")) + 1 for cell in row.cells.values())
        if size > MAX_RECORD_BYTES:
            return [*rows, row._replace(fault=TOO_LARGE)]
        rows.append(row)
    return rows


def _ruled_table(seats: list[Row], moves: list[Sequence[Any]]) -> SeatRows:
    rounds = [
        [event if isinstance(event, str) else cell_of(event) for _, _, event in events]
        for _, events in groupby(moves, key=lambda move: move[0])
    ]
    rows = _within_limit(seats, sum(len(event) + 3 for events in rounds for event in events))
    if rows[-1].fault:
        return SeatRows(rows)
    for number, row in enumerate(rows):
        if row.cells.get("seat") != str(number):
            fault = f"seats must be numbered from 0 with no gap; {number} is due"
            rows[number] = row._replace(fault=Fault("seat_numbers", fault))
    return SeatRows(rows, rounds)


def _logged_table(
    seats: list[Row], moves: list[Sequence[Any]], columns: tuple[str, ...]
) -> SeatRows:
    rows = _with_own_labels(_within_limit(seats))
    log, size = [], 0
    for move in moves:
        log.append(cells := tuple(map(plain_cell_of, move)))
        size += len(columns) + sum(map(len, cells))
        if size > _MAX_LOG_SIZE or len(log) == _MAX_ROWS:
            fault = "the moves query gives over 8 MiB for one table"
            return SeatRows([rows[0]._replace(fault=Fault("too_large", fault)), *rows[1:]])
    return SeatRows(rows, log=LogRows(columns, log))


def _with_own_labels(rows: list[Row]) -> list[Row]:
    taken: dict[str | None, Row] = {}
    ordered = []
    for row in rows:
        if (label := row.cells.get("seat")) is None:
            row = row._replace(
                fault=Fault("seat_numbers", "the seats query gives this row no seat")
            )
        elif taken.setdefault(label, row) is not row:
            twice = f"the seats query gives seat {quoted(label)} twice"
            advice = "if players share a chair, use the account as seat"
            row = row._replace(fault=Fault("seat_numbers", f"{twice}; {advice}"))
        ordered.append(row)
    return ordered
