"""Records that were set aside."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, insert, null, select

from fairplay._records.addresses import hide_addresses
from fairplay._records.fields import storable
from fairplay._store.database import in_groups, reading
from fairplay._store.prepared import digest_of
from fairplay._store.schema import quarantine


class Rejected(NamedTuple):
    """A record to set aside. Two with one ``fingerprint`` are the same record."""

    line: int
    table_id: str | None
    move: int | None
    reason: str
    ended_at: int | None
    fingerprint: str
    text: str


class Quarantined(NamedTuple):
    """``text`` is None once it has been erased."""

    file: str
    line: int
    table_id: str | None
    move: int | None
    reason: str
    text: str | None


def set_aside(tx: Connection, file: str, records: Sequence[Rejected], now: int) -> None:
    """Add the records that are not here yet, and never were before an erasure."""
    marks = select(quarantine.c.erased_mark).where(quarantine.c.erased_mark.is_not(None))
    for group in in_groups(records):
        new: dict[str, Rejected] = {}
        for record in group:
            text, reason = storable(record.text), storable(record.reason)
            new.setdefault(record.fingerprint, record._replace(text=text, reason=reason))
        known = select(quarantine.c.fingerprint).where(quarantine.c.fingerprint.in_(new))
        for fingerprint in tx.scalars(known):
            del new[fingerprint]
        rows = list(new.values())
        if rows and tx.scalar(marks.limit(1)):
            own = [erased_mark(row.text) for row in rows]
            erased = set(tx.scalars(marks.where(quarantine.c.erased_mark.in_(own))))
            rows = [row for row, mark in zip(rows, own, strict=True) if mark not in erased]
        if rows:
            source = {"file": storable(file), "quarantined_at": now}
            tx.execute(insert(quarantine), [row._asdict() | source for row in rows])


def release(tx: Connection, fingerprints: Sequence[str]) -> None:
    """Forget records that have now been stored, by replacing or by falling back to results."""
    for group in in_groups(fingerprints):
        tx.execute(delete(quarantine).where(quarantine.c.fingerprint.in_(group)))


def erased_mark(text: str) -> str:
    """Recognises a text, yet confirms no guess at the addresses that were in it."""
    return digest_of(hide_addresses(text))


def read_quarantine(db: Engine, *, with_text: bool = False) -> Iterator[Quarantined]:
    """Every record set aside, in the order they came."""
    columns = [quarantine.c[name] for name in Quarantined._fields[:-1]]
    query = select(*columns, quarantine.c.text if with_text else null()).order_by(quarantine.c.id)
    with reading(db) as tx:
        yield from map(Quarantined._make, tx.execute(query.execution_options(yield_per=200)))
