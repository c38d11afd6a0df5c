"""Appeals: taking them in, and listing them. `reversals` judges them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select, update

from fairplay._moderation.access import audit
from fairplay._moderation.access.conflicts import own_cases, require_uninvolved
from fairplay._moderation.access.roles import Actor, Permission
from fairplay._moderation.cases.decided import Decision, decision_of, read_decisions
from fairplay._moderation.cases.queue import find_case
from fairplay._moderation.decisions import feed
from fairplay._moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay._moderation.refusals import ConflictError, InvalidError, NotFoundError
from fairplay._moderation.texts import as_id, as_reason
from fairplay._records.times import from_microseconds, to_microseconds
from fairplay._store.case_schema import appeals, cases, decisions
from fairplay._store.database import reading, writing
from fairplay._workspace import Workspace

# What became of the decision, not of the appeal.
AppealStatus = Literal["open", "upheld", "reversed"]


@dataclass(frozen=True, slots=True)
class Appeal:
    """``decision`` is the one that it is against, and ``version`` is its case's."""

    id: int
    at: datetime
    case_id: int
    version: int
    decision: Decision
    account: str
    text: str
    status: AppealStatus


def file_appeal(
    workspace: Workspace, account: str, case_id: int, text: str, *, by: Actor, now: datetime
) -> Appeal:
    """An account may appeal a decision once; asking again gets the first appeal back."""
    by.require(Permission.SEND)
    account, text = as_id(account), as_reason(text)
    with writing(workspace.db) as tx:
        decision = decision_on(tx, case_id, now)
        if account not in decision.terms.sanctions:
            raise InvalidError("not_sanctioned", account=account, case=case_id)
        key = {"decision_id": decision.id, "account": account}
        same = select(appeals).filter_by(**key)
        if tx.execute(same).first() is None:
            row = key | {"at": to_microseconds(now), "case_id": case_id, "text": text}
            tx.execute(insert(appeals).values(**row, status="open"))
            audit.log(tx, "appeal", case_id, by, now, text, account=account)
        return _appeal(tx, tx.execute(same).one())


def read_appeal(workspace: Workspace, appeal_id: int, *, by: Actor) -> Appeal:
    by.require(Permission.MODERATE)
    with reading(workspace.db) as tx:
        return find_appeal(tx, appeal_id, by)


def list_appeals(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    status: AppealStatus | None = None,
    newest_first: bool = False,
) -> Page[Appeal]:
    by.require(Permission.MODERATE)
    query = select(appeals).where(*_chosen(by, status))
    with reading(workspace.db) as tx:
        return read_page(
            tx, query, appeals.c.id, paging, lambda row: _appeal(tx, row), descending=newest_first
        )


def count_waiting_appeals(workspace: Workspace, *, by: Actor) -> int:
    by.require(Permission.MODERATE)
    with reading(workspace.db) as tx:
        return tx.execute(select(func.count(appeals.c.id)).where(*_chosen(by, "open"))).scalar_one()


def appeals_of(tx: Connection, case_id: int) -> list[Appeal]:
    query = select(appeals).where(appeals.c.case_id == case_id).order_by(appeals.c.id)
    return [_appeal(tx, row) for row in tx.execute(query).all()]


def decision_on(tx: Connection, case_id: int, now: datetime) -> Decision:
    """The decision that stands on a case."""
    find_case(tx, case_id, now)
    if (standing := decision_of(tx, case_id)) is None:
        raise ConflictError("undecided", case=case_id)
    return standing


def close_appeal(tx: Connection, appeal: Appeal, outcome: AppealStatus) -> None:
    tx.execute(update(appeals).where(appeals.c.id == appeal.id).values(status=outcome))


def outcome_of(appeal: Appeal, outcome: AppealStatus) -> feed.PlannedAction:
    details = {"appeal_id": appeal.id, "outcome": outcome}
    return feed.plan_action("appeal_outcome", appeal.account, f"appeal_{outcome}", **details)


def find_appeal(tx: Connection, appeal_id: int, by: Actor) -> Appeal:
    row = tx.execute(select(appeals).where(appeals.c.id == appeal_id)).first()
    if row is None:
        raise NotFoundError("no_appeal", appeal=appeal_id)
    appeal = _appeal(tx, row)
    require_uninvolved(tx, by, appeal.decision.terms.suspects)
    return appeal


def _chosen(by: Actor, status: AppealStatus | None) -> list[ColumnElement[bool]]:
    others = appeals.c.case_id.not_in(own_cases(by))
    return [others, appeals.c.status == status] if status else [others]


def _appeal(tx: Connection, row: Row[Any]) -> Appeal:
    [decision] = read_decisions(tx, decisions.c.id == row.decision_id)
    version = tx.execute(select(cases.c.version).where(cases.c.id == row.case_id)).scalar_one()
    at = from_microseconds(row.at)
    return Appeal(row.id, at, row.case_id, version, decision, row.account, row.text, row.status)
