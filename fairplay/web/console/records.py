"""This module serves the pages of reports, appeals, leads, notices, scans, audits and the week."""

from typing import Annotated, Literal

from fastapi import Query, Request, Response

from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.cases.reports import ReportStatus, list_reports
from fairplay.moderation.decisions.appeals import AppealStatus, list_appeals, read_recusals
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.operations.scans import list_scans, request_scan
from fairplay.moderation.searching import case_number
from fairplay.moderation.views.activity import WEEK, read_week
from fairplay.moderation.views.findings import list_flags, list_notices
from fairplay.pipeline.scan.report import report_of
from fairplay.web.api.inputs import QueryText, Since
from fairplay.web.console.fields import Paging
from fairplay.web.console.guard import ADMIN, READ, WORK, User, guarded_router
from fairplay.web.console.links import redirect_to, url
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


@router.get("/reports", openapi_extra=READ)
def show_reports(
    request: Request,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    since: Since,
    status: Literal[ReportStatus, ""] = "",
    account: QueryText = None,
) -> Response:
    found = list_reports(
        workspace,
        paging,
        by=by,
        status=status or None,
        account=account or None,
        since=since,
        newest_first=True,
    )
    return page(
        request, "reports", reports=found, status=status, account=account or "", since=since
    )


@router.get("/appeals", openapi_extra=WORK)
def show_appeals(
    request: Request,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    status: Literal[AppealStatus, ""] = "",
) -> Response:
    found = list_appeals(workspace, paging, by=by, status=status or None, newest_first=True)
    recusals = read_recusals(workspace, found.items, by=by)
    return page(request, "appeals", appeals=found, status=status, recusals=recusals)


@router.get("/leads", openapi_extra=READ)
def show_leads(request: Request, paging: Paging, workspace: TheWorkspace, by: User) -> Response:
    return page(
        request, "leads", leads=list_flags(workspace, paging, by=by, leads=True, queued=False)
    )


@router.get("/same-ip", openapi_extra=READ)
def show_notices(
    request: Request, paging: Paging, workspace: TheWorkspace, by: User, account: QueryText = None
) -> Response:
    found = list_notices(workspace, paging, by=by, account=account or None, newest_first=True)
    return page(request, "same_ip", notices=found, account=account or "")


@router.get("/scans", openapi_extra=READ)
def show_scans(
    request: Request, paging: Paging, workspace: TheWorkspace, by: User, now: Now
) -> Response:
    found = list_scans(workspace, paging, by=by)
    reports = {scan.id: report_of(scan) for scan in found.items if scan.report}
    is_over = all(scan.status != "running" for scan in found.items)
    values = {"scans": found, "reports": reports} | ({"done": None} if is_over else {})
    return page(request, "scans", health=read_health(workspace, now), **values)


@router.post("/scans", openapi_extra=ADMIN)
def start_scan(workspace: TheWorkspace, by: User, now: Now) -> Response:
    request_scan(workspace, by=by, now=now)
    return redirect_to(url("/scans", done="scan"))


@router.get("/audit", openapi_extra=WORK)
def show_audit(
    request: Request,
    paging: Paging,
    workspace: TheWorkspace,
    by: User,
    since: Since,
    actor: QueryText = None,
    account: QueryText = None,
    case: QueryText = None,
) -> Response:
    chosen = {"actor": actor or "", "account": account or "", "case": (case or "").strip()}
    # No case has the number 0, so text that names no case matches nothing.
    case_id = (case_number(chosen["case"]) or 0) if chosen["case"] else None
    found = list_audit(
        workspace,
        paging,
        by=by,
        case_id=case_id,
        actor=actor or None,
        account=account or None,
        since=since,
        newest_first=True,
    )
    return page(request, "audit", entries=found, chosen=chosen, since=since)


@router.get("/week", openapi_extra=READ)
def show_week(
    request: Request,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    ago: Annotated[int, Query(ge=0, le=5000)] = 0,
) -> Response:
    return page(request, "week", week=read_week(workspace, now - ago * WEEK, by=by), ago=ago)
