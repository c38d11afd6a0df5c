"""This module serves the page of the report on a period, and its CSV file."""

from typing import Literal

from fastapi import Request, Response

from fairplay.moderation.refusals import InvalidError
from fairplay.moderation.views.periods import read_period_report
from fairplay.web.api.periods import FirstDay, LastDay, csv_download
from fairplay.web.console.guard import READ, User, guarded_router
from fairplay.web.console.rendering import page
from fairplay.web.context import Now, TheWorkspace

router = guarded_router()


@router.get("/period-report", openapi_extra=READ)
def show_period_report(
    request: Request,
    workspace: TheWorkspace,
    by: User,
    now: Now,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    format: Literal["html", "csv"] = "html",
) -> Response:
    try:
        report = read_period_report(workspace, first_day, last_day, by=by, now=now)
    except InvalidError as error:
        values = {"report": None, "first_day": first_day, "last_day": last_day}
        return page(request, "period_report", error.status, refusal=error.said, **values)
    if format == "csv":
        return csv_download(report)
    days = {"first_day": report.first_day, "last_day": report.last_day}
    return page(request, "period_report", report=report, **days)
