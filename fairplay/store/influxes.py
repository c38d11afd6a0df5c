"""How many of the records that came lately were stored, and how many are still in quarantine.

Records that came again count for nothing, or a file that is read anew as it grows would hide its
new bad lines among its old good ones.
"""

from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from fairplay.records.times import to_microseconds
from fairplay.store.schema import influxes, quarantine

RECENT = timedelta(hours=36)  # More than a day, so that a night is recent until the next has run.


class Channel(StrEnum):
    NIGHT = auto()
    COMMAND = auto()
    HTTP = auto()


class Influx(NamedTuple):
    """Records that are counted together: a night's, a command's, or a minute's over HTTP."""

    channel: Channel
    at: datetime


class InfluxCount(NamedTuple):
    stored: int
    quarantined: int


def count_influx(tx: Connection, influx: Influx, stored: int, after_row: int) -> None:
    """Add the tables ``stored``, and the rows of quarantine that come ``after_row``."""
    key = {"channel": influx.channel.value, "at": to_microseconds(influx.at)}
    added = update(influxes).filter_by(**key).values(stored=influxes.c.stored + stored)
    id = tx.scalar(added.returning(influxes.c.id))
    if id is None:
        id = tx.scalar(insert(influxes).values(**key, stored=stored).returning(influxes.c.id))
        # Only after the insert, or SQLite would reuse an id that quarantine still holds.
        tx.execute(delete(influxes).where(influxes.c.at < to_microseconds(influx.at - RECENT)))
    tx.execute(update(quarantine).where(quarantine.c.id > after_row).values(influx=id))


def read_tallies(tx: Connection, now: datetime) -> dict[Channel, list[InfluxCount]]:
    """Those of the recent influxes, newest first."""
    held = select(func.count()).where(quarantine.c.influx == influxes.c.id, ~quarantine.c.discarded)
    query = select(influxes.c.channel, influxes.c.stored, held.scalar_subquery())
    query = query.where(influxes.c.at >= to_microseconds(now - RECENT))
    tallies: dict[Channel, list[InfluxCount]] = {channel: [] for channel in Channel}
    for channel, stored, quarantined in tx.execute(query.order_by(influxes.c.at.desc())).all():
        tallies[channel].append(InfluxCount(stored, quarantined))
    return tallies
