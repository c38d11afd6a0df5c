"""Whether the latest scan still supports a case that a scan opened.

Each change is an entry in the case's history, and the latest entry holds. Comparing scan numbers
would not do: a lead refreshes a case too, and a scan passes over a case while it is decided.
"""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, func, select

from fairplay.moderation.access import audit
from fairplay.store import case_schema
from fairplay.store.case_schema import cases, reports

_LOST, _REGAINED = "unsupported", "supported"
_entries = case_schema.audit.c
_LATEST = (
    select(_entries.action)
    .where(_entries.case_id == cases.c.id, _entries.action.in_((_LOST, _REGAINED)))
    .order_by(_entries.id.desc())
    .limit(1)
)
UNSUPPORTED = (cases.c.status == "open") & (func.coalesce(_LATEST.scalar_subquery(), "") == _LOST)


def note_support(tx: Connection, unflagged: Collection[int], scan: int, now: datetime) -> None:
    """``unflagged`` are the open cases for which this scan queued nothing."""
    marked = set(tx.scalars(select(cases.c.id).where(UNSUPPORTED)))
    for case_id in sorted(marked.difference(unflagged)):
        audit.log(tx, _REGAINED, case_id, None, now, scan=scan)
    for case_id in sorted(set(unflagged) - marked):
        if _rests_on_scans(tx, case_id):
            audit.log(tx, _LOST, case_id, None, now, scan=scan)


def note_ground(tx: Connection, case_id: int, now: datetime) -> None:
    """A ground would have opened a case by itself, so this one needs no scan any more."""
    if tx.scalar(select(cases.c.id).where(cases.c.id == case_id, UNSUPPORTED)):
        audit.log(tx, _REGAINED, case_id, None, now)


def _rests_on_scans(tx: Connection, case_id: int) -> bool:
    if tx.scalar(select(cases.c.grounds).where(cases.c.id == case_id)):
        return False
    opening = select(_entries.details).where(
        _entries.case_id == case_id, _entries.action == "opened"
    )
    if "lead_of_scan" in (tx.scalar(opening) or {}):
        return False
    # Earlier releases did not record that a reported lead opened a case.
    flags = tx.execute(select(cases.c.flags).where(cases.c.id == case_id)).scalar_one()
    reported = select(reports.c.id).where(reports.c.case_id == case_id).limit(1)
    return any(flag["queued"] for flag in flags) or tx.scalar(reported) is None
