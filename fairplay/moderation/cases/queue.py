"""This module lists cases in the order of the queue, and checks who may read or decide them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal

from pydantic import with_config
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    bindparam,
    false,
    func,
    select,
    tuple_,
)
from sqlalchemy import case as sql_case

from fairplay.core.api_fields import ALWAYS_PRESENT, StaffMessage
from fairplay.core.messages.catalog import message
from fairplay.core.policy import CaseKind
from fairplay.moderation.access.conflicts import (
    own_cases,
    require_impartial,
    require_visible,
)
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import decision_of, read_different_people
from fairplay.moderation.cases.evidence import is_solo, read_evidence
from fairplay.moderation.cases.labels import Label, LabelName, labels_on
from fairplay.moderation.cases.support import UNSUPPORTED
from fairplay.moderation.cases.versions import require_version
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, cut_page
from fairplay.moderation.refusals import ConflictError, NotFoundError
from fairplay.moderation.searching import case_number, folded, matching_accounts, matching_table
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import case_accounts, cases, reports
from fairplay.store.database import reading
from fairplay.store.schema import seats, tables
from fairplay.store.workspace import Workspace

CaseStatus = Literal["open", "decided", "merged"]


_LISTED = select(
    *(column for column in cases.c if column.name not in ("flags", "grounds")),
    UNSUPPORTED.label("unsupported"),
)
# Unsupported cases come last in the queue. The order is otherwise by strength of evidence, harm
# done, the beneficiary's rating, and age.
_PRIORITY = (
    sql_case((UNSUPPORTED, 0), else_=1),
    cases.c.score,
    cases.c.harm,
    cases.c.harm_chips,
    cases.c.beneficiary_rating,
    -cases.c.id,
)


@with_config(ALWAYS_PRESENT)
@dataclass(frozen=True, slots=True)
class Case:
    """A case as the queue shows it. An expired claim is left out.

    ``scan`` is the last scan that flagged the case. ``unsupported`` marks an open case that needs a
    queued flag and has none.
    """

    id: int
    status: CaseStatus
    kinds: list[str]
    accounts: list[str]
    beneficiary: str | None
    score: float
    harm: float
    harm_chips: float
    summary: StaffMessage
    opened_at: datetime
    scan: int | None
    claimed_by: str | None
    claimed_until: datetime | None
    merged_into: int | None
    unsupported: bool
    version: int
    # Only `list_cases` and `readable_case` fill in the last three fields.
    labels: list[Label] = field(default_factory=list)
    different_people: list[tuple[str, str]] = field(default_factory=list)
    trusted: bool = False  # Whether one `trusted` label names all of the case's accounts.

    @property
    def label_names(self) -> list[LabelName]:
        """The names of the labels to show with the case.

        `trusted` is included only if one such label names all of the case's accounts.
        """
        names = dict.fromkeys(each.label for each in self.labels)
        return [name for name in names if name != "trusted" or self.trusted]

    @property
    def solo(self) -> bool:
        return is_solo(self.kinds, self.accounts)


@dataclass(frozen=True, slots=True)
class CaseFilter:
    """The cases to list.

    ``search`` is a case's number, a table's id, or part of an account's id or name. Capital letters
    and accents are ignored.
    """

    status: CaseStatus | None = None  # None lists every case that is not merged.
    account: str | None = None
    kind: CaseKind | None = None
    search: str | None = None
    claimed_by: str | None = None
    unclaimed: bool = False
    since: datetime | None = None  # Only cases that were opened at or after this time.


def list_cases(
    workspace: Workspace,
    wanted: CaseFilter,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    now: datetime,
) -> Page[Case]:
    """Return one page of cases, in the order of the queue."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        query = _LISTED.where(*_conditions(tx, wanted, by, now))
        query = query.order_by(*(key.desc() for key in _PRIORITY))
        if paging.after is not None:
            is_last = cases.c.id == paging.after, cases.c.id.not_in(own_cases(by))
            last = tx.execute(select(*_PRIORITY).where(*is_last)).first()
            query = query.where(tuple_(*_PRIORITY) < tuple(last) if last else false())
        page = cut_page(tx, query, cases.c.id, paging.limit, lambda row: _case(row, now))
        # Moderators make these records by hand, so there are few enough to read them all.
        labels, different = labels_on(tx, None, by, now), read_different_people(tx)
    return Page([_with_labels(case, labels, different) for case in page.items], page.next)


def every_case(
    workspace: Workspace, wanted: CaseFilter, after: int | None = None, *, by: Actor, now: datetime
) -> Iterator[Case]:
    """Yield the cases of every page of `list_cases`."""
    while True:
        found = list_cases(workspace, wanted, PageRequest(after=after), by=by, now=now)
        yield from found.items
        if (after := found.next) is None:
            return


def count_cases(workspace: Workspace, wanted: CaseFilter, *, by: Actor, now: datetime) -> int:
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        query = select(func.count()).select_from(cases).where(*_conditions(tx, wanted, by, now))
        return tx.execute(query).scalar_one()


def find_case(tx: Connection, case_id: int, now: datetime) -> Case:
    row = tx.execute(_LISTED.where(cases.c.id == case_id)).first()
    if row is None:
        raise NotFoundError("no_case", case=case_id)
    return _case(row, now)


