"""This module lets staff look through quarantine and discard records from it."""

from contextlib import closing
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from itertools import islice

from sqlalchemy import Engine

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import Page, PageRequest
from fairplay.moderation.texts import as_prose
from fairplay.records.summary import Cause, DiscrepancyCause
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.quarantine import (
    EVERY_ROW,
    Quarantined,
    QuarantineFilter,
    last_row,
    read_causes,
    read_rows,
    remove,
)
from fairplay.store.tables import read_discrepancies

_DISCARDED_AT_ONCE = 50_000  # Other writers wait while this many records are discarded.


@dataclass(frozen=True, slots=True)
class Overview:
    """The quarantined records and the discrepancies, counted by cause.

    ``through`` is the highest id in quarantine at the time of counting.
    """

    causes: list[Cause]
    discrepancies: list[DiscrepancyCause]
    through: int


def read_overview(db: Engine, chosen: QuarantineFilter = EVERY_ROW, *, by: Actor) -> Overview:
    """Count the chosen records, and the discrepancies of the stored tables, by cause."""
    by.require(Permission.READ_CASES)
    with reading(db) as tx:
        return Overview(read_causes(tx, chosen), read_discrepancies(tx), last_row(tx))


def list_quarantine(
    db: Engine, paging: PageRequest, chosen: QuarantineFilter = EVERY_ROW, *, by: Actor
) -> Page[Quarantined]:
    """List records, newest first and without their text, which may hold addresses."""
    by.require(Permission.READ_CASES)
    if paging.after is not None:
        chosen = replace(chosen, through=paging.after - 1)
    with reading(db) as tx, closing(read_rows(tx, chosen, newest_first=True)) as rows:
        found = list(islice(rows, paging.limit + 1))
    return Page(found[: paging.limit], found[-2].id if found[paging.limit :] else None)


def note_reading_of_texts(db: Engine, records: int, *, by: Actor, now: datetime) -> None:
    """Log that someone has read the text of records, since it may hold raw addresses."""
    by.require(Permission.ADMINISTER)
    with writing(db) as tx:
        audit.log(tx, "addresses_read", None, by, now, records=records)


def discard(db: Engine, chosen: QuarantineFilter, *, by: Actor, now: datetime) -> int:
    """Discard the chosen records, and return their number.

    A discarded record returns if it is imported again, unless its text was erased.
    """
    by.require(Permission.ADMINISTER)
    with reading(db) as tx:
        ids = [row.id for row in read_rows(tx, chosen)]
    selectors = {
        name: as_prose(value) if isinstance(value, str) else value
        for name, value in asdict(chosen).items()
        if value is not None
    }
    count = 0
    for group in in_groups(ids, _DISCARDED_AT_ONCE):
        with writing(db) as tx:
            if gone := remove(tx, group):
                audit.log(
                    tx, "quarantine_discarded", None, by, now, None, records=gone, **selectors
                )
        count += gone
    return count
