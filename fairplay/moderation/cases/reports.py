"""This module stores and lists players' reports. `triage` decides what becomes of each report."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, insert, select, true, update
from sqlalchemy import case as sql_case

from fairplay.core.api_fields import PlayerMessage
from fairplay.core.messages.catalog import message
from fairplay.detection.flags import MoveReport
from fairplay.moderation.access.conflicts import (
    hidden_cases,
    own_accounts,
    plays,
    require_uninvolved,
)
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.triage import (
    Complaint,
    ReportReason,
    look_up_move,
    triage,
    update_joined_case,
)
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page, row_as
from fairplay.moderation.refusals import InvalidError, TooManyError
from fairplay.moderation.texts import as_id, as_ids, as_prose
from fairplay.store.case_schema import report_accounts, reports
from fairplay.store.database import reading, writing
from fairplay.store.prepared import digest_of
from fairplay.store.schema import seats, tables
from fairplay.store.workspace import Workspace

ReportStatus = Literal["closed", "waiting", "open", "noted"]

# A case page shows at most this many reports besides the case's own, so that it stays short.
_MAX_RELATED_REPORTS = 100

# These statements are built once, because every reading of a case runs them.
_OF_CASE = select(reports).where(reports.c.case_id == bindparam("case")).order_by(reports.c.id)
_NAMING = select(report_accounts.c.report_id).where(
    report_accounts.c.account.in_(bindparam("accounts", expanding=True))
)
_IN_NO_CASE = (
    select(reports)
    .where(reports.c.id.in_(_NAMING))
    .where(reports.c.case_id.is_(None) | reports.c.case_id.in_(bindparam("hidden", expanding=True)))
    .order_by(reports.c.id.desc())
    .limit(_MAX_RELATED_REPORTS)
)


@dataclass(frozen=True, slots=True)
class Report:
    """A player's report.

    ``message`` may be shown to the reporter. ``reading`` is the engine's analysis of the cited
    move.
    """

    id: int
    at: datetime
    reporter: str
    accounts: list[str]
    reason: ReportReason
    table_id: str | None
    move: int | None
    text: str | None
    status: ReportStatus
    case_id: int | None
    message: PlayerMessage
    reading: MoveReport | None


def file_report(
    workspace: Workspace,
    reporter: str,
    accounts: Sequence[str],
    reason: ReportReason,
    table_id: str | None = None,
    move: int | None = None,
    text: str | None = None,
    *,
    by: Actor,
    now: datetime,
) -> Report:
    """Store and judge a report. If the same report is already stored, return that one."""
    by.require(Permission.SEND)
    if not accounts:
        raise InvalidError("no_accounts")
    complaint = Complaint(
        as_id(reporter), sorted(as_ids(accounts)), reason, table_id and as_id(table_id), move
    )
    text = as_prose(text) if text else None
    fingerprint = digest_of(json.dumps([*complaint, text]))
    same = select(reports).where(reports.c.fingerprint == fingerprint)
    cited = look_up_move(workspace, complaint)
    with writing(workspace.db) as tx:
        require_uninvolved(tx, by, complaint.accounts)
        if tx.execute(same).first() is None:
            _require_allowance(tx, workspace, complaint.reporter, now)
            given = complaint._asdict() | {"text": text, "at": now}
            outcome = triage(tx, complaint, cited, now)._asdict()
            new = insert(reports).values(fingerprint=fingerprint, **given, **outcome)
            report = tx.execute(new.returning(reports.c.id)).scalar_one()
            named = [{"report_id": report, "account": name} for name in complaint.accounts]
            tx.execute(insert(report_accounts), named)
            update_joined_case(tx, outcome["case_id"], now)
        return _as_shown(hidden_cases(tx, by))(tx.execute(same).one())


def judge_waiting_reports(workspace: Workspace, now: datetime) -> None:
    """Judge the reports whose table has arrived."""
    waiting = reports.c.status == "waiting"
    arrived = select(reports).join(tables, tables.c.table_id == reports.c.table_id).where(waiting)
    with reading(workspace.db) as tx:
        due = tx.execute(arrived.order_by(reports.c.id)).all()
    for row in due:
        complaint = Complaint(row.reporter, row.accounts, row.reason, row.table_id, row.move)
        cited, this = look_up_move(workspace, complaint), reports.c.id == row.id
        with writing(workspace.db) as tx:
            if tx.scalar(select(reports.c.id).where(this, waiting)):
                outcome = triage(tx, complaint, cited, now)
                tx.execute(update(reports).where(this).values(outcome._asdict()))
                update_joined_case(tx, outcome.case_id, now)


def list_reports(
    workspace: Workspace,
    paging: PageRequest = FIRST_PAGE,
    *,
    by: Actor,
    status: ReportStatus | None = None,
    account: str | None = None,
    since: datetime | None = None,
    newest_first: bool = False,
) -> Page[Report]:
    by.require(Permission.READ_CASES)
    query = select(reports)
    if since is not None:
        query = query.where(reports.c.at >= since)
    if account is not None:
        query = query.join(report_accounts).where(report_accounts.c.account == as_id(account))
    with reading(workspace.db) as tx:
        hidden, query = hidden_cases(tx, by), query.where(readable_reports(tx, by))
        if status is not None:
            shown = sql_case((reports.c.case_id.in_(hidden), "noted"), else_=reports.c.status)
            query = query.where(shown == status)
        return read_page(
            tx, query, reports.c.id, paging, _as_shown(hidden), descending=newest_first
        )


def reports_of(tx: Connection, case_id: int, accounts: Collection[str], by: Actor) -> list[Report]:
    """Return a case's reports, followed by the latest reports on its accounts that are in no
    case."""
    hidden, own, others = hidden_cases(tx, by), _OF_CASE, _IN_NO_CASE
    if plays(tx, by):
        own, others = (query.where(readable_reports(tx, by)) for query in (own, others))
    given = {"case": case_id, "accounts": list(accounts), "hidden": list(hidden)}
    return [_as_shown(hidden)(row) for query in (own, others) for row in tx.execute(query, given)]


def readable_reports(tx: Connection, by: Actor) -> ColumnElement[bool]:
    """Return the condition that a report neither names the reader nor cites a gift to them.

    A report on one of the reader's tables is left out too, because its status would tell what the
    table's review found.
    """
    if not plays(tx, by):
        return true()
    own = select(report_accounts.c.report_id).where(report_accounts.c.account.in_(own_accounts(by)))
    paid = func.coalesce(reports.c.reading["paid"].as_string(), "")
    sat_at = select(tables.c.table_id).join(seats).where(seats.c.account.in_(own_accounts(by)))
    elsewhere = ~func.coalesce(reports.c.table_id, "").in_(sat_at.correlate(None))
    return ~reports.c.id.in_(own.correlate(None)) & ~paid.in_(own_accounts(by)) & elsewhere


def _as_shown(hidden: Collection[int]) -> Callable[[Row[Any]], Report]:
    """Return a function that reads a report. A report in a hidden case is shown as only noted."""

    def convert(row: Row[Any]) -> Report:
        report = row_as(Report)(row)
        if report.case_id in hidden:
            return replace(report, status="noted", case_id=None, message=message("report.noted"))
        return report

    return convert


def _require_allowance(tx: Connection, workspace: Workspace, reporter: str, now: datetime) -> None:
    """Refuse a reporter who has reached the daily limit of reports."""
    recent = reports.c.at > now - timedelta(days=1)
    made = tx.execute(select(func.count()).where(reports.c.reporter == reporter, recent))
    if made.scalar_one() >= workspace.settings.moderation.reports_per_day:
        raise TooManyError("reports")
