"""Keeping one open case for the same suspects."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.cases.evidence import (
    CaseEvidence,
    is_solo,
    read_evidence,
    twins_of,
    update_case,
)
from fairplay.moderation.cases.support import note_new_reason
from fairplay.moderation.cases.versions import note_version
from fairplay.records.times import to_microseconds
from fairplay.store.case_schema import cases, reports


def merge_cases(tx: Connection, kept: int, others: Sequence[int], now: datetime) -> None:
    """Close the others into one, which takes their reports, and a claim if it has none.

    Their comments stay where they are, and show in its history. The caller joins the evidence.
    """
    held = cases.c.claimed_by.is_not(None) & (cases.c.claimed_until > to_microseconds(now))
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


def take_in_twins(tx: Connection, case_id: int, now: datetime) -> None:
    """Merge into an open case every other that is about the same suspects."""
    own = read_evidence(tx, case_id)
    twins = twins_of(tx, own.accounts, is_solo(own.kinds, own.accounts))
    if others := [other for other in twins if other != case_id]:
        parts = [own, *(read_evidence(tx, other) for other in others)]
        flags = sorted((flag for part in parts for flag in part.flags), key=lambda f: -f.score)
        grounds = [ground for part in parts for ground in part.grounds]
        scan = max((part.scan for part in parts if part.scan), default=None)
        merge_cases(tx, case_id, others, now)
        update_case(tx, case_id, CaseEvidence(flags, grounds, scan), now)
        if grounds or scan != own.scan:
            note_new_reason(tx, case_id, now)
        take_in_twins(tx, case_id, now)  # It has more suspects now.


def merged_into(tx: Connection, case_id: int) -> list[int]:
    """The cases that it took in, and those that they had."""
    found, latest = list[int](), [case_id]
    while latest := list(tx.scalars(select(cases.c.id).where(cases.c.merged_into.in_(latest)))):
        found += latest
    return found
