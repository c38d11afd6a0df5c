"""This module runs the service's background jobs, and starts a process for each scan that is due.

The jobs keep their state in the database, so any number of services may share that database.
"""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from multiprocessing.process import BaseProcess

from fairplay.core.logs import start_logging
from fairplay.core.settings import Environment
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.pipeline.alerts.announcements import announce, begin_announcing
from fairplay.pipeline.alerts.delivery import deliver_due_message
from fairplay.pipeline.alerts.problem_log import ProblemLog
from fairplay.pipeline.schedule.clock_watch import ClockWatch
from fairplay.pipeline.schedule.nights import begin_schedule, due_night
from fairplay.pipeline.workers.processes import exit_with_parent, start_process
from fairplay.store import scans
from fairplay.store.database import reading, writing
from fairplay.store.scan_lock import ScanRunningError, grace_seconds, scan_lock
from fairplay.store.workspace import Workspace, open_workspace

_TICK_SECONDS = 1  # How often the service looks for a due scan, a due message or a clock jump.
_HEALTH_SECONDS = 2  # How often the service looks for problems and other news.
_REST_SECONDS = 60  # After a scan's process has failed, the nightly scan waits this long.
_STOP_SECONDS = 10  # How long a scan's process is given to stop before it is killed.
_NICENESS = 10  # Requests come first, yet a busy machine does not starve the scan.

# A job is the number of seconds between its runs, and a function that is told the time.
Job = tuple[float, Callable[[datetime], None]]

_log = logging.getLogger("fairplay.scan")


@contextmanager
def running_schedule(environment: Environment, workspace: Workspace) -> Iterator[None]:
    """Run scans and send alerts until the block ends. A scan that is then running is stopped."""
    destinations = begin_announcing(workspace)
    clock, launcher = ClockWatch(workspace), _ScanLauncher(environment, workspace)
    clock.look(datetime.now(UTC))  # Stored times are repaired before any request is answered.
    begin_schedule(workspace.db, workspace.settings, datetime.now(UTC))
    jobs: list[Job] = [
        (_TICK_SECONDS, clock.look),
        (_TICK_SECONDS, launcher.tick),
        (_HEALTH_SECONDS, ProblemLog(workspace).look),
    ]
    if destinations:
        jobs.append((_HEALTH_SECONDS, partial(announce, workspace)))
    for destination in destinations:
        jobs.append((_TICK_SECONDS, partial(deliver_due_message, workspace.db, destination)))
    try:
        with repeating(jobs):
            yield
    finally:
        launcher.stop()


@contextmanager
def repeating(jobs: Sequence[Job]) -> Iterator[None]:
    """Repeat each job in a thread of its own until the block ends, so that none delays another.

    The waits are measured on the monotonic clock. A scheduler that plans by the system clock, as
    APScheduler does, stalls when that clock steps back and spins when it steps forward.
    """
    stopping = threading.Event()

    def repeat(seconds: float, job: Callable[[datetime], None]) -> None:
        while not stopping.wait(seconds):
            try:
                job(datetime.now(UTC))
            except Exception:  # The cause, such as a database that is down, may pass.
                _log.exception("background job failed")

    threads = [threading.Thread(target=repeat, args=job, daemon=True) for job in jobs]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stopping.set()
        for thread in threads:
            thread.join()


class _ScanLauncher:
    """Starts a process when a scan is due, and records the failure of scans that died."""

    def __init__(self, environment: Environment, workspace: Workspace) -> None:
        self._environment, self._workspace = environment, workspace
        self._process: BaseProcess | None = None
        self._requested_scan: int | None = None  # The process was started for this queued scan.
        self._rest_seconds_left = 0
        self._unlocked_seconds = 0  # A running scan has been seen without its lock for this long.

    def tick(self, now: datetime) -> None:
        self._rest_seconds_left = max(self._rest_seconds_left - _TICK_SECONDS, 0)
        if self._process and not self._process.is_alive():
            self._note_exit(self._process)
        if self._process is None:
            self._fail_abandoned_scan()
            with reading(self._workspace.db) as tx:
                night = due_night(tx, self._workspace.settings, now)
                requested = scans.scan_with(tx, "queued")
            if requested or (night and not self._rest_seconds_left):
                self._process = start_process(_run_scan_process, self._environment)
                self._requested_scan = requested
        # An import that was interrupted may have stored the tables that reports are waiting for.
        judge_waiting_reports(self._workspace, now)

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.join(_STOP_SECONDS)
            self._process.kill()
            self._process.join()

    def _note_exit(self, process: BaseProcess) -> None:
        self._process = None
        if process.exitcode:
            self._rest_seconds_left = _REST_SECONDS
            _log.error("scan process failed", extra={"fields": {"exit_status": process.exitcode}})
            with writing(self._workspace.db) as tx:
                if self._requested_scan and scans.scan_with(tx, "queued") == self._requested_scan:
                    scans.fail_scans(tx, "queued", scans.NEVER_BEGAN)

    def _fail_abandoned_scan(self) -> None:
        """Mark a scan as failed if its status is "running" while the scan lock stays free."""
        db, unlocked_seconds = self._workspace.db, self._unlocked_seconds
        self._unlocked_seconds = 0
        with reading(db) as tx:
            if scans.scan_with(tx, "running") is None:
                return
        with suppress(ScanRunningError), scan_lock(db):
            if unlocked_seconds < grace_seconds(db):
                self._unlocked_seconds = unlocked_seconds + _TICK_SECONDS
                return
            with writing(db) as tx:
                scans.fail_scans(tx, "running", scans.STOPPED)


def _run_scan_process(environment: Environment) -> None:
    """Run the scan that is due. This is the main function of the scan's own process."""
    start_logging()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The service handles Ctrl-C, and stops the scan.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(1))
    exit_with_parent()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        # The import is made here so that the service itself never loads detection's libraries.
        from fairplay.pipeline.schedule.due_scan import run_due_scan

        with open_workspace(environment) as workspace, scan_lock(workspace.db, wait=True):
            run_due_scan(workspace, datetime.now(UTC))
    except Exception:
        _log.exception("scan failed")
        sys.exit(1)
