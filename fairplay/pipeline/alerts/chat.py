"""This module sends a message's text to chat services through Apprise, the `chat` extra.

A chat service's URL holds its password, so no error or log line may quote one.
"""

import hashlib
import json
import logging
from functools import partial
from typing import TYPE_CHECKING

from fairplay.core.errors import SettingsError
from fairplay.core.settings import ChatSettings
from fairplay.pipeline.alerts.delivery import DeliveryFailure, Destination
from fairplay.store.outbox import OutboxMessage

if TYPE_CHECKING:
    from apprise import Apprise

# These libraries quote URLs and answers in their warnings.
_SILENCED_LOGGERS = ("apprise", "urllib3")


def chat_destinations(settings: ChatSettings) -> list[Destination]:
    """Return a destination for each URL. Raise `SettingsError` if Apprise cannot use one."""
    if not settings.urls:
        return []
    try:
        from apprise import Apprise, AppriseAsset
    except ImportError:
        raise SettingsError("chat.urls needs Apprise: install Fairplay's `chat` extra") from None
    for name in _SILENCED_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    # Without image URLs, no message makes a chat client load Apprise's icons from the web.
    sender = AppriseAsset(
        app_id="Fairplay", app_desc="Fairplay", image_url_mask="", image_url_logo=""
    )
    destinations = {}
    for position, url in enumerate(settings.urls, 1):
        service = Apprise(asset=sender)
        if not service.add([url]):  # Apprise would split a bare string at its commas.
            raise SettingsError(
                f"chat.urls: Apprise does not recognise URL number {position}. It should look like"
                " discord://WEBHOOK_ID/WEBHOOK_TOKEN or mmosts://HOST/TOKEN"
            )
        name = f"chat-{hashlib.sha256(url.encode()).hexdigest()[:8]}"
        destinations[name] = Destination(name, partial(_send, service, position))
    return list(destinations.values())


def _send(service: "Apprise", position: int, message: OutboxMessage) -> DeliveryFailure | None:
    # The text is declared as plain, so that Apprise escapes it for a service that reads HTML.
    if service.notify(body=json.loads(message.body)["text"], body_format="text"):
        return None
    return DeliveryFailure(f"URL number {position} of chat.urls did not accept the message")
