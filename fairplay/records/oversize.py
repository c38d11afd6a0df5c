"""This module shortens records that a player has made too large, for example by a long nickname.

Without it, a player could keep a table in quarantine, where no detector examines it.
"""

import re
from itertools import islice

from fairplay.records.limits import CUT_TEXT_CHARACTERS, MAX_RECORD_BYTES

# These are the optional fields of a seat whose values a player can choose.
PLAYER_FIELDS = ("name", "device", "ip", "identity")

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_PLAYER_KEY = f'"(?:{"|".join(PLAYER_FIELDS)})"' + r"\s*:\s*"
_SHORTENED_PART = re.compile(
    rf"(?P<key>{_PLAYER_KEY})(?:(?P<container>(?=[\[{{]))|-?[0-9][0-9.eE+-]{{100,}})|{_STRING}"
)
_START_OF_STRING = re.compile(rf'"(?:\\u[0-9a-fA-F]{{4}}|\\.|[^"\\]){{{CUT_TEXT_CHARACTERS}}}')
_STRING_OR_BRACKETS = re.compile(rf"{_STRING}|(?P<opening>[\[{{]+)|(?P<closing>[\]}}]+)")
# Skipping a list or an object stops after this many strings and brackets, to bound the time.
_MAX_SKIPPED_TOKENS = 1_000_000


def is_too_large(text: str) -> bool:
    return len(text if text.isascii() else text.encode(errors="replace")) > MAX_RECORD_BYTES


def cut_cell(cell: str) -> str:
    """Cut a cell of a sheet or a query that is longer than any field may be."""
    return cell[:CUT_TEXT_CHARACTERS]


def shorten_json(text: str) -> str:
    """Cut the long strings in a JSON record, and empty any oversize value that a player chose.

    In the `PLAYER_FIELDS`, a list, an object or a very long number becomes an empty list. The
    function stops early once the result is certain to be too large.

    >>> shorten_json('{"name": [[1, "]"], {}], "rank": [1]}')
    '{"name": [], "rank": [1]}'
    """
    parts: list[str] = []
    position = size = 0
    while size <= MAX_RECORD_BYTES and (match := _SHORTENED_PART.search(text, position)):
        kept, end = match[0], match.end()
        if match["container"] is not None:
            if (container_end := end_of_container(text, end)) is None:
                break
            kept, end = match["key"] + "[]", container_end
        elif match["key"]:
            kept = match["key"] + "[]"
        elif len(kept) > CUT_TEXT_CHARACTERS and (start := _START_OF_STRING.match(kept)):
            kept = start[0] + '"'
        parts.append(text[position : match.start()] + kept)
        size += len(parts[-1])
        position = end
    return "".join(parts) + text[position:]


def end_of_container(text: str, start: int) -> int | None:
    """Return the position after the JSON list or object at ``start``, or None if it has no end."""
    depth = 0
    for token in islice(_STRING_OR_BRACKETS.finditer(text, start), _MAX_SKIPPED_TOKENS):
        if token["opening"]:
            depth += len(token[0])
        elif token["closing"]:
            if len(token[0]) >= depth:
                return token.start() + depth
            depth -= len(token[0])
    return None
