"""This module normalises single values, and formats them for error messages."""

import json
import unicodedata
from typing import Any

from fairplay.records.causes import RefusalCode
from fairplay.records.record import InvalidRecordError

# These are the ways in which a cell can say yes or no.
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "예", "네", "o"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "아니오", "아니요", "x"), False),
}
_LARGEST_EXACT_FLOAT = 2**53


def normal_text(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def plain_cell(cell: str) -> str:
    """Return a cell in normal form. A long cell is cut, since normalising takes quadratic time."""
    return normal_text(cell[:2048])


def whole(value: Any) -> Any:
    """Return a float such as 3.0 as an integer. Any other value is returned unchanged."""
    is_whole = type(value) is float and value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT
    return int(value) if is_whole else value


def quoted(value: object) -> str:
    """Return a short form of a value for a message. A list or an object is only named."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value) if isinstance(value, bool | None) else repr(value)
    return text if len(text) <= 50 else f"{text[:47]}..."


def wrong(
    key: str, wanted: str, value: object, cause: RefusalCode | None = None
) -> InvalidRecordError:
    """Return the error for a field that is missing, or whose value is not of the wanted kind."""
    if value is None:
        return InvalidRecordError(cause or "missing_field", f"{key} is missing")
    return InvalidRecordError(
        cause or "wrong_value", f"{key} must be {wanted}, not {quoted(value)}"
    )
