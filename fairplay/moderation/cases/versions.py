"""This module numbers the versions of a case, so that a stale decision can be refused.

The version rises whenever a decision on the case would mean something else.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

import msgspec
from sqlalchemy import Connection, bindparam, insert, select, update

from fairplay.core.messages.catalog import Message, message
from fairplay.moderation.cases.current_evidence import read_current_evidence
from fairplay.moderation.cases.decided import decision_of, read_different_people
from fairplay.moderation.cases.evidence import CaseEvidence, is_solo
from fairplay.moderation.cases.support import UNSUPPORTED
from fairplay.moderation.refusals import ConflictError
from fairplay.moderation.seating import tables_seating
from fairplay.store.case_schema import case_versions, cases, reports
from fairplay.store.database import in_groups
from fairplay.store.prepared import digest_of
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.schema import scans, voids
from fairplay.store.voids import void_among

_CASES_AT_ONCE = 200  # The evidence of this many cases is held in memory together.
_VOID_TABLES = select(voids.c.table_id).where(voids.c.void)
_REPORTED = select(reports.c.case_id, reports.c.table_id).where(reports.c.table_id.is_not(None))
_WITH_LAST_STATE = (
    select(cases.c.id, cases.c.version, cases.c.flags, cases.c.grounds.label("reasons"))
    .add_columns(cases.c.scan, UNSUPPORTED.label("unsupported"), case_versions.c.state)
    .outerjoin(
        case_versions,
        (case_versions.c.case_id == cases.c.id) & (case_versions.c.version == cases.c.version),
    )
)
_SET_VERSION = update(cases).where(cases.c.id == bindparam("case_id"))
_ADD_VERSION = insert(case_versions)


@dataclass(frozen=True, slots=True)
class _State:
    """The stored state of one version. A set of tables is stored as its size and its digest."""

    merged_into: int | None
    decision: int | None
    lifted: list[str]
    accounts: list[str]
    kinds: list[str]
    beneficiary: str | None
    suspect_tables: tuple[int, str]
    covered_tables: tuple[int, str]
    different_people: list[tuple[str, str]]
    unsupported: bool


def note_version(tx: Connection, case_id: int, now: datetime) -> None:
    """Raise the case's version if its state has changed. Call this after any change to a case."""
    version = tx.execute(select(cases.c.version).where(cases.c.id == case_id)).scalar_one()
    _note_state(tx, case_id, version, _stored(tx, case_id, version), _state(tx, case_id), now)


def note_open_versions(tx: Connection, now: datetime) -> None:
    """Do `note_version` for every open case, with few queries for each. A scan calls this."""
    void, different = set(tx.scalars(_VOID_TABLES)), defaultdict(list)
    for one, other in sorted(read_different_people(tx)):
        different[one].append(other)
    last_row_of = cache(partial(_last_row, tx))
    open_cases = tx.scalars(select(cases.c.id).where(cases.c.status == "open")).all()
    for group in in_groups(open_cases, _CASES_AT_ONCE):
        reported = defaultdict(set)
        for case_id, table_id in tx.execute(_REPORTED.where(reports.c.case_id.in_(group))):
            reported[case_id].add(table_id)
        for row in tx.execute(_WITH_LAST_STATE.where(cases.c.id.in_(group))).all():
            evidence = msgspec.convert(row, CaseEvidence, from_attributes=True)
            cited, accounts = evidence.cited_tables | reported[row.id], evidence.accounts
            if not void.isdisjoint(cited):
                note_version(tx, row.id, now)
                continue
            covered = cited.union(_tables_of_suspects(tx, evidence, last_row_of(evidence.scan)))
            pairs = [(a, b) for a in sorted(accounts) for b in different[a] if b in accounts]
            # An open case is not merged, and no decision stands on it.
            state = _state_of(evidence, covered, pairs, row.unsupported)
            before = msgspec.convert(row.state, _State | None)
            _note_state(tx, row.id, row.version, before, state, now)


def _note_state(
    tx: Connection, case_id: int, version: int, before: _State | None, state: _State, now: datetime
) -> None:
    """Store the state as the next version, if it differs from that of the present ``version``."""
    if state != before:
        tx.execute(_SET_VERSION, {"case_id": case_id, "version": version + 1})
        row = {"case_id": case_id, "version": version + 1, "at": now}
        # A case's version also rises when its suspects merely play another table.
        row["is_news"] = bool(
            before and replace(before, covered_tables=state.covered_tables) != state
        )
        tx.execute(_ADD_VERSION, row | {"state": msgspec.to_builtins(state)})


