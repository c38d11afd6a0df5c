"""One scan for each local date.

A cron trigger skips or repeats times around a change of the clocks. Asking often which date is
due, and letting one row stand for each date, does neither; nor can two services both take it.
"""

from datetime import date, datetime, time, timedelta

from sqlalchemy import Connection, Engine, func, insert, select

from fairplay.core.settings import Settings
from fairplay.store.database import writing
from fairplay.store.schema import nights


def latest_night(settings: Settings, now: datetime) -> date:
    """The last local date on which the clock has reached the set time."""
    local = now.astimezone(settings.site.zone)
    return local.date() - timedelta(days=local.time() < time.fromisoformat(settings.nightly.at))


def begin_schedule(db: Engine, settings: Settings, now: datetime) -> None:
    """A service that has never run has missed no night, and waits for the next."""
    with writing(db) as tx:
        if settings.nightly.enabled and _last_taken(tx) is None:
            tx.execute(insert(nights).values(day=latest_night(settings, now).isoformat()))


def due_night(tx: Connection, settings: Settings, now: datetime) -> date | None:
    """However many were missed, one scan makes up for them all."""
    night, last = latest_night(settings, now), _last_taken(tx)
    return night if settings.nightly.enabled and last is not None and night > last else None


def take_night(tx: Connection, night: date, scan: int) -> None:
    tx.execute(insert(nights).values(day=night.isoformat(), scan=scan))


def _last_taken(tx: Connection) -> date | None:
    day = tx.scalar(select(func.max(nights.c.day)))
    return date.fromisoformat(day) if day else None
