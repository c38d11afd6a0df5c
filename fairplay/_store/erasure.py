"""Erasing addresses and devices, without touching what ratings and re-imports rely on."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, Engine, func, select, true, tuple_, update

from fairplay._records.fields import normal_text, storable
from fairplay._records.times import to_microseconds
from fairplay._store.database import in_groups, is_sqlite, reading, writing
from fairplay._store.quarantine import erased_mark
from fairplay._store.schema import SAME_SEAT, origins, quarantine, seats, tables

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


class Erased(NamedTuple):
    seats: int
    quarantined: int


def erase_account(db: Engine, account: str, now: datetime) -> Erased:
    """Erase an account's addresses and devices, and every quarantined text that names it."""
    account = storable(normal_text(account))
    mention = re.compile(rf"(?<!\w){re.escape(account)}(?!\w)")

    def names_account(text: str) -> bool:
        # The text need not be valid JSON, so its escapes are undone one run at a time.
        plain = _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)
        return mention.search(normal_text(plain)) is not None

    erased = Erased(
        _erase_origins(db, seats.c.account == account, now),
        _erase_texts(db, true(), names_account),
    )
    _scrub(db)
    return erased


def erase_before(db: Engine, cutoff: datetime, now: datetime) -> Erased:
    """Erase the addresses and devices of tables that ended before the cutoff.

    A quarantined text whose end is not known is as old as its time in quarantine.
    """
    limit = to_microseconds(cutoff)
    old = func.coalesce(quarantine.c.ended_at, quarantine.c.quarantined_at) < limit
    erased = Erased(
        _erase_origins(db, tables.c.ended_at < limit, now),
        _erase_texts(db, old | (quarantine.c.quarantined_at < limit), lambda text: True),
    )
    _scrub(db)
    return erased


def _erase_origins(db: Engine, chosen: ColumnElement[bool], now: datetime) -> int:
    due = (
        select(seats.c.table_row, seats.c.seat)
        .select_from(tables.join(seats).join(origins, SAME_SEAT))
        .where(chosen, origins.c.erased_at.is_(None))
    )
    blank = update(origins).values(
        ip=None, device=None, address_alias=None, device_alias=None, erased_at=to_microseconds(now)
    )
    place = tuple_(origins.c.table_row, origins.c.seat)
    count = 0
    # A table that is replaced meanwhile moves to a new row, so look again until none is left.
    while True:
        with reading(db) as tx:
            rows = tx.scalars(due.with_only_columns(seats.c.table_row).distinct()).all()
        if not rows:
            return count
        for group in in_groups(rows):
            these = due.where(seats.c.table_row.in_(group)).correlate(None)
            with writing(db) as tx:
                count += tx.execute(blank.where(place.in_(these))).rowcount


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


def _scrub(db: Engine) -> None:
    """Rewrite a SQLite file and empty its log, since both keep the bytes of old rows.

    Its `secure_delete` is not enough: rows that moved between pages leave copies behind.
    """
    if is_sqlite(db):
        with db.connect() as connection:
            connection.exec_driver_sql("VACUUM")
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
