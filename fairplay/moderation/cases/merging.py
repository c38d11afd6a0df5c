"""This module merges cases, so that the same suspects have only one open case."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    duplicate_cases,
    is_solo,
    read_evidence,
    update_case,
)
from fairplay.moderation.cases.support import note_new_reason
from fairplay.moderation.cases.versions import note_version
from fairplay.store.case_schema import cases, reports

# This statement is built once, because every reading of a case runs it.
_MERGED_INTO = select(cases.c.id).where(cases.c.merged_into.in_(bindparam("cases", expanding=True)))


def merge_cases(tx: Connection, kept: int, others: Sequence[int], now: datetime) -> None:
    """Merge other cases into the ``kept`` one. The caller combines their evidence.

    The kept case receives their reports, and one of their claims if it has none. Comments stay with
    the merged cases, and are shown in the kept case's history.
    """
    held = cases.c.claimed_by.is_not(None) & (cases.c.claimed_until > now)
    for other in others:
        claim = select(cases.c.claimed_by, cases.c.claimed_until).where(held)
        if tx.execute(claim.where(cases.c.id == kept)).first() is None and (
            theirs := tx.execute(claim.where(cases.c.id == other)).first()
        ):
            tx.execute(update(cases).where(cases.c.id == kept).values(theirs._asdict()))
        tx.execute(update(reports).where(reports.c.case_id == other).values(case_id=kept))
        merged = update(cases).where(cases.c.id == other)
        tx.execute(merged.values(status="merged", merged_into=kept, claimed_by=None))
        for case_id in (other, kept):
            audit.log(tx, "merged", case_id, None, now, merged=other, into=kept)
        note_version(tx, other, now)


def merge_duplicates(
    tx: Connection, case_id: int, now: datetime, besides: Collection[int] = ()
) -> None:
    """Merge into an open case the other open cases on the same suspects.

    The cases in ``besides`` are left as they are.
    """
    own = read_evidence(tx, case_id)
    duplicates = duplicate_cases(tx, own.accounts, is_solo(own.kinds, own.accounts), besides)
    if others := [other for other in duplicates if other != case_id]:
        parts = [own, *(read_evidence(tx, other) for other in others)]
        flags = sorted((flag for part in parts for flag in part.flags), key=lambda f: -f.score)
        reasons = [reason for part in parts for reason in part.reasons]
        scan = max((part.scan for part in parts if part.scan), default=None)
        merge_cases(tx, case_id, others, now)
        update_case(tx, case_id, CaseEvidence(flags, reasons, scan), now)
        if reasons or scan != own.scan:
            note_new_reason(tx, case_id, now)
        merge_duplicates(tx, case_id, now, besides)  # The new suspects may have open cases too.


def merged_into(tx: Connection, case_id: int) -> list[int]:
    """Return the cases that were merged into this one, directly or through other cases."""
    found, latest = list[int](), [case_id]
    while latest := list(tx.scalars(_MERGED_INTO, {"cases": latest})):
        found += latest
    return found
