"""This module lets an admin request a scan, and lets staff read the outcome of each scan."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from fairplay.moderation.access import audit
from fairplay.moderation.access.conflicts import plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.refusals import NotFoundError
from fairplay.store.database import reading, writing
from fairplay.store.scans import Scan, queue_scan, scan_of
from fairplay.store.schema import scans
from fairplay.store.workspace import Workspace

# These fields of a report count flags and cases.
_COUNTS_OF_FINDINGS = ("queued", "leads", "new_cases")


def request_scan(workspace: Workspace, *, by: Actor, now: datetime) -> Scan:
    """Queue a scan. A service starts it within seconds, or when the running scan has ended."""
    by.require(Permission.ADMINISTER)
    with writing(workspace.db) as tx:
        scan = queue_scan(tx, now)
        audit.log(tx, "scan_requested", None, by, now, scan=scan)
        return _scan(tx, by, tx.execute(select(scans).where(scans.c.id == scan)).one())


def list_scans(workspace: Workspace, paging: PageRequest = FIRST_PAGE, *, by: Actor) -> Page[Scan]:
    """Return a page of scans, newest first."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        return read_page(
            tx, select(scans), scans.c.id, paging, lambda row: _scan(tx, by, row), descending=True
        )


def read_scan(workspace: Workspace, scan: int, *, by: Actor) -> Scan:
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        row = tx.execute(select(scans).where(scans.c.id == scan)).first()
        if row is None:
            raise NotFoundError("no_scan", scan=scan)
        return _scan(tx, by, row)


def report_for(tx: Connection, by: Actor, report: dict[str, Any] | None) -> dict[str, Any] | None:
    """Return a scan's report as the reader may see it.

    Staff who play get no counts of findings, which they could compare with what they are shown.
    """
    return report | dict.fromkeys(_COUNTS_OF_FINDINGS) if report and plays(tx, by) else report


def _scan(tx: Connection, by: Actor, row: Row[Any]) -> Scan:
    """Convert a row. A queued scan is shown as running, since the caller waits for both alike."""
    scan = scan_of(row)._replace(report=report_for(tx, by, row.report))
    return scan._replace(status="running") if scan.status == "queued" else scan
