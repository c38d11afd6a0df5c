"""The webhook's messages, from when they are written until they are delivered or given up."""

import secrets
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from fairplay.records.times import to_microseconds
from fairplay.store.schema import outbox, webhook


class OutboxMessage(NamedTuple):
    id: str
    type: str
    body: str
    attempts: int


def add_message(tx: Connection, type: str, body: str, now: datetime) -> None:
    # Receivers drop an id that they have seen, and a counter would repeat after a restore.
    id = f"msg_{secrets.token_hex(16)}"
    tx.execute(insert(outbox).values((id, type, body, 0, to_microseconds(now))))


def withdraw_messages(tx: Connection, type: str) -> None:
    tx.execute(delete(outbox).where(outbox.c.type == type))


def due_message(tx: Connection, now: datetime) -> OutboxMessage | None:
    due = select(*outbox.c[OutboxMessage._fields]).where(outbox.c.due_at <= to_microseconds(now))
    row = tx.execute(due.order_by(outbox.c.due_at).limit(1)).first()
    return OutboxMessage._make(row) if row else None


def put_off(tx: Connection, message: OutboxMessage, now: datetime, wait: timedelta) -> None:
    later = update(outbox).values(attempts=message.attempts, due_at=to_microseconds(now + wait))
    tx.execute(later.where(outbox.c.id == message.id))


def remove_message(tx: Connection, message: OutboxMessage) -> None:
    tx.execute(delete(outbox).where(outbox.c.id == message.id))


def count_messages(tx: Connection) -> int:
    return tx.execute(select(func.count()).select_from(outbox)).scalar_one()


def note_attempt(tx: Connection, *, failed: bool) -> None:
    tx.execute(update(webhook).values(failures=webhook.c.failures + 1 if failed else 0))


def failures_in_a_row(tx: Connection) -> int:
    return tx.scalar(select(webhook.c.failures)) or 0
