"""Text from outside, made fit to compare and to store."""

from collections.abc import Iterable

from fairplay.core.addresses import hide_addresses
from fairplay.moderation.refusals import InvalidError
from fairplay.records.fields import storable
from fairplay.records.values import normal_text


def as_id(text: str) -> str:
    return storable(normal_text(text))


def as_ids(texts: Iterable[str]) -> list[str]:
    """In the order given, each once."""
    return list(dict.fromkeys(map(as_id, texts)))


def as_prose(text: str) -> str:
    """Addresses are blanked, since nothing could erase them from a log that is only added to."""
    return hide_addresses(storable(text))


def as_reason(text: str) -> str:
    if not text.strip():
        raise InvalidError("blank_reason")
    return as_prose(text)
