"""This module chooses the type of each column in the Parquet files that Fairplay writes for users.

A warehouse appends each file to the earlier ones. The type that Arrow would infer for a nested
value depends on the rows that happen to be in the file, so nested values are JSON text, apart from
a few lists of ids.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import pyarrow as pa

_LISTS_OF_TEXT = {"accounts", "kinds", "sanctioned", "tables"}
_TIMES = {"at", "until", "first", "last"}  # A name that ends in "_at" is a time too.
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)


def nested_column(name: str, values: Sequence[Any]) -> pa.Array:
    """Return a column of lists or dictionaries, as lists of text or else as JSON text."""
    if name in _LISTS_OF_TEXT:
        with suppress(pa.ArrowException):
            return pa.array(values, pa.list_(pa.string()))
    return _text_column([None if value is None else _ENCODER.encode(value) for value in values])


def listed_column(name: str, values: Sequence[Any]) -> pa.Array:
    """Return a column of a command's listing, whose values are those that its JSON has."""
    kinds = {type(value) for value in values} - {type(None)}
    if (name in _TIMES or name.endswith("_at")) and kinds <= {str}:
        with suppress(ValueError):
            times = [None if text is None else datetime.fromisoformat(text) for text in values]
            return pa.array(times, pa.timestamp("us", "UTC"))
    if kinds and all(issubclass(kind, str) for kind in kinds):
        return _text_column(values)
    if kinds <= {bool} or kinds <= {int, float}:
        with suppress(OverflowError, pa.ArrowException):  # A number does not fit in 64 bits.
            return pa.array(values)
    return nested_column(name, values)


def _text_column(texts: Sequence[str | None]) -> pa.Array:
    """Return a column of text. A lone surrogate, which UTF-8 cannot hold, is escaped."""
    encoded = [None if text is None else text.encode(errors="backslashreplace") for text in texts]
    return pa.array(encoded, pa.string())
