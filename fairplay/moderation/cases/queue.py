"""This module lists cases in the order of the queue, and checks who may read or decide them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypeAlias

from pydantic import with_config
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Row,
    bindparam,
    func,
    select,
    tuple_,
)

from fairplay.core.api_fields import ALWAYS_PRESENT, StaffMessage
from fairplay.core.messages.catalog import message
from fairplay.core.policy import CaseKind
from fairplay.moderation.access.conflicts import (
    hidden_cases,
    require_impartial,
    require_visible,
)
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import CASES_NAMING, decision_of, read_different_people
from fairplay.moderation.cases.evidence import is_solo, read_evidence
from fairplay.moderation.cases.labels import Label, LabelName, labels_on
from fairplay.moderation.cases.support import UNSUPPORTED
from fairplay.moderation.cases.versions import require_version
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest
from fairplay.moderation.refusals import ConflictError, NotFoundError
from fairplay.moderation.searching import case_number, matching_accounts, matching_table
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import PRIORITIES, QUEUE_ORDER, case_accounts, cases, reports
from fairplay.store.database import reading
from fairplay.store.schema import account_names, seats, tables
from fairplay.store.search_index import folded
from fairplay.store.workspace import Workspace

CaseStatus = Literal["open", "decided", "merged"]
_Row: TypeAlias = Row[*tuple[Any, ...]]


# These are the first fields of `Case`, in order.
_LISTED = select(
    *cases.c["id", "status", "kinds", "accounts", "beneficiary", "score", "harm", "harm_chips"],
    *cases.c["summary", "opened_at", "scan", "claimed_by", "claimed_until", "merged_into"],
    UNSUPPORTED.label("unsupported"),
    cases.c.version,
)
# These statements are built once, because building one takes longer than running it.
_NAMING = _LISTED.where(cases.c.id.in_(CASES_NAMING)).order_by(cases.c.id)
_BY_ID = _LISTED.where(cases.c.id == bindparam("case_id"))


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
        hidden, limit = hidden_cases(tx, by), paging.limit
        chosen = _conditions(tx, wanted, hidden, now)
        rows: list[_Row] = []
        for part in _parts_of_queue(tx, paging.after, hidden):
            if len(rows) <= limit:  # One row beyond the page shows that another page follows.
                query = _LISTED.where(*chosen, part).order_by(*QUEUE_ORDER)
                rows += tx.execute(query.limit(limit + 1 - len(rows))).all()
        found = _labelled_cases(tx, rows[:limit], by, now)
    return Page(found, found[-1].id if len(rows) > limit else None)


def _parts_of_queue(
    tx: Connection, after: int | None, hidden: Collection[int]
) -> list[ColumnElement[bool]]:
    """Return conditions for the supported cases, and then the unsupported, that follow ``after``.

    The two parts are read separately, so that each can be read in the order of an index.
    """
    # In its plain form, this condition would make SQLite go through every open case.
    unsupported = UNSUPPORTED.is_(True)
    if after is None:
        return [~UNSUPPORTED, unsupported]
    last = tx.execute(select(UNSUPPORTED, *PRIORITIES).where(cases.c.id == after)).first()
    if last is None or after in hidden:
        return []
    is_unsupported, score, *others = last
    follows = tuple_(*PRIORITIES, -cases.c.id) < (score, *others, -after)
    follows &= cases.c.score <= score  # This tells the database where to enter the index.
    return [unsupported & follows] if is_unsupported else [~UNSUPPORTED & follows, unsupported]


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
        chosen = _conditions(tx, wanted, hidden_cases(tx, by), now)
        return tx.execute(select(func.count()).select_from(cases).where(*chosen)).scalar_one()


def find_case(tx: Connection, case_id: int, now: datetime) -> Case:
    return _case(_row_of(tx, case_id), now)


def _row_of(tx: Connection, case_id: int) -> _Row:
    row = tx.execute(_BY_ID, {"case_id": case_id}).first()
    if row is None:
        raise NotFoundError("no_case", case=case_id)
    return row


def readable_case(tx: Connection, case_id: int, by: Actor, now: datetime) -> Case:
    """Return a case with its labels, unless it is about one of the reader's own accounts."""
    require_visible(tx, by, case_id)
    return _labelled_cases(tx, [_row_of(tx, case_id)], by, now)[0]


