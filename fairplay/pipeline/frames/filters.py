"""This module checks an analyst's filters, and turns them into SQL conditions."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from typing import Any, TypeAlias, TypedDict

from sqlalchemy import ARRAY, ColumnElement, Connection, Text, any_, func, literal, select

from fairplay.core.errors import FairplayError
from fairplay.records.fields import storable
from fairplay.records.times import read_time, to_microseconds
from fairplay.records.values import normal_text
from fairplay.store.database import is_sqlite, json_text
from fairplay.store.schema import seats, tables
from fairplay.store.time_type import microseconds
from fairplay.store.voids import NOT_VOID

Ids: TypeAlias = str | Iterable[str] | None
Moment: TypeAlias = str | date | None
Conditions = list[ColumnElement[bool]]


class Filters(TypedDict, total=False):
    game: Ids
    account: Ids
    table_id: Ids
    since: Moment
    until: Moment


@dataclass(frozen=True, slots=True)
class CheckedFilters:
    """Filters that have been checked. None matches everything, and an empty list nothing."""

    games: list[str] | None
    accounts: list[str] | None
    table_ids: list[str] | None
    since: int | None  # Both times are in microseconds, because they also filter arrays.
    until: int | None
    last_row: int | None = None  # A scan's detectors see no table that was stored later.
    hidden_tables: list[str] | None = None  # Decided tables, which a detector must not see.

    def of_tables(self, tx: Connection) -> Conditions:
        """Return the conditions for a query of tables."""
        sat = select(seats.c.table_row).where(*one_of(tx, seats.c.account, self.accounts))
        return self._of_all_but_accounts(tx) + (
            [] if self.accounts is None else [tables.c.id.in_(sat)]
        )

    def of_seats(self, tx: Connection) -> Conditions:
        """Return the conditions for a query of seats that are joined to their tables."""
        return self._of_all_but_accounts(tx) + one_of(tx, seats.c.account, self.accounts)

    def _of_all_but_accounts(self, tx: Connection) -> Conditions:
        return [
            NOT_VOID,
            *one_of(tx, tables.c.game, self.games),
            *one_of(tx, tables.c.table_id, self.table_ids),
            *(~hidden for hidden in one_of(tx, tables.c.table_id, self.hidden_tables or None)),
            *([] if self.since is None else [microseconds(tables.c.ended_at) >= self.since]),
            *([] if self.until is None else [microseconds(tables.c.ended_at) < self.until]),
            *([] if self.last_row is None else [tables.c.id <= self.last_row]),
        ]


def check_filters(filters: Filters, zone: tzinfo) -> CheckedFilters:
    known = Filters.__annotations__
    if unknown := sorted(filters.keys() - known):
        raise TypeError(f"{unknown[0]!r} is not a filter; the filters are {', '.join(known)}")
    return CheckedFilters(
        read_ids("game", filters.get("game")),
        read_ids("account", filters.get("account")),
        read_ids("table_id", filters.get("table_id")),
        _read_moment("since", filters.get("since"), zone),
        _read_moment("until", filters.get("until"), zone),
    )


def read_ids(name: str, given: Ids) -> list[str] | None:
    if given is None:
        return None
    ids = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    for each in ids:
        if not isinstance(each, str):  # The number 7 could mean the id "7" or "007".
            raise FairplayError(f"{name} must be text, or a list of texts, not {each!r}")
    return [storable(normal_text(each)) for each in ids]


def one_of(tx: Connection, column: ColumnElement[Any], ids: list[str] | None) -> Conditions:
    """Return the condition that a column holds one of the ids, or no condition for None.

    The ids are sent as a single parameter, because both databases limit the number of parameters.
    """
    if ids is None:
        return []
    if is_sqlite(tx):
        return [column.in_(select(func.json_each(json_text(ids)).table_valued("value").c.value))]
    return [column == any_(literal(ids, ARRAY(Text)))]


def _read_moment(name: str, given: Moment, zone: tzinfo) -> int | None:
    if given is None:
        return None
    try:
        if not isinstance(given, str | date):
            raise ValueError("is not a date, a time or text")
        moment = read_time(given, zone) if isinstance(given, str) else given
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        return to_microseconds(moment.replace(tzinfo=moment.tzinfo or zone))
    except ValueError:
        raise FairplayError(
            f"{name} must be a time such as '2026-03-01' or '2026-03-01 21:05', not {given!r}"
        ) from None
