"""What is new since a moderator's last visit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import func, select, update

from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.conflicts import own_cases
from fairplay._moderation.desk import Desk
from fairplay._moderation.reports import readable_reports
from fairplay._records.times import from_microseconds, to_microseconds
from fairplay._store.case_schema import appeals, case_versions, cases, reports, users
from fairplay._store.database import reading, writing

# A visit begins with a sign-in, or after so long without a look at the queue.
_AWAY = timedelta(hours=4)


@dataclass(frozen=True, slots=True)
class News:
    """The cases are open ones, and the appeals are waiting."""

    since: datetime
    opened: set[int]
    changed: set[int]
    reports: int
    appeals: int


def visit_queue(desk: Desk, *, by: Actor, now: datetime, all_seen: bool = False) -> News:
    """Note that a user has seen the queue. What is new stays so for the whole visit."""
    by.require(Permission.READ_CASES)
    user, at = users.c.name == by.name, to_microseconds(now)
    with writing(desk.db) as tx:
        row = tx.execute(select(users).where(user)).one()
        is_back = row.seen_at is not None and row.seen_at < to_microseconds(now - _AWAY)
        since = at if all_seen else (row.seen_at if is_back else row.new_since) or row.created_at
        tx.execute(update(users).where(user).values(seen_at=at, new_since=since))
    still_open = select(cases.c.id).where(
        cases.c.status == "open", cases.c.id.not_in(own_cases(by))
    )
    filed = select(func.count(reports.c.id)).where(reports.c.at >= since, readable_reports(by))
    waiting = select(func.count(appeals.c.id)).where(
        appeals.c.at >= since, appeals.c.status == "open", appeals.c.case_id.not_in(own_cases(by))
    )
    with reading(desk.db) as tx:
        opened = set(tx.scalars(still_open.where(cases.c.opened_at >= since)))
        changed = set(tx.scalars(still_open.join(case_versions).where(case_versions.c.at >= since)))
        counts = (tx.execute(query).scalar_one() for query in (filed, waiting))
        return News(from_microseconds(since), opened, changed - opened, *counts)
