"""Single JSON values: their normal form, and how a refusal shows them."""

import json
import unicodedata
from typing import Any

from fairplay.records.causes import RefusalCode
from fairplay.records.record import InvalidRecordError

_LARGEST_EXACT_FLOAT = 2**53


def normal_text(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def plain_cell(cell: str) -> str:
    """A cell to compare with others. Normalising takes quadratic time, so a long one is cut."""
    return normal_text(cell[:2048])


def whole(value: Any) -> Any:
    """3.0 as 3, since many programs write every number so. Anything else is left as it is."""
    is_whole = type(value) is float and value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT
    return int(value) if is_whole else value


def quoted(value: object) -> str:
    """A value as a message shows it: short, and without the contents of a list or an object."""
    if isinstance(value, dict | list):
        return "an object" if isinstance(value, dict) else "a list"
    text = json.dumps(value) if isinstance(value, bool | None) else repr(value)
    return text if len(text) <= 50 else f"{text[:47]}..."


def wrong(
    key: str, wanted: str, value: object, cause: RefusalCode | None = None
) -> InvalidRecordError:
    if value is None:
        return InvalidRecordError(cause or "missing_field", f"{key} is missing")
    return InvalidRecordError(
        cause or "wrong_value", f"{key} must be {wanted}, not {quoted(value)}"
    )
