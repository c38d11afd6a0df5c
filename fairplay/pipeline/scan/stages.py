"""This module runs a scan, which has six stages: import, rate, fit, test, select and publish.

`_run_stages` lists the stages in order. Each stage returns plain data for the later ones. Readers
see nothing of a scan until its last stage commits.
"""

import errno
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection
from sqlalchemy.exc import DBAPIError

from fairplay.core.addresses import hide_addresses
from fairplay.core.errors import FairplayError, WorkerError
from fairplay.detection.data.site import Exclusions, SiteArrays
from fairplay.detection.flags import Flag
from fairplay.detection.linkage.notices import notices_of, shared_addresses
from fairplay.detection.runner import Mapper, Progress
from fairplay.moderation.cases.decided import read_different_people, standing_decisions
from fairplay.moderation.cases.excluding_labels import read_excluding_labels
from fairplay.moderation.cases.from_flags import update_cases
from fairplay.moderation.cases.labels import labels_in_force
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.moderation.decisions.rerating import rating_rows
from fairplay.pipeline.detectors.running import Detection
from fairplay.pipeline.move_cache import tidy_batches
from fairplay.pipeline.scan.detection import (
    fit_site,
    ignore_progress,
    repairing_caches,
    run_tests,
)
from fairplay.pipeline.scan.report import ScanReport, to_json
from fairplay.pipeline.scan.same_ip_gifts import handover_leads
from fairplay.pipeline.scan.window import read_window
from fairplay.pipeline.workers.executors import collecting_seldom
from fairplay.pipeline.workers.mappers import open_mapper
from fairplay.rating.elo import Adjustments, rate_ledger
from fairplay.records.summary import DiscrepancyCause, Imported
from fairplay.records.urls import cause_of
from fairplay.store import scans
from fairplay.store.cache.files import cache_folder, sweep, sweep_drafts
from fairplay.store.cache.ledgers import read_ledger, sweep_ledgers
from fairplay.store.cache.models import model_name
from fairplay.store.clock import move_back_future_times
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.quarantine import count_quarantine, release_mended
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.scan_lock import scan_lock
from fairplay.store.small_batches import join_small_batches
from fairplay.store.tables import count_plays, read_discrepancies
from fairplay.store.voids import read_void_changes
from fairplay.store.workspace import Workspace


def run_scan(workspace: Workspace, progress: Progress = ignore_progress) -> ScanReport:
    """Scan the stored tables. Readers see the previous scan until this one has succeeded."""
    with scan_lock(workspace.db):
        move_back_future_times(workspace.db, datetime.now(UTC))
        scan = scans.start_scan(workspace.db, datetime.now(UTC))
        return carry_out_scan(workspace, scan, progress)


@collecting_seldom()
def carry_out_scan(
    workspace: Workspace,
    scan: int,
    progress: Progress = ignore_progress,
    import_first: Callable[[], Imported] | None = None,
) -> ScanReport:
    """Run a scan that is already marked as running. The caller holds the scan lock."""
    try:
        report = _run_stages(workspace, scan, progress, import_first)
    except BaseException as error:
        # If the failure cannot be recorded now, the next scan marks this one as abandoned.
        with suppress(DBAPIError):
            reason, cause = _failure_reason(error), _failure_cause(error)
            scans.fail_scan(workspace.db, scan, reason, datetime.now(UTC), cause)
        raise
    judge_waiting_reports(workspace, datetime.now(UTC))
    _delete_earlier_results(workspace, report)
    return report


def _run_stages(
    workspace: Workspace, scan: int, progress: Progress, import_first: Callable[[], Imported] | None
) -> ScanReport:
    began = time.monotonic()
    imported = _import(workspace, import_first)
    progress("rating", None)
    # The workers start early, so that they load their libraries while this process rates.
    with open_mapper(workspace.settings.scan, workspace.home, count_plays(workspace.db)) as mapper:
        rated = _rate(workspace, scan)
        _free_space(workspace)

        @repairing_caches
        def fit_and_test() -> Detection:
            fit = fit_site(workspace, rated.site, mapper, progress)
            return run_tests(workspace, rated.site, fit, rated.inputs, mapper, progress)

        detection = fit_and_test()
        selected = _select(workspace, rated, detection, mapper)
    report = _report(imported, rated, detection, selected)
    return _publish(workspace, rated, selected, report, began)


@dataclass(frozen=True, slots=True)
class _ImportResult:
    from_sources: Imported | None  # Only the nightly scan reads the sources.
    released: int  # The number of records that left quarantine, besides those of the import.


def _import(workspace: Workspace, import_first: Callable[[], Imported] | None) -> _ImportResult:
    """Import the night's tables, if any, and finish the work that earlier imports left."""
    from_sources = import_first() if import_first else None
    join_small_batches(workspace.db)
    # An import that was stopped may have left records in quarantine whose tables are now stored.
    now = datetime.now(UTC)
    return _ImportResult(from_sources, release_mended(workspace.db, now, now))


@dataclass(frozen=True, slots=True)
class _RatedSite:
    """The ratings, and everything else that the scan read from one snapshot of the database."""

    inputs: ScanInputs
    site: SiteArrays  # The tables within the detection window.
    ratings: list[scans.RatingRow]
    adjustments: Adjustments  # The resets and annulments that the ratings include.
    decision_ids: set[int]  # The moderators' decisions that stood when the scan began.
    older_tables: int  # The number of tables before the detection window.
    quarantined: int
    discrepancies: list[DiscrepancyCause]


