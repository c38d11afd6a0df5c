"""This module reads the Prometheus gauges from the database, so that all services agree on them."""

from collections.abc import Iterator
from datetime import datetime

from prometheus_client.core import GaugeMetricFamily
from sqlalchemy import Connection, func, select

from fairplay.moderation.access.conflicts import hidden_cases, plays
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.operations.health import (
    ProblemKind,
    find_problems,
    last_good_scan_at,
    last_table_stored_at,
)
from fairplay.moderation.operations.scans import report_for
from fairplay.store.case_schema import actions, appeals, cases
from fairplay.store.database import reading
from fairplay.store.influxes import read_tallies
from fairplay.store.outbox import count_messages
from fairplay.store.quarantine import count_quarantine
from fairplay.store.schema import scans, site
from fairplay.store.workspace import Workspace


def read_metrics(workspace: Workspace, *, by: Actor, now: datetime) -> list[GaugeMetricFamily]:
    by.require(Permission.READ_CASES)
    problem = _gauge("problem", "1 while /healthz lists this problem.", labels=["kind", "level"])
    recent = _gauge(
        "recent_records", "New records of the last 36 hours.", labels=["channel", "outcome"]
    )
    with reading(workspace.db) as tx:
        found = {each.kind for each in find_problems(tx, workspace.settings, now)}
        for kind in ProblemKind:
            problem.add_metric([kind, kind.level], int(kind in found))
        for channel, tallies in read_tallies(tx, now).items():
            recent.add_metric([channel, "stored"], sum(each.stored for each in tallies))
            recent.add_metric([channel, "quarantined"], sum(each.quarantined for each in tallies))
        return [problem, recent, *_scan_gauges(tx, by), *_moderation_gauges(tx, by)]


def _scan_gauges(tx: Connection, by: Actor) -> Iterator[GaugeMetricFamily]:
    report = report_for(tx, by, tx.scalar(select(scans.c.report).join(site))) or {}
    scanned, stored = last_good_scan_at(tx), last_table_stored_at(tx)
    yield _gauge("last_good_scan_timestamp_seconds", "When the published scan ended.", scanned)
    yield _gauge(
        "last_good_scan_duration_seconds",
        "How long the published scan took.",
        report.get("seconds"),
    )
    yield _gauge(
        "last_good_scan_tables",
        "The tables that the published scan examined.",
        report.get("tables"),
    )
    yield _gauge(
        "last_good_scan_new_cases",
        "The cases that the published scan opened.",
        report.get("new_cases"),
    )
    yield _gauge("last_table_timestamp_seconds", "When a table was last stored.", stored)
    yield _gauge("quarantined_records", "All the records in quarantine.", count_quarantine(tx))


def _moderation_gauges(tx: Connection, by: Actor) -> Iterator[GaugeMetricFamily]:
    hidden = hidden_cases(tx, by)
    waiting = select(func.count(), func.min(cases.c.opened_at)).where(cases.c.status == "open")
    count, oldest = tx.execute(waiting.where(cases.c.id.not_in(hidden))).one()
    yield _gauge("open_cases", "Cases that await a decision.", count)
    yield _gauge(
        "oldest_open_case_timestamp_seconds",
        "When the oldest open case was opened.",
        oldest,
    )
    is_waiting = appeals.c.status == "open", appeals.c.case_id.not_in(hidden)
    appealed = tx.scalar(select(func.count()).where(*is_waiting))
    yield _gauge("open_appeals", "Appeals that await a judgement.", appealed)
    last = tx.scalar(select(func.max(actions.c.id)).where(actions.c.case_id.not_in(hidden))) or 0
    yield _gauge("last_action_id", "The newest action in the feed.", last)
    undelivered = None if plays(tx, by) else count_messages(tx)  # Some alerts announce cases.
    yield _gauge(
        "webhook_waiting_messages", "Alerts that have not been delivered yet.", undelivered
    )


def _gauge(
    name: str, meaning: str, value: float | datetime | None = None, labels: list[str] | None = None
) -> GaugeMetricFamily:
    """Return a gauge. Without a value it has no sample, because a time of 0 would mean 1970."""
    number = value.timestamp() if isinstance(value, datetime) else value
    return GaugeMetricFamily(f"fairplay_{name}", meaning, number, labels)
