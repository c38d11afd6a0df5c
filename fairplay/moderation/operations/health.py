"""This module finds the service's problems, for the health check, banner, log, metrics and alerts.

Anyone may read a problem, so its text holds only numbers and times, and never a path, a name or an
error's text.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum, auto
from typing import Literal, TypeAlias

from sqlalchemy import Connection, select

from fairplay.core.messages.catalog import Message, message, render
from fairplay.core.settings import Settings
from fairplay.store.clock import last_clock_jump, time_ahead_of_clock
from fairplay.store.database import reading
from fairplay.store.influxes import Channel, RecordCounts, read_tallies
from fairplay.store.outbox import WEBHOOK, read_destinations
from fairplay.store.schema import nights, scans, site, tables
from fairplay.store.workspace import Workspace

Level: TypeAlias = Literal["warning", "error"]

_ENDED = scans.c.status.in_(("done", "failed"))
# These statements are built once, because every page of the queue runs them.
_PUBLISHED_AT = select(scans.c.finished_at).join(site)
# The report is read whole. It may quote a NUL from a bad file, and PostgreSQL cannot look inside
# such JSON.
_PUBLISHED_REPORT = select(scans.c.report).join(site)
_LAST_OUTCOME = select(scans.c.status).where(_ENDED).order_by(scans.c.id.desc()).limit(1)
_FIRST_SCAN_AT = select(scans.c.started_at).order_by(scans.c.id).limit(1)
_LAST_STORED_AT = select(tables.c.imported_at).order_by(tables.c.id.desc()).limit(1)
# Over HTTP, a short period needs this many quarantined records to be a problem, because one bad
# record may be all that arrived in a minute.
_FEWEST_IN_A_BURST = 20
_FAILED_ATTEMPTS = 3  # A destination of alerts is failing after this many failures in a row.
# A clock jump is reported for this long, so that a daily check of the service cannot miss it.
_CLOCK_JUMP_SHOWN = timedelta(hours=36)


class ProblemKind(StrEnum):
    SCAN_FAILED = auto()
    SOURCE_FAILED = auto()
    SOURCE_CHANGED = auto()
    NEVER_SCANNED = auto()
    SCAN_STALE = auto()
    DETECTOR_FAILED = auto()
    MANY_QUARANTINED = auto()
    NO_NEW_TABLES = auto()
    WEBHOOK_FAILING = auto()
    WEBHOOK_GONE = auto()
    CHAT_FAILING = auto()
    CLOCK_WRONG = auto()

    @property
    def level(self) -> Level:
        errors = self.SCAN_FAILED, self.SOURCE_FAILED, self.WEBHOOK_GONE
        return "error" if self in errors else "warning"


@dataclass(frozen=True, slots=True)
class ToldProblem:
    """`kind` is for programs, and `text` for people."""

    kind: ProblemKind
    level: Level
    text: str


@dataclass(frozen=True, slots=True)
class HealthProblem:
    kind: ProblemKind
    said: Message

    def told(self, language: str = "en", zone: tzinfo = UTC) -> ToldProblem:
        """Return the problem with its text rendered in this language and time zone."""
        return ToldProblem(self.kind, self.kind.level, render(self.said, language, zone))


@dataclass(frozen=True, slots=True)
class HealthReport:
    last_good_scan_at: datetime | None
    problems: list[HealthProblem]

    def has(self, *kinds: ProblemKind) -> bool:
        return any(problem.kind in kinds for problem in self.problems)


def read_health(workspace: Workspace, now: datetime) -> HealthReport:
    """Return the current problems and the time of the last good scan. No permission is needed."""
    with reading(workspace.db) as tx:
        return HealthReport(last_good_scan_at(tx), find_problems(tx, workspace.settings, now))


def find_problems(tx: Connection, settings: Settings, now: datetime) -> list[HealthProblem]:
    """Return the current problems, with errors before warnings."""
    found = [
        *_scan_problems(tx, settings, now),
        *_source_problems(tx, settings),
        *_quarantine_problems(tx, settings, now),
        *_no_new_tables(tx, settings, now),
        *_alert_problems(tx),
        *_clock_problems(tx, now),
    ]
    return sorted(found, key=lambda problem: problem.kind.level != "error")


def last_good_scan_at(tx: Connection) -> datetime | None:
    at: datetime | None = tx.scalar(_PUBLISHED_AT)
    return at


def last_table_stored_at(tx: Connection) -> datetime | None:
    at: datetime | None = tx.scalar(_LAST_STORED_AT)
    return at


def _scan_problems(tx: Connection, settings: Settings, now: datetime) -> Iterator[HealthProblem]:
    if tx.scalar(_LAST_OUTCOME) == "failed":
        yield _problem(ProblemKind.SCAN_FAILED, "failed")
    at = last_good_scan_at(tx)
    if at is None:
        yield _problem(ProblemKind.NEVER_SCANNED, "never")
    elif now - at > timedelta(hours=settings.service.stale_after_hours):
        yield _problem(ProblemKind.SCAN_STALE, "stale", at=at.isoformat())
    if (report := tx.scalar(_PUBLISHED_REPORT)) and (failed := report.get("detector_errors")):
        yield _problem(ProblemKind.DETECTOR_FAILED, "detectors", count=len(failed))


def _source_problems(tx: Connection, settings: Settings) -> Iterator[HealthProblem]:
    """Yield the problems of the last night's import. Other scans do not read the sources."""
    nightly = settings.nightly
    if not (nightly.enabled and (nightly.folder or nightly.sql_url)):
        return
    read = select(nights).join(scans, scans.c.id == nights.c.scan)
    read = read.where(_ENDED | nights.c.failed_sources.is_not(None))
    night = tx.execute(read.order_by(nights.c.day.desc()).limit(1)).first()
    if night and night.failed_sources is None:
        yield _problem(ProblemKind.SOURCE_FAILED, "import_stopped")
    elif night and night.failed_sources:
        yield _problem(ProblemKind.SOURCE_FAILED, "sources", count=night.failed_sources)
    if night and night.changed_tables:
        yield _problem(ProblemKind.SOURCE_CHANGED, "source_changed", count=night.changed_tables)


