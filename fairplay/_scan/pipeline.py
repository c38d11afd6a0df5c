"""A scan: rate every stored table, detect, and publish the results all at once."""

import secrets
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy.exc import DBAPIError

from fairplay._detect.flags import Flag
from fairplay._detect.notices import shared_addresses
from fairplay._detect.site import Site
from fairplay._errors import FairplayError
from fairplay._rating.elo import rate
from fairplay._scan.detection import Progress, run_detection, tidy_detection
from fairplay._scan.files import keep_only
from fairplay._scan.history import history_path, write_history
from fairplay._scan.report import ScanReport, to_json
from fairplay._scan.workspace import Workspace
from fairplay._store import scans
from fairplay._store.frames import read_site
from fairplay._store.scan_lock import scan_lock


def run_scan(workspace: Workspace, progress: Progress = lambda caption, share: None) -> ScanReport:
    """Scan what is stored. Until it ends, and if it fails, readers see the scan before it."""
    db = workspace.db
    with scan_lock(db):
        scan = scans.start_scan(db, datetime.now(UTC))
        try:
            report = _scan(workspace, scan, progress)
        except BaseException as error:
            reason = str(error) if isinstance(error, FairplayError) else type(error).__name__
            with suppress(DBAPIError):  # Then the next scan finds this one abandoned.
                scans.fail_scan(db, scan, reason, datetime.now(UTC))
            raise
        scans.prune_scans(db)
        keep_only(history_path(workspace.home, report.files))
        tidy_detection(workspace.home, report)
    return report


def _scan(workspace: Workspace, scan: int, progress: Progress) -> ScanReport:
    home, settings = workspace.home, workspace.settings
    # Scans are numbered in each database, and one home may serve several in turn.
    files = f"{scan}-{secrets.token_hex(4)}"
    progress("rating", None)
    tables, seats = read_site(workspace.db)
    ratings = rate(tables, seats, settings.rating)
    write_history(home, files, tables, seats.join(ratings.lines, how="inner"))
    site = Site(tables, seats, ratings.lines["change"])

    detection, model = run_detection(workspace, site, files, progress)
    notices = shared_addresses(tables, seats)

    report = ScanReport(
        tables=len(tables),
        accounts=len(site.accounts),
        without_moves=int(tables["batch"].isna().sum()),
        notices=len(notices),
        queued=dict(Counter(flag.kind for flag in detection.flags if flag.queued)),
        leads=sum(not flag.queued for flag in detection.flags),
        model=model,
        bar=detection.bar,
        files=files,
    )
    scans.publish_scan(
        workspace.db,
        scan,
        ratings=map(scans.RatingRow._make, ratings.final.itertuples(index=False)),
        flags=map(_row, detection.flags),
        notices=map(scans.NoticeRow._make, notices),
        report=to_json(report),
        now=datetime.now(UTC),
    )
    return report


def _row(flag: Flag) -> scans.FlagRow:
    return scans.FlagRow(flag.kind, flag.score, flag.queued, flag.accounts, to_json(flag))
