"""Erasing addresses and devices, without touching what ratings and re-imports rely on.

An account that is in an open case, or was sanctioned after ``sanctioned_since``, loses its
addresses and devices like any other, but keeps their aliases.
"""

import json
import re
import time
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, false, func, select, true, tuple_, update

from fairplay.records.fields import storable
from fairplay.records.times import to_microseconds
from fairplay.records.values import normal_text
from fairplay.store.case_schema import SANCTION_STANDS, case_accounts, cases, decisions, sanctions
from fairplay.store.database import (
    StoreError,
    busy_timeout,
    in_groups,
    is_sqlite,
    reading,
    wait_of,
    writing,
)
from fairplay.store.quarantine import erased_mark
from fairplay.store.schema import SAME_SEAT, origins, quarantine, seats, tables

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_READERS_SECONDS = 10  # How long a scrub waits for readers to finish.
_TRY_SECONDS = 0.25  # Writers wait during each try, and get as long between two.


class UnfinishedErasureError(StoreError):
    def __init__(self) -> None:
        super().__init__(
            "the erasure is not finished: the values are gone from every table, but their bytes"
            " stay in the database's files while another program, such as a notebook, a backup or"
            " a scan, is reading it. Erase again when that has ended."
        )


class Erased(NamedTuple):
    seats: int
    quarantined: int


def erase_account(
    db: Engine, account: str, now: datetime, sanctioned_since: datetime | None = None
) -> Erased:
    """Erase an account's addresses and devices, and every quarantined text that names it.

    Their bytes stay until `scrub`.
    """
    account = storable(normal_text(account))
    mention = re.compile(rf"(?<!\w){re.escape(account)}(?!\w)")

    def names_account(text: str) -> bool:
        # The text need not be valid JSON, so its escapes are undone one run at a time.
        plain = _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)
        return mention.search(normal_text(plain)) is not None

    return Erased(
        _erase_origins(db, seats.c.account == account, now, sanctioned_since),
        _erase_texts(db, true(), names_account),
    )


def erase_before(
    db: Engine, cutoff: datetime, now: datetime, sanctioned_since: datetime | None = None
) -> Erased:
    """Erase the addresses and devices of tables that ended before the cutoff.

    A quarantined text whose end is not known is as old as its time in quarantine.
    """
    erased = expire(db, cutoff, now, sanctioned_since)
    scrub(db)
    return erased


def expire(
    db: Engine, cutoff: datetime | None, now: datetime, sanctioned_since: datetime | None
) -> Erased:
    """`erase_before` without rewriting the file. With no cutoff, only kept aliases can be due."""
    if cutoff is None:
        return Erased(_erase_origins(db, false(), now, sanctioned_since), 0)
    limit = to_microseconds(cutoff)
    old = func.coalesce(quarantine.c.ended_at, quarantine.c.quarantined_at) < limit
    return Erased(
        _erase_origins(db, tables.c.ended_at < limit, now, sanctioned_since),
        _erase_texts(db, old | (quarantine.c.quarantined_at < limit), lambda text: True),
    )


def _erase_origins(
    db: Engine, chosen: ColumnElement[bool], now: datetime, sanctioned_since: datetime | None
) -> int:
    """Erase the chosen seats, and then the aliases of all erased seats that may keep none."""
    suspects = select(case_accounts.c.account).join(cases).where(cases.c.status == "open")
    watched: ColumnElement[bool] = seats.c.account.in_(suspects)
    if sanctioned_since:
        recent = SANCTION_STANDS, decisions.c.at > to_microseconds(sanctioned_since)
        watched |= seats.c.account.in_(select(sanctions.c.account).join(decisions).where(*recent))
    blank = {"ip": None, "device": None, "erased_at": to_microseconds(now)}
    count = _update_origins(db, chosen & origins.c.erased_at.is_(None), blank)
    has_alias = origins.c.address_alias.is_not(None) | origins.c.device_alias.is_not(None)
    unwatched = origins.c.erased_at.is_not(None) & has_alias & ~watched
    _update_origins(db, unwatched, {"address_alias": None, "device_alias": None})
    return count


def _update_origins(db: Engine, due: ColumnElement[bool], values: Mapping[str, object]) -> int:
    """``values`` must end a seat's being ``due``."""
    seated = tables.join(seats).join(origins, SAME_SEAT)
    found = select(seats.c.table_row, seats.c.seat).select_from(seated).where(due)
    place = tuple_(origins.c.table_row, origins.c.seat)
    count = 0
    # A table that is replaced meanwhile moves to a new row, so look again until none is left.
    while True:
        with reading(db) as tx:
            rows = tx.scalars(found.with_only_columns(seats.c.table_row).distinct()).all()
        if not rows:
            return count
        for group in in_groups(rows):
            these = found.where(seats.c.table_row.in_(group)).correlate(None)
            with writing(db) as tx:
                changed = update(origins).where(place.in_(these)).values(**values)
                count += tx.execute(changed).rowcount


def _erase_texts(db: Engine, chosen: ColumnElement[bool], is_due: Callable[[str], bool]) -> int:
    query = select(quarantine.c.id, quarantine.c.text).where(chosen, quarantine.c.text.is_not(None))
    with reading(db) as tx:
        texts = tx.execute(query.execution_options(yield_per=100))
        marks = [(row, erased_mark(text)) for row, text in texts if is_due(text)]
    blank = update(quarantine).values(text=None, fingerprint=None)
    for group in in_groups(marks, 500):
        with writing(db) as tx:
            for row, mark in group:
                tx.execute(blank.values(erased_mark=mark).where(quarantine.c.id == row))
    return len(marks)


def scrub(db: Engine) -> None:
    """Rewrite a SQLite file and empty its log, since both keep the bytes of old rows.

    Its `secure_delete` is not enough: rows that moved between pages leave copies behind.
    """
    if not is_sqlite(db):
        return
    with db.connect() as connection:
        connection.exec_driver_sql("VACUUM")
        deadline = time.monotonic() + min(_READERS_SECONDS, wait_of(db))
        with busy_timeout(connection, _TRY_SECONDS):
            # A reader's snapshot holds it back. It then answers "busy", and raises nothing.
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one().busy:
                if time.monotonic() > deadline:
                    raise UnfinishedErasureError
                time.sleep(_TRY_SECONDS)
