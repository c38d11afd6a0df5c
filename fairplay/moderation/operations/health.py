"""What is wrong with the service. The health check, banner, log, metrics and webhook all ask here.

Anyone may read a problem, so it holds numbers and times, and never a path, a name or a reason.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum, auto
from typing import Literal, TypeAlias

from sqlalchemy import Connection, select

from fairplay.core.messages.catalog import Message, message, render
from fairplay.core.settings import Settings
from fairplay.records.times import from_microseconds
from fairplay.store.clock import last_clock_jump, time_ahead_of_clock
from fairplay.store.database import reading
from fairplay.store.influxes import Channel, InfluxCount, read_tallies
from fairplay.store.outbox import WEBHOOK, read_destinations
from fairplay.store.schema import nights, scans, site, tables
from fairplay.store.workspace import Workspace

Level: TypeAlias = Literal["warning", "error"]

_ENDED = scans.c.status.in_(("done", "failed"))
_FEWEST_IN_A_BURST = 20  # Over HTTP, where one bad record may be all that its minute held.
_FAILED_ATTEMPTS = 3  # A destination of alerts is failing after this many failures in a row.
_CLOCK_JUMP_SHOWN = timedelta(hours=36)  # A daily check of the service cannot miss it.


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
        return ToldProblem(self.kind, self.kind.level, render(self.said, language, zone))


@dataclass(frozen=True, slots=True)
class HealthReport:
    last_good_scan_at: datetime | None
    problems: list[HealthProblem]

    def has(self, *kinds: ProblemKind) -> bool:
        return any(problem.kind in kinds for problem in self.problems)


def read_health(workspace: Workspace, now: datetime) -> HealthReport:
    """Anyone may ask."""
    with reading(workspace.db) as tx:
        return HealthReport(last_good_scan_at(tx), find_problems(tx, workspace.settings, now))


def find_problems(tx: Connection, settings: Settings, now: datetime) -> list[HealthProblem]:
    """Errors first. Empty when all is well."""
    found = [
        *_of_scans(tx, settings, now),
        *_of_sources(tx, settings),
        *_of_quarantine(tx, settings, now),
        *_of_silence(tx, settings, now),
        *_of_destinations(tx),
        *_of_clock(tx, now),
    ]
    return sorted(found, key=lambda problem: problem.kind.level != "error")


def last_good_scan_at(tx: Connection) -> datetime | None:
    return _time(tx.scalar(select(scans.c.finished_at).join(site)))


def last_table_stored_at(tx: Connection) -> datetime | None:
    return _time(tx.scalar(select(tables.c.imported_at).order_by(tables.c.id.desc()).limit(1)))


def _of_scans(tx: Connection, settings: Settings, now: datetime) -> Iterator[HealthProblem]:
    last = select(scans.c.status).where(_ENDED).order_by(scans.c.id.desc()).limit(1)
    if tx.scalar(last) == "failed":
        yield _problem(ProblemKind.SCAN_FAILED, "failed")
    at = last_good_scan_at(tx)
    if at is None:
        yield _problem(ProblemKind.NEVER_SCANNED, "never")
    elif now - at > timedelta(hours=settings.service.stale_after_hours):
        yield _problem(ProblemKind.SCAN_STALE, "stale", at=at.isoformat())
    report = tx.scalar(select(scans.c.report).join(site)) or {}
    if failed := report.get("detector_errors"):
        yield _problem(ProblemKind.DETECTOR_FAILED, "detectors", count=len(failed))


def _of_sources(tx: Connection, settings: Settings) -> Iterator[HealthProblem]:
    """Only a night reads the sources, so no other scan can show that they are mended."""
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


def _of_quarantine(tx: Connection, settings: Settings, now: datetime) -> Iterator[HealthProblem]:
    """Each channel by itself, so that a busy good one hides no broken one."""
    for channel, tallies in read_tallies(tx, now).items():
        fewest = _FEWEST_IN_A_BURST if channel is Channel.HTTP else 1
        if bad := _bad_stretch(tallies, settings.service.max_quarantined_share, fewest):
            counts = {"count": bad.quarantined, "records": sum(bad)}
            yield _problem(ProblemKind.MANY_QUARANTINED, f"quarantined_{channel}", **counts)


def _bad_stretch(tallies: list[InfluxCount], share: float, fewest: int) -> InfluxCount | None:
    """The stretch up to now whose quarantined most exceed the share: good hours hide no break.

    One that is shorter than the whole needs the ``fewest`` quarantined.

    >>> _bad_stretch([Tally(0, 30), Tally(5000, 1)], 0.1, 20)
    Tally(stored=0, quarantined=30)
    >>> _bad_stretch([Tally(0, 19), Tally(5000, 1)], 0.1, 20)
    """
    worst, most, stored, quarantined = None, 0.0, 0, 0
    for length, tally in enumerate(tallies, 1):
        stored, quarantined = stored + tally.stored, quarantined + tally.quarantined
        excess = quarantined - share * (stored + quarantined)
        if excess > most and (quarantined >= fewest or length == len(tallies)):
            worst, most = InfluxCount(stored, quarantined), excess
    return worst


def _of_silence(tx: Connection, settings: Settings, now: datetime) -> Iterator[HealthProblem]:
    first_scan = select(scans.c.started_at).order_by(scans.c.id).limit(1)
    since = last_table_stored_at(tx) or _time(tx.scalar(first_scan))
    hours = settings.service.no_tables_after_hours
    if hours and since and now - since > timedelta(hours=hours):
        yield _problem(ProblemKind.NO_NEW_TABLES, "no_tables", at=since.isoformat())


def _of_destinations(tx: Connection) -> Iterator[HealthProblem]:
    destinations = read_destinations(tx)
    failing = {each.name for each in destinations if each.failures >= _FAILED_ATTEMPTS}
    if any(each.gone for each in destinations):
        yield _problem(ProblemKind.WEBHOOK_GONE, "webhook_gone")
    elif WEBHOOK in failing:
        yield _problem(ProblemKind.WEBHOOK_FAILING, "webhook")
    if chats := failing - {WEBHOOK}:
        yield _problem(ProblemKind.CHAT_FAILING, "chat", count=len(chats))


def _of_clock(tx: Connection, now: datetime) -> Iterator[HealthProblem]:
    if ahead := time_ahead_of_clock(tx, now):
        yield _problem(ProblemKind.CLOCK_WRONG, "clock_behind", at=ahead.isoformat())
    elif (jump := last_clock_jump(tx)) and abs(now - jump) < _CLOCK_JUMP_SHOWN:
        yield _problem(ProblemKind.CLOCK_WRONG, "clock_jumped", at=jump.isoformat())


def _problem(kind: ProblemKind, wording: str, **values: object) -> HealthProblem:
    return HealthProblem(kind, message(f"console.health.{wording}", **values))


def _time(microseconds: int | None) -> datetime | None:
    return None if microseconds is None else from_microseconds(microseconds)
