"""Asking for a scan, and how scans have gone."""

from datetime import datetime
from typing import Any

from sqlalchemy import Row, select

from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import FIRST_PAGE, Page, PageRequest, read_page
from fairplay.moderation.refusals import NotFoundError
from fairplay.store.database import reading, writing
from fairplay.store.scans import Scan, queue_scan, scan_of
from fairplay.store.schema import scans
from fairplay.store.workspace import Workspace


def request_scan(workspace: Workspace, *, by: Actor, now: datetime) -> Scan:
    """Queue a scan, which a service starts within seconds, or when the one under way has ended."""
    by.require(Permission.ADMINISTER)
    with writing(workspace.db) as tx:
        scan = queue_scan(tx, now)
        audit.log(tx, "scan_requested", None, by, now, scan=scan)
        return _scan(tx.execute(select(scans).where(scans.c.id == scan)).one())


def list_scans(workspace: Workspace, paging: PageRequest = FIRST_PAGE, *, by: Actor) -> Page[Scan]:
    """Newest first."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        return read_page(tx, select(scans), scans.c.id, paging, _scan, descending=True)


def read_scan(workspace: Workspace, scan: int, *, by: Actor) -> Scan:
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        row = tx.execute(select(scans).where(scans.c.id == scan)).first()
    if row is None:
        raise NotFoundError("no_scan", scan=scan)
    return _scan(row)


def _scan(row: Row[Any]) -> Scan:
    """To whoever waits for it, a queued scan is as good as running."""
    scan = scan_of(row)
    return scan._replace(status="running") if scan.status == "queued" else scan
