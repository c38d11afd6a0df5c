"""Appeals, and upholding the decision that one is against. `reversals` has the other outcome."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, insert, select, update

from fairplay._moderation import audit, feed
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.cases import find_case
from fairplay._moderation.desk import Desk
from fairplay._moderation.pages import FIRST_PAGE, Page, Window, dated, read_page
from fairplay._moderation.refusals import ConflictError, ForbiddenError, InvalidError, NotFoundError
from fairplay._moderation.staff import require_impartial
from fairplay._moderation.texts import as_id, as_reason
from fairplay._moderation.verdicts import Decision, read_decisions
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import STANDING, appeals, decisions
from fairplay._store.database import reading, writing

# What became of the decision, not of the appeal.
AppealStatus = Literal["open", "upheld", "reversed"]


@dataclass(frozen=True, slots=True)
class Appeal:
    id: int
    at: datetime
    case_id: int
    decision_id: int
    account: str
    text: str
    status: AppealStatus


def file_appeal(
    desk: Desk, account: str, case_id: int, text: str, *, by: Actor, now: datetime
) -> Appeal:
    """An account may appeal a decision once; asking again gets the first appeal back."""
    by.require(Permission.SEND)
    account, text = as_id(account), as_reason(text)
    with writing(desk.db) as tx:
        decision = decision_on(tx, case_id, now)
        if account not in decision.terms.sanctions:
            raise InvalidError("not_sanctioned", account=account, case=case_id)
        key = {"decision_id": decision.id, "account": account}
        same = select(appeals).filter_by(**key)
        if tx.execute(same).first() is None:
            row = key | {"at": to_microseconds(now), "case_id": case_id, "text": text}
            tx.execute(insert(appeals).values(**row, status="open"))
            audit.log(tx, "appeal", case_id, by, now, text, account=account)
        return dated(Appeal)(tx.execute(same).one())


def uphold_decision(desk: Desk, appeal_id: int, reason: str, *, by: Actor, now: datetime) -> None:
    """Turn an appeal down."""
    by.require(Permission.MODERATE)
    reason = as_reason(reason)
    with writing(desk.db) as tx:
        appeal = open_appeal(tx, appeal_id)
        decision = decision_on(tx, appeal.case_id, now)
        require_impartial(tx, desk, by, decision.terms.suspects)
        require_second_opinion(decision, by)
        close_appeal(tx, appeal, "upheld", now)
        audit.log(tx, "upheld", appeal.case_id, by, now, reason, account=appeal.account)


def read_appeal(desk: Desk, appeal_id: int, *, by: Actor) -> Appeal:
    by.require(Permission.MODERATE)
    with reading(desk.db) as tx:
        return _find(tx, appeal_id)


def list_appeals(
    desk: Desk,
    window: Window = FIRST_PAGE,
    *,
    by: Actor,
    status: AppealStatus | None = None,
    newest_first: bool = False,
) -> Page[Appeal]:
    by.require(Permission.MODERATE)
    query = select(appeals).where(*([appeals.c.status == status] if status else []))
    with reading(desk.db) as tx:
        return read_page(tx, query, appeals.c.id, window, dated(Appeal), descending=newest_first)


def appeals_of(tx: Connection, case_id: int) -> list[Appeal]:
    query = select(appeals).where(appeals.c.case_id == case_id).order_by(appeals.c.id)
    return list(map(dated(Appeal), tx.execute(query)))


def decision_on(tx: Connection, case_id: int, now: datetime) -> Decision:
    """The decision that stands on a case."""
    find_case(tx, case_id, now)
    standing = read_decisions(tx, STANDING, decisions.c.case_id == case_id)
    if not standing:
        raise ConflictError("undecided", case=case_id)
    return standing[0]


def open_appeal(tx: Connection, appeal_id: int) -> Appeal:
    appeal = _find(tx, appeal_id)
    if appeal.status != "open":
        raise ConflictError("appeal_judged", appeal=appeal_id)
    return appeal


def require_second_opinion(decision: Decision, by: Actor) -> None:
    if by.name == decision.actor:
        raise ForbiddenError("own_decision")


def close_appeal(tx: Connection, appeal: Appeal, outcome: AppealStatus, now: datetime) -> None:
    tx.execute(update(appeals).where(appeals.c.id == appeal.id).values(status=outcome))
    told = feed.order(
        "appeal_outcome", appeal.account, f"appeal_{outcome}", appeal_id=appeal.id, outcome=outcome
    )
    feed.send(tx, appeal.case_id, [told], now)


def _find(tx: Connection, appeal_id: int) -> Appeal:
    row = tx.execute(select(appeals).where(appeals.c.id == appeal_id)).first()
    if row is None:
        raise NotFoundError("no_appeal", appeal=appeal_id)
    return dated(Appeal)(row)
