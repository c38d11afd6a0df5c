"""Records that were set aside."""

import json
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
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
    """A record to set aside. Two with one ``fingerprint`` are the same record."""

    line: int
    table_id: str | None
    move: int | None
    cause: RefusalCode
    reason: str
    ended_at: int | None
    fingerprint: str
    text: str


@dataclass(frozen=True, slots=True)
class Quarantined:
    """``text`` is None once it has been erased. A later record always has a higher ``id``."""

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
    """The records that match all that is given. ``through`` is the highest id."""

    cause: str | None = None
    table_id: str | None = None
    file: str | None = None
    id: int | None = None
    through: int | None = None


EVERY_ROW = QuarantineFilter()


def set_aside(tx: Connection, file: str, records: Sequence[Rejected], now: int) -> list[int]:
    """Add the records that are not here yet, and never were before an erasure.

    Gives the ids of the others' rows.
    """
    fingerprint, mark = quarantine.c.fingerprint, quarantine.c.erased_mark
    met_again: list[int] = []
    for group in in_groups(records):
        new: dict[str, Rejected] = {}
        for record in group:
            text, reason = storable(record.text), storable(record.reason)
            new.setdefault(record.fingerprint, record._replace(text=text, reason=reason))
        for id, known in tx.execute(
            select(quarantine.c.id, fingerprint).where(fingerprint.in_(new))
        ):
            met_again.append(id)
            del new[known]
        rows = list(new.values())
        if rows and tx.scalar(select(mark).where(mark.is_not(None)).limit(1)):
            own = [{erased_mark(row.text), *_earlier_marks(row.text)} for row in rows]
            erased = set()
            for marks in in_groups(set().union(*own)):
                for id, known in tx.execute(select(quarantine.c.id, mark).where(mark.in_(marks))):
                    met_again.append(id)
                    erased.add(known)
            rows = [row for row, its in zip(rows, own, strict=True) if not its & erased]
        if rows:
            source = {"file": storable(file), "quarantined_at": now}
            tx.execute(insert(quarantine), [row | source for row in without_erased_texts(tx, rows)])
    return met_again


def without_erased_texts(tx: Connection, records: Sequence[Rejected]) -> list[dict[str, object]]:
    """Return a row for each record, with only a mark for a text that a past erasure covers."""
    return [
        record._asdict()
        | {"text": None, "fingerprint": None, "erased_mark": erased_mark(record.text)}
        if is_erased
        else record._asdict() | {"erased_mark": None}
        for record, is_erased in zip(records, find_erased_records(tx, records), strict=True)
    ]


def release(tx: Connection, fingerprints: Sequence[str]) -> int:
    """Forget records that have now been stored as they are, as by replacing. Gives how many."""
    found = select(quarantine.c.id)
    return sum(
        remove(tx, tx.scalars(found.where(quarantine.c.fingerprint.in_(group))).all())
        for group in in_groups(fingerprints)
    )


def release_mended(
    db: Engine,
    began: int,
    now: int,
    met_again: Collection[int] = (),
    table_ids: Iterable[str] | None = None,
) -> int:
    """Forget records under whose id a table was stored later, but no conflict. Gives how many.

    What the import that ``began`` then has itself refused stays: a source that holds a good
    and a bad record under one id may have lost a table.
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
        due = {id: at for each in queries for id, at in tx.execute(each)}
    count = 0
    for group in in_groups(due):
        own = {id for id in group if due[id] >= began or id in met_again}
        with writing(db) as tx:
            # Dated after its table, it is safe from later imports and scans too.
            tx.execute(
                update(quarantine).where(quarantine.c.id.in_(own)).values(quarantined_at=now)
            )
            count += remove(tx, [id for id in group if id not in own])
    return count


def remove(tx: Connection, ids: Sequence[int]) -> int:
    """Gives how many of these rows were still there.

    Two kinds stay as blank tombstones: an erased row, whose mark keeps its text out, and the last
    row, whose id SQLite would give to a record that nobody has seen.
    """
    count = 0
    for group in in_groups(ids):
        these = quarantine.c.id.in_(group), _SHOWN
        stays = quarantine.c.erased_mark.is_not(None) | (quarantine.c.id == last_row(tx))
        count += tx.execute(update(quarantine).where(*these, stays).values(_TOMBSTONE)).rowcount
        count += tx.execute(delete(quarantine).where(*these)).rowcount
    return count


def erased_mark(text: str) -> str:
    """Recognises a text however it is spaced, yet confirms no guess at its addresses."""
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False)
    return digest_of("".join(hide_addresses(text).split()))


def _earlier_marks(text: str) -> set[str]:
    """Release 0.1 marked a text as it was spelt, so try the spellings that programs write."""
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
    return tx.scalar(select(func.max(quarantine.c.id))) or 0


def count_quarantine(tx: Connection) -> int:
    return tx.execute(select(func.count()).where(_SHOWN)).scalar_one()


def read_causes(tx: Connection, chosen: QuarantineFilter = EVERY_ROW) -> list[Cause]:
    """The commonest first, each with its oldest record."""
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
    """In the order they came."""
    with reading(db) as tx:
        yield from read_rows(tx, chosen, with_text=with_text)


def read_rows(
    tx: Connection, chosen: QuarantineFilter, *, with_text: bool = False, newest_first: bool = False
) -> Generator[Quarantined, None, None]:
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
