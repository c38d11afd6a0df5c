"""This module reads long lists one page at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec
from pydantic import ConfigDict, with_config
from sqlalchemy import BigInteger, ColumnElement, Connection, Row, Select, literal

_Item = TypeVar("_Item")


class PageRequest(NamedTuple):
    """The page to read. ``after`` is the ``next`` value of the previous page."""

    limit: int = 100
    after: int | None = None


FIRST_PAGE = PageRequest()
EVERYTHING = PageRequest(limit=10**9)


def _drop_title(schema: dict[str, Any]) -> None:
    """Drop the title "Page", under which client generators would confuse all the kinds of page."""
    schema.pop("title", None)


# When a route returns a page, pydantic converts each item to the type that the route declares.
@with_config(ConfigDict(revalidate_instances="always", json_schema_extra=_drop_title))
@dataclass(frozen=True, slots=True)
class Page(Generic[_Item]):
    """One page of a list. To get the following page, pass `next` as `after`."""

    items: list[_Item]
    next: int | None


def read_page(
    tx: Connection,
    query: Select[Any],
    key: ColumnElement[int],
    paging: PageRequest,
    item: Callable[[Row[Any]], _Item],
    *,
    descending: bool = False,
) -> Page[_Item]:
    """Read one page of a query, sorted by ``key``. The query must select that column."""
    if paging.after is not None:
        # A client may send a number that is too large for the key's column.
        after = literal(paging.after, BigInteger)
        query = query.where(key < after if descending else key > after)
    query = query.order_by(key.desc() if descending else key)
    return cut_page(tx, query, key, paging.limit, item)


def cut_page(
    tx: Connection,
    ordered: Select[Any],
    key: ColumnElement[int],
    limit: int,
    item: Callable[[Row[Any]], _Item],
) -> Page[_Item]:
    """Read the first ``limit`` rows of a sorted query, and note whether more rows follow."""
    rows = tx.execute(ordered.limit(limit + 1)).all()
    last = rows[limit - 1]._mapping[key] if len(rows) > limit else None
    return Page([item(row) for row in rows[:limit]], last)


def row_as(kind: type[_Item]) -> Callable[[Any], _Item]:
    """Return a function that turns a row into this dataclass."""

    def convert(row: Any) -> _Item:
        fields = {str(name): value for name, value in row._asdict().items()}
        return msgspec.convert(fields, kind)

    return convert
