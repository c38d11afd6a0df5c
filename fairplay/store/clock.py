"""This module repairs the times that were stored while the system clock was fast.

A stored time that lies in the future has two possible causes: the clock was fast when the time was
stored, or the clock is slow now. Moving times back repairs the first case, but would damage true
history in the second. So times are moved only when the evidence shows that the clock was fast.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Engine,
    Select,
    func,
    insert,
    select,
    union,
    update,
)

from fairplay.records.times import from_microseconds, to_microseconds
from fairplay.store.case_schema import audit, decisions, labels, metadata, rating_lines
from fairplay.store.database import reading, writing
from fairplay.store.scans import queue_scan
from fairplay.store.schema import erasures, scans, site, tables
from fairplay.store.time_type import microseconds

# The clocks of machines that share a database may differ by this much without being wrong.
TOLERANCE = timedelta(minutes=10)
# A running service stores a time every night, so true history has no pause of this length.
_LONG_PAUSE = timedelta(hours=36) // timedelta(microseconds=1)

# These columns hold the time on Fairplay's own clock when something happened. Deadlines, and the
# times that a game site or a moderator supplies, do not belong here.
CLOCK_READINGS = """
    actions.at appeals.at audit.at case_versions.at cases.opened_at decisions.at erasures.erased_at
    influxes.at labels.at labels.lifted_at lifted_sanctions.at quarantine.quarantined_at
    rating_lines.at reports.at reversals.at scans.finished_at scans.started_at site.clock_jumped_at
    tables.imported_at tokens.created_at tokens.revoked_at users.created_at users.new_since
    tokens.last_used_at voids.at webhook.problems_at