def _rate(workspace: Workspace, scan: int) -> _RatedSite:
    """Read the stored tables and the moderators' decisions, and compute every rating."""
    # Scan ids are unique only within a database, and one home may serve several databases in turn.
    files = f"{scan}-{secrets.token_hex(4)}"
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
    return _RatedSite(
        inputs=ScanInputs(scan, files, last_row, workspace.settings.rating, window.learned_row),
        site=window.site,
        ratings=list(rating_rows(window.ratings)),
        adjustments=adjustments,
        decision_ids={decision.id for decision in standing},
        older_tables=window.older_tables,
        quarantined=quarantined,
        discrepancies=discrepancies,
    )


def _free_space(workspace: Workspace) -> None:
    """Release the memory that rating used, and delete the cache files that nothing needs.

    This happens before detection, because scans that are killed every night would otherwise fill
    the disk with unfinished files.
    """
    pa.default_memory_pool().release_unused()
    sweep_drafts(workspace.home)
    tidy_batches(workspace)


@dataclass(frozen=True, slots=True)
class _Selection:
    flags: list[Flag]  # Both the queued flags and the leads.
    notices: list[scans.NoticeRow]


def _select(
    workspace: Workspace, rated: _RatedSite, detection: Detection, mapper: Mapper
) -> _Selection:
    """Choose what moderators will see: the flags, with labels applied, and the same-IP notices."""
    sharing = shared_addresses(rated.site)
    notices = [scans.NoticeRow(*notice) for notice in notices_of(rated.site, sharing)]
    handovers = handover_leads(workspace, rated.site, sharing, detection.flags, mapper)
    flags = detection.flags + handovers
    with reading(workspace.db) as tx:
        excluding = read_excluding_labels(tx, flags, datetime.now(UTC))
    return _Selection(excluding.apply(flags), notices)


def _report(
    imported: _ImportResult, rated: _RatedSite, detection: Detection, selected: _Selection
) -> ScanReport:
    """Summarise the earlier stages. `_publish` fills in the counts of findings and ``seconds``."""
    tables = rated.site.tables
    return ScanReport(
        tables=len(tables),
        accounts=len(rated.site.accounts),
        without_moves=int(tables["batch"].isna().sum()),
        notices=len(selected.notices),
        queued={},
        leads=0,
        model=model_name(rated.site) if detection.threshold else None,
        threshold=detection.threshold,
        files=rated.inputs.files,
        quarantined=rated.quarantined,
        new_cases=0,
        seconds=0.0,
        imported=imported.from_sources,
        discrepancies=rated.discrepancies,
        released=imported.released,
        older_tables=rated.older_tables,
        detector_errors=detection.failures,
        rounds=int(tables["rounds"].sum()),
        unjudged_rounds=int(tables["unjudged"].sum()),
    )


def _publish(
    workspace: Workspace, rated: _RatedSite, selected: _Selection, report: ScanReport, began: float
) -> ScanReport:
    """Store the results, then show them and update the cases in one transaction.

    ``began`` is the value of `time.monotonic` at the start of the scan.
    """
    inputs = rated.inputs
    final_fields: dict[str, Any] = {}

    def conclude(tx: Connection) -> dict[str, Any]:
        adjustments = read_adjustments(tx)
        # A moderator may have decided a case, or the site voided a table, while the scan ran.
        if adjustments != rated.adjustments or read_void_changes(tx, inputs.scan, inputs.last_row):
            ratings = rate_ledger(
                read_ledger(tx, workspace.home, inputs), inputs.rating, adjustments
            )
            scans.replace_ratings(tx, inputs.scan, rating_rows(ratings))
        new_cases = update_cases(tx, inputs.scan, rated.decision_ids, datetime.now(UTC))
        queued, leads = scans.count_flags(tx, inputs.scan)
        final_fields.update(queued=queued, leads=leads)
        final_fields.update(new_cases=new_cases, seconds=time.monotonic() - began)
        return final_fields

    coverage = rated.site.coverage.by_player(rated.site.history.seats)
    scans.publish_scan(
        workspace.db,
        inputs.scan,
        ratings=rated.ratings,
        flags=map(_flag_row, selected.flags),
        notices=selected.notices,
        coverage=zip(rated.site.accounts, coverage, strict=True),
        report=to_json(report),
        now=datetime.now(UTC),
        inputs=inputs.as_json(),
        conclude=conclude,
    )
    return replace(report, **final_fields)


def _flag_row(flag: Flag) -> scans.FlagRow:
    return scans.FlagRow(flag.kind, flag.score, flag.queued, flag.accounts, to_json(flag))


def _delete_earlier_results(workspace: Workspace, report: ScanReport) -> None:
    """Delete the rows, models and ledgers that only earlier scans needed."""
    scans.prune_scans(workspace.db)
    sweep(cache_folder(workspace.home, "models"), sparing={report.model or ""})
    sweep_ledgers(workspace.home, report.files)


def _failure_cause(error: BaseException) -> scans.FailureCause:
    match error:
        case KeyboardInterrupt() | SystemExit():
            return "stopped"
        case DBAPIError():
            return "database"
        case OSError(errno=errno.ENOSPC):
            return "disk"
        case WorkerError():
            return "worker"
    return "other"


def _failure_reason(error: BaseException) -> str:
    """Return the reason to store for a failed scan.

    The text of an unexpected error could hold personal data, so only its type is stored.
    """
    if isinstance(error, KeyboardInterrupt | SystemExit):
        return scans.STOPPED
    if isinstance(error, DBAPIError):
        return hide_addresses(f"the database failed: {cause_of(error)}")
    return str(error) if isinstance(error, FairplayError | OSError) else type(error).__name__
