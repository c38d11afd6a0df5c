"""This module defines the column type of every stored time.

A time is stored as a count of microseconds since the start of 1970 in UTC. SQLite and PostgreSQL
store, compare and return such a count alike, for any year.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Dialect, TypeDecorator, type_coerce
from sqlalchemy.sql import operators

from fairplay.records.times import from_microseconds, to_microseconds

_ARITHMETIC = (
    operators.add,
    operators.sub,
    operators.mul,
    operators.truediv,
    operators.floordiv,
    operators.mod,
    operators.neg,
)


class Time(TypeDecorator[datetime]):
    """A column that accepts only datetimes with a time zone, and returns datetimes in UTC."""

    impl = BigInteger
    cache_ok = True

    class Comparator(TypeDecorator.Comparator[datetime]):
        def operate(self, op: Any, *other: Any, **options: Any) -> ColumnElement[Any]:
            # The difference of two times would otherwise be returned as a time in 1970.
            if op in _ARITHMETIC:
                raise TypeError("a time column allows no arithmetic; use microseconds(column)")
            return super().operate(op, *other, **options)

    comparator_factory = Comparator

    def process_bind_param(self, value: object, dialect: Dialect) -> int | None:
        if value is None:
            return None
        if not isinstance(value, datetime) or value.utcoffset() is None:
            raise TypeError(f"a time column takes a datetime with a time zone, not {value!r}")
        return to_microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else from_microseconds(value)


def microseconds(time: ColumnElement[Any]) -> ColumnElement[int]:
    """Return a time column as its stored count, for arithmetic and for code that works in bulk.

    The SQL does not change, so an index on the column is still used.
    """
    return type_coerce(time, BigInteger)


def unconverted(column: ColumnElement[Any]) -> ColumnElement[Any]:
    """Return a time column as `microseconds` does, and any other column as it is."""
    return microseconds(column) if isinstance(column.type, Time) else column
