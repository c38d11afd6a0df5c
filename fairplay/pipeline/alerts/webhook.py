"""This module posts a message to the webhook, with a Standard Webhooks signature."""

import asyncio
import time
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus

import httpx
from standardwebhooks import Webhook

from fairplay.core.settings import WebhookSettings
from fairplay.pipeline.alerts.delivery import LONGEST_WAIT, DeliveryFailure, Destination
from fairplay.store.outbox import WEBHOOK, OutboxMessage

_ANSWER_SECONDS = 15  # An attempt fails if the receiver takes longer than this to answer.


def webhook_destination(settings: WebhookSettings) -> Destination:
    return Destination(WEBHOOK, lambda message: asyncio.run(_post(settings, message)))


async def _post(settings: WebhookSettings, message: OutboxMessage) -> DeliveryFailure | None:
    at, began = datetime.now(UTC), time.monotonic()
    headers = {
        "content-type": "application/json",
        "webhook-id": message.id,
        "webhook-timestamp": str(int(at.timestamp())),
        "webhook-signature": Webhook(settings.secret).sign(message.id, at, message.body),
    }
    try:
        # The timeouts of httpx apply to each read, so they would not stop an answer that arrives a
        # few bytes at a time.
        async with (
            asyncio.timeout(_ANSWER_SECONDS),
            httpx.AsyncClient(timeout=None) as client,
            client.stream("POST", settings.url, content=message.body, headers=headers) as answer,
        ):
            if answer.is_success:
                return None
    except Exception as error:  # A wrong proxy or certificate file must count as a failure too.
        # The error's text is left out, because it may quote the URL, which may hold a secret.
        return DeliveryFailure(type(error).__name__)
    wait = _requested_wait(answer.headers.get("retry-after", ""), datetime.now(UTC))
    # The receiver counts from its answer, and the outbox counts from the start of the attempt.
    taken = timedelta(seconds=time.monotonic() - began)
    return DeliveryFailure(
        f"status {answer.status_code}",
        retry_after=wait + taken if wait else None,
        gone=answer.status_code == HTTPStatus.GONE,
    )


def _requested_wait(header: str, now: datetime) -> timedelta | None:
    """Read a Retry-After header, which holds seconds or a date. Return None if it holds neither."""
    if header.isdecimal():
        return timedelta(seconds=min(float(header), LONGEST_WAIT.total_seconds()))
    try:
        date = parsedate_to_datetime(header)
    except (ValueError, OverflowError):
        return None
    return max(date.replace(tzinfo=date.tzinfo or UTC) - now, timedelta())
