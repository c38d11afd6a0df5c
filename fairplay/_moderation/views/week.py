"""Seven days of moderation, in figures."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from sqlalchemy import func, select

from fairplay._moderation.access.roles import Actor, Permission
from fairplay._moderation.cases.decided import read_decisions
from fairplay._records.times import to_microseconds
from fairplay._store.case_schema import actions, appeals, audit, cases, decisions, reversals
from fairplay._store.database import reading
from fairplay._workspace import Workspace

WEEK = timedelta(days=7)
_HOUR = 3_600_000_000


@dataclass(frozen=True, slots=True)
class KindCount:
    kind: str
    decided: int
    dismissed: int


class _Span(NamedTuple):
    """From a case's opening, or reopening, to its decision or merging."""

    start: int
    end: int | None
    decided: bool


@dataclass(frozen=True, slots=True)
class Week:
    """The backlog is of the cases that were open at ``until``. A reopened case waits afresh, and
    one of several kinds counts under each."""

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
    first, last = to_microseconds(until - WEEK), to_microseconds(until)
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
    ages = [(last - s.start) / _HOUR for s in spans if s.start <= last < (s.end or last + 1)]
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
