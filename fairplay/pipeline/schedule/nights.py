"""This module decides when the nightly scan is due, so that each local date gets one scan.

A cron trigger skips or repeats times when daylight saving time begins or ends. Here the service
asks often which date is due, and one database row stands for each date. So no date is skipped or
repeated, and two services cannot both run the scan for one date.
"""

from datetime import date, datetime, time, timedelta

from sqlalchemy import Connection, Engine, delete, func, insert, select

from fairplay.core.settings import Settings
from fairplay.store.clock import TOLERANCE
from fairplay.store.database import writing
from fairplay.store.schema import nights


def latest_night(settings: Settings, now: datetime) -> date:
    """Return the last local date on which the clock has reached the time ``nightly.at``."""
    local = now.astimezone(settings.site.zone)
    has_begun = local.time() >= time.fromisoformat(settings.nightly.at)
    return local.date() if has_begun else local.date() - timedelta(days=1)


def begin_schedule(db: Engine, settings: Settings, now: datetime) -> None:
    """Start the schedule of a service that has never run, so that it waits for the next night."""
    with writing(db) as tx:
        _begin_if_empty(tx, settings, now)


def due_night(tx: Connection, settings: Settings, now: datetime) -> date | None:
    """Return the date whose scan is due, if any. One scan makes up for all missed nights."""
    night, last = latest_night(settings, now), _last_taken(tx)
    return night if settings.nightly.enabled and last is not None and night > last else None


def take_night(tx: Connection, night: date, scan: int) -> None:
    """Record that ``scan`` is the nightly scan of this date."""
    tx.execute(insert(nights).values(day=night.isoformat(), scan=scan))


def forget_future_nights(tx: Connection, settings: Settings, now: datetime) -> int:
    """Delete the records of nightly scans whose date has not come, and return their number.

    A fast clock leaves such records, and no nightly scan would run until after their dates.
    """
    today = (now + TOLERANCE).astimezone(settings.site.zone).date()
    count = tx.execute(delete(nights).where(nights.c.day > today.isoformat())).rowcount
    if count:
        _begin_if_empty(tx, settings, now)
    return count


def _begin_if_empty(tx: Connection, settings: Settings, now: datetime) -> None:
    if settings.nightly.enabled and _last_taken(tx) is None:
        tx.execute(insert(nights).values(day=latest_night(settings, now).isoformat()))


def _last_taken(tx: Connection) -> date | None:
    day = tx.scalar(select(func.max(nights.c.day)))
    return date.fromisoformat(day) if day else None