def require_version(tx: Connection, case_id: int, seen: int | None) -> None:
    """Refuse a request that was made on another version, and say what has changed since."""
    version = tx.scalar(select(cases.c.version).where(cases.c.id == case_id))
    if seen is not None and seen != version:
        then = _stored(tx, case_id, seen) if seen < (version or 0) else None
        changes = [*_changes(tx, case_id, seen, then, _state(tx, case_id))] or [
            message("change.other")
        ]
        raise ConflictError("case_changed", case=case_id, changes=changes)


def covered_tables(tx: Connection, case_id: int, evidence: CaseEvidence) -> set[str]:
    """Return every table that the evidence was drawn from, including those that are not suspect.

    If a decision settled only the suspect tables, the others together with one new table could
    reopen a dismissed case.
    """
    reported = tx.execute(_REPORTED.where(reports.c.case_id == case_id))
    cited = evidence.cited_tables.union(row.table_id for row in reported)
    cited -= void_among(tx, cited)
    return cited.union(_tables_of_suspects(tx, evidence, _last_row(tx, evidence.scan)))


def _last_row(tx: Connection, scan: int | None) -> int:
    """Return the last stored table that this scan covered, or else that the published one did."""
    if inputs := tx.scalar(select(scans.c.basis).where(scans.c.id == scan)):
        return int(inputs["last_row"])
    published = published_inputs(tx)
    return published.last_row if published else 0


def _tables_of_suspects(tx: Connection, evidence: CaseEvidence, last_row: int) -> list[str]:
    least = 1 if is_solo(evidence.kinds, evidence.accounts) else 2
    return tables_seating(tx, least, evidence.accounts, last_row)


def _state(tx: Connection, case_id: int) -> _State:
    query = select(cases.c.merged_into, UNSUPPORTED).where(cases.c.id == case_id)
    merged_into, unsupported = tx.execute(query).one()
    evidence, decision = read_current_evidence(tx, case_id), decision_of(tx, case_id)
    covered = decision.terms.covered if decision else covered_tables(tx, case_id, evidence)
    different = sorted(read_different_people(tx, evidence.accounts))
    state = replace(_state_of(evidence, covered, different, unsupported), merged_into=merged_into)
    return replace(state, decision=decision.id, lifted=decision.lifted) if decision else state


def _state_of(
    evidence: CaseEvidence,
    covered: Collection[str],
    different_people: list[tuple[str, str]],
    unsupported: bool,
) -> _State:
    """Return the state of a case that is neither merged nor decided."""
    return _State(
        None,
        None,
        [],
        sorted(evidence.accounts),
        evidence.kinds,
        evidence.beneficiary,
        _count_and_digest(evidence.suspect_tables),
        _count_and_digest(covered),
        different_people,
        bool(unsupported),
    )


def _count_and_digest(tables: Collection[str]) -> tuple[int, str]:
    return len(tables), digest_of(json.dumps(sorted(tables)))


def _stored(tx: Connection, case_id: int, version: int) -> _State | None:
    state = tx.scalar(select(case_versions.c.state).filter_by(case_id=case_id, version=version))
    return None if state is None else msgspec.convert(state, _State)


def _changes(
    tx: Connection, case_id: int, seen: int, then: _State | None, now: _State
) -> Iterator[Message]:
    """Yield what has changed since the version ``seen``, whose state was ``then``.

    If that state is unknown, only a merge or a decision can be reported.
    """
    if now.merged_into:
        yield message("change.merged", into=now.merged_into)
    if then and then.decision not in (None, now.decision):
        yield message("change.reversed")
    if (made := decision_of(tx, case_id)) and (then is None or then.decision != made.id):
        action = message(f"verb.{made.terms.action}")
        yield message("change.decided", who=made.actor, action=action, at=made.at.isoformat())
    if then is None:
        return
    later = select(case_versions.c.state).where(
        case_versions.c.case_id == case_id, case_versions.c.version > seen
    )
    if {state["decision"] for state in tx.scalars(later)} - {None, then.decision, now.decision}:
        yield message("change.decided_and_reversed")
    for key, more, fewer in (
        ("lifted", now.lifted, then.lifted),
        ("joined", now.accounts, then.accounts),
        ("left", then.accounts, now.accounts),
    ):
        if accounts := sorted(set(more) - set(fewer)):
            yield message(f"change.{key}", accounts=accounts)
    if now.kinds != then.kinds:
        yield message("change.kinds", kinds=[message(f"kind.{kind}") for kind in now.kinds])
    if now.beneficiary != then.beneficiary:
        yield message("change.beneficiary")
    for name in "suspect_tables", "covered_tables":
        if (old := getattr(then, name)) != (new := getattr(now, name)):
            yield message(f"change.{name}", before=old[0], after=new[0])
    if now.different_people != then.different_people:
        yield message("change.different_people")
    if now.unsupported and not then.unsupported:
        yield message("change.unsupported")
