"""What is new since a moderator's last visit."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select, update
from sqlalchemy.exc import OperationalError

from fairplay._moderation.access.conflicts import own_cases
from fairplay._moderation.access.roles import Actor, Permission
from fairplay._moderation.cases.reports import readable_reports
from fairplay._records.times import from_microseconds, to_microseconds
from fairplay._store.case_schema import appeals, case_versions, cases, reports, users
from fairplay._store.database import reading, writing
from fairplay._workspace import Workspace

# A visit begins with a sign-in, or after so long without a look at the queue.
_AWAY = timedelta(hours=4)
_NOTE_SECONDS = 0.25  # How long the queue waits for its turn to note a visit.


@dataclass(frozen=True, slots=True)
class News:
    """The cases are open ones, and the appeals are waiting."""

    since: datetime
    opened: set[int]
    changed: set[int]
    reports: int
    appeals: int


def visit_queue(workspace: Workspace, *, by: Actor, now: datetime, all_seen: bool = False) -> News:
    """Note that a user has seen the queue. What is new stays so for the whole visit."""
    by.require(Permission.READ_CASES)
    try:
        with writing(workspace.db, wait=None if all_seen else _NOTE_SECONDS) as tx:
            at = to_microseconds(now)
            since = at if all_seen else _new_since(tx, by, now)
            seen = update(users).values(seen_at=at, new_since=since)
            tx.execute(seen.where(users.c.name == by.name))
    except OperationalError:
        if all_seen:
            raise
        # The queue matters more than the note. Without it, news only stays new for longer.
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
        return News(from_microseconds(since), opened, changed - opened, *counts)


def _new_since(tx: Connection, by: Actor, now: datetime) -> int:
    row = tx.execute(select(users).where(users.c.name == by.name)).one()
    is_back = row.seen_at is not None and row.seen_at < to_microseconds(now - _AWAY)
    return int((row.seen_at if is_back else row.new_since) or row.created_at)
