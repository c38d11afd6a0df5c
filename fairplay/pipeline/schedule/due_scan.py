"""This module runs the scan that is due, in the process that the service started for it."""

import logging
from datetime import UTC, datetime
from functools import partial

from fairplay.pipeline.alerts.problem_log import summarise_problems
from fairplay.pipeline.importing.nightly import import_what_is_new
from fairplay.pipeline.scan.expiry import expiring_afterwards
from fairplay.pipeline.scan.report import ScanReport
from fairplay.pipeline.scan.stages import carry_out_scan
from fairplay.pipeline.schedule.nights import due_night, take_night
from fairplay.store import scans
from fairplay.store.database import writing
from fairplay.store.erasure import Erased
from fairplay.store.workspace import Workspace

_log = logging.getLogger("fairplay.scan")


def run_due_scan(workspace: Workspace, now: datetime) -> ScanReport | None:
    """Run the nightly scan or the requested scan. The caller holds the scan lock.

    Return None if neither is due, for example because another service has already run it.
    """
    with writing(workspace.db) as tx:
        night = due_night(tx, workspace.settings, now)
        if night is None and scans.scan_with(tx, "queued") is None:
            return None
        scan = scans.begin_scan(tx, now)
        if night:
            take_night(tx, night, scan)
    _log.info("scan started", extra={"fields": {"scan": scan, "night": night}})
    import_first = partial(import_what_is_new, workspace, night) if night else None
    with expiring_afterwards(workspace, now, _log_expiry):
        report = carry_out_scan(workspace, scan, import_first=import_first)
    figures = {"tables": report.tables, "new_cases": report.new_cases, "seconds": report.seconds}
    level, problems = summarise_problems(workspace, datetime.now(UTC))
    _log.log(level, "scan done", extra={"fields": {"scan": scan, **figures, "problems": problems}})
    return report


def _log_expiry(erased: Erased) -> None:
    _log.info("expired data erased", extra={"fields": erased._asdict()})
