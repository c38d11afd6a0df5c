"""This module keeps the records that could not be stored, and removes them once they are."""

import json
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, func, insert, null, select, update

from fairplay.core.addresses import hide_addresses
from fairplay.records.causes import CONFLICT, RefusalCode
from fairplay.records.fields import storable
from fairplay.records.summary import Cause
from fairplay.records.values import normal_text
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.past_erasures import find_erased_records
from fairplay.store.prepared import digest_of
from fairplay.store.schema import quarantine, tables

_SHOWN = ~quarantine.c.discarded
_TOMBSTONE = {
    **dict.fromkeys(("table_id", "move", "fingerprint", "text")),
    **{"discarded": True, "file": "", "reason": ""},
}


class Rejected(NamedTuple):
    """A record to put in quarantine. Two with the same ``fingerprint`` are the same record."""

    line: int
    table_id: str | None
    move: int | None
    cause: RefusalCode
    reason: str
    ended_at: datetime | None
    fingerprint: str
    text: str


@dataclass(frozen=True, slots=True)
class Quarantined:
    """A record in quarantine. ``text`` is None once erased. Later records have higher ids."""

    id: int = field(compare=False)
    file: str
    line: int
    table_id: str | None
    move: int | None
    reason: str
    text: str | None
    cause: str = field(default="other", compare=False)


@dataclass(frozen=True, slots=True)
class QuarantineFilter:
    """Selects the records that match every field that is given. ``through`` is the highest id."""

    cause: str | None = None
    table_id: str | None = None
    file: str | None = None
    id: int | None = None
    through: int | None = None


EVERY_ROW = QuarantineFilter()


def set_aside(tx: Connection, file: str, records: Sequence[Rejected], now: datetime) -> list[int]:
    """Add records to quarantine, and return the row ids of those that were already there.

    A record whose text was erased counts as already there, so that the text does not return.
    """
    fingerprint, mark = quarantine.c.fingerprint, quarantine.c.erased_mark
    met_again: list[int] = []
    for group in in_groups(records):
        new: dict[str, Rejected] = {}
        for record in group:
            text, reason = storable(record.text), storable(record.reason)
            new.setdefault(record.fingerprint, record._replace(text=text, reason=reason))
        same = select(quarantine.c.id, fingerprint).where(fingerprint.in_(new))
        for id, known in tx.execute(same):
            met_again.append(id)
            del new[known]
        rows = list(new.values())
        if rows and tx.scalar(select(mark).where(mark.is_not(None)).limit(1)):
            marks_by_row = [
                {digest_without_addresses(row.text), *_earlier_digests(row.text)} for row in rows
            ]
            erased = set()
            for marks in in_groups(set().union(*marks_by_row)):
                for id, known in tx.execute(select(quarantine.c.id, mark).where(mark.in_(marks))):
                    met_again.append(id)
                    erased.add(known)
            marked = zip(rows, marks_by_row, strict=True)
            rows = [row for row, marks in marked if erased.isdisjoint(marks)]
        if rows:
            source = {"file": storable(file), "quarantined_at": now}
            tx.execute(insert(quarantine), [row | source for row in without_erased_texts(tx, rows)])
    return met_again


def without_erased_texts(tx: Connection, records: Sequence[Rejected]) -> list[dict[str, object]]:
    """Return a quarantine row for each record.

    If a past erasure covers a record, its row holds a digest of the text and not the text.
    """
    return [
        record._asdict()
        | {"text": None, "fingerprint": None, "erased_mark": digest_without_addresses(record.text)}
        if is_erased
        else record._asdict() | {"erased_mark": None}
        for record, is_erased in zip(records, find_erased_records(tx, records), strict=True)
    ]


def release(tx: Connection, fingerprints: Sequence[str]) -> int:
    """Remove the records that have now been stored as they are, and return their number."""
    found = select(quarantine.c.id)
    return sum(
        remove(tx, tx.scalars(found.where(quarantine.c.fingerprint.in_(group))).all())
        for group in in_groups(fingerprints)
    )


