"""This module applies past erasures to the records that arrive after them.

An erasure covers the tables that ended before it, whenever they are imported. The values are
removed before the record is written, so their bytes never reach the database's files.
"""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from typing import Any, Protocol

from sqlalchemy import ColumnElement, Connection, Row, select

from fairplay.records.fields import storable
from fairplay.records.times import from_microseconds, read_time, to_microseconds
from fairplay.records.values import normal_text
from fairplay.store.case_schema import SANCTION_STANDS, case_accounts, cases, decisions, sanctions
from fairplay.store.database import in_groups
from fairplay.store.schema import erasures, origins, tables

_NOT_PERSONAL = ("table_row", "seat", "erased_at")
ALIAS_COLUMNS = [column for column in origins.columns if column.name.endswith("_alias")]
RAW_COLUMNS = [
    column
    for column in origins.columns
    if column.name not in _NOT_PERSONAL and not column.name.endswith("_alias")
]

_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_END_TIME = re.compile(r'"ended_at"\s*:\s*"([^"]{1,60})"')
_TABLE_ID = re.compile(r'"table_id"\s*:\s*(?:"([^"]{1,200})"|([\w.-]{1,200}))')
# A time without a zone is read as the earliest moment that it could mean.
_EARLIEST_ZONE = timezone(timedelta(hours=14))


class RejectedRecord(Protocol):
    """These are the fields of a rejected record that tell whether an erasure covers it."""

    @property
    def table_id(self) -> str | None: ...
    @property
    def ended_at(self) -> datetime | None: ...
    @property
    def text(self) -> str: ...


def keeps_aliases(
    account: ColumnElement[str], sanctioned_since: datetime | None
) -> ColumnElement[bool]:
    """Return the condition that an account is in an open case or was sanctioned recently."""
    suspects = select(case_accounts.c.account).join(cases).where(cases.c.status == "open")
    if sanctioned_since is None:
        return account.in_(suspects)
    recent = SANCTION_STANDS, decisions.c.at > sanctioned_since
    sanctioned = select(sanctions.c.account).join(decisions).where(*recent)
    return account.in_(suspects) | account.in_(sanctioned)


def blank_erased_origins(
    tx: Connection,
    origin_rows: list[tuple[object, ...]],
    seat_rows: Iterable[Sequence[Any]],
    ended_at: dict[int, int],
) -> list[tuple[object, ...]]:
    """Return new rows of `origins` without the values that a past erasure covers.

    ``seat_rows`` are the new rows of `seats`. ``ended_at`` has each table's end, by its row.
    The rows are inserted in bulk, so their times and ``ended_at`` are in microseconds.
    """
    if not origin_rows:
        return origin_rows
    first_end = from_microseconds(min(ended_at.values()))
    by_account: dict[str | None, Row[Any]] = {
        erasure.account: erasure for erasure in _read_erasures(tx, first_end)
    }
    if not by_account:
        return origin_rows
    account_at = {(row, seat): account for row, seat, account, *_ in seat_rows}
    with_aliases = {
        since: _accounts_that_keep_aliases(tx, since)
        for since in {
            by_account[account].sanctioned_since
            for account in by_account.keys() & {None, *account_at.values()}
        }
    }

    def blanked(origin: tuple[Any, ...]) -> tuple[object, ...]:
        row, seat = origin[:2]
        account = account_at[row, seat]
        for erasure in (by_account.get(account), by_account.get(None)):
            if erasure is not None and from_microseconds(ended_at[row]) < erasure.ended_before:
                values = dict(zip(origins.columns.keys(), origin, strict=True))
                keeps = account in with_aliases[erasure.sanctioned_since]
                erased = RAW_COLUMNS if keeps else RAW_COLUMNS + ALIAS_COLUMNS
                values |= {column.name: None for column in erased}
                values["erased_at"] = to_microseconds(erasure.erased_at)
                return tuple(values.values())
        return origin

    return [blanked(origin) for origin in origin_rows]


def find_erased_records(tx: Connection, records: Sequence[RejectedRecord]) -> list[bool]:
    """Tell for each rejected record whether its text may hold something that was erased.

    That is so for a copy of a table with an erased seat, and for a record that a past erasure
    covers. A record that names an erased account and has no readable end counts as covered.
    """
    if not records:
        return []
    texts = [plain_text(record.text) for record in records]
    table_ids = [
        record.table_id or _table_id_in(text) for record, text in zip(records, texts, strict=True)
    ]
    erased_tables = _tables_with_erased_seats(tx, set(filter(None, table_ids)))
    past = _read_erasures(tx)

    def is_covered(text: str, ended_at: datetime | None) -> bool:
        ended_at = _end_in(text) if ended_at is None else ended_at
        if ended_at is None:
            return any(each.account and names_account(text, each.account) for each in past)
        return any(
            ended_at < each.ended_before and (not each.account or names_account(text, each.account))
            for each in past
        )

    return [
        table_id in erased_tables or (bool(past) and is_covered(text, record.ended_at))
        for record, text, table_id in zip(records, texts, table_ids, strict=True)
    ]


def plain_text(text: str) -> str:
    """Undo the JSON escapes in a text, which need not be valid JSON, and normalise it."""
    return normal_text(_JSON_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text))


def names_account(plain: str, account: str) -> bool:
    """Tell whether a `plain_text` has the account's id as a whole word."""
    return account in plain and bool(re.search(rf"(?<!\w){re.escape(account)}(?!\w)", plain))


def _read_erasures(tx: Connection, covering: datetime | None = None) -> Sequence[Row[Any]]:
    """Return the past erasures, with the latest cutoff last.

    If ``covering`` is given, return only those that cover a table which ended at that time.
    """
    query = select(erasures).order_by(erasures.c.ended_before)
    if covering is not None:
        query = query.where(erasures.c.ended_before > covering)
    return tx.execute(query).all()


def _accounts_that_keep_aliases(tx: Connection, sanctioned_since: datetime | None) -> set[str]:
    ever_accused = select(case_accounts.c.account).union(select(sanctions.c.account)).subquery()
    account = ever_accused.c.account
    return set(tx.scalars(select(account).where(keeps_aliases(account, sanctioned_since))))


def _tables_with_erased_seats(tx: Connection, table_ids: Collection[str]) -> set[str]:
    erased = select(tables.c.table_id).join(origins).where(origins.c.erased_at.is_not(None))
    return {
        table_id
        for group in in_groups(map(storable, table_ids))
        for table_id in tx.scalars(erased.where(tables.c.table_id.in_(group)))
    }


def _table_id_in(plain: str) -> str | None:
    match = _TABLE_ID.search(plain)
    return (match[1] or match[2]) if match else None


def _end_in(plain: str) -> datetime | None:
    if match := _END_TIME.search(plain):
        with suppress(ValueError):
            return read_time(match[1], _EARLIEST_ZONE)
    return None
