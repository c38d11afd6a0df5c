"""This module finds the known columns in a site's queries, and checks that none is missing."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay.records.record import SourceError
from fairplay.records.schema import RULE_TERMS
from fairplay.records.sheets.titles import plain_title
from fairplay.records.sql.action_log import CARD_COLUMNS, LOG_COLUMNS, ROUND_TERMS, STACK_COLUMNS
from fairplay.records.sql.time_limits import is_timeout
from fairplay.records.urls import cause_of

_IDENTITY = ("table_id", "ended_at", "account")
_SEAT_COLUMNS = (
    *(*_IDENTITY, "rank", "game", "started_at", "rated", "name", "ip", "device", "seat"),
    *("final_chips", "cash", "identity"),
)
_EVENT_COLUMNS = ("table_id", "round", "move", "event")
_MYSQL_TIMESTAMP = 7  # This is the number of the TIMESTAMP type in MySQL's protocol.
_REQUIRED_IN_LOG = ("table_id", "round", "step", "seat", "verb", "amount")


class ColumnQuery(NamedTuple):
    """A query that gives only the known columns, under their standard names and in a fixed
    order."""

    sql: str
    columns: tuple[str, ...]


def select_columns(
    site: Connection, query: str, moves_query: str | None
) -> tuple[ColumnQuery, ColumnQuery | None]:
    """Return the query for seats, and the query for moves if there is one.

    Moves with an ``event`` column are under the rule book, and other moves are logged rounds.
    """
    moves = _Query(site, "the moves query", moves_query) if moves_query else None
    seats = _Query(site, "the query", query)
    rule_book_columns = (*_SEAT_COLUMNS, *RULE_TERMS)
    if moves is None:
        return seats.select(rule_book_columns, (*_IDENTITY, "rank")), None
    if moves.among(["event"]):
        events = moves.select(_EVENT_COLUMNS, _EVENT_COLUMNS)
        return seats.select(rule_book_columns, (*_IDENTITY, "seat", *RULE_TERMS)), events
    log = _select_log(moves)
    if not seats.among(["variant"]) and "variant" not in log.columns:
        raise SourceError("neither query gives a column variant, such as 'two-card' AS variant")
    return seats.select((*_SEAT_COLUMNS, *ROUND_TERMS), (*_IDENTITY, "seat")), log


class _Query:
    """One of the site's queries, and the columns that it gives."""

    def __init__(self, site: Connection, what: str, sql: str) -> None:
        sql += "\n"  # The query may end in a MySQL comment, which runs to the end of the line.
        try:
            with site.exec_driver_sql(f"SELECT * FROM ({sql}) AS q LIMIT 0") as empty:
                types = {column[0]: column[1] for column in empty.cursor.description}
        except DBAPIError as error:
            if is_timeout(error):
                raise
            raise SourceError(f"{what} must be one SELECT that works: {cause_of(error)}") from None
        self._what, self._sql = what, sql
        self._titles = {plain_title(title): title for title in types}
        self._types = types if site.dialect.name == "mysql" else {}
        self._quote = site.dialect.identifier_preparer.quote_identifier

    def among(self, names: Sequence[str]) -> list[str]:
        """Return those of the names for which the query has a column."""
        return [name for name in names if plain_title(name) in self._titles]

    def select(
        self,
        known: Sequence[str],
        required: Collection[str],
        other_names: Mapping[str, str] | None = None,
    ) -> ColumnQuery:
        """Select the ``known`` columns that the query has. Some may go by ``other_names``."""
        title_of = {
            name: self._titles[plain_title(given[0])]
            for name in known
            if (given := self.among([name, (other_names or {}).get(name, name)]))
        }
        if missing := [name for name in required if name not in title_of]:
            raise SourceError(f"{self._what} gives no column {', '.join(missing)}")
        columns = ", ".join(f"{self._value(title_of[n])} AS {self._quote(n)}" for n in title_of)
        return ColumnQuery(f"SELECT {columns} FROM ({self._sql}) AS q", tuple(title_of))

    def _value(self, title: str) -> str:
        """Return the SQL expression that reads a column."""
        column = f"q.{self._quote(title)}"
        if self._types.get(title) != _MYSQL_TIMESTAMP:
            return column
        # MySQL returns a TIMESTAMP without an offset, which is ambiguous when the clocks go back.
        seconds = f"NULLIF(UNIX_TIMESTAMP({column}), 0)"
        return f"CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL {seconds} SECOND, 'Z')"


def _select_log(moves: _Query) -> ColumnQuery:
    if not moves.among(["verb"]):
        raise SourceError(
            "the moves query gives no column event (for the rule book) or verb (for logged rounds)"
        )
    log = moves.select(("table_id", *LOG_COLUMNS), _REQUIRED_IN_LOG, {"step": "move"})
    if len(stacks := moves.among(STACK_COLUMNS)) != 1:
        raise SourceError(
            f"the moves query must give one of the columns {', '.join(STACK_COLUMNS)},"
            f" but gives {' and '.join(stacks) or 'none'}"
        )
    if moves.among(["cards"]) and (single := moves.among(CARD_COLUMNS)):
        raise SourceError(f"the moves query gives both cards and {single[0]}; leave one out")
    return log
