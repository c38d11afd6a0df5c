"""Finding accounts, and an account's tables."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select

from fairplay._moderation.access import Actor, Permission
from fairplay._moderation.desk import Desk
from fairplay._moderation.pages import Page, Window, read_page
from fairplay._moderation.texts import as_id
from fairplay._records.times import from_microseconds
from fairplay._store.database import reading
from fairplay._store.schema import seats, tables

_MOST_MATCHES = 12


class Placed(NamedTuple):
    account: str
    rank: int


@dataclass(frozen=True, slots=True)
class PlayedTable:
    table_id: str
    game: str
    ended_at: datetime
    places: list[Placed]  # The winner first.


class Matches(NamedTuple):
    accounts: list[str]
    table_id: str | None


def search_site(desk: Desk, text: str, *, by: Actor) -> Matches:
    """A few accounts with this in their id or name, an exact id first; and the table of this id."""
    by.require(Permission.READ_CASES)
    text, account = as_id(text).strip(), select(seats.c.account).distinct()
    alike = seats.c.account.icontains(text, autoescape=True)
    alike |= seats.c.name.icontains(text, autoescape=True)
    with reading(desk.db) as tx:
        exact = list(tx.scalars(account.where(seats.c.account == text)))
        others = sorted(tx.scalars(account.where(alike).limit(_MOST_MATCHES)))
        table_id = tx.scalar(select(tables.c.table_id).where(tables.c.table_id == text))
    return Matches(list(dict.fromkeys(exact + others)), table_id)


def list_tables_of(desk: Desk, account: str, window: Window, *, by: Actor) -> Page[PlayedTable]:
    """The last to be stored first."""
    by.require(Permission.READ_CASES)
    query = select(tables).join(seats).where(seats.c.account == as_id(account))
    with reading(desk.db) as tx:
        page = read_page(tx, query, tables.c.id, window, lambda row: row, descending=True)
        found = {
            row.id: PlayedTable(row.table_id, row.game, from_microseconds(row.ended_at), [])
            for row in page.items
        }
        seated = select(seats).where(seats.c.table_row.in_(found))
        for seat in tx.execute(seated.order_by(seats.c.rank, seats.c.seat)):
            found[seat.table_row].places.append(Placed(seat.account, seat.rank))
    return Page(list(found.values()), page.next)
