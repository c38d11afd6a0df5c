"""This module stores and lists appeals. `reversals` judges them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, and_, bindparam, func, insert, select, update

from fairplay.core.messages.catalog import Message, message
from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import (
    hidden_cases,
    read_conflict,
    require_visible,
)
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import Decision, decision_of, read_decisions
from fairplay.moderation.cases.queue import find_case
from fairplay.moderation.decisions import feed
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page, row_as
from fairplay.moderation.refusals import ConflictError, InvalidError, NotFoundError
from fairplay.moderation.texts import as_id, as_reason
from fairplay.store import case_schema
from fairplay.store.case_schema import appeals, cases, decisions, lifted_sanctions, reversals
from fairplay.store.database import reading, writing
from fairplay.store.workspace import Workspace

# The status says what became of the decision: "upheld" means that the appeal failed.
AppealStatus = Literal["open", "upheld", "reversed"]

_LISTED = select(appeals, cases.c.version).join(cases, cases.c.id == appeals.c.case_id)


@dataclass(frozen=True, slots=True)
class AppealJudgement:
    """Who answered an appeal, when, and why."""

    actor: str
    at: datetime
    reason: str


@dataclass(frozen=True, slots=True)
class Appeal:
    """An appeal against ``decision``. ``version`` is the current version of its case."""

    id: int
    at: datetime
    case_id: int
    version: int
    decision: Decision
    account: str
    text: str
    status: AppealStatus
    judgement: AppealJudgement | None  # An open appeal has none.


def file_appeal(
    workspace: Workspace, account: str, case_id: int, text: str, *, by: Actor, now: datetime
) -> Appeal:
    """Store an appeal. If the account has already appealed this decision, return that appeal."""
    by.require(Permission.SEND)
    account, text = as_id(account), as_reason(text)
    with writing(workspace.db) as tx:
        require_visible(tx, by, case_id)
        decision = decision_on(tx, case_id, now)
        if account not in decision.terms.sanctions:
            raise InvalidError("not_sanctioned", account=account, case=case_id)
        same = _LISTED.where(appeals.c.decision_id == decision.id, appeals.c.account == account)
        if tx.execute(same).first() is None:
            row = {"decision_id": decision.id, "case_id": case_id, "account": account, "text": text}
            tx.execute(insert(appeals).values(**row, at=now, status="open"))
            audit.log(tx, "appeal", case_id, by, now, text, account=account)
        return _appeals(tx, tx.execute(same).all())[0]


def read_appeal(workspace: Workspace, appeal_id: int, *, by: Actor) -> Appeal:
    by.require(Permission.MODERATE)
    with reading(workspace.db) as tx:
        return find_appeal(tx, appeal_id, by)


# These statements are built once, because the most frequent requests run them.
_OF_CASE = _LISTED.where(appeals.c.case_id == bindparam("case")).order_by(appeals.c.id)
_WAITING = select(appeals.c.case_id).where(appeals.c.status == "open")


def list_appeals(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    status: AppealStatus | None = None,
    newest_first: bool = False,
) -> Page[Appeal]:
    by.require(Permission.MODERATE)
    with reading(workspace.db) as tx:
        query = _LISTED.where(*_chosen(tx, by, status))
        page = read_page(tx, query, appeals.c.id, paging, lambda row: row, descending=newest_first)
        return Page(_appeals(tx, page.items), page.next)


def count_waiting_appeals(workspace: Workspace, *, by: Actor) -> int:
    by.require(Permission.MODERATE)
    with reading(workspace.db) as tx:
        waiting = tx.scalars(_WAITING).all()
        hidden = hidden_cases(tx, by) if waiting else set()
    return sum(case_id not in hidden for case_id in waiting)


def read_recusals(
    workspace: Workspace, found: Iterable[Appeal], *, by: Actor
) -> dict[int, Message]:
    """Return, by appeal id, why the actor may not judge an open appeal.

    An appeal that is closed, or that the actor may judge, is left out.
    """
    reasons = {
        appeal.id: message("refusal.own_decision")
        if appeal.decision.actor == by.name
        else read_conflict(workspace, appeal.decision.terms.suspects, by=by)
        for appeal in found
        if appeal.status == "open"
    }
    return {appeal_id: reason for appeal_id, reason in reasons.items() if reason}


def appeals_of(tx: Connection, case_id: int) -> list[Appeal]:
    return _appeals(tx, tx.execute(_OF_CASE, {"case": case_id}).all())


def decision_on(tx: Connection, case_id: int, now: datetime) -> Decision:
    """Return the decision that stands on a case, or refuse if there is none."""
    find_case(tx, case_id, now)
    if (standing := decision_of(tx, case_id)) is None:
        raise ConflictError("undecided", case=case_id)
    return standing


def close_appeal(tx: Connection, appeal: Appeal, outcome: AppealStatus) -> None:
    tx.execute(update(appeals).where(appeals.c.id == appeal.id).values(status=outcome))


def outcome_of(appeal: Appeal, outcome: AppealStatus) -> feed.PlannedAction:
    """Return the feed action that tells the appellant the outcome."""
    details = {"appeal_id": appeal.id, "outcome": outcome}
    return feed.plan_action("appeal_outcome", appeal.account, f"appeal_{outcome}", **details)


def find_appeal(tx: Connection, appeal_id: int, by: Actor) -> Appeal:
    row = tx.execute(_LISTED.where(appeals.c.id == appeal_id, *_chosen(tx, by, None))).first()
    if row is None:
        raise NotFoundError("no_appeal", appeal=appeal_id)
    return _appeals(tx, [row])[0]


def _chosen(tx: Connection, by: Actor, status: AppealStatus | None) -> list[ColumnElement[bool]]:
    """Return the conditions for the appeals of this status that the reader may see."""
    others = appeals.c.case_id.not_in(hidden_cases(tx, by))
    return [others, appeals.c.status == status] if status else [others]


def _appeals(tx: Connection, rows: Sequence[Row[Any]]) -> list[Appeal]:
    if not rows:
        return []
    against = decisions.c.id.in_([row.decision_id for row in rows])
    made = {decision.id: decision for decision in read_decisions(tx, against)}
    judged = _judgements(tx, rows)
    return [_appeal(row, made[row.decision_id], judged.get(row.id)) for row in rows]


def _appeal(row: Row[Any], decision: Decision, judgement: AppealJudgement | None) -> Appeal:
    return Appeal(
        row.id,
        row.at,
        row.case_id,
        row.version,
        decision,
        row.account,
        row.text,
        row.status,
        judgement,
    )


def _judgements(tx: Connection, rows: Sequence[Row[Any]]) -> dict[int, AppealJudgement]:
    """Return the answers to these appeals, by the appeal's id."""
    entry, lifted = case_schema.audit, lifted_sanctions
    upholds_it = and_(
        entry.c.case_id == appeals.c.case_id,
        entry.c.action == "upheld",
        entry.c.at >= appeals.c.at,
        entry.c.details["account"].as_string() == appeals.c.account,
        # The entries of schema 0003 do not give the appeal's id.
        func.coalesce(entry.c.details["appeal"].as_integer(), appeals.c.id) == appeals.c.id,
    )
    lifts_it = (lifted.c.decision_id == appeals.c.decision_id) & (
        lifted.c.account == appeals.c.account
    )
    # A reversal for everyone answers the appeals that nothing else has answered.
    sources = (
        ("upheld", entry, upholds_it),
        ("reversed", lifted, lifts_it),
        ("reversed", reversals, reversals.c.decision_id == appeals.c.decision_id),
    )
    found: dict[int, AppealJudgement] = {}
    for status, source, answers_it in sources:
        query = select(appeals.c.id, source.c.actor, source.c.at, source.c.reason)
        query = query.join(source, answers_it).where(appeals.c.status == status)
        query = query.where(appeals.c.id.in_([row.id for row in rows])).order_by(source.c.at)
        for answer in tx.execute(query):
            found.setdefault(answer.id, row_as(AppealJudgement)(answer))
    return found
