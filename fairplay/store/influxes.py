"""This module counts how many recent records were stored, and how many are still in quarantine.

Records are counted in groups, which the table `influxes` holds. A group is all the records of one
nightly import, of one command, or of one minute of HTTP requests.

A record that arrives again is not counted. Otherwise a growing file that is read every night would
hide its new bad lines among its old good ones.
"""

from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from fairplay.store.schema import influxes, quarantine

# This is longer than a day, so that one night's records stay recent until the next night has run.
RECENT = timedelta(hours=36)


class Channel(StrEnum):
    """The ways in which records arrive."""

    NIGHT = auto()
    COMMAND = auto()
    HTTP = auto()


class RecordGroup(NamedTuple):
    """Records that are counted together: those of a night, a command, or a minute over HTTP."""

    channel: Channel
    at: datetime


class RecordCounts(NamedTuple):
    stored: int
    quarantined: int


def count_in_group(tx: Connection, group: RecordGroup, stored: int, after_row: int) -> None:
    """Add ``stored`` tables to the count of a group of records.

    The quarantine rows with ids above ``after_row`` are assigned to the same group.
    """
    key = {"channel": group.channel.value, "at": group.at}
    added = update(influxes).filter_by(**key).values(stored=influxes.c.stored + stored)
    id = tx.scalar(added.returning(influxes.c.id))
    if id is None:
        id = tx.scalar(insert(influxes).values(**key, stored=stored).returning(influxes.c.id))
        # Old rows are deleted last, or SQLite would reuse an id that quarantine refers to.
        tx.execute(delete(influxes).where(influxes.c.at < group.at - RECENT))
    tx.execute(update(quarantine).where(quarantine.c.id > after_row).values(influx=id))


def read_tallies(tx: Connection, now: datetime) -> dict[Channel, list[RecordCounts]]:
    """Return, for each channel, the counts of its recent groups of records, newest first."""
    held = select(func.count()).where(quarantine.c.influx == influxes.c.id, ~quarantine.c.discarded)
    query = select(influxes.c.channel, influxes.c.stored, held.scalar_subquery())
    query = query.where(influxes.c.at >= now - RECENT)
    tallies: dict[Channel, list[RecordCounts]] = {channel: [] for channel in Channel}
    for channel, stored, quarantined in tx.execute(query.order_by(influxes.c.at.desc())).all():
        tallies[channel].append(RecordCounts(stored, quarantined))
    return tallies
