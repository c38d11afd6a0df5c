"""Cases as the queue lists them, and who holds each."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, false, func, or_, select, tuple_
from sqlalchemy import case as sql_case

from fairplay._messages.catalog import Message
from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.dossiers import is_solo
from fairplay._moderation.pages import FIRST_PAGE, Page, Window, cut_page
from fairplay._moderation.refusals import ConflictError, NotFoundError
from fairplay._moderation.staff import require_impartial
from fairplay._moderation.support import UNSUPPORTED
from fairplay._moderation.texts import as_id
from fairplay._records.times import from_microseconds, to_microseconds
from fairplay._store.case_schema import case_accounts, cases
from fairplay._store.database import reading
from fairplay._store.schema import seats

CaseStatus = Literal["open", "decided", "merged"]
CaseKind = Literal["boosting", "kingmaking", "multi_account", "sandbagging", "returned", "other"]

_LISTED = select(
    *(column for column in cases.c if column.name not in ("flags", "grounds")),
    UNSUPPORTED.label("unsupported"),
)
# Support, then strength of evidence, then harm done, then the beneficiary's rating, then age.
_PRIORITY = (
    sql_case((UNSUPPORTED, 0), else_=1),
    cases.c.score,
    cases.c.harm,
    cases.c.harm_chips,
    cases.c.beneficiary_rating,
    -cases.c.id,
)


@dataclass(frozen=True, slots=True)
class Case:
    """``scan`` is the last that flagged it. A claim that has lapsed is not shown.

    ``unsupported`` marks an open case that rests on scans alone, and that the latest did not queue.
    """

    id: int
    status: CaseStatus
    kinds: list[str]
    accounts: list[str]
    beneficiary: str | None
    score: float
    harm: float
    harm_chips: float
    summary: Message
    opened_at: datetime
    scan: int | None
    claimed_by: str | None
    claimed_until: datetime | None
    merged_into: int | None
    unsupported: bool

    @property
    def solo(self) -> bool:
        return is_solo(self.kinds, self.accounts)


@dataclass(frozen=True, slots=True)
class CaseFilter:
    """``search`` is a case's id, or part of an account's id or name."""

    status: CaseStatus | None = None  # Without it, all but the merged.
    account: str | None = None
    kind: CaseKind | None = None
    search: str | None = None
    claimed_by: str | None = None
    unclaimed: bool = False


def list_cases(
    desk: Desk, wanted: CaseFilter, window: Window = FIRST_PAGE, *, by: Actor, now: datetime
) -> Page[Case]:
    """In the order of the queue."""
    by.require(Permission.READ_CASES)
    query = _LISTED.where(*_conditions(wanted, now)).order_by(*(key.desc() for key in _PRIORITY))
    with reading(desk.db) as tx:
        if window.after is not None:
            last = tx.execute(select(*_PRIORITY).where(cases.c.id == window.after)).first()
            query = query.where(tuple_(*_PRIORITY) < tuple(last) if last else false())
        return cut_page(tx, query, cases.c.id, window.limit, lambda row: _case(row, now))


def count_cases(desk: Desk, wanted: CaseFilter, *, by: Actor, now: datetime) -> int:
    by.require(Permission.READ_CASES)
    with reading(desk.db) as tx:
        query = select(func.count()).select_from(cases).where(*_conditions(wanted, now))
        return tx.execute(query).scalar_one()


def find_case(tx: Connection, case_id: int, now: datetime) -> Case:
    row = tx.execute(_LISTED.where(cases.c.id == case_id)).first()
    if row is None:
        raise NotFoundError("no_case", case=case_id)
    return _case(row, now)


def workable_case(tx: Connection, desk: Desk, case_id: int, by: Actor, now: datetime) -> Case:
    """The case, if it is open and this moderator may claim or decide it."""
    case = find_case(tx, case_id, now)
    require_impartial(tx, desk, by, case.accounts)
    require_open(case)
    require_unclaimed(case, by)
    return case


def require_open(case: Case) -> None:
    if case.status != "open":
        raise ConflictError(case.status, case=case.id, into=case.merged_into)


def require_unclaimed(case: Case, by: Actor) -> None:
    if case.claimed_until and case.claimed_by != by.name:
        until = f"{case.claimed_until:%H:%M} UTC"
        raise ConflictError("claimed", case=case.id, holder=case.claimed_by, until=until)


def _conditions(wanted: CaseFilter, now: datetime) -> list[ColumnElement[bool]]:
    def has_account(condition: ColumnElement[bool]) -> ColumnElement[bool]:
        return cases.c.id.in_(select(case_accounts.c.case_id).where(condition))

    account = case_accounts.c.account
    claimed = cases.c.claimed_by.is_not(None) & (cases.c.claimed_until > to_microseconds(now))
    chosen = [cases.c.status == wanted.status if wanted.status else cases.c.status != "merged"]
    if wanted.account is not None:
        chosen.append(has_account(account == as_id(wanted.account)))
    if wanted.kind:
        chosen.append(cases.c.kinds.contains(wanted.kind, autoescape=True))
    if wanted.claimed_by is not None:
        chosen.append(claimed & (cases.c.claimed_by == as_id(wanted.claimed_by)))
    if wanted.unclaimed:
        chosen.append(~claimed)
    if text := as_id(wanted.search or "").strip():
        named = seats.c.account == account, seats.c.name.icontains(text, autoescape=True)
        has_name = select(seats.c.seat).where(*named).exists()
        ways = [has_account(account.icontains(text, autoescape=True) | has_name)]
        if (number := text.removeprefix("#")).isdecimal() and len(number) < 19:
            ways.append(cases.c.id == int(number))
        chosen.append(or_(*ways))
    return chosen


def _case(row: Row[*tuple[Any, ...]], now: datetime) -> Case:
    held = row.claimed_by is not None and row.claimed_until > to_microseconds(now)
    return Case(
        id=row.id,
        status=row.status,
        kinds=row.kinds.split(),
        accounts=row.accounts,
        beneficiary=row.beneficiary,
        score=row.score,
        harm=row.harm,
        harm_chips=row.harm_chips,
        summary=row.summary,
        opened_at=from_microseconds(row.opened_at),
        scan=row.scan,
        claimed_by=row.claimed_by if held else None,
        claimed_until=from_microseconds(row.claimed_until) if held else None,
        merged_into=row.merged_into,
        unsupported=row.unsupported,
    )
