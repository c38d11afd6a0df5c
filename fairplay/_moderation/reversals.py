"""Undoing a decision, on appeal or by an admin's own motion."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, insert, update

from fairplay._moderation import audit
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.appeals import (
    Appeal,
    appeals_of,
    close_appeal,
    decision_on,
    open_appeal,
    read_appeal,
    require_second_opinion,
    uphold_decision,
)
from fairplay._moderation.desk import Desk
from fairplay._moderation.dossiers import take_in_reports
from fairplay._moderation.effects import Effects, apply_effects, effects_of_reversing
from fairplay._moderation.refolding import Refolder, commit_verdict
from fairplay._moderation.refusals import ForbiddenError
from fairplay._moderation.staff import require_impartial
from fairplay._moderation.texts import as_reason
from fairplay._moderation.verdicts import Decision, standing_decisions
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import cases, reversals


class _Plan(NamedTuple):
    decision: Decision
    appeals: list[Appeal]
    effects: Effects


def reverse_decision(
    desk: Desk, case_id: int, reason: str, *, by: Actor, now: datetime, appeal_id: int | None = None
) -> None:
    """Undo every effect, answer the open appeals, and open the case again.

    With an open appeal, any moderator but the decider may; without one, only an admin.
    """
    by.require(Permission.MODERATE)
    reason = as_reason(reason)

    def plan(tx: Connection, refolder: Refolder) -> _Plan:
        if appeal_id is not None:
            open_appeal(tx, appeal_id)
        waiting = [appeal for appeal in appeals_of(tx, case_id) if appeal.status == "open"]
        if not waiting and not by.may(Permission.ADMINISTER):
            raise ForbiddenError("unappealed")
        decision = decision_on(tx, case_id, now)
        require_impartial(tx, desk, by, decision.terms.suspects)
        if waiting:
            require_second_opinion(decision, by)
        others = [other for other in standing_decisions(tx) if other.id != decision.id]
        return _Plan(decision, waiting, effects_of_reversing(tx, refolder, decision, others, now))

    def carry_out(tx: Connection, planned: _Plan) -> None:
        decision, waiting, effects = planned
        row = {"at": to_microseconds(now), "actor": by.name, "reason": reason}
        tx.execute(insert(reversals).values(decision_id=decision.id, **row))
        tx.execute(update(cases).where(cases.c.id == case_id).values(status="open"))
        take_in_reports(tx, case_id, decision.terms.suspects)
        apply_effects(tx, case_id, effects, now)
        for appeal in waiting:
            close_appeal(tx, appeal, "reversed", now)
        audit.log(tx, "reversal", case_id, by, now, reason, undone=decision.terms.action)

    commit_verdict(desk, plan, carry_out)


def judge_appeal(
    desk: Desk,
    appeal_id: int,
    outcome: Literal["upheld", "reversed"],
    reason: str,
    *,
    by: Actor,
    now: datetime,
) -> None:
    """``outcome`` is what becomes of the decision."""
    if outcome == "upheld":
        uphold_decision(desk, appeal_id, reason, by=by, now=now)
    else:
        case_id = read_appeal(desk, appeal_id, by=by).case_id
        reverse_decision(desk, case_id, reason, by=by, now=now, appeal_id=appeal_id)
