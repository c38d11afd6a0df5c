"""A scan: rate every stored table, detect, and publish the results and their cases all at once."""

import secrets
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError
from fairplay.detection.data.site import Exclusions
from fairplay.detection.flags import Flag
from fairplay.detection.linkage.notices import shared_addresses
from fairplay.moderation.cases.decided import read_different_people, standing_decisions
from fairplay.moderation.cases.from_flags import update_cases
from fairplay.moderation.cases.labels import heeding_trust, labels_in_force
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.moderation.decisions.refolding import rating_rows
from fairplay.pipeline.scan.detection import Progress, run_detection, tidy_detection
from fairplay.pipeline.scan.report import ScanReport, to_json
from fairplay.pipeline.scan.window import read_window
from fairplay.pipeline.workers.executors import collecting_seldom
from fairplay.pipeline.workers.mappers import open_mapper
from fairplay.rating.elo import fold
from fairplay.records.summary import Imported
from fairplay.records.times import to_microseconds
from fairplay.records.urls import cause_of
from fairplay.store import scans
from fairplay.store.cache.ledgers import read_ledger
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.quarantine import count_quarantine, release_mended
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.scan_lock import scan_lock
from fairplay.store.small_batches import join_small_batches
from fairplay.store.tables import count_plays, read_discrepancies
from fairplay.store.workspace import Workspace


def _quietly(caption: str, share: float | None) -> None:
    """For a scan that nobody watches."""


def run_scan(workspace: Workspace, progress: Progress = _quietly) -> ScanReport:
    """Scan what is stored. Until it ends, and if it fails, readers see the scan before it."""
    with scan_lock(workspace.db):
        return carry_out_scan(
            workspace, scans.start_scan(workspace.db, datetime.now(UTC)), progress
        )


@collecting_seldom()
def carry_out_scan(
    workspace: Workspace,
    scan: int,
    progress: Progress = _quietly,
    import_first: Callable[[], Imported] | None = None,
) -> ScanReport:
    """Run a scan that has been started. The caller holds the scan lock."""
    db, began = workspace.db, time.monotonic()
    try:
        imported = import_first() if import_first else None
        join_small_batches(db)
        report = _scan(workspace, scan, progress, began, imported)
    except BaseException as error:
        with suppress(DBAPIError):  # Then the next scan finds this one abandoned.
            scans.fail_scan(db, scan, _reason(error), datetime.now(UTC))
        raise
    judge_waiting_reports(workspace, datetime.now(UTC))
    scans.prune_scans(db)
    tidy_detection(workspace.home, report)
    return report


def _scan(
    workspace: Workspace, scan: int, progress: Progress, began: float, imported: Imported | None
) -> ScanReport:
    settings = workspace.settings.rating
    # Scans are numbered in each database, and one home may serve several in turn.
    files = f"{scan}-{secrets.token_hex(4)}"
    # An import that was stopped, or made by an earlier release, has left these behind.
    now = to_microseconds(datetime.now(UTC))
    released = release_mended(workspace.db, now, now)
    progress("rating", None)
    # The workers start first, and load their libraries while this process reads.
    with open_mapper(workspace.settings.scan, workspace.home, count_plays(workspace.db)) as mapper:
        with reading(workspace.db) as tx:
            standing, labels = standing_decisions(tx), labels_in_force(tx, datetime.now(UTC))
            quarantined, discrepancies = count_quarantine(tx), read_discrepancies(tx)
            adjustments, last_row = read_adjustments(tx), last_table_row(tx)
            exclusions = Exclusions(
                [(decision.terms.suspects, decision.terms.covered) for decision in standing],
                read_different_people(tx),
                [account for each in labels if each.label == "house" for account in each.accounts],
            )
            window = read_window(
                tx, workspace.home, workspace.settings, last_row, adjustments, exclusions, files
            )
        window.save(workspace.home, files)
        basis = ScanInputs(scan, files, last_row, settings, window.learned_row)
        site, rows, older_tables = window.site, [*rating_rows(window.ratings)], window.older_tables
        del window  # Detection has better use for the memory.
        pa.default_memory_pool().release_unused()

        detection, model = run_detection(workspace, site, basis, progress, mapper=mapper)
    tables = site.tables
    flags, notices = heeding_trust(detection.flags, labels), shared_addresses(site)

    report = ScanReport(
        tables=len(tables),
        accounts=len(site.accounts),
        without_moves=int(tables["batch"].isna().sum()),
        notices=len(notices),
        queued=dict(Counter(flag.kind for flag in flags if flag.queued)),
        leads=sum(not flag.queued for flag in flags),
        model=model,
        bar=detection.threshold,
        files=files,
        quarantined=quarantined,
        imported=imported,
        discrepancies=discrepancies,
        released=released,
        rounds=int(tables["rounds"].sum()),
        unjudged_rounds=int(tables["unjudged"].sum()),
        older_tables=older_tables,
        detector_errors=detection.failures,
        failed_detectors=list(detection.failures),
    )
    ending: dict[str, Any] = {}

    def conclude(tx: Connection) -> dict[str, Any]:
        latest = read_adjustments(tx)
        if latest != adjustments:  # A moderator was quicker than the scan.
            ledger = read_ledger(tx, workspace.home, basis)
            scans.replace_ratings(tx, scan, rating_rows(fold(ledger, settings, latest)))
        new_cases = update_cases(tx, scan, {each.id for each in standing}, datetime.now(UTC))
        ending.update(new_cases=new_cases, seconds=time.monotonic() - began)
        return ending

    scans.publish_scan(
        workspace.db,
        scan,
        ratings=rows,
        flags=map(_row, flags),
        notices=map(scans.NoticeRow._make, notices),
        report=to_json(report),
        now=datetime.now(UTC),
        basis=basis.as_json(),
        conclude=conclude,
    )
    return replace(report, **ending)


def _row(flag: Flag) -> scans.FlagRow:
    return scans.FlagRow(flag.kind, flag.score, flag.queued, flag.accounts, to_json(flag))


def _reason(error: BaseException) -> str:
    """Why a scan failed. The text of an unexpected error could hold anything, so it is left out."""
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return scans.STOPPED
    if isinstance(error, DBAPIError):
        return hide_addresses(f"{scans.DATABASE_FAILED}: {cause_of(error)}")
    return str(error) if isinstance(error, FairplayError | OSError) else type(error).__name__
