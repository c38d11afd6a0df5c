"""Reading a site's own database: a row for each seat, and optionally a row for each move."""

import hashlib
import re
import sqlite3
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import URL, Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from fairplay._records.entries import Row, SeatRows
from fairplay._records.limits import MAX_RECORD_BYTES, TOO_LARGE
from fairplay._records.play_fields import RULE_TERMS
from fairplay._records.record import SourceError
from fairplay._records.text import read_pieces, unpacked
from fairplay._records.titles import plain_title
from fairplay._records.urls import cause_of, shown_url

_REQUIRED_COLUMNS = ("table_id", "ended_at", "account", "rank")
_OPTIONAL_COLUMNS = ("game", "started_at", "rated", "name", "ip", "device", "seat")
_SEAT_COLUMNS = (*_REQUIRED_COLUMNS, *_OPTIONAL_COLUMNS, *RULE_TERMS)
_MOVE_COLUMNS = ("table_id", "round", "move", "event")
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
            with _read_only(self.url) as site:
                yield from _Reader(site, self).tables(after)
        except DBAPIError as error:
            raise SourceError(cause_of(error)) from None


def read_query(path: Path) -> str:
    """The one SELECT in a file, without its final semicolon."""
    try:
        with path.open("rb") as stream:
            text = "".join(read_pieces(unpacked(stream.read)))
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
        required: tuple[str, ...] = _REQUIRED_COLUMNS
        self._moves = None
        if source.moves_query:
            required = ("table_id", "ended_at", "account", "seat", *RULE_TERMS)
            self._moves, _ = self._select(
                "the moves query", source.moves_query, _MOVE_COLUMNS, _MOVE_COLUMNS
            )
        seats, self._columns = self._select("the query", source.query, _SEAT_COLUMNS, required)
        # A table's rows stay together even where they disagree about its end.
        self._seats = (
            "SELECT timed.*, count(*) OVER (ORDER BY last_end, table_id) AS rows_so_far FROM"
            " (SELECT given.*, max(ended_at) OVER (PARTITION BY table_id) AS last_end"
            f" FROM ({seats}) AS given) AS timed"
        )

    def tables(self, after: Bookmark | None) -> Iterator[tuple[SeatRows, Bookmark]]:
        done = after.rows if after else 0
        order = '"seat", "account"' if "seat" in self._columns else '"account"'
        found = self._stream(
            f"SELECT * FROM ({self._seats}) AS seats WHERE rows_so_far >= {done:d}"
            f" ORDER BY rows_so_far, {order}"
        )
        tables = groupby(found, key=lambda row: row["rows_so_far"])
        if after:
            reached, rows = next(tables, (0, iter(())))
            if reached != done or _cell(next(rows)["table_id"]) != after.table_id:
                found.close()
                yield from self.tables(None)
                return
        moves = groupby(self._read_moves(done), key=lambda row: row["rows_so_far"])
        moves_at, move_rows = next(moves, (0, iter(())))
        for reached, rows in tables:
            first = next(rows)
            bookmark = Bookmark(reached, _cell(first["table_id"]))
            seats = (
                self._row(line, row) for line, row in enumerate(chain([first], rows), done + 1)
            )
            rounds = None
            if moves_at == reached:
                rounds = _rounds_of(move_rows)
                moves_at, move_rows = next(moves, (0, iter(())))
            if bookmark.table_id:
                yield _table_of(seats, rounds), bookmark
            else:
                yield from ((SeatRows([row]), bookmark) for row in seats)
            done = reached

    def _read_moves(self, done: int) -> Iterator[Mapping[Any, Any]]:
        if self._moves:
            yield from self._stream(
                f"SELECT rows_so_far, moves.* FROM ({self._moves}) AS moves JOIN"
                f" (SELECT DISTINCT table_id, rows_so_far FROM ({self._seats}) AS seats"
                f" WHERE rows_so_far > {done:d}) AS wanted ON wanted.table_id = moves.table_id"
                ' ORDER BY rows_so_far, "round", "move"'
            )

    def _row(self, line: int, found: Mapping[Any, Any]) -> Row:
        return Row(line, {name: cell for name in self._columns if (cell := _cell(found[name]))})

    def _select(
        self, what: str, query: str, known: tuple[str, ...], required: tuple[str, ...]
    ) -> tuple[str, list[str]]:
        """The query with only its known columns, under their standard names; and those names."""
        try:
            with self._site.exec_driver_sql(f"SELECT * FROM ({query}) AS q LIMIT 0") as empty:
                titles = list(empty.keys())
        except DBAPIError as error:
            raise SourceError(f"{what} must be one SELECT that works: {cause_of(error)}") from None
        name_of = {plain_title(name): name for name in known}
        title_of = {name: title for title in titles if (name := name_of.get(plain_title(title)))}
        if missing := [name for name in required if name not in title_of]:
            raise SourceError(f"{what} gives no column {', '.join(missing)}")
        quote = self._site.dialect.identifier_preparer.quote_identifier
        columns = ", ".join(f'q.{quote(title)} AS "{name}"' for name, title in title_of.items())
        return f"SELECT {columns} FROM ({query}) AS q", [name for name in known if name in title_of]

    def _stream(self, query: str) -> Generator[Mapping[Any, Any], None, None]:
        with self._site.exec_driver_sql(query) as result:
            yield from result.mappings()


