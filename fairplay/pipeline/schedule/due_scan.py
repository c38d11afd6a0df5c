"""The work of the process that the service starts when a scan is due."""

import logging
from datetime import UTC, datetime
from functools import partial

from fairplay.moderation.operations.erasure import erase_expired
from fairplay.pipeline.alerts.problem_log import worst_level
from fairplay.pipeline.importing.nightly import import_what_is_new
from fairplay.pipeline.scan.report import ScanReport
from fairplay.pipeline.scan.stages import carry_out_scan
from fairplay.pipeline.schedule.nights import due_night, take_night
from fairplay.store import scans
from fairplay.store.database import writing
from fairplay.store.workspace import Workspace

_log = logging.getLogger("fairplay.scan")


def run_due_scan(workspace: Workspace, now: datetime) -> ScanReport | None:
    """Run the night's scan or the one that was asked for. The caller holds the scan lock.

    Gives None if neither is due, as when another service was first.
    """
    db = workspace.db
    with writing(db) as tx:
        night = due_night(tx, workspace.settings, now)
        if night is None and scans.scan_with(tx, "queued") is None:
            return None
        scan = scans.begin_scan(tx, now)
        if night:
            take_night(tx, night, scan)
    _log.info("scan started", extra={"fields": {"scan": scan, "night": night}})
    try:
        import_first = partial(import_what_is_new, workspace, night) if night else None
        report = carry_out_scan(workspace, scan, import_first=import_first)
    finally:
        if night:  # Personal data expires also when scans keep failing.
            erased = erase_expired(db, workspace.settings.privacy, now)
            _log.info("expired data erased", extra={"fields": erased._asdict()})
    told = {"tables": report.tables, "new_cases": report.new_cases, "seconds": report.seconds}
    level, problems = worst_level(workspace, datetime.now(UTC))
    _log.log(level, "scan done", extra={"fields": {"scan": scan, **told, "problems": problems}})
    return report
