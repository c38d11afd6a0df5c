"""Reading a site's own database: a row for each seat, and optionally a row for each move."""

import hashlib
import re
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection
from sqlalchemy.exc import DBAPIError

from fairplay._records.entries import Row, SeatRows
from fairplay._records.limits import MAX_RECORD_BYTES, TOO_LARGE
from fairplay._records.record import SourceError
from fairplay._records.sql_cells import cell_of, number_in, plain_cell_of
from fairplay._records.sql_columns import select_columns
from fairplay._records.sql_connection import by_table_id, read_only
from fairplay._records.sql_log import LogRows
from fairplay._records.text import Unpacked, read_pieces
from fairplay._records.urls import cause_of, shown_url
from fairplay._records.values import quoted

_NUMBER_COLUMNS = ("seat", "final_chips", "opening_bet")
_MAX_LOG_SIZE = 8 * MAX_RECORD_BYTES  # Rows repeat what a record says once.
_MAX_ROWS = MAX_RECORD_BYTES // 4  # More rows than this are over the limit, whatever they hold.


class Bookmark(NamedTuple):
    """A place in the source: this many seat rows lie up to the end of this table."""

    rows: int
    table_id: str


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

    def read(self, after: Bookmark | None = None) -> Iterator[tuple[SeatRows, Bookmark]]:
        """Yield tables in order of (ended_at, table_id), all from one snapshot.

        A row's line is its number in that order. If rows have come or gone before ``after``,
        the count no longer leads to its table, and reading starts over: so a table that arrives
        late, or shares its time with the last one read, is never skipped.
        """
        try:
            with read_only(self.url) as site:
                yield from _Reader(site, self).tables(after)
        except DBAPIError as error:
            raise SourceError(cause_of(error)) from None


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


class _Reader:
    def __init__(self, site: Connection, source: SqlSource) -> None:
        self._site = site
        (seats, self._columns), self._moves = select_columns(site, source.query, source.moves_query)
        # A table's rows stay together even where they disagree about its end.
        self._seats = (
            "SELECT timed.*, count(*) OVER (ORDER BY last_end, table_id) AS rows_so_far FROM"
            " (SELECT given.*, max(ended_at) OVER (PARTITION BY table_id) AS last_end"
            f" FROM ({seats}) AS given) AS timed"
        )

    def tables(self, after: Bookmark | None) -> Iterator[tuple[SeatRows, Bookmark]]:
        done = after.rows if after else 0
        moves = groupby(self._moves_after(done), key=lambda row: row["rows_so_far"])
        order = '"seat", "account"' if "seat" in self._columns else '"account"'
        found = self._stream(
            f"SELECT * FROM ({self._seats}) AS seats WHERE rows_so_far >= {done:d}"
            f" ORDER BY rows_so_far, {order}"
        )
        tables = groupby(found, key=lambda row: row["rows_so_far"])
        if after:
            reached, rows = next(tables, (0, iter(())))
            if reached != done or cell_of(next(rows)["table_id"]) != after.table_id:
                found.close()
                yield from self.tables(None)
                return
        moves_at, move_rows = next(moves, (0, iter(())))
        for reached, rows in tables:
            first = next(rows)
            bookmark = Bookmark(reached, cell_of(first["table_id"]))
            seats = (
                self._row(line, row) for line, row in enumerate(chain([first], rows), done + 1)
            )
            if not bookmark.table_id:
                yield from ((SeatRows([row]), bookmark) for row in seats)
            elif moves_at != reached or not self._moves:
                yield SeatRows(_within_limit(seats)), bookmark
            elif "event" in self._moves.columns:
                yield _ruled_table(seats, move_rows), bookmark
            else:
                yield _logged_table(seats, move_rows, self._moves.columns[1:]), bookmark
            if moves_at == reached:
                moves_at, move_rows = next(moves, (0, iter(())))
            done = reached

    def _moves_after(self, done: int) -> Iterator[Mapping[Any, Any]]:
        """Its query starts only when the first row is asked for."""
        if not self._moves:
            return iter(())
        wanted = by_table_id(
            self._site,
            f"SELECT DISTINCT table_id, rows_so_far FROM ({self._seats}) AS seats"
            f" WHERE rows_so_far > {done:d}",
        )
        # A log is sorted as it is parsed, where its numbers may be text.
        order = ', "round", "move"' if "event" in self._moves.columns else ""
        return self._stream(
            f"SELECT rows_so_far, moves.* FROM ({self._moves.sql}) AS moves JOIN {wanted} AS wanted"
            f" ON moves.table_id = wanted.table_id ORDER BY rows_so_far{order}"
        )

    def _row(self, line: int, found: Mapping[Any, Any]) -> Row:
        cells = {
            name: (plain_cell_of if name in _NUMBER_COLUMNS else cell_of)(found[name])
            for name in self._columns
        }
        return Row(line, {name: cell for name, cell in cells.items() if cell})

    def _stream(self, query: str) -> Generator[Mapping[Any, Any], None, None]:
        with self._site.exec_driver_sql(query) as result:
            yield from result.mappings()


def _within_limit(seats: Iterator[Row], size: int = 0) -> list[Row]:
    rows: list[Row] = []
    for row in seats:
        size += sum(len(cell.encode(errors="replace")) + 1 for cell in row.cells.values())
        if size > MAX_RECORD_BYTES:
            return [*rows, row._replace(fault=TOO_LARGE)]
        rows.append(row)
    return rows


def _ruled_table(seats: Iterator[Row], moves: Iterator[Mapping[Any, Any]]) -> SeatRows:
    rounds = [
        [event if isinstance(event := move["event"], str) else cell_of(event) for move in events]
        for _, events in groupby(islice(moves, _MAX_ROWS), key=lambda move: move["round"])
    ]
    rows = _within_limit(seats, sum(len(event) + 3 for events in rounds for event in events))
    if rows[-1].fault:
        return SeatRows(rows)
    for number, row in enumerate(rows):
        if row.cells.get("seat") != str(number):
            fault = f"seats must be numbered from 0 with no gap; {number} is due"
            rows[number] = row._replace(fault=fault)
    return SeatRows(rows, rounds)


def _logged_table(
    seats: Iterator[Row], moves: Iterator[Mapping[Any, Any]], columns: tuple[str, ...]
) -> SeatRows:
    rows = _in_order_of_labels(_within_limit(seats))
    log, size = [], 0
    for move in moves:
        log.append(cells := tuple([plain_cell_of(move[name]) for name in columns]))
        size += len(columns) + sum(map(len, cells))
        if size > _MAX_LOG_SIZE:
            fault = "the moves query gives over 8 MiB for one table"
            return SeatRows([rows[0]._replace(fault=fault), *rows[1:]])
    return SeatRows(rows, log=LogRows(columns, log))


def _in_order_of_labels(rows: list[Row]) -> list[Row]:
    """Numbers first, and then text, whatever the column's type and the database's collation."""

    def order(row: Row) -> tuple[object, ...]:
        number = number_in(label := row.cells.get("seat", ""))
        return number is None, number or 0, label

    taken: dict[str | None, Row] = {}
    ordered = []
    for row in sorted(rows, key=order):
        if (label := row.cells.get("seat")) is None:
            row = row._replace(fault="the seats query gives this row no seat")
        elif taken.setdefault(label, row) is not row:
            twice = f"the seats query gives seat {quoted(label)} twice"
            row = row._replace(fault=f"{twice}; if players share a chair, use the account as seat")
        ordered.append(row)
    return ordered
