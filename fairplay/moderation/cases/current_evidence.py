"""This module reads a case's evidence without the tables that are void.

The stored evidence keeps those tables, so that reinstating a table restores the case.
"""

from collections.abc import Collection
from dataclasses import replace

from sqlalchemy import Connection

from fairplay.detection.flags import Flag
from fairplay.moderation.cases.decided import decision_of
from fairplay.moderation.cases.evidence import CaseEvidence, read_evidence
from fairplay.store.voids import void_among


def read_current_evidence(tx: Connection, case_id: int) -> CaseEvidence:
    """Return a case's evidence without its void tables. Never write the result back to the case.

    A decided case keeps the void tables that its decision covered, since an appeal must be judged
    on the evidence that the moderator saw.
    """
    return read_evidence_and_voids(tx, case_id)[0]


def read_evidence_and_voids(tx: Connection, case_id: int) -> tuple[CaseEvidence, list[str]]:
    """Return the current evidence, and the void tables that the stored evidence cites."""
    evidence = read_evidence(tx, case_id)
    if not (void := void_among(tx, evidence.cited_tables)):
        return evidence, []
    cited = sorted(void)
    if decision := decision_of(tx, case_id):
        void.difference_update(decision.terms.covered)
    flags = [without_tables(flag, void) for flag in evidence.flags]
    reasons = [
        replace(reason, tables=[each for each in reason.tables if each not in void])
        for reason in evidence.reasons
    ]
    return replace(evidence, flags=flags, reasons=reasons), cited


def without_tables(flag: Flag, void: Collection[str]) -> Flag:
    """Return the flag without these tables and the moves cited at them.

    The score is unchanged, because only a scan can work it out again.
    """
    flag = flag.with_evidence(lambda own: [cited for cited in own if cited.table_id not in void])
    members = [
        replace(member, tables=[each for each in member.tables if each not in void])
        for member in flag.members
    ]
    return replace(flag, tables=[each for each in flag.tables if each not in void], members=members)