def _cell(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape").strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def _rounds_of(moves: Iterator[Mapping[Any, Any]]) -> list[list[Any]]:
    rounds = groupby(islice(moves, _MAX_ROWS), key=lambda move: move["round"])
    return [
        [event if isinstance(event := move["event"], str) else _cell(event) for move in events]
        for _, events in rounds
    ]


def _table_of(seats: Iterator[Row], rounds: list[list[Any]] | None) -> SeatRows:
    rows: list[Row] = []
    size = sum(len(event) + 3 for events in rounds or () for event in events)
    for number, row in enumerate(seats):
        size += sum(len(cell.encode(errors="replace")) + 1 for cell in row.cells.values())
        if size > MAX_RECORD_BYTES:
            return SeatRows([*rows, row._replace(fault=TOO_LARGE)])
        if rounds is not None and row.cells.get("seat") != str(number):
            row = row._replace(fault=f"seats must be numbered from 0 with no gap; {number} is due")
        rows.append(row)
    return SeatRows(rows, rounds)


@contextmanager
def _read_only(url: URL) -> Iterator[Connection]:
    """A connection on which the database itself refuses every write."""
    if url.get_backend_name() == "sqlite":
        path = Path(url.database or "").expanduser().absolute()
        if not path.is_file():
            raise SourceError("cannot be read: there is no such file")
        engine = create_engine(url, creator=lambda: _open_sqlite(path), poolclass=NullPool)
        with engine.connect() as site:
            site.exec_driver_sql("BEGIN")
            yield site
        return
    from psycopg.types.string import TextLoader

    engine = create_engine(url, poolclass=NullPool, client_encoding="utf8")
    with engine.connect() as site:
        site.execution_options(isolation_level="REPEATABLE READ", postgresql_readonly=True)
        site.exec_driver_sql("SET DateStyle = ISO; SET TimeZone = UTC")
        # As text, a time such as 'infinity' spoils one table and not the whole query.
        driver: Any = site.connection.driver_connection
        for kind in ("date", "timestamp", "timestamptz"):
            driver.adapters.register_loader(kind, TextLoader)
        # A server-side cursor also takes just one statement, so a query cannot end the transaction.
        yield site.execution_options(stream_results=True, no_parameters=True)


def _open_sqlite(path: Path) -> sqlite3.Connection:
    site = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=60, isolation_level=None)
    site.text_factory = lambda raw: raw.decode(errors="surrogateescape")
    site.execute("PRAGMA query_only = ON")
    return site
