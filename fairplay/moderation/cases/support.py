"""This module tracks whether an open case still has evidence that would open it today.

A case is *unsupported* if the latest scan queues no flag for it and nothing else opened it. Each
change is an entry in the case's history, and the latest entry holds. Comparing scan numbers would
not work, because a lead also refreshes a case, and a scan skips a case while it is decided.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from fairplay.core.policy import BANS
from fairplay.detection.flags import Flag
from fairplay.moderation.access import audit
from fairplay.moderation.cases.decided import (
    are_different,
    read_different_people,
    standing_decisions,
)
from fairplay.moderation.cases.excluding_labels import read_excluding_labels
from fairplay.store import case_schema
from fairplay.store.case_schema import cases
from fairplay.store.labels import labelled

_LOST = "unsupported"
_REGAINED = "supported"
_entries = case_schema.audit.c
_LATEST = (
    select(_entries.action)
    .where(_entries.case_id == cases.c.id, _entries.action.in_((_LOST, _REGAINED)))
    .order_by(_entries.id.desc())
    .limit(1)
)
UNSUPPORTED = (cases.c.status == "open") & (func.coalesce(_LATEST.scalar_subquery(), "") == _LOST)


def note_support(
    tx: Connection,
    examined: Collection[int],
    unflagged: Collection[int],
    scan: int | None,
    now: datetime,
) -> None:
    """Record which of the ``examined`` cases have become unsupported, or supported again.

    ``unflagged`` are those among them for which the scan queued no flag.
    """
    marked = set(tx.scalars(select(cases.c.id).where(UNSUPPORTED))).intersection(examined)
    unsupported = {case_id for case_id in unflagged if _needs_queued_flag(tx, case_id, now)}
    for case_id in sorted(marked - unsupported):
        audit.log(tx, _REGAINED, case_id, None, now, scan=scan)
    for case_id in sorted(unsupported - marked):
        audit.log(tx, _LOST, case_id, None, now, scan=scan)


def note_new_reason(tx: Connection, case_id: int, now: datetime) -> None:
    """Mark a case as supported again, because it has gained a reason that could open a case."""
    if tx.scalar(select(cases.c.id).where(cases.c.id == case_id, UNSUPPORTED)):
        audit.log(tx, _REGAINED, case_id, None, now)


def _is_lapsed_return(tx: Connection, reason: dict[str, Any]) -> bool:
    """Return whether a reason of the kind "returned" no longer holds.

    That is so if the ban was reversed, or if the accounts are recorded as different people.
    """
    if reason["kind"] != "returned":
        return False
    accounts, old = reason["accounts"], reason["accounts"][-1]
    actions = {each.sanctions.get(old) for each in standing_decisions(tx, [old])}
    return actions.isdisjoint(BANS) or are_different(accounts, read_different_people(tx, accounts))


def _needs_queued_flag(tx: Connection, case_id: int, now: datetime) -> bool:
    """Return whether a case has no other support, such as a reason or a reported lead.

    A reported move or lead gives no support if it is about losing to a house account.
    """
    this = cases.c.id == case_id
    if reasons := tx.scalar(select(cases.c.grounds).where(this)):
        house = set(tx.scalars(labelled("house", now)))
        reasons = [each for each in reasons if not _is_lapsed_return(tx, each)]
        if any(reason["beneficiary"] not in house for reason in reasons):
            return False
    opening = select(_entries.details).where(
        _entries.case_id == case_id, _entries.action == "opened"
    )
    if "lead_of_scan" not in (tx.scalar(opening) or {}):
        return True
    leads = msgspec.convert(tx.scalar(select(cases.c.flags).where(this)), list[Flag])
    return all(map(read_excluding_labels(tx, leads, now).is_about_losing_to_house, leads))
