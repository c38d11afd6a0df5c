"""This module converts the values that a database returns into the text of cells."""

import re
from datetime import timedelta
from decimal import Decimal

_NUMBER = re.compile(r"-?[0-9]{1,40}(?:\.[0-9]{1,40})?")
# A decimal number with more digits than this keeps its exponent, so that its text stays short.
_MAX_DIGITS = 40


def cell_of(value: object) -> str:
    """Return a value as text without surrounding spaces. NULL becomes empty text."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape").strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()


def plain_cell_of(value: object) -> str:
    """Return a value as text that is the same whatever the type of its column.

    Do not use this for an id, because it drops the trailing zeros of a decimal number.

    >>> [plain_cell_of(v) for v in (Decimal("500.000"), timedelta(seconds=14.8), ["3G", None])]
    ['500', '14.8', '[3G,null]']
    """
    if value is None:
        return ""
    if type(value) is int or type(value) is str:
        return str(value).strip()
    if isinstance(value, list):
        return f"[{','.join(plain_cell_of(each) or 'null' for each in value)}]"
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        value = Decimal(repr(value))
    if isinstance(value, Decimal) and abs(value.adjusted()) < _MAX_DIGITS:
        text = f"{value:f}"
        return text.rstrip("0").removesuffix(".") if "." in text else text
    return cell_of(value)


def number_in(cell: str) -> int | Decimal | None:
    """Return the number in a cell, or None, so that 10 sorts after 9 in a text column too."""
    if not _NUMBER.fullmatch(cell):
        return None
    return Decimal(cell) if "." in cell else int(cell)


def items_in(cell: str) -> list[str | None]:
    """Split an array, a JSON list, or text with spaces or commas into its items.

    >>> items_in('["3G", null]'), items_in("{3G,NULL}"), items_in("3G 8G"), items_in("5,,7")
    (['3G', None], ['3G', None], ['3G', '8G'], ['5', None, '7'])
    """
    inner = cell[1:-1].strip() if cell[:1] + cell[-1:] in ("[]", "{}") else cell
    items = (item.strip('"') for item in re.split(r" ?, ?| ", " ".join(inner.split())))
    return [None if item.lower() in ("", "null") else item for item in items] if inner else []