def readable_case(tx: Connection, case_id: int, by: Actor, now: datetime) -> Case:
    """Return a case with its labels, unless it is about one of the reader's own accounts."""
    require_visible(tx, by, case_id)
    case = find_case(tx, case_id, now)
    labels = labels_on(tx, case.accounts, by, now)
    return _with_labels(case, labels, read_different_people(tx, case.accounts))


def related_cases(tx: Connection, case: Case, by: Actor, now: datetime) -> list[Case]:
    """Return the other open cases that name one of this case's accounts."""
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(case.accounts))
    query = _LISTED.where(cases.c.id.in_(named), cases.c.id != case.id, cases.c.status == "open")
    query = query.where(cases.c.id.not_in(own_cases(by))).order_by(cases.c.id)
    return [_case(row, now) for row in tx.execute(query)]


def workable_case(
    tx: Connection,
    workspace: Workspace,
    case_id: int,
    by: Actor,
    now: datetime,
    version: int | None = None,
) -> Case:
    """Return the case if it is open and this moderator may claim or decide it, or else refuse."""
    require_visible(tx, by, case_id)
    case = find_case(tx, case_id, now)
    require_impartial(tx, workspace, by, case.accounts)
    require_version(tx, case_id, version)
    if case.merged_into:
        raise ConflictError("merged", case=case_id, into=case.merged_into)
    if made := decision_of(tx, case_id):
        action, at = message(f"verb.{made.terms.action}"), made.at.isoformat()
        raise ConflictError("decided", case=case_id, who=made.actor, action=action, at=at)
    require_unclaimed(case, by)
    return case


def require_unclaimed(case: Case, by: Actor) -> None:
    """Refuse if another moderator holds a claim on the case."""
    if case.claimed_until and case.claimed_by != by.name:
        until = case.claimed_until.isoformat()
        raise ConflictError("claimed", case=case.id, holder=case.claimed_by, until=until)


def _conditions(
    tx: Connection, wanted: CaseFilter, by: Actor, now: datetime
) -> list[ColumnElement[bool]]:
    def has_account(condition: ColumnElement[bool]) -> ColumnElement[bool]:
        return cases.c.id.in_(select(case_accounts.c.case_id).where(condition))

    account = case_accounts.c.account
    claimed = cases.c.claimed_by.is_not(None) & (cases.c.claimed_until > now)
    chosen = [cases.c.status == wanted.status if wanted.status else cases.c.status != "merged"]
    chosen.append(cases.c.id.not_in(own_cases(by)))
    if wanted.since is not None:
        chosen.append(cases.c.opened_at >= wanted.since)
    if wanted.account is not None:
        chosen.append(has_account(account == as_id(wanted.account)))
    if wanted.kind:
        chosen.append(cases.c.kinds.contains(wanted.kind, autoescape=True))
    if wanted.claimed_by is not None:
        chosen.append(claimed & (cases.c.claimed_by == as_id(wanted.claimed_by)))
    if wanted.unclaimed:
        chosen.append(~claimed)
    if text := as_id(wanted.search or "").strip():
        # The ids are written into the statement, since there may be too many for parameters.
        found = bindparam("found", _search(tx, text), BigInteger, literal_execute=True)
        chosen.append(cases.c.id.in_(found))
    return chosen


def _search(tx: Connection, text: str) -> list[int]:
    """Return the ids of the cases that a search text names."""
    accounts = matching_accounts(tx, text, seats.c.account.in_(select(case_accounts.c.account)))
    found = {
        case_id
        for case_id, account in tx.execute(select(case_accounts))
        if account in accounts or folded(text) in folded(account)
    }
    found.update(_cases_citing(tx, matching_table(tx, text) or text))
    if (number := case_number(text)) is not None:
        found.add(number)
    return sorted(found)


def _cases_citing(tx: Connection, table_id: str) -> list[int]:
    """Return the cases whose evidence or reports name a table."""
    seated = select(seats.c.account).join(tables).where(tables.c.table_id == table_id)
    named = select(case_accounts.c.case_id).where(case_accounts.c.account.in_(seated)).distinct()
    found = [i for i in tx.scalars(named).all() if table_id in read_evidence(tx, i).cited_tables]
    reported = tx.scalars(select(reports.c.case_id).where(reports.c.table_id == table_id))
    return [*found, *filter(None, reported)]


def _with_labels(case: Case, labels: list[Label], different: set[tuple[str, str]]) -> Case:
    """Add the labels on the case's accounts, and the pairs recorded as two different people.

    The case is trusted if one "trusted" label covers all of its accounts.
    """
    accounts = set(case.accounts)
    return replace(
        case,
        labels=[label for label in labels if not accounts.isdisjoint(label.accounts)],
        different_people=sorted(filter(accounts.issuperset, different)),
        trusted=any(it.label == "trusted" and accounts <= set(it.accounts) for it in labels),
    )


def _case(row: Row[*tuple[Any, ...]], now: datetime) -> Case:
    held = row.claimed_by is not None and row.claimed_until > now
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
        opened_at=row.opened_at,
        scan=row.scan,
        claimed_by=row.claimed_by if held else None,
        claimed_until=row.claimed_until if held else None,
        merged_into=row.merged_into,
        unsupported=row.unsupported,
        version=row.version,
    )
