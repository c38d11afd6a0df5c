"""This module defines the API's route for the report on a period."""

from datetime import date
from typing import Annotated, Literal, TypeAlias

from fastapi import Query, Response

from fairplay.moderation.access.roles import Permission
from fairplay.moderation.views.periods import PeriodReport, as_csv, read_period_report
from fairplay.web.api.guard import Caller, guarded_router, needs
from fairplay.web.context import Now, TheWorkspace

router = guarded_router("period report")

FirstDay: TypeAlias = Annotated[
    date | None, Query(description="By default, the first day of the month of `last_day`.")
]
LastDay: TypeAlias = Annotated[date | None, Query(description="Included. By default, today.")]


@router.get(
    "/period-report",
    openapi_extra=needs(Permission.READ_CASES),
    response_model=PeriodReport,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def report_on_period(
    workspace: TheWorkspace,
    by: Caller,
    now: Now,
    first_day: FirstDay = None,
    last_day: LastDay = None,
    format: Literal["json", "csv"] = "json",
) -> PeriodReport | Response:
    """Get the figures of moderation for any days of the site's time zone. They name nobody."""
    report = read_period_report(workspace, first_day, last_day, by=by, now=now)
    return csv_download(report) if format == "csv" else report


def csv_download(report: PeriodReport) -> Response:
    name = f"fairplay-{report.first_day}-to-{report.last_day}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(as_csv(report), media_type="text/csv", headers=headers)