""".split()  # noqa: SIM905


@dataclass(frozen=True, slots=True)
class ClockCorrection:
    """What `move_back_future_times` did. The audit log keeps the same facts."""

    latest: datetime  # The latest stored time, which became the time of the correction.
    cases: list[int]  # The cases that were decided while the clock was fast.
    labels: list[int]  # The labels that were added while the clock was fast.


class _Shift(NamedTuple):
    """A range of stored times, and how far ``by`` they move back. All three are in microseconds."""

    first: int
    last: int
    by: int


def time_ahead_of_clock(tx: Connection, now: datetime) -> datetime | None:
    """Return a stored time that lies in the future, or None. Only the newest rows are checked."""
    times = tx.execute(_newest_times()).one()
    latest = max(filter(None, times), default=now)
    return latest if latest > now + TOLERANCE else None


@cache  # Every page of the queue runs this statement, and building it takes longer than that.
def _newest_times() -> Select[*tuple[Any, ...]]:
    newest = [
        select(func.max(scans.c.started_at)),
        select(func.max(decisions.c.at)),
        select(audit.c.at).order_by(audit.c.id.desc()).limit(1),
        select(tables.c.imported_at).order_by(tables.c.id.desc()).limit(1),
    ]
    return select(*(query.scalar_subquery() for query in newest))


def note_clock_jump(tx: Connection, now: datetime) -> None:
    """Record that the clock was found to have jumped, so that the health check reports it."""
    tx.execute(update(site).values(clock_jumped_at=now))


def last_clock_jump(tx: Connection) -> datetime | None:
    at: datetime | None = tx.scalar(select(site.c.clock_jumped_at))
    return at


def move_back_future_times(db: Engine, now: datetime) -> ClockCorrection | None:
    """Move the times of a fast clock back, in their order, so that the latest becomes ``now``.

    Return None if no time lies in the future, or if the clock may be slow now.
    """
    with reading(db) as tx:  # Usually there is nothing to do, and the write lock is not needed.
        if not _times_of_a_fast_clock(tx, now):
            return None
    with writing(db) as tx:
        if not (times := _times_of_a_fast_clock(tx, now)):  # Another service has moved them.
            return None

        def is_moved(column: Column[Any]) -> ColumnElement[bool]:
            return microseconds(column) >= times[0]

        decided = select(decisions.c.case_id).where(is_moved(decisions.c.at)).distinct()
        labelled = select(labels.c.id).where(is_moved(labels.c.at))
        correction = ClockCorrection(
            from_microseconds(times[-1]), sorted(tx.scalars(decided)), sorted(tx.scalars(labelled))
        )
        rating_inputs = decisions.c.at, rating_lines.c.at, tables.c.imported_at
        if any(tx.scalar(select(select(c).where(is_moved(c)).exists())) for c in rating_inputs):
            queue_scan(tx, now)  # Ratings depend on the order of decisions and tables.
        for shift in _shifts(times, to_microseconds(now)):
            for column in _columns():
                time = microseconds(column)
                moved = update(column.table).values({column: time - shift.by})
                tx.execute(moved.where(time.between(shift.first, shift.last)))
        # An erasure must not go on covering the tables that are played after it.
        too_wide = update(erasures).where(erasures.c.ended_before > erasures.c.erased_at)
        tx.execute(too_wide.values(ended_before=erasures.c.erased_at))
        note_clock_jump(tx, now)
        _audit(tx, correction, now)
    return correction


def _times_of_a_fast_clock(tx: Connection, now: datetime) -> list[int]:
    """Return the stored times that lie in the future, in order, if a fast clock stored them.

    Otherwise return an empty list. A fast clock leaves a long pause between the present and its
    first time. A slow clock usually points into the middle of the site's history, where there is no
    such pause.
    """
    present, future = to_microseconds(now), to_microseconds(now + TOLERANCE)
    readings = map(microseconds, _columns())
    times = sorted(tx.scalars(union(*(select(time).where(time > future) for time in readings))))
    if not times or times[0] - present < _LONG_PAUSE:
        return []
    return [] if _tables_show_a_slow_clock(tx, present, future) else times


def _tables_show_a_slow_clock(tx: Connection, present: int, future: int) -> bool:
    """Tell whether the game site's own times suggest that Fairplay's clock is slow now.

    Tables that ended in the future normally suggest that. The exception is a game site that shared
    the fast clock. In that case tables are still being played and stored in the present, and the
    future tables cover a short period that is far ahead.
    """
    end, imported = microseconds(tables.c.ended_at), microseconds(tables.c.imported_at)
    future_ends = select(func.min(end), func.max(end)).where(end > future, imported > future)
    first, last = tx.execute(future_ends).one()
    if first is None:
        return False
    lately = present - _LONG_PAUSE, future
    recent = select(end).where(end.between(*lately), imported.between(*lately))
    is_far_off = first - present > max(last - first, _LONG_PAUSE)
    return not (is_far_off and tx.scalar(select(recent.exists())))


def _shifts(times: list[int], present: int) -> list[_Shift]:
    """Plan how the sorted ``times`` move. They keep their spacing, except across long pauses.

    A long pause may be a second jump of the clock. It is closed, so that no time moves back to
    before the moment at which it was really stored.

    >>> far = 10 * _LONG_PAUSE
    >>> times = [far, far + 5, 3 * far, 3 * far + 2]
    >>> [(each.first - each.by, each.last - each.by) for each in _shifts(times, 100)]
    [(98, 100), (92, 97)]
    """
    pauses = [(a, b) for a, b in pairwise(times) if b - a > _LONG_PAUSE]
    firsts = [times[0], *(after for _, after in pauses)]
    lasts = [*(before for before, _ in pauses), times[-1]]
    shifts, new_last = [], present
    for first, last in zip(reversed(firsts), reversed(lasts), strict=True):
        shifts.append(_Shift(first, last, by=last - new_last))
        new_last -= last - first + 1
    return shifts


def _audit(tx: Connection, correction: ClockCorrection, now: datetime) -> None:
    details = {
        "moved_from": correction.latest,
        "cases": correction.cases,
        "labels": correction.labels,
    }
    entry = {"at": now, "actor": "clock check", "action": "clock_corrected"}
    tx.execute(insert(audit).values(**entry, details=details))


def _columns() -> list[Column[Any]]:
    names = (name.split(".") for name in CLOCK_READINGS)
    return [metadata.tables[table].c[column] for table, column in names]