def _quarantine_problems(
    tx: Connection, settings: Settings, now: datetime
) -> Iterator[HealthProblem]:
    """Yield a problem for each import channel where too many records were quarantined.

    Each channel is checked separately, so that a busy good channel cannot hide a broken one.
    """
    for channel, tallies in read_tallies(tx, now).items():
        fewest = _FEWEST_IN_A_BURST if channel is Channel.HTTP else 1
        if bad := _worst_period(tallies, settings.service.max_quarantined_share, fewest):
            counts = {"count": bad.quarantined, "records": sum(bad)}
            yield _problem(ProblemKind.MANY_QUARANTINED, f"quarantined_{channel}", **counts)


def _worst_period(tallies: list[RecordCounts], share: float, fewest: int) -> RecordCounts | None:
    """Return the period up to now in which quarantined records most exceed their allowed share.

    ``tallies`` are newest first. Every period is checked, so that earlier good hours cannot hide a
    recent fault. A period that is shorter than the whole needs at least ``fewest`` quarantined
    records.

    >>> _worst_period([RecordCounts(0, 30), RecordCounts(5000, 1)], 0.1, 20)
    RecordCounts(stored=0, quarantined=30)
    >>> _worst_period([RecordCounts(0, 19), RecordCounts(5000, 1)], 0.1, 20)
    """
    worst, worst_excess, stored, quarantined = None, 0.0, 0, 0
    for length, tally in enumerate(tallies, 1):
        stored, quarantined = stored + tally.stored, quarantined + tally.quarantined
        excess = quarantined - share * (stored + quarantined)
        if excess > worst_excess and (quarantined >= fewest or length == len(tallies)):
            worst, worst_excess = RecordCounts(stored, quarantined), excess
    return worst


def _no_new_tables(tx: Connection, settings: Settings, now: datetime) -> Iterator[HealthProblem]:
    since = last_table_stored_at(tx) or tx.scalar(_FIRST_SCAN_AT)
    hours = settings.service.no_tables_after_hours
    if hours and since and now - since > timedelta(hours=hours):
        yield _problem(ProblemKind.NO_NEW_TABLES, "no_tables", at=since.isoformat())


def _alert_problems(tx: Connection) -> Iterator[HealthProblem]:
    destinations = read_destinations(tx)
    failing = {each.name for each in destinations if each.failures >= _FAILED_ATTEMPTS}
    if any(each.gone for each in destinations):
        yield _problem(ProblemKind.WEBHOOK_GONE, "webhook_gone")
    elif WEBHOOK in failing:
        yield _problem(ProblemKind.WEBHOOK_FAILING, "webhook")
    if chats := failing - {WEBHOOK}:
        yield _problem(ProblemKind.CHAT_FAILING, "chat", count=len(chats))


def _clock_problems(tx: Connection, now: datetime) -> Iterator[HealthProblem]:
    if ahead := time_ahead_of_clock(tx, now):
        yield _problem(ProblemKind.CLOCK_WRONG, "clock_behind", at=ahead.isoformat())
    elif (jump := last_clock_jump(tx)) and abs(now - jump) < _CLOCK_JUMP_SHOWN:
        yield _problem(ProblemKind.CLOCK_WRONG, "clock_jumped", at=jump.isoformat())


def _problem(kind: ProblemKind, wording: str, **values: object) -> HealthProblem:
    return HealthProblem(kind, message(f"health.{wording}", **values))
