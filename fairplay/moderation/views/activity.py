"""This module shows what is new since a moderator's last visit, and the figures of the week."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update
from sqlalchemy.exc import OperationalError

from fairplay.moderation.access.conflicts import own_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.cases.decided import read_decisions
from fairplay.moderation.cases.reports import readable_reports
from fairplay.store.case_schema import (
    actions,
    appeals,
    audit,
    case_versions,
    cases,
    decisions,
    reports,
    reversals,
    users,
)
from fairplay.store.database import reading, writing
from fairplay.store.workspace import Workspace

# A new visit begins with a sign-in, or after this long without a look at the queue.
_AWAY = timedelta(hours=4)
# Seconds that the queue page waits for the write lock in order to record a visit.
_NOTE_SECONDS = 0.25


@dataclass(frozen=True, slots=True)
class News:
    """What is new since a time. Only open cases and open appeals are counted."""

    since: datetime
    opened: set[int]
    changed: set[int]
    reports: int
    appeals: int


def visit_queue(workspace: Workspace, *, by: Actor, now: datetime, all_seen: bool = False) -> News:
    """Record that a user has seen the queue, and return what is new during this visit."""
    by.require(Permission.READ_CASES)
    try:
        with writing(workspace.db, wait=None if all_seen else _NOTE_SECONDS) as tx:
            since = now if all_seen else _new_since(tx, by, now)
            seen = update(users).values(seen_at=now, new_since=since)
            tx.execute(seen.where(users.c.name == by.name))
    except OperationalError:
        if all_seen:
            raise
        # Showing the queue matters more than recording the visit. News just stays new for longer.
        with reading(workspace.db) as tx:
            since = _new_since(tx, by, now)
    still_open = select(cases.c.id).where(
        cases.c.status == "open", cases.c.id.not_in(own_cases(by))
    )
    filed = select(func.count(reports.c.id)).where(reports.c.at >= since, readable_reports(by))
    waiting = select(func.count(appeals.c.id)).where(
        appeals.c.at >= since, appeals.c.status == "open", appeals.c.case_id.not_in(own_cases(by))
    )
    with reading(workspace.db) as tx:
        opened = set(tx.scalars(still_open.where(cases.c.opened_at >= since)))
        changed = set(tx.scalars(still_open.join(case_versions).where(case_versions.c.at >= since)))
        counts = (tx.execute(query).scalar_one() for query in (filed, waiting))
        return News(since, opened, changed - opened, *counts)


def _new_since(tx: Connection, by: Actor, now: datetime) -> datetime:
    """Return the time after which things are new to this user."""
    row = tx.execute(select(users).where(users.c.name == by.name)).one()
    is_back = row.seen_at is not None and row.seen_at < now - _AWAY
    since: datetime | None = row.seen_at if is_back else row.new_since
    return since or row.created_at


WEEK = timedelta(days=7)
_HOUR = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class KindCount:
    kind: str
    decided: int
    dismissed: int


class _Span(NamedTuple):
    """The time from a case's opening or reopening until its decision or merge."""

    start: datetime
    end: datetime | None
    decided: bool


@dataclass(frozen=True, slots=True)
class Week:
    """The figures of one week. The backlog is the cases that were open at ``until``.

    The wait of a reopened case starts again, and a case of several kinds counts under each kind.
    """

    since: datetime
    until: datetime
    opened: int
    decided: int
    backlog: int
    backlog_median_hours: float | None
    backlog_oldest_hours: float | None
    decision_median_hours: float | None
    decision_longest_hours: float | None
    by_action: dict[str, int]
    by_kind: list[KindCount]
    appeals_filed: int
    appeals_upheld: int
    appeals_reversed: int


def read_week(workspace: Workspace, until: datetime, *, by: Actor) -> Week:
    by.require(Permission.READ_CASES)
    first, last = until - WEEK, until
    merges = select(audit.c.case_id, func.max(audit.c.at)).join(cases)
    merges = merges.where(cases.c.status == "merged", audit.c.action == "merged")
    endings = select(decisions.c.case_id, decisions.c.at, reversals.c.at).outerjoin(reversals)
    outcomes = select(actions.c.details).where(actions.c.type == "appeal_outcome")
    with reading(workspace.db) as tx:
        opened = dict(tx.execute(select(cases.c.id, cases.c.opened_at)).all())
        merged = dict(tx.execute(merges.group_by(audit.c.case_id)).all())
        waiting, spans = dict(opened), []
        for case, decided_at, reversed_at in tx.execute(endings.order_by(decisions.c.id)):
            spans.append(_Span(waiting.pop(case), decided_at, decided=True))
            if reversed_at is not None:
                waiting[case] = reversed_at
        made = [each.terms for each in read_decisions(tx, decisions.c.at.between(first, last))]
        filed = select(func.count(appeals.c.id)).where(appeals.c.at.between(first, last))
        judged = Counter(
            d["outcome"] for d in tx.scalars(outcomes.where(actions.c.at.between(first, last)))
        )
        appeals_filed = tx.execute(filed).scalar_one()
    spans += [_Span(start, merged.get(case), decided=False) for case, start in waiting.items()]
    ages = [
        (last - s.start) / _HOUR
        for s in spans
        if s.start <= last and (s.end is None or last < s.end)
    ]
    waits = [
        (s.end - s.start) / _HOUR for s in spans if s.decided and s.end and first <= s.end <= last
    ]
    decided = Counter(kind for terms in made for kind in terms.kinds)
    dismissed = Counter(kind for terms in made for kind in terms.kinds if not terms.sanctions)
    return Week(
        since=until - WEEK,
        until=until,
        opened=sum(first <= at <= last for at in opened.values()),
        decided=len(made),
        backlog=len(ages),
        backlog_median_hours=median(ages) if ages else None,
        backlog_oldest_hours=max(ages, default=None),
        decision_median_hours=median(waits) if waits else None,
        decision_longest_hours=max(waits, default=None),
        by_action=dict(Counter(terms.action for terms in made)),
        by_kind=[KindCount(kind, count, dismissed[kind]) for kind, count in decided.most_common()],
        appeals_filed=appeals_filed,
        appeals_upheld=judged["upheld"],
        appeals_reversed=judged["reversed"],
    )
