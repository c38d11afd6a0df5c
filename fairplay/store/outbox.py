"""This module stores alerts until they are delivered or given up, and each destination's state.

A destination is the webhook or one chat service. It is stored under a name that is not secret.
"""

import secrets
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from fairplay.records.times import EPOCH
from fairplay.store.schema import alert_destinations as destinations
from fairplay.store.schema import outbox

WEBHOOK = "webhook"  # The name of the signed webhook among the destinations.


class OutboxMessage(NamedTuple):
    id: str
    type: str
    body: str
    attempts: int
    destination: str


class DestinationState(NamedTuple):
    name: str
    failures: int  # The failed attempts since the last delivery.
    gone: bool  # The receiver has answered 410, and gets nothing more.


def set_destinations(tx: Connection, names: Collection[str]) -> None:
    """Keep exactly these destinations, and enable again any that had answered 410 Gone."""
    tx.execute(delete(outbox).where(outbox.c.destination.not_in(names)))
    tx.execute(delete(destinations).where(destinations.c.name.not_in(names)))
    tx.execute(update(destinations).values(gone=False))
    for name in set(names).difference(tx.scalars(select(destinations.c.name))):
        tx.execute(
            insert(destinations).values(name=name, failures=0, paused_until=EPOCH, gone=False)
        )


def read_destinations(tx: Connection) -> list[DestinationState]:
    query = select(*destinations.c[DestinationState._fields])
    return list(map(DestinationState._make, tx.execute(query)))


def add_message(tx: Connection, type: str, body: str, now: datetime) -> None:
    """Queue a copy of the message for each destination that has not answered 410 Gone."""
    message = {"type": type, "body": body, "attempts": 0, "due_at": now}
    for name in tx.scalars(select(destinations.c.name).where(~destinations.c.gone)).all():
        # Receivers drop an id that they have seen, and a counter would repeat after a restore.
        id = f"msg_{secrets.token_hex(16)}"
        tx.execute(insert(outbox).values(id=id, destination=name, **message))


def withdraw_messages(tx: Connection, type: str) -> None:
    tx.execute(delete(outbox).where(outbox.c.type == type))


def due_message(tx: Connection, destination: str, now: datetime) -> OutboxMessage | None:
    """Return the destination's message that has been due longest.

    Return None if no message is due, or if the destination has asked for a pause.
    """
    # A message that was never tried is due even if the clock has gone back since it was written.
    is_due = (outbox.c.attempts == 0) | (outbox.c.due_at <= now)
    row = tx.execute(
        select(*outbox.c[OutboxMessage._fields])
        .join(destinations, destinations.c.name == outbox.c.destination)
        .where(destinations.c.name == destination, destinations.c.paused_until <= now, is_due)
        .order_by(outbox.c.due_at)
        .limit(1)
    ).first()
    return OutboxMessage._make(row) if row else None


def postpone_message(tx: Connection, message: OutboxMessage, until: datetime) -> None:
    """Store the message's count of attempts, and the time of its next attempt."""
    later = update(outbox).values(attempts=message.attempts, due_at=until)
    tx.execute(later.where(outbox.c.id == message.id))


def remove_message(tx: Connection, message: OutboxMessage) -> None:
    tx.execute(delete(outbox).where(outbox.c.id == message.id))


def count_messages(tx: Connection) -> int:
    return tx.execute(select(func.count()).select_from(outbox)).scalar_one()


def note_attempt(tx: Connection, destination: str, *, failed: bool) -> None:
    _change(tx, destination, failures=destinations.c.failures + 1 if failed else 0)


def pause_destination(tx: Connection, destination: str, until: datetime) -> None:
    _change(tx, destination, paused_until=until)


def stop_destination(tx: Connection, destination: str) -> None:
    """Mark the destination as gone, and drop the messages that wait for it."""
    _change(tx, destination, gone=True)
    tx.execute(delete(outbox).where(outbox.c.destination == destination))


def end_waits_after(tx: Connection, limit: datetime, now: datetime) -> None:
    """End at once each retry wait and each pause that would last beyond ``limit``."""
    for column in outbox.c.due_at, destinations.c.paused_until:
        ended = update(column.table).values({column: now})
        tx.execute(ended.where(column > limit))


def _change(tx: Connection, destination: str, **values: object) -> None:
    tx.execute(update(destinations).where(destinations.c.name == destination).values(values))