def related_cases(tx: Connection, case: Case, by: Actor, now: datetime) -> list[Case]:
    """Return the other open cases that name one of this case's accounts."""
    left_out = {case.id, *hidden_cases(tx, by)}
    rows = tx.execute(_NAMING, {"accounts": case.accounts})
    return [_case(row, now) for row in rows if row.status == "open" and row.id not in left_out]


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
    tx: Connection, wanted: CaseFilter, hidden: Collection[int], now: datetime
) -> list[ColumnElement[bool]]:
    text = as_id(wanted.search or "").strip()
    status: ColumnElement[str] = cases.c.status
    if text or wanted.account is not None:
        status = status.concat("")  # Otherwise SQLite goes through every case with this status.
    chosen = [status == wanted.status if wanted.status else status != "merged"]
    if hidden:
        chosen.append(cases.c.id.not_in(hidden))
    if wanted.since is not None:
        chosen.append(cases.c.opened_at >= wanted.since)
    if wanted.account is not None:
        named = select(case_accounts.c.case_id).filter_by(account=as_id(wanted.account))
        chosen.append(cases.c.id.in_(named))
    if wanted.kind:
        chosen.append(cases.c.kinds.contains(wanted.kind, autoescape=True))
    if wanted.claimed_by is not None:
        chosen.append(_is_claimed(now) & (cases.c.claimed_by == as_id(wanted.claimed_by)))
    if wanted.unclaimed:
        chosen.append(~_is_claimed(now))
    if text:
        # The ids are written into the statement, since there may be too many for parameters.
        found = bindparam("found", _search(tx, text), BigInteger, literal_execute=True)
        chosen.append(cases.c.id.in_(found))
    return chosen


def _is_claimed(now: datetime) -> ColumnElement[bool]:
    return cases.c.claimed_by.is_not(None) & (cases.c.claimed_until > now)


def _search(tx: Connection, text: str) -> list[int]:
    """Return the ids of the cases that a search text names."""
    account = case_accounts.c.account
    found = set(
        tx.scalars(select(case_accounts.c.case_id).where(account.in_(matching_accounts(text))))
    )
    # An account whose only table was replaced is no longer in the index of names.
    is_indexed = select(account_names).where(account_names.c.account == account).exists()
    for case_id, name in tx.execute(select(case_accounts).where(~is_indexed)):
        if folded(text) in folded(name):
            found.add(case_id)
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


def _labelled_cases(tx: Connection, rows: list[_Row], by: Actor, now: datetime) -> list[Case]:
    """Return the cases with the labels on their accounts, and their pairs of different people."""
    named = {account for row in rows for account in row.accounts}
    labels_of: dict[str, list[Label]] = defaultdict(list)
    for label in labels_on(tx, named, by, now):
        for account in label.accounts:
            labels_of[account].append(label)
    different_from: dict[str, set[str]] = defaultdict(set)
    for one, other in read_different_people(tx, named):
        different_from[one].add(other)

    def labelled(row: _Row) -> Case:
        accounts = set(row.accounts)
        by_id = {label.id: label for account in accounts for label in labels_of[account]}
        pairs = [(one, other) for one in accounts for other in different_from[one] & accounts]
        return _case(row, now, [by_id[each] for each in sorted(by_id)], sorted(pairs))

    return list(map(labelled, rows))


def _case(
    row: _Row,
    now: datetime,
    labels: Sequence[Label] = (),
    different: Sequence[tuple[str, str]] = (),
) -> Case:
    # Unpacking a row is several times quicker than reading its columns by name.
    id, status, kinds, accounts, *copied, holder, until, merged_into, unsupported, version = row
    if holder is None or until <= now:
        holder = until = None
    trusted = any(it.label == "trusted" and {*accounts} <= {*it.accounts} for it in labels)
    fields = [id, status, kinds.split(), accounts, *copied, holder, until, merged_into]
    fields += [unsupported, version, list(labels), list(different), trusted]
    return Case(*fields)
