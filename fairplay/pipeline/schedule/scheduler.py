"""The service's clockwork: every few seconds it looks for work, and gives a scan its own process.

All that it goes by is in the database, so any number of services may share one.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from multiprocessing.process import BaseProcess

from apscheduler.schedulers.background import BackgroundScheduler

from fairplay.core.logs import start_logging
from fairplay.core.settings import Environment
from fairplay.moderation.cases.reports import judge_waiting_reports
from fairplay.pipeline.alerts.announcements import announce, begin_announcing
from fairplay.pipeline.alerts.problem_log import ProblemLog
from fairplay.pipeline.alerts.webhook import post_due_message
from fairplay.pipeline.schedule.nights import begin_schedule, due_night
from fairplay.store import scans
from fairplay.store.database import reading, writing
from fairplay.store.scan_lock import ScanRunningError, grace_seconds, scan_lock
from fairplay.store.workspace import Workspace, open_workspace

_TICK_SECONDS = 1
_LOOK_SECONDS = 2
_REST_SECONDS = 60  # After a process has failed, so that a broken one is not started every second.
_STOP_SECONDS = 10
_NICENESS = 5  # Requests come first, yet a busy machine does not starve the scan.

_log = logging.getLogger("fairplay.scan")


@contextmanager
def running_schedule(environment: Environment, workspace: Workspace) -> Iterator[None]:
    """Run scans and tell of problems until the block ends, which stops a scan that is under way."""
    begin_schedule(workspace.db, workspace.settings, datetime.now(UTC))
    watch, scheduler = _Watch(environment, workspace), BackgroundScheduler(timezone=UTC)

    def every(seconds: int, job: Callable[[datetime], None]) -> None:
        """Each job runs in a thread of its own, so none waits for another."""
        scheduler.add_job(
            lambda: job(datetime.now(UTC)), "interval", seconds=seconds, misfire_grace_time=None
        )

    every(_TICK_SECONDS, watch.tick)
    every(_LOOK_SECONDS, ProblemLog(workspace).look)
    if workspace.settings.webhook.url:
        begin_announcing(workspace.db)
        every(_LOOK_SECONDS, partial(announce, workspace))
        every(_TICK_SECONDS, partial(post_due_message, workspace))
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown()
        watch.stop()


class _Watch:
    def __init__(self, environment: Environment, workspace: Workspace) -> None:
        self._environment, self._workspace = environment, workspace
        self._process: BaseProcess | None = None
        self._asked: int | None = None  # The queued scan that the process was started for.
        self._resting = 0
        self._free_for = 0  # Seconds for which a running scan has been seen without its lock.

    def tick(self, now: datetime) -> None:
        db = self._workspace.db
        self._resting = max(self._resting - _TICK_SECONDS, 0)
        if self._process and not self._process.is_alive():
            self._note_end(self._process)
        if self._process is None:
            self._fail_abandoned()
            with reading(db) as tx:
                night = not self._resting and due_night(tx, self._workspace.settings, now)
                asked = scans.scan_with(tx, "queued")
            if night or asked:
                # A forked process would inherit the listening socket and other threads' locks.
                spawn = multiprocessing.get_context("spawn")
                process = spawn.Process(target=_scan_apart, args=(self._environment,))
                process.start()
                self._process, self._asked = process, asked
        judge_waiting_reports(self._workspace, now)  # An import may be cut short.

    def stop(self) -> None:
        if self._process:
            self._process.terminate()
            self._process.join(_STOP_SECONDS)
            self._process.kill()
            self._process.join()

    def _note_end(self, process: BaseProcess) -> None:
        self._process = None
        if process.exitcode:
            self._resting = _REST_SECONDS
            _log.error("scan process failed", extra={"fields": {"exit_status": process.exitcode}})
            with writing(self._workspace.db) as tx:
                if self._asked and scans.scan_with(tx, "queued") == self._asked:
                    scans.fail_scans(tx, "queued", scans.NEVER_BEGAN)

    def _fail_abandoned(self) -> None:
        """A scan that is "running" while its lock stays free has died."""
        db, free_for, self._free_for = self._workspace.db, self._free_for, 0
        with reading(db) as tx:
            if scans.scan_with(tx, "running") is None:
                return
        with suppress(ScanRunningError), scan_lock(db):
            if free_for < grace_seconds(db):
                self._free_for = free_for + _TICK_SECONDS
                return
            with writing(db) as tx:
                scans.fail_scans(tx, "running", scans.STOPPED)


def _scan_apart(environment: Environment) -> None:
    start_logging()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The service answers Ctrl-C, and then stops this.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(1))
    threading.Thread(target=_exit_with_service, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    try:
        from fairplay.pipeline.schedule.due_scan import (
            run_due_scan,  # The service itself never loads it.
        )

        with open_workspace(environment) as workspace, scan_lock(workspace.db, wait=True):
            run_due_scan(workspace, datetime.now(UTC))
    except Exception:
        _log.exception("scan failed")
        sys.exit(1)


def _exit_with_service() -> None:
    if service := multiprocessing.parent_process():
        service.join()
        os._exit(1)
