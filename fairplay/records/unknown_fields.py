"""This module checks whether a JSON field that Fairplay does not know may exclude some tables."""

import json
from collections.abc import Callable, Iterable, Iterator

import msgspec

from fairplay.records.entries import JsonText
from fairplay.records.exclusions import MarkerEvidence
from fairplay.records.fields import scalar_text
from fairplay.records.options import ReadOptions
from fairplay.records.record import SourceError
from fairplay.records.schema import TABLE_FIELDS
from fairplay.records.sheets.titles import is_among

# This decoder finds a record's top-level keys without parsing their values, which is fast.
_TOP_LEVEL = msgspec.json.Decoder(dict[str, msgspec.Raw])
# Records with unknown fields are held back in blocks of this size until the fields are judged.
_HELD_RECORDS = 5000
_HELD_CHARACTERS = 16 << 20
# The start of a file is always held back, so that nothing is stored from a small refused file.
_ALWAYS_HELD_CHARACTERS = 1 << 17
# These limits bound the work for a file whose keys or values are unusual.
_MAX_FIELDS = 200
_MAX_VALUE_BYTES = 250


def check_unknown_fields(
    entries: Iterable[JsonText], options: ReadOptions, warn: Callable[[str], object] | None = None
) -> Iterator[JsonText]:
    """Yield the records, and raise `SourceError` if an unknown field may mark some as not counting.

    If ``warn`` is given, such a field gives a warning instead. That suits the body of an HTTP
    request, whose sender cannot give options that say what the field means.
    """
    fields = _UnknownFields(options)
    held: list[JsonText] = []
    size = released_size = 0

    def release() -> Iterator[JsonText]:
        for name, evidence, line, value in fields.suspects():
            if warn is None:
                raise SourceError(evidence.question("field", line, value))
            warn(f'the field {name!r:.50} is ignored; send "rated": false if a table is unrated')
            fields.forget(name)
        yield from held
        held.clear()

    try:
        for entry in entries:
            fields.add(entry)
            held.append(entry)
            size += entry.size
            is_full = len(held) >= _HELD_RECORDS or size - released_size >= _HELD_CHARACTERS
            if is_full or (size > _ALWAYS_HELD_CHARACTERS and not fields.evidence):
                yield from release()
                released_size = size
    except SourceError:
        yield from release()  # The records before a break in the file are still good.
        raise
    yield from release()


class _UnknownFields:
    """This class collects the values of the unknown top-level fields in one file."""

    def __init__(self, options: ReadOptions) -> None:
        self.evidence: dict[str, MarkerEvidence] = {}
        self._options = options
        self._skipped = set(TABLE_FIELDS)
        self._tables = 0
        self._rated_is_given = False

    def add(self, entry: JsonText) -> None:
        try:
            fields = _TOP_LEVEL.decode(entry.text)
        except (ValueError, RecursionError, msgspec.DecodeError):
            return  # A worker will report what is wrong with this record.
        if "seats" not in fields:
            return
        self._tables += 1
        self._rated_is_given |= "rated" in fields
        for name in fields.keys() - self._skipped:
            if len(fields[name]) > _MAX_VALUE_BYTES or self._is_settled(name):
                continue
            value = scalar_text(json.loads(bytes(fields[name]), strict=False))
            if value and (name in self.evidence or len(self.evidence) < _MAX_FIELDS):
                if name not in self.evidence:
                    # A forfeit does not make a table unrated here. Otherwise a player could hide a
                    # table by leaving it.
                    self.evidence[name] = MarkerEvidence(
                        name, self._options, applies_forfeits=False
                    )
                self.evidence[name].add(entry.line, value)
                self.evidence[name].filled_tables += 1

    def suspects(self) -> Iterator[tuple[str, MarkerEvidence, int, str]]:
        """Yield the name, evidence, line and value of each field that may exclude tables."""
        for name, evidence in sorted(self.evidence.items()):
            if found := evidence.suspect_value(self._tables, rated_is_given=self._rated_is_given):
                yield name, evidence, *found

    def _is_settled(self, name: str) -> bool:
        options = self._options
        return is_among(name, (*options.ignore, *(title for title, _ in options.unrated)))

    def forget(self, name: str) -> None:
        del self.evidence[name]
        self._skipped.add(name)
