"""This module shows a moderator's unread news, and the figures of the week."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from sqlalchemy import bindparam, func, select, union, union_all, update

from fairplay.moderation.access.conflicts import hidden_cases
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
from fairplay.store.database import in_groups, reading, writing
from fairplay.store.time_type import Time
from fairplay.store.workspace import Workspace

_NEW_SINCE = func.coalesce(users.c.new_since, users.c.created_at)

# These statements are built once, because every page of the queue runs them.
_SEEN_UNTIL = select(_NEW_SINCE).where(users.c.name == bindparam("name"))
_SINCE = bindparam("since", type_=Time)
_OPENED = select(cases.c.id).where(cases.c.status == "open", cases.c.opened_at >= _SINCE)
_REPORTED = select(reports.c.case_id).where(reports.c.at >= _SINCE)
_APPEALED = select(appeals.c.case_id).where(appeals.c.status == "open", appeals.c.at >= _SINCE)
_CHANGED = union_all(
    select(audit.c.case_id).where(audit.c.action.in_(("joined", "merged")), audit.c.at >= _SINCE),
    select(case_versions.c.case_id).where(case_versions.c.is_news, case_versions.c.at >= _SINCE),
)
_STATUSES = select(cases.c.id, cases.c.status).where(
    cases.c.id.in_(bindparam("cases", expanding=True))
)


@dataclass(frozen=True, slots=True)
class News:
    """What is new since a time. Only open cases and open appeals are counted."""

    since: datetime
    opened: set[int]
    changed: set[int]
    reports: int
    appeals: int


def read_news(workspace: Workspace, *, by: Actor) -> News:
    """Return what is new since the user last marked the news as seen."""
    by.require(Permission.READ_CASES)
    with reading(workspace.db) as tx:
        since = tx.execute(_SEEN_UNTIL, {"name": by.name}).scalar_one()
        hidden, period = hidden_cases(tx, by), {"since": since}
        opened = set(tx.scalars(_OPENED, period).all()) - hidden
        filed = tx.scalars(_REPORTED.where(readable_reports(tx, by)), period).all()
        # A case has changed if it has gained a report or a reason, or its accusation is different.
        changed = {*filter(None, filed), *tx.scalars(_CHANGED, period).all()} - opened - hidden
        still_open = {
            case
            for group in in_groups(changed)
            for case, status in tx.execute(_STATUSES, {"cases": group})
            if status == "open"
        }
        appealed = [case for case in tx.scalars(_APPEALED, period) if case not in hidden]
        return News(since, opened, still_open, len(filed), len(appealed))


def mark_news_seen(workspace: Workspace, until: datetime, *, by: Actor) -> None:
    """Record that the user has seen the news up to a time. An earlier time changes nothing."""
    by.require(Permission.READ_CASES)
    with writing(workspace.db) as tx:
        this_user = update(users).where(users.c.name == by.name, until > _NEW_SINCE)
        tx.execute(this_user.values(new_since=until))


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


def read_week(
    workspace: Workspace, until: datetime, *, by: Actor, length: timedelta = WEEK
) -> Week:
    """Return the figures of the week, or of another ``length`` of time, that ends at ``until``."""
    by.require(Permission.READ_CASES)
    first, last = until - length, until
    is_merge = audit.c.action == "merged"
    merges = select(audit.c.case_id, func.max(audit.c.at)).join(cases)
    merges = merges.where(cases.c.status == "merged", is_merge, audit.c.at >= first)
    # A case that was closed for good before the period adds to none of its figures.
    current = union(
        select(cases.c.id).where(cases.c.status == "open").correlate(None),
        select(decisions.c.case_id).where(decisions.c.at >= first).correlate(None),
        select(audit.c.case_id).where(is_merge, audit.c.at >= first),
    )
    endings = select(decisions.c.case_id, decisions.c.at, reversals.c.at).outerjoin(reversals)
    outcomes = select(actions.c.details).where(actions.c.type == "appeal_outcome")
    with reading(workspace.db) as tx:
        hidden = hidden_cases(tx, by)
        visible = select(cases.c.id, cases.c.opened_at).where(cases.c.id.not_in(hidden))
        opened = dict(tx.execute(visible.where(cases.c.id.in_(current))).all())
        is_visible = decisions.c.case_id.not_in(hidden)
        outcomes = outcomes.where(actions.c.case_id.not_in(hidden))
        merged = dict(tx.execute(merges.group_by(audit.c.case_id)).all())
        waiting, spans = dict(opened), []
        for case, decided_at, reversed_at in tx.execute(
            endings.where(is_visible, decisions.c.case_id.in_(current)).order_by(decisions.c.id)
        ):
            spans.append(_Span(waiting.pop(case), decided_at, decided=True))
            if reversed_at is not None:
                waiting[case] = reversed_at
        made = [
            each.terms
            for each in read_decisions(tx, is_visible, decisions.c.at.between(first, last))
        ]
        filed = select(func.count(appeals.c.id)).where(appeals.c.at.between(first, last))
        judged = Counter(
            d["outcome"] for d in tx.scalars(outcomes.where(actions.c.at.between(first, last)))
        )
        appeals_filed = tx.execute(filed.where(appeals.c.case_id.not_in(hidden))).scalar_one()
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
        since=first,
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
