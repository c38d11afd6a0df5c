"""This module defines the API's routes for look-ups, and the admin's for scans and erasures."""

from typing import Annotated, Literal

from fastapi import Query

from fairplay.core.policy import FlagKind
from fairplay.moderation.access import audit
from fairplay.moderation.access.roles import Permission
from fairplay.moderation.cases import reports
from fairplay.moderation.operations import scans
from fairplay.moderation.operations.erasure import ErasureResult, erase_origins
from fairplay.moderation.pages import Page
from fairplay.moderation.views import accounts, activity, findings
from fairplay.moderation.views.table_reviews import TableReview, review_table
from fairplay.rating.history import HistoryLine
from fairplay.web.api import inputs, outputs
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.api.inputs import Paging, PathNumber, QueryNumber, QueryText, Since, time_of
from fairplay.web.api.outputs import ScanOut
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("records")

_READ, _ADMIN = needs(Permission.READ_CASES), needs(Permission.ADMINISTER)


@router.get("/flags", openapi_extra=_READ, response_model=Page[outputs.FlagOut | outputs.NoticeOut])
def list_flags(
    paging: Paging,
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    kind: Literal[FlagKind, "same_ip"] | None = None,
    account: QueryText = None,
    leads: Annotated[bool, Query(alias="all", description="Add the weaker leads.")] = False,
) -> object:
    """List the last scan's flags and its leads on watched accounts, except decided ones."""
    if kind == "same_ip":
        return findings.list_notices(workspace, paging, by=by, account=account)
    return findings.list_flags(
        workspace, paging, by=by, kind=kind, account=account, leads=leads, watched_at=now
    )


@router.get("/reports", openapi_extra=_READ)
def list_reports(
    paging: Paging,
    workspace: TheWorkspace,
    by: Caller,
    since: Since,
    status: reports.ReportStatus | None = None,
    account: QueryText = None,
) -> Page[reports.Report]:
    """List reports, oldest first. `account` selects by the reported account."""
    return reports.list_reports(
        workspace, paging, by=by, status=status, account=account, since=since
    )


@router.get("/accounts/{account:id}", openapi_extra=_READ)
def read_account(account: str, workspace: TheWorkspace, by: Caller, now: Now) -> accounts.Account:
    """Get an account's status, ratings, cases and decisions."""
    return accounts.read_account(workspace, account, by=by, now=now)


@router.get("/table-reviews/{table_id:id}", openapi_extra=_READ)
def read_table_review(table_id: str, workspace: TheWorkspace, by: Caller) -> TableReview:
    """Judge a whole table, and list each transfer of chips that its giver could see was a gift."""
    return review_table(workspace, table_id, by=by)


@router.get("/rating-history/{account:id}", openapi_extra=_READ)
def read_rating_history(
    account: str, paging: Paging, workspace: TheWorkspace, by: Caller
) -> Page[HistoryLine]:
    """List an account's changes of rating. In each game they add up to its rating from the
    start."""
    lines, start = accounts.read_rating_history(workspace, account, by=by), paging.after or 0
    end = start + paging.limit
    return Page(lines[start:end], end if end < len(lines) else None)


@router.get("/audit", openapi_extra=needs(Permission.MODERATE))
def list_audit(
    paging: Paging,
    workspace: TheWorkspace,
    by: Caller,
    since: Since,
    case_id: QueryNumber = None,
    actor: QueryText = None,
    account: QueryText = None,
) -> Page[audit.Entry]:
    """List who did what and why, oldest first."""
    return audit.list_audit(
        workspace, paging, by=by, case_id=case_id, actor=actor, account=account, since=since
    )


@router.get("/week", openapi_extra=_READ)
def read_week(
    workspace: TheWorkspace, by: Caller, now: Now, until: QueryText = None
) -> activity.Week:
    """Get the figures of moderation for the seven days before `until`, or before now."""
    return activity.read_week(
        workspace, time_of(until, workspace.settings.site.zone, "until") or now, by=by
    )


@router.get("/scans", openapi_extra=_READ, response_model=Page[ScanOut])
def list_scans(paging: Paging, workspace: TheWorkspace, by: Caller) -> object:
    """List scans, newest first, each with its report or the reason why it failed."""
    return scans.list_scans(workspace, paging, by=by)


@router.get("/scans/{scan}", openapi_extra=_READ, response_model=ScanOut)
def read_scan(scan: PathNumber, workspace: TheWorkspace, by: Caller) -> object:
    """Get one scan, with its report or the reason why it failed."""
    return scans.read_scan(workspace, scan, by=by)


@router.post("/scans", openapi_extra=_ADMIN, response_model=ScanOut, status_code=202)
def start_scan(workspace: TheWorkspace, by: Caller, now: Now) -> object:
    """Scan everything stored so far. If a scan is under way, this one follows it."""
    return scans.request_scan(workspace, by=by, now=now)


@router.post("/erasures", openapi_extra=_ADMIN)
def erase_account(
    erasure: inputs.Erasure, workspace: TheWorkspace, by: Caller, now: Now
) -> ErasureResult:
    """Erase an account's addresses and devices permanently."""
    return erase_origins(workspace, erasure.account, by=by, now=now)
