"""This module defines messages and renders them in English or Korean.

A message is a key and its values. It is put into words only when someone reads it.
"""

import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any, TypedDict

LANGUAGES = ("en", "ko")


class Message(TypedDict):
    """A message as plain JSON. Each value is text, a number, a message, or a list of those."""

    key: str
    values: dict[str, Any]


def message(key: str, /, **values: Any) -> Message:
    return Message(key=key, values=values)


def render(said: Message, language: str = "en", zone: tzinfo = UTC) -> str:
    """Put a message into words. Values are only inserted, so users' text is never interpreted.

    >>> render(message("innocent.few_tables", tables=1))
    'The evidence comes from only 1 table.'
    """
    return fill_in(catalog(language)[said["key"]], said["values"], language, zone)


def fill_in(template: str, values: Mapping[str, Any], language: str, zone: tzinfo) -> str:
    """Insert values into a template that is already in the reader's language."""
    parts = []
    for text, name, format_spec in _pieces(template):
        parts.append(text)
        if name is not None:
            parts.append(_in_words(values[name], format_spec, language, zone))
    return "".join(parts)


def in_zone(time: datetime, zone: tzinfo) -> datetime:
    """Return the time in a zone. A time at the end of the calendar, as in a permanent suspension,
    cannot be converted and keeps its own zone.
    """
    try:
        return time.astimezone(zone)
    except OverflowError:
        return time


def time_in_words(time: datetime, zone: tzinfo) -> str:
    local = in_zone(time, zone)
    return f"{local:%Y-%m-%d %H:%M} ({local.tzinfo})"


@cache
def catalog(language: str) -> Mapping[str, str]:
    """Return a language's templates by ``section.name``. A missing one falls back to English."""
    english = {} if language == "en" else catalog("en")
    causes = {f"causes.{key}": text for key, text in read_words(f"causes_{language}").items()}
    return {**english, **read_words(language), **causes}


def read_words(file: str) -> dict[str, str]:
    """Return the templates of one catalog file, by ``section.name``."""
    text = files(__package__).joinpath(f"{file}.toml").read_text("utf-8")
    sections = tomllib.loads(text).items()
    return {f"{section}.{name}": text for section, part in sections for name, text in part.items()}


@cache
def _pieces(template: str) -> list[tuple[str, str | None, str]]:
    """Split a template into its plain texts, each with the name and the format of the next value.

    The result is cached, because one page of the queue fills in hundreds of templates.
    """
    return [(text, name, spec or "") for text, name, spec, _ in Formatter().parse(template)]


def _in_words(value: Any, format_spec: str, language: str, zone: tzinfo) -> str:
    """Format one value, as `format` does but with some extra format specifications.

    ``{n:#table}`` gives a count with its noun. A list reads "a, b and c", or "a, b, c" with
    ``{x:commas}``, or "a b c" with ``{x:sentences}``. ``{at:time}`` takes a time in ISO 8601, and
    shows it in the reader's zone.
    """
    if isinstance(value, dict):
        return fill_in(catalog(language)[value["key"]], value["values"], language, zone)
    if isinstance(value, list):
        *first, last = [_in_words(item, "", language, zone) for item in value] or [""]
        if format_spec == "sentences":
            return " ".join([*first, last])
        if format_spec == "commas" or not first:
            return ", ".join([*first, last])
        return catalog(language)["list.and"].format(first=", ".join(first), last=last)
    if format_spec == "time":
        return time_in_words(datetime.fromisoformat(value), zone)
    if format_spec.startswith("#"):
        form = "one" if value == 1 else "many"
        return catalog(language)[f"{form}.{format_spec[1:]}"].format(f"{value:,}")
    return format(value, format_spec)
