"""This module tests the items of a JSON array in SQL, on SQLite and on PostgreSQL."""

from typing import Any

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import GenericFunction


class _ArrayItems(GenericFunction[str]):
    """A table with one row for each item of an array. Both databases call its column `value`."""

    name = "json_array_elements_text"
    inherit_cache = True


@compiles(_ArrayItems, "sqlite")
def _on_sqlite(element: _ArrayItems, compiler: SQLCompiler, **options: Any) -> str:
    return f"json_each({compiler.process(element.clauses, **options)})"


def has_any(array: ColumnElement[Any], texts: Select[str] | list[str]) -> ColumnElement[bool]:
    """Return the condition that a JSON array holds one of these texts."""
    items = _ArrayItems(array).table_valued("value")
    return select(items.c.value).where(items.c.value.in_(texts)).correlate_except(items).exists()
