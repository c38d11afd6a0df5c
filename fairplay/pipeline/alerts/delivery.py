"""This module delivers the outbox's messages, and retries those that fail.

No database transaction is open while a message is being sent.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Engine

from fairplay.store import outbox
from fairplay.store.database import reading, writing

# No retry waits longer than this, whatever a receiver asks for.
LONGEST_WAIT = timedelta(hours=24)
# If a service dies during an attempt, another service makes the next attempt after this long.
_CLAIM = timedelta(minutes=1)
# These are the waits after the first failure, the second, and so on. They add up to three days.
_RETRY_WAITS = [
    timedelta(seconds=5),
    *(timedelta(minutes=minutes) for minutes in (1, 5, 30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20)),
    LONGEST_WAIT,
]

_log = logging.getLogger("fairplay.webhook")


@dataclass(frozen=True, slots=True)
class DeliveryFailure:
    """Why an attempt failed. ``reason`` is logged, so it must not quote a URL or an answer."""

    reason: str
    retry_after: timedelta | None = None  # The receiver asks to be left alone for this long.
    gone: bool = False  # The receiver wants no more messages.


@dataclass(frozen=True, slots=True)
class Destination:
    """The webhook or one chat service. ``send`` returns None if the message was delivered."""

    name: str
    send: Callable[[outbox.OutboxMessage], DeliveryFailure | None]


def deliver_due_message(db: Engine, destination: Destination, now: datetime) -> None:
    """Make at most one attempt, so that a service which is stopping does not wait for more."""
    if (message := _claim_due_message(db, destination.name, now)) is None:
        return
    failure = destination.send(message)

    will_retry = failure is not None and not failure.gone and message.attempts <= len(_RETRY_WAITS)
    with writing(db) as tx:
        outbox.note_attempt(tx, destination.name, failed=failure is not None)
        if will_retry:
            outbox.postpone_message(tx, message, now + _RETRY_WAITS[message.attempts - 1])
        else:
            outbox.remove_message(tx, message)
        if failure and failure.gone:
            outbox.stop_destination(tx, destination.name)
        elif failure and failure.retry_after:
            pause = min(failure.retry_after, LONGEST_WAIT)
            outbox.pause_destination(tx, destination.name, now + pause)
    _log_attempt(message, failure, will_retry)


def _claim_due_message(db: Engine, destination: str, now: datetime) -> outbox.OutboxMessage | None:
    """Count an attempt at the next due message, and keep other services from sending it too."""
    with reading(db) as tx:  # Usually nothing is due, and the write lock is not needed.
        if outbox.due_message(tx, destination, now) is None:
            return None
    with writing(db) as tx:
        if message := outbox.due_message(tx, destination, now):
            message = message._replace(attempts=message.attempts + 1)
            outbox.postpone_message(tx, message, now + _CLAIM)
    return message


def _log_attempt(
    message: outbox.OutboxMessage, failure: DeliveryFailure | None, will_retry: bool
) -> None:
    fields = {
        "destination": message.destination,
        "message": message.id,
        "type": message.type,
        "attempt": message.attempts,
    }
    if failure is None:
        level, outcome = logging.INFO, "delivered"
    else:
        fields["reason"] = failure.reason
        level = logging.WARNING if will_retry else logging.ERROR
        outcome = "failed" if will_retry else "gone" if failure.gone else "given up"
    channel = "webhook" if message.destination == outbox.WEBHOOK else "chat"
    _log.log(level, f"{channel} {outcome}", extra={"fields": fields})