def release_mended(
    db: Engine,
    began: datetime,
    now: datetime,
    met_again: Collection[int] = (),
    table_ids: Iterable[str] | None = None,
) -> int:
    """Remove the records whose table was stored after they were refused, and return their number.

    Conflicts stay. The records that the current import refused also stay, because a source with a
    good and a bad record under one id may have lost a table. ``began`` is when that import started.
    """
    query = (
        select(quarantine.c.id, quarantine.c.quarantined_at)
        .join(tables, tables.c.table_id == quarantine.c.table_id)
        .where(quarantine.c.quarantined_at < tables.c.imported_at)
        .where(quarantine.c.cause != CONFLICT)
    )
    queries = [query]
    if table_ids is not None:
        queries = [query.where(quarantine.c.table_id.in_(group)) for group in in_groups(table_ids)]
    with reading(db) as tx:
        refused_at = {id: at for each in queries for id, at in tx.execute(each)}
    count = 0
    for group in in_groups(refused_at):
        just_refused = {id for id in group if refused_at[id] >= began or id in met_again}
        with writing(db) as tx:
            # Dating a record after its table keeps later imports and scans from releasing it.
            tx.execute(
                update(quarantine)
                .where(quarantine.c.id.in_(just_refused))
                .values(quarantined_at=now)
            )
            count += remove(tx, [id for id in group if id not in just_refused])
    return count


def remove(tx: Connection, ids: Sequence[int]) -> int:
    """Remove rows from quarantine, and return how many of them were still there.

    A row whose text was erased is hidden and not deleted, because its digest stops the same text
    from being stored again.
    """
    count = 0
    for group in in_groups(ids):
        chosen = quarantine.c.id.in_(group), _SHOWN
        stays = quarantine.c.erased_mark.is_not(None)
        count += tx.execute(update(quarantine).where(*chosen, stays).values(_TOMBSTONE)).rowcount
        count += tx.execute(delete(quarantine).where(*chosen)).rowcount
    return count


def digest_without_addresses(text: str) -> str:
    """Return a digest that recognises a text however it is spaced.

    Addresses are blanked first, so the digest cannot be used to confirm a guess at one.
    """
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)
    return digest_of("".join(hide_addresses(text).split()))


def _earlier_digests(text: str) -> set[str]:
    """Return the digests that a database of schema 0003 may hold for an erased text.

    Those digests depend on the text's spacing, so the usual JSON spellings are tried. No migration
    can convert them, because the texts are gone.
    """
    spellings = [text]
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        spellings += [
            json.dumps(value, separators=separators, ensure_ascii=escaped)
            for separators in ((",", ":"), (", ", ": "))
            for escaped in (False, True)
        ]
    return {digest_of(hide_addresses(spelling)) for spelling in spellings}


def last_row(tx: Connection) -> int:
    """Return the highest id in quarantine, or 0 if it is empty."""
    return tx.scalar(select(func.max(quarantine.c.id))) or 0


def count_quarantine(tx: Connection) -> int:
    return tx.execute(select(func.count()).where(_SHOWN)).scalar_one()


def read_causes(tx: Connection, chosen: QuarantineFilter = EVERY_ROW) -> list[Cause]:
    """Count the chosen records by cause, the commonest first, each with its oldest record."""
    counts: Counter[str] = Counter()
    first: dict[str, Quarantined] = {}
    for row in read_rows(tx, chosen):
        counts[cause := row.cause] += 1
        first.setdefault(cause, row)
    examples = ((cause, count, first[cause]) for cause, count in counts.most_common())
    return [
        Cause(cause, n, x.file, x.line, x.table_id, x.move, x.reason) for cause, n, x in examples
    ]


def read_quarantine(
    db: Engine, chosen: QuarantineFilter = EVERY_ROW, *, with_text: bool = False
) -> Iterator[Quarantined]:
    """Yield the chosen records, oldest first."""
    with reading(db) as tx:
        yield from read_rows(tx, chosen, with_text=with_text)


def read_rows(
    tx: Connection, chosen: QuarantineFilter, *, with_text: bool = False, newest_first: bool = False
) -> Generator[Quarantined, None, None]:
    """Yield the chosen records within a transaction that is already open."""
    row = quarantine.c
    columns = row.id, row.file, row.line, row.table_id, row.move, row.reason
    query = select(*columns, row.text if with_text else null(), row.cause).where(_SHOWN)
    if chosen.cause is not None:
        query = query.where(row.cause == storable(chosen.cause))
    if chosen.table_id is not None:
        query = query.where(row.table_id == storable(normal_text(chosen.table_id)))
    if chosen.file is not None:
        query = query.where(row.file == storable(chosen.file))
    if chosen.id is not None:
        query = query.where(row.id == chosen.id)
    if chosen.through is not None:
        query = query.where(row.id <= chosen.through)
    query = query.order_by(row.id.desc() if newest_first else row.id)
    with tx.execute(query.execution_options(yield_per=200)) as found:
        for values in found:
            yield Quarantined(*values)
