"""This module upholds or reverses a decision, on appeal or at an admin's own request."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import ConfigDict, with_config
from sqlalchemy import Connection, insert, select, update

from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import hidden_cases, require_impartial, require_visible
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import Decision
from fairplay.moderation.cases.evidence import attach_reports
from fairplay.moderation.cases.merging import merge_duplicates
from fairplay.moderation.cases.queue import find_case
from fairplay.moderation.cases.versions import note_version, require_version
from fairplay.moderation.decisions.appeals import (
    Appeal,
    appeals_of,
    close_appeal,
    decision_on,
    find_appeal,
    outcome_of,
)
from fairplay.moderation.decisions.effects import Effects, apply_effects, effects_of_reversing
from fairplay.moderation.decisions.feed import PlannedAction
from fairplay.moderation.decisions.rerating import RatingChange, Rerater, commit_decision
from fairplay.moderation.refusals import ConflictError, ForbiddenError
from fairplay.moderation.texts import as_reason
from fairplay.store.case_schema import cases, lifted_sanctions, reversals
from fairplay.store.database import reading
from fairplay.store.workspace import Workspace

Outcome = Literal["upheld", "reversed"]
Scope = Literal["everyone", "appellant"]
_Action = TypeVar("_Action")

# A client may repeat a review for this long, for example after a lost response.
_RETRY = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class Review:
    """A request to review the decision on a case, or the decision that an appeal is against.

    ``version`` and ``digest`` are those of the case and the preview that the moderator saw.
    """

    case_id: int | None = None
    appeal_id: int | None = None
    outcome: Outcome = "reversed"
    scope: Scope = "everyone"
    reason: str | None = None  # A preview needs no reason.
    version: int | None = None
    digest: str | None = None


# As with a `Page`, pydantic converts each action to the type that the route declares.
@with_config(ConfigDict(revalidate_instances="always"))
@dataclass(frozen=True, slots=True)
class ReviewPreview(Generic[_Action]):
    """`lifted` are the accounts whose sanctions would end; `reopens` is whether the case would."""

    version: int
    digest: str
    decision: Decision
    lifted: list[str]
    reopens: bool
    changes: list[RatingChange]
    actions: list[_Action]


class _ReviewPlan(NamedTuple):
    decision: Decision
    appeals: list[Appeal]  # The appeals that the review answers.
    lifted: list[str]
    effects: Effects

    @property
    def reopens(self) -> bool:
        """Whether the review lifts every remaining sanction, which reverses the whole decision."""
        return self.lifted == list(self.decision.sanctions)

    @property
    def digest(self) -> str:
        return self.effects.digest(self.decision.id, self.lifted)


def preview_review(
    workspace: Workspace, review: Review, *, by: Actor, now: datetime
) -> ReviewPreview[PlannedAction]:
    """Return what `review_decision` would do now, or raise its refusal. Nothing is written."""
    by.require(Permission.MODERATE)
    if review.reason is not None:
        as_reason(review.reason)
    with reading(workspace.db) as tx:
        plan = _plan(tx, workspace, Rerater(workspace), review, by, now)
        version = find_case(tx, plan.decision.case_id, now).version
    changes, actions = plan.effects.changes, plan.effects.actions
    return ReviewPreview(
        version, plan.digest, plan.decision, plan.lifted, plan.reopens, changes, actions
    )


def review_decision(workspace: Workspace, review: Review, *, by: Actor, now: datetime) -> None:
    """Uphold a decision, lift it for the appellant, or reverse it and open the case again.

    If an appeal is open, any moderator but the decider may do this. Otherwise only an admin may.
    Repeating the request for the same version changes nothing, and is no error.
    """
    by.require(Permission.MODERATE)
    reason = as_reason(review.reason or "")
    asked = {"version": review.version, "appeal": review.appeal_id, "scope": review.scope}

    def plan(tx: Connection, rerater: Rerater) -> _ReviewPlan | None:
        case_id, upholds = _case_of(tx, review, by), review.outcome == "upheld"
        # A reversal raises the case's version by one, and upholding leaves it as it is.
        left_at = None if review.version is None else review.version + (not upholds)
        if left_at == tx.scalar(select(cases.c.version).where(cases.c.id == case_id)) and any(
            audit.was_just_done(tx, action, case_id, by, now, reason, within=_RETRY, **asked)
            for action in (["upheld"] if upholds else ["reversal", "lifted"])
        ):
            return None
        return _plan(tx, workspace, rerater, review, by, now)

    def carry_out(tx: Connection, planned: _ReviewPlan) -> None:
        decision, case_id = planned.decision, planned.decision.case_id
        row = {"decision_id": decision.id, "at": now, "actor": by.name}
        details: dict[str, object] = {**asked}
        if review.outcome == "upheld":
            action, details["account"] = "upheld", planned.appeals[0].account
        elif planned.reopens:
            action, details["undone"] = "reversal", decision.terms.action
            tx.execute(insert(reversals).values(**row, reason=reason))
            tx.execute(update(cases).where(cases.c.id == case_id).values(status="open"))
            attach_reports(tx, case_id, decision.terms.suspects)
        else:
            action, details["account"] = "lifted", planned.lifted[0]
            tx.execute(
                insert(lifted_sanctions).values(**row, reason=reason, account=planned.lifted[0])
            )
        apply_effects(tx, case_id, planned.effects, now)
        for appeal in planned.appeals:
            close_appeal(tx, appeal, review.outcome)
        audit.log(tx, action, case_id, by, now, reason, **details)
        if action == "reversal":
            merge_duplicates(tx, case_id, now, besides=hidden_cases(tx, by))
        if action != "upheld":
            note_version(tx, case_id, now)

    commit_decision(workspace, plan, carry_out)


def reverse_decision(
    workspace: Workspace,
    case_id: int,
    reason: str,
    *,
    version: int | None = None,
    digest: str | None = None,
    by: Actor,
    now: datetime,
) -> None:
    review = Review(case_id, reason=reason, version=version, digest=digest)
    review_decision(workspace, review, by=by, now=now)


def _case_of(tx: Connection, review: Review, by: Actor) -> int:
    if review.appeal_id is None:
        require_visible(tx, by, review.case_id or 0)
        return review.case_id or 0
    return find_appeal(tx, review.appeal_id, by).case_id


def _plan(
    tx: Connection,
    workspace: Workspace,
    rerater: Rerater,
    review: Review,
    by: Actor,
    now: datetime,
) -> _ReviewPlan:
    case_id = _case_of(tx, review, by)
    waiting = [appeal for appeal in appeals_of(tx, case_id) if appeal.status == "open"]
    own = [appeal for appeal in waiting if appeal.id == review.appeal_id]
    is_unappealed = review.appeal_id is None and not waiting
    if is_unappealed and not by.may(Permission.ADMINISTER):
        raise ForbiddenError("unappealed")
    require_impartial(tx, workspace, by, find_case(tx, case_id, now).accounts)
    require_version(tx, case_id, review.version)
    if review.appeal_id is not None and not own:
        judgement = find_appeal(tx, review.appeal_id, by).judgement
        judge = judgement.actor if judgement else "?"
        raise ConflictError("appeal_judged", appeal=review.appeal_id, who=judge)
    decision = decision_on(tx, case_id, now)
    if waiting and by.name == decision.actor:
        raise ForbiddenError("own_decision")

    if review.outcome == "upheld":
        answered, lifted, effects = own, list[str](), Effects([], [], [], 0, None)
    else:
        alone = (
            own[0].account if review.scope == "appellant" and len(decision.sanctions) > 1 else None
        )
        answered, lifted = (waiting, [*decision.sanctions]) if alone is None else (own, [alone])
        effects = effects_of_reversing(tx, rerater, decision, alone, now)
    actions = [*effects.actions, *(outcome_of(appeal, review.outcome) for appeal in answered)]
    plan = _ReviewPlan(decision, answered, lifted, replace(effects, actions=actions))
    if review.digest not in (None, plan.digest):
        raise ConflictError("preview_changed")
    return plan
