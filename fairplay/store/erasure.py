"""This module erases addresses and devices, and keeps what ratings and later imports rely on.

An *alias* is a keyed hash of an address or a device. It shows which accounts share one, without
revealing the value. Aliases are normally erased too. An account keeps its aliases if it is in an
open case, or was sanctioned after ``sanctioned_since``.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Engine, false, func, insert, or_, select, true, tuple_, update

from fairplay.records.fields import storable
from fairplay.records.values import normal_text
from fairplay.store import journal
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.journal import AddressesExpired, ErasureMade
from fairplay.store.past_erasures import (
    ALIAS_COLUMNS,
    RAW_COLUMNS,
    keeps_aliases,
    names_account,
    plain_text,
)
from fairplay.store.quarantine import digest_without_addresses
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.schema import SAME_SEAT, erasures, origins, quarantine, seats, tables
from fairplay.store.scrubbing import scrub

HAS_ALIAS = or_(*(column.is_not(None) for column in ALIAS_COLUMNS))
_TEXTS_PER_TRANSACTION = 500


class Erased(NamedTuple):
    """These count the seats and the quarantined texts that were erased."""

    seats: int
    quarantined: int


def erase_account(
    db: Engine, account: str, now: datetime, sanctioned_since: datetime | None = None
) -> Erased:
    """Erase an account's addresses and devices, and every quarantined text that names it.

    The old bytes stay in the database's files until the caller runs `scrub`.
    """
    account = storable(normal_text(account))
    return apply_erasure(db, ErasureMade(account, now, now, sanctioned_since))


def erase_before(
    db: Engine, cutoff: datetime, now: datetime, sanctioned_since: datetime | None = None
) -> Erased:
    """Erase the addresses and devices of tables that ended before the cutoff.

    Then call `scrub`, which removes the old bytes from the database's files.
    """
    erased = apply_erasure(db, ErasureMade(None, cutoff, now, sanctioned_since))
    scrub(db)
    return erased


def apply_erasure(db: Engine, erasure: ErasureMade) -> Erased:
    """Record an erasure, so that it also covers records that arrive later, and carry it out."""
    # A cutoff in the future does not erase tables that are still to be played.
    recorded = msgspec.structs.replace(
        erasure, ended_before=min(erasure.ended_before, erasure.erased_at)
    )
    with writing(db) as tx:
        journal.record(tx, recorded)
        new = insert(erasures).values(**msgspec.structs.asdict(recorded), finished=False)
        row = tx.scalar(new.returning(erasures.c.id))
    if account := erasure.account:
        chosen = seats.c.account == account
        texts = _erase_texts(db, true(), lambda text: names_account(plain_text(text), account))
    else:
        chosen = tables.c.ended_at < erasure.ended_before
        texts = _erase_old_texts(db, erasure.ended_before)
    count = _erase_raw_values(db, chosen, erasure.erased_at)
    _erase_aliases(db, chosen, erasure.sanctioned_since)
    with writing(db) as tx:
        tx.execute(update(erasures).where(erasures.c.id == row).values(finished=True))
    return Erased(count, texts)


def expire(
    db: Engine, cutoff: datetime | None, now: datetime, sanctioned_since: datetime | None
) -> Erased:
    """Erase what is older than the cutoff, and the aliases that no longer need to be kept.

    A table keeps its aliases until a published scan has covered it, so that neither a failed
    scan nor a wrong clock hides a shared address from detection.
    """
    erased = Erased(0, 0)
    if cutoff is not None:
        count = _erase_raw_values(db, tables.c.ended_at < cutoff, now)
        erased = Erased(count, _erase_old_texts(db, cutoff))
        if any(erased):
            with writing(db) as tx:
                journal.record(tx, AddressesExpired(cutoff, sanctioned_since))
    with reading(db) as tx:
        published = published_inputs(tx)
    # With the condition on `origins`, SQLite does not look up the seats that are not yet due.
    scanned = origins.c.table_row <= published.last_row if published else false()
    _erase_aliases(db, scanned, sanctioned_since)
    return erased


def _erase_raw_values(db: Engine, chosen: ColumnElement[bool], now: datetime) -> int:
    """Clear the addresses and devices of the chosen seats, and mark the seats as erased."""
    blank: dict[str, object] = {column.name: None for column in RAW_COLUMNS}
    return _update_origins(db, chosen & origins.c.erased_at.is_(None), blank | {"erased_at": now})


def _erase_aliases(
    db: Engine, chosen: ColumnElement[bool], sanctioned_since: datetime | None
) -> None:
    """Clear the aliases of the chosen seats whose addresses and devices are already erased.

    The accounts that `keeps_aliases` selects are skipped.
    """
    due = chosen & origins.c.erased_at.is_not(None) & HAS_ALIAS
    due &= ~keeps_aliases(seats.c.account, sanctioned_since)
    _update_origins(db, due, {column.name: None for column in ALIAS_COLUMNS})


def _update_origins(db: Engine, due: ColumnElement[bool], values: Mapping[str, object]) -> int:
    """Set ``values`` on the seats that match ``due``, in short transactions, and count the seats.

    A seat must stop matching once it has those values, or this function never returns.
    """
    seated = tables.join(seats).join(origins, SAME_SEAT)
    due_seats = select(seats.c.table_row, seats.c.seat).select_from(seated).where(due)
    seat_key = tuple_(origins.c.table_row, origins.c.seat)
    count = 0
    # A table that is replaced meanwhile moves to a new row, so look again until none is left.
    while True:
        with reading(db) as tx:
            rows = tx.scalars(due_seats.with_only_columns(origins.c.table_row).distinct()).all()
        if not rows:
            return count
        for group in in_groups(rows):
            in_group = due_seats.where(seats.c.table_row.in_(group)).correlate(None)
            with writing(db) as tx:
                change = update(origins).where(seat_key.in_(in_group)).values(**values)
                count += tx.execute(change).rowcount


def _erase_old_texts(db: Engine, cutoff: datetime) -> int:
    """Erase the texts of records that ended, or were quarantined, before the cutoff."""
    ended_at = func.coalesce(quarantine.c.ended_at, quarantine.c.quarantined_at)
    is_old = (ended_at < cutoff) | (quarantine.c.quarantined_at < cutoff)
    return _erase_texts(db, is_old, lambda text: True)


def _erase_texts(db: Engine, chosen: ColumnElement[bool], is_due: Callable[[str], bool]) -> int:
    """Erase the quarantined texts that match ``chosen`` and pass ``is_due``. Return their number.

    A digest of each text is kept, so that the same text is recognised if it is imported again.
    """
    query = select(quarantine.c.id, quarantine.c.text).where(chosen, quarantine.c.text.is_not(None))
    with reading(db) as tx:
        texts = tx.execute(query.execution_options(yield_per=100))
        marks = [(row, digest_without_addresses(text)) for row, text in texts if is_due(text)]
    blank = update(quarantine).values(text=None, fingerprint=None)
    for group in in_groups(marks, _TEXTS_PER_TRANSACTION):
        with writing(db) as tx:
            for row, mark in group:
                tx.execute(blank.values(erased_mark=mark).where(quarantine.c.id == row))
    return len(marks)
