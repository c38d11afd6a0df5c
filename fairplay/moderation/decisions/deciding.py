"""This module previews and makes the decision on a case.

The decision, the new ratings, the feed actions and the audit entry are committed together.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
from sqlalchemy import Connection, insert, select, update

from fairplay.core.messages.catalog import Message, message
from fairplay.core.policy import ACTIONS, LOSING_KINDS, SOLO_KINDS
from fairplay.detection.flags import Flag
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.current_evidence import (
    read_current_evidence,
    read_evidence_and_voids,
)
from fairplay.moderation.cases.decided import Decision, Terms, decision_of, standing_decisions
from fairplay.moderation.cases.evidence import CaseEvidence
from fairplay.moderation.cases.leads import (
    annullable_leads,
    leads_beside,
    take_in_leads,
    with_leads,
)
from fairplay.moderation.cases.queue import Case, find_case, readable_case, workable_case
from fairplay.moderation.cases.versions import note_version
from fairplay.moderation.decisions.adjustments import next_decision_time, read_adjustments
from fairplay.moderation.decisions.effects import (
    Effects,
    apply_effects,
    effects_of_making,
    ratings_below_start,
)
from fairplay.moderation.decisions.feed import PlannedAction
from fairplay.moderation.decisions.refunds import repayment_warnings, require_no_stake
from fairplay.moderation.decisions.requests import DecisionRequest, terms_of
from fairplay.moderation.decisions.rerating import RatingChange, Rerater, commit_decision
from fairplay.moderation.refusals import ConflictError, InvalidError
from fairplay.moderation.texts import as_reason
from fairplay.store.case_schema import cases, decisions, sanctions
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace

_NEW = 0  # The id of a decision that is not stored yet.


@dataclass(frozen=True, slots=True)
class Preview:
    version: int
    digest: str
    terms: Terms
    changes: list[RatingChange]
    actions: list[PlannedAction]
    warnings: list[Message]
    unexplained: list[str]  # The sanctioned accounts that would not be told what they did.


def preview_decision(
    workspace: Workspace, case_id: int, request: DecisionRequest, *, by: Actor, now: datetime
) -> Preview:
    """Return what `decide_case` would do now, or raise its refusal. Nothing is written."""
    by.require(Permission.MODERATE)
    if request.reason is not None:
        as_reason(request.reason)
    with reading(workspace.db) as tx:
        decision, effects = _plan(tx, workspace, Rerater(workspace), case_id, request, by, now)
        case, terms = readable_case(tx, case_id, by, now), decision.terms
        warnings = [*_rating_warnings(terms, effects.changes), *_case_warnings(tx, case, terms, by)]
        evidence = read_current_evidence(tx, case_id)
        evidence = with_leads(tx, evidence, _leads_to_annul(tx, evidence, request, by))
        warnings += _evidence_warnings(evidence, terms)
        warnings += repayment_warnings(tx, terms)
    digest = _digest(terms, effects)
    notes = warnings, _unexplained(evidence, terms)
    return Preview(case.version, digest, terms, effects.changes, effects.actions, *notes)


def decide_case(
    workspace: Workspace, case_id: int, request: DecisionRequest, *, by: Actor, now: datetime
) -> None:
    """Decide a case. Repeating the request for the same version changes nothing, and is no
    error."""
    by.require(Permission.MODERATE)
    request = replace(request, reason=as_reason(request.reason or ""))

    def plan(tx: Connection, rerater: Rerater) -> tuple[Decision, Effects] | None:
        if _is_repeated(tx, case_id, request, by, now):
            return None
        return _plan(tx, workspace, rerater, case_id, request, by, now)

    def carry_out(tx: Connection, planned: tuple[Decision, Effects]) -> None:
        decision, effects = planned
        leads = _leads_to_annul(tx, read_current_evidence(tx, case_id), request, by)
        take_in_leads(tx, case_id, leads, now)
        made = _record(tx, decision, by)
        lines = [
            line._replace(decision_id=made) if line.decision_id == _NEW else line
            for line in effects.lines
        ]
        apply_effects(tx, case_id, replace(effects, lines=lines), now)
        note_version(tx, case_id, now)

    commit_decision(workspace, plan, carry_out)


def _is_repeated(
    tx: Connection, case_id: int, request: DecisionRequest, by: Actor, now: datetime
) -> bool:
    """Return whether this request has already made the decision that stands on the case."""
    made = decision_of(tx, case_id)
    if made is None or request.version is None or made.lifted:
        return False
    if (made.actor, made.reason, made.terms.version) != (by.name, request.reason, request.version):
        return False
    try:
        evidence = read_current_evidence(tx, case_id)
        taken_in = annullable_leads(evidence.flags, evidence) if request.annul_leads else []
        again = terms_of(tx, find_case(tx, case_id, now), evidence, taken_in, request, now)
    except InvalidError:
        return False
    asked = ["action", "sanctions", "until", "unpaid", "offences", "player_message"]
    # The leads are now among the case's flags, so their tables can no longer be told apart from the
    # others.
    asked += [] if request.annul_leads else ["annulled"]
    if request.annul != bool(made.terms.annulled):
        return False
    if request.refund_chips != bool(made.terms.refund):
        return False
    asked += ["offence_tables"] if request.refund_chips and not request.annul_leads else []
    return all(getattr(again, name) == getattr(made.terms, name) for name in asked)


def _plan(
    tx: Connection,
    workspace: Workspace,
    rerater: Rerater,
    case_id: int,
    request: DecisionRequest,
    by: Actor,
    now: datetime,
) -> tuple[Decision, Effects]:
    """Check a request, and return the decision that it would make and its effects."""
    case = workable_case(tx, workspace, case_id, by, now, request.version)
    evidence, adjustments = read_current_evidence(tx, case_id), read_adjustments(tx)
    terms = terms_of(tx, case, evidence, _leads_to_annul(tx, evidence, request, by), request, now)
    require_no_stake(tx, by, terms.refund)
    at = next_decision_time(adjustments, now)
    decision = Decision(_NEW, case_id, at, by.name, request.reason or "", terms)
    if terms.primary and workspace.settings.moderation.reset_never_raises:
        terms = replace(terms, lower=ratings_below_start(tx, rerater, decision, terms.primary))
        decision = replace(decision, terms=terms)
    effects = effects_of_making(tx, rerater, decision)
    if request.digest not in (None, _digest(terms, effects)):
        raise ConflictError("preview_changed")
    return decision, effects


def _leads_to_annul(
    tx: Connection, evidence: CaseEvidence, request: DecisionRequest, by: Actor
) -> list[Flag]:
    if not request.annul_leads:
        return []
    return annullable_leads(leads_beside(tx, evidence, by), evidence)


def _digest(terms: Terms, effects: Effects) -> str:
    accounts = terms.suspects, terms.sanctions, terms.unpaid
    return effects.digest(terms.action, *accounts, terms.annulled, terms.covered, terms.offences)


def _evidence_warnings(evidence: CaseEvidence, terms: Terms) -> Iterator[Message]:
    """Yield warnings about what the decision would tell players without evidence for it."""
    if weak := [account for account in evidence.weak_accounts if account in terms.sanctions]:
        yield message("preview.weak", accounts=weak)
    contradicted = [
        account
        for account, stated in terms.offences.items()
        if (found := evidence.offences_of(account)) != ["other"]
        and not set(stated) <= {*found, "other"}
    ]
    if contradicted:
        yield message("preview.other_offence", accounts=contradicted)


def _unexplained(evidence: CaseEvidence, terms: Terms) -> list[str]:
    if terms.player_message:
        return []
    described = {name for each in evidence.reasons if each.reported_move for name in each.accounts}
    return [
        account
        for account, stated in terms.offences.items()
        if stated == evidence.offences_of(account) == ["other"] and account not in described
    ]


def _rating_warnings(terms: Terms, changes: list[RatingChange]) -> Iterator[Message]:
    for c in changes:
        if c.account == terms.primary and c.after > c.before:
            yield message(
                "preview.raises", account=c.account, game=c.game, before=c.before, after=c.after
            )
    for game, rating in terms.lower.items():
        yield message("preview.stays", account=terms.primary, game=game, rating=rating)


def _case_warnings(tx: Connection, case: Case, terms: Terms, by: Actor) -> Iterator[Message]:
    _, voided = read_evidence_and_voids(tx, case.id)
    if voided:
        yield message("preview.voided", count=len(voided))
    only_loses = case.solo and SOLO_KINDS.intersection(case.kinds) <= LOSING_KINDS
    if only_loses and ACTIONS[terms.action].is_for_self_play:
        yield message("preview.self_play_only")
    if terms.annulled and terms.unpaid:
        yield message("preview.unpaid", accounts=terms.unpaid)
    for pair in case.different_people:
        if terms.primary and set(pair) <= set(terms.sanctions):
            yield message("preview.different_people", accounts=list(pair))
    hidden = hidden_cases(tx, by)
    for other in standing_decisions(tx, terms.sanctions):
        twice = [account for account in terms.sanctions if other.punishes(account)]
        if twice and other.at > case.opened_at and other.case_id not in hidden:
            yield message("preview.sanctioned_since", accounts=twice, case=other.case_id)


def _record(tx: Connection, decision: Decision, by: Actor) -> int:
    """Store a decision with its sanctions and its audit entry, and return its id."""
    terms, this = decision.terms, cases.c.id == decision.case_id
    new = insert(decisions).values(
        case_id=decision.case_id,
        at=decision.at,
        actor=decision.actor,
        reason=decision.reason,
        terms=msgspec.to_builtins(terms),
        flags=select(cases.c.flags).where(this).scalar_subquery(),
    )
    made: int = tx.execute(new.returning(decisions.c.id)).scalar_one()
    for account, action in terms.sanctions.items():
        row = {"decision_id": made, "account": account, "kind": action, "until": terms.until}
        tx.execute(insert(sanctions).values(row))
    tx.execute(update(cases).where(this).values(status="decided", claimed_by=None))
    details = {"sanctions": terms.sanctions, "until": terms.until, "annulled": len(terms.annulled)}
    if terms.refund:
        details["refunded_chips"] = sum(terms.refund.chips.values())
    audit.log(tx, terms.action, decision.case_id, by, decision.at, decision.reason, **details)
    return made
