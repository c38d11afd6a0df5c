"""This module tells cases and reports that tables were voided or reinstated."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, select, update

from fairplay.core.messages.catalog import message
from fairplay.moderation.access import audit
from fairplay.moderation.cases.evidence import read_evidence
from fairplay.moderation.cases.versions import note_version
from fairplay.store.case_schema import case_accounts, cases, reports
from fairplay.store.database import in_groups


def note_in_cases(
    tx: Connection,
    action: str,
    table_ids: Collection[str],
    accounts: Collection[str],
    now: datetime,
) -> None:
    """Add an entry to the history of each case that cites one of the tables.

    ``accounts`` are those that sat at the tables. The versions of their cases are brought up to
    date, so that a decision that was prepared on the old evidence is refused.
    """
    query = select(case_accounts.c.case_id).join(cases).where(cases.c.status != "merged")
    case_ids = {
        case_id
        for group in in_groups(accounts)
        for case_id in tx.scalars(query.where(case_accounts.c.account.in_(group)))
    }
    for case_id in sorted(case_ids):
        if cited := read_evidence(tx, case_id).cited_tables.intersection(table_ids):
            audit.log(tx, action, case_id, None, now, table_ids=sorted(cited))
        note_version(tx, case_id, now)


def reopen_reports(tx: Connection, table_ids: Collection[str]) -> None:
    """Let the reports that were closed because these tables were void be judged again."""
    closed = select(reports.c.id, reports.c.message).where(reports.c.status == "closed")
    waiting = update(reports).values(status="waiting", message=message("report.waiting"))
    for group in in_groups(table_ids):
        for report, answer in tx.execute(closed.where(reports.c.table_id.in_(group))).all():
            if answer == message("report.closed_void"):
                tx.execute(waiting.where(reports.c.id == report))
