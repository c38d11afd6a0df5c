"""This module cleans text from users so that it can be compared and stored."""

from collections.abc import Iterable

from fairplay.core.addresses import hide_addresses
from fairplay.moderation.refusals import InvalidError
from fairplay.records.fields import storable
from fairplay.records.values import normal_text


def as_id(text: str) -> str:
    """Return an id in the normal form in which ids are stored."""
    return storable(normal_text(text))


def as_ids(texts: Iterable[str]) -> list[str]:
    """Return the ids in normal form, in the order given and without repeats."""
    return list(dict.fromkeys(map(as_id, texts)))


def as_prose(text: str) -> str:
    """Return free text without network addresses, which could never be erased from the audit
    log."""
    return hide_addresses(storable(text))


def as_reason(text: str) -> str:
    """Return the text as `as_prose` does, but refuse a blank one."""
    if not text.strip():
        raise InvalidError("blank_reason")
    return as_prose(text)
