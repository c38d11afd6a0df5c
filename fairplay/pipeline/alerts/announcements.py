"""This module queues alerts about finished nightly scans, changed problems and new actions.

It compares the database with what it last announced, which the table ``webhook`` records. So scans
and decisions need no code for alerts, a scan whose process was killed is announced like any other,
and only one of several services announces each event.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, insert, select, update

from fairplay.core.messages.catalog import Message, message, render
from fairplay.core.settings import Settings, SiteSettings
from fairplay.moderation.operations.health import HealthProblem, ProblemKind, find_problems
from fairplay.pipeline.alerts.chat import chat_destinations
from fairplay.pipeline.alerts.delivery import Destination
from fairplay.pipeline.alerts.webhook import webhook_destination
from fairplay.records.times import EPOCH
from fairplay.store.case_schema import actions, cases
from fairplay.store.database import json_text, reading, writing
from fairplay.store.outbox import add_message, set_destinations, withdraw_messages
from fairplay.store.schema import nights, scans, webhook
from fairplay.store.workspace import Workspace

_NIGHT = "night.ended"
_PROBLEMS = "problems.changed"
_ACTIONS = "actions.waiting"
# The end of a problem is announced no sooner than this after the last list of problems. Otherwise
# a figure that hovers at its limit would cause a stream of alerts.
_CALM = timedelta(minutes=10)
# While a nightly scan is younger than this, new problems wait to be announced with its outcome.
_LONGEST_NIGHT = timedelta(hours=1)

_NIGHTS = select(nights.c.day, scans).join(scans, scans.c.id == nights.c.scan)


class _Event(NamedTuple):
    type: str
    headline: Message
    data: dict[str, Any]
    problems: list[HealthProblem] | None
    marks: dict[str, Any]  # These values record the event in the `webhook` row.


def begin_announcing(workspace: Workspace) -> list[Destination]:
    """Record and return the destinations that the settings name.

    Nightly scans and actions from before the first destination was set are never announced.
    """
    settings = workspace.settings
    destinations = chat_destinations(settings.chat)
    if settings.webhook.url:
        destinations.append(webhook_destination(settings.webhook))
    with writing(workspace.db) as tx:
        set_destinations(tx, [destination.name for destination in destinations])
        if destinations and tx.scalar(select(webhook.c.id)) is None:
            night = _last_ended_night(tx)
            action = tx.scalar(select(func.max(actions.c.id))) or 0
            marks = {"scan": night.id if night else 0, "action": action}
            tx.execute(insert(webhook).values(id=1, problems=[], problems_at=EPOCH, **marks))
    return destinations


def announce(workspace: Workspace, now: datetime) -> None:
    """Put a message into the outbox for each event that has not been announced yet."""
    db, settings = workspace.db, workspace.settings
    with reading(db) as tx:
        announced = tx.execute(select(webhook)).one()
        events = list(_new_events(tx, announced, settings, now))
    if not events:
        return
    with writing(db) as tx:
        if tx.execute(select(webhook)).one() != announced:  # Another service announced them.
            return
        for event in events:
            if event.problems is not None:  # A retry of an older list of problems would mislead.
                withdraw_messages(tx, _PROBLEMS)
            add_message(tx, event.type, _body(event, settings.site, now), now)
            tx.execute(update(webhook).values(event.marks))


def _new_events(
    tx: Connection, announced: Row[Any], settings: Settings, now: datetime
) -> Iterator[_Event]:
    problems = find_problems(tx, settings, now)
    # A failing destination is not announced. If the alert arrived, the problem would already be
    # over.
    failing = ProblemKind.WEBHOOK_FAILING, ProblemKind.CHAT_FAILING
    problems = [each for each in problems if each.kind not in failing]
    keys = sorted(problem.said["key"] for problem in problems)
    marks = {"problems": keys, "problems_at": now}
    calm = announced.problems_at <= now - _CALM
    changed = set(keys) - set(announced.problems) or (calm and keys != announced.problems)

    night = _last_ended_night(tx)
    if night and night.id > announced.scan:
        yield _Event(_NIGHT, *_night_outcome(tx, night), problems, marks | {"scan": night.id})
    elif changed and not _night_is_running(tx, now):
        headline = message("webhook.problems" if problems else "webhook.all_well")
        yield _Event(_PROBLEMS, headline, {}, problems, marks)

    new = select(func.count(), func.max(actions.c.id)).where(actions.c.id > announced.action)
    count, last = tx.execute(new).one()
    if count:
        data = {"count": count, "last_action_id": last}
        yield _Event(
            _ACTIONS, message("webhook.actions", count=count), data, None, {"action": last}
        )


def _night_outcome(tx: Connection, night: Row[Any]) -> tuple[Message, dict[str, Any]]:
    """Return the headline and the data of the alert about a nightly scan.

    The reason for a failure is left out, because it may name a path or a host.
    """
    report = night.report or {}
    imported = report.get("imported") or {}
    data = {
        "night": night.day,
        "scan": night.id,
        "status": night.status,
        "stored": imported.get("stored"),
        "quarantined": imported.get("quarantined"),
        "tables": report.get("tables"),
        "new_cases": report.get("new_cases"),
        "open_cases": tx.scalar(select(func.count()).where(cases.c.status == "open")),
    }
    return message(f"webhook.night_{night.status}", **data), data


def _last_ended_night(tx: Connection) -> Row[Any] | None:
    ended = _NIGHTS.where(scans.c.status.in_(("done", "failed")))
    return tx.execute(ended.order_by(nights.c.day.desc()).limit(1)).first()


def _night_is_running(tx: Connection, now: datetime) -> bool:
    lately = scans.c.started_at > now - _LONGEST_NIGHT
    return tx.execute(_NIGHTS.where(scans.c.status == "running", lately)).first() is not None


def _body(event: _Event, site: SiteSettings, now: datetime) -> str:
    """Return the message as JSON. Its text holds only our own words, counts and times."""
    problems = [problem.told(site.language, site.zone) for problem in event.problems or ()]
    lines = [render(event.headline, site.language), *(f"• {each.text}" for each in problems)]
    data = event.data if event.problems is None else event.data | {"problems": problems}
    return json_text({"type": event.type, "timestamp": now, "text": "\n".join(lines), "data": data})
