"""Posting the outbox's messages, signed as Standard Webhooks. No transaction is open meanwhile."""

import asyncio
import logging
from datetime import UTC, datetime, timedelta

import httpx
from standardwebhooks import Webhook

from fairplay.core.settings import WebhookSettings
from fairplay.store import outbox
from fairplay.store.database import reading, writing
from fairplay.store.workspace import Workspace

_ANSWER_SECONDS = 15
_CLAIM = timedelta(minutes=1)  # If a service dies in an attempt, the next is made after this.
_BACKOFF = [  # Three days in all.
    *(timedelta(seconds=5), timedelta(minutes=1), timedelta(minutes=5), timedelta(minutes=30)),
    *(timedelta(hours=hours) for hours in (2, 5, 10, 14, 20, 24)),
]

_log = logging.getLogger("fairplay.webhook")


def post_due_message(workspace: Workspace, now: datetime) -> None:
    """One attempt at most, so that a service which is stopping waits for no more."""
    db = workspace.db
    with reading(db) as tx:
        if outbox.due_message(tx, now) is None:
            return
    with writing(db) as tx:
        if (message := outbox.due_message(tx, now)) is None:  # Another service was first.
            return
        message = message._replace(attempts=message.attempts + 1)
        outbox.put_off(tx, message, now, _CLAIM)

    failure = asyncio.run(_post(workspace.settings.webhook, message))

    again = failure is not None and message.attempts <= len(_BACKOFF)
    with writing(db) as tx:
        outbox.note_attempt(tx, failed=failure is not None)
        if again:
            outbox.put_off(tx, message, now, _BACKOFF[message.attempts - 1])
        else:
            outbox.remove_message(tx, message)
    fields = {"message": message.id, "type": message.type, "attempt": message.attempts}
    if failure is None:
        _log.info("webhook delivered", extra={"fields": fields})
    elif again:
        _log.warning("webhook failed", extra={"fields": fields | {"reason": failure}})
    else:
        _log.error("webhook given up", extra={"fields": fields | {"reason": failure}})


async def _post(settings: WebhookSettings, message: outbox.OutboxMessage) -> str | None:
    """Why it failed, if it did. Never in the error's words: a chat room's URL is its password."""
    at = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(settings.secret).sign(message.id, at, message.body),
    }
    try:
        # httpx's own limits are for each read, so an answer that trickles could outlast the claim.
        async with (
            asyncio.timeout(_ANSWER_SECONDS),
            httpx.AsyncClient(timeout=None) as client,
            client.stream("POST", settings.url, content=message.body, headers=headers) as answer,
        ):
            return None if answer.is_success else f"status {answer.status_code}"
    except Exception as error:  # Also a wrong proxy or certificate file, which must be counted.
        return type(error).__name__
