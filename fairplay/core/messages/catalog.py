"""Messages: a key and its values, put into words only when someone reads them."""

import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from functools import cache
from importlib.resources import files
from string import Formatter
from typing import Any, TypedDict

LANGUAGES = ("en", "ko")


class Message(TypedDict):
    """Plain JSON. A value is text, a number, a message, or a list of those."""

    key: str
    values: dict[str, Any]


def message(key: str, /, **values: Any) -> Message:
    return Message(key=key, values=values)


def render(said: Message, language: str = "en", zone: tzinfo = UTC) -> str:
    """Put a message into words. Values are only ever inserted, so users' text stays text.

    >>> render(message("innocent.few_tables", tables=1))
    'The evidence comes from only 1 table.'
    """
    return fill_in(catalog(language)[said["key"]], said["values"], language, zone)


def fill_in(template: str, values: Mapping[str, Any], language: str, zone: tzinfo) -> str:
    """Insert values into a template that is already in the reader's language."""
    return _Wording(language, zone).format(template, **values)


def in_zone(time: datetime, zone: tzinfo) -> datetime:
    """One at the very end of the calendar, as in a suspension for good, stays in its own zone."""
    try:
        return time.astimezone(zone)
    except OverflowError:
        return time


def time_in_words(time: datetime, zone: tzinfo) -> str:
    local = in_zone(time, zone)
    return f"{local:%Y-%m-%d %H:%M} ({local.tzinfo})"


@cache
def catalog(language: str) -> Mapping[str, str]:
    """Templates by ``section.name``. English stands in for one that is not translated."""
    english = {} if language == "en" else catalog("en")
    parts = {
        f"{part}.{key}": text
        for part in ("console", "causes")
        for key, text in read_words(f"{part}_{language}").items()
    }
    return {**english, **read_words(language), **parts}


def read_words(file: str) -> dict[str, str]:
    text = files(__package__).joinpath(f"{file}.toml").read_text("utf-8")
    sections = tomllib.loads(text).items()
    return {f"{section}.{name}": text for section, part in sections for name, text in part.items()}


class _Wording(Formatter):
    """``{n:#table}`` counts a noun. A list reads "a, b and c", or with ``{x:commas}`` "a, b, c".
    ``{at:time}`` takes ISO 8601, and gives the time in the reader's zone."""

    def __init__(self, language: str, zone: tzinfo) -> None:
        self._language, self._zone, self._words = language, zone, catalog(language)

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, dict):
            said = Message(key=value["key"], values=value["values"])
            return render(said, self._language, self._zone)
        if isinstance(value, list):
            *first, last = [self.format_field(item, "") for item in value] or [""]
            if format_spec == "commas" or not first:
                return ", ".join([*first, last])
            return self._words["list.and"].format(first=", ".join(first), last=last)
        if format_spec == "time":
            return time_in_words(datetime.fromisoformat(value), self._zone)
        if format_spec.startswith("#"):
            form = "one" if value == 1 else "many"
            return self._words[f"{form}.{format_spec[1:]}"].format(f"{value:,}")
        return format(value, format_spec)
