"""This module searches for accounts, and lists an account's tables."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import false, select, tuple_

from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import Page, PageRequest, cut_page
from fairplay.moderation.texts import as_id
from fairplay.store.database import reading
from fairplay.store.schema import seats, tables
from fairplay.store.voids import NOT_VOID
from fairplay.store.workspace import Workspace


class Placed(NamedTuple):
    account: str
    rank: int


@dataclass(frozen=True, slots=True)
class PlayedTable:
    table_id: str
    game: str
    ended_at: datetime
    places: list[Placed]  # The winner comes first.
    void: bool


class Matches(NamedTuple):
    accounts: list[str]
    more: bool  # Whether other accounts match too.
    table_id: str | None


def search_site(workspace: Workspace, text: str, most: int, *, by: Actor) -> Matches:
    """Find the accounts whose id or name contains the text, and the table with exactly that id.

    An account with exactly that id comes first.
    """
    by.require(Permission.READ_CASES)
    text, account = as_id(text).strip(), select(seats.c.account).distinct()
    alike = seats.c.account.icontains(text, autoescape=True)
    alike |= seats.c.name.icontains(text, autoescape=True)
    with reading(workspace.db) as tx:
        exact = list(tx.scalars(account.where(seats.c.account == text)))
        others = list(tx.scalars(account.where(alike).order_by(seats.c.account).limit(most + 1)))
        table_id = tx.scalar(select(tables.c.table_id).where(tables.c.table_id == text))
    found = list(dict.fromkeys(exact + others))
    return Matches(found[:most], len(found) > most, table_id)


def list_tables_of(
    workspace: Workspace,
    account: str,
    paging: PageRequest,
    *,
    by: Actor,
    opponent: str | None = None,
    game: str | None = None,
) -> Page[PlayedTable]:
    """List an account's tables, with the latest first."""
    by.require(Permission.READ_CASES)
    query = select(tables, (~NOT_VOID).label("void")).join(seats)
    query = query.where(seats.c.account == as_id(account))
    if opponent is not None:
        theirs = seats.alias()
        query = query.where(
            tables.c.id.in_(select(theirs.c.table_row).where(theirs.c.account == as_id(opponent)))
        )
    if game is not None:
        query = query.where(tables.c.game == as_id(game))
    order = tables.c.ended_at, tables.c.id
    with reading(workspace.db) as tx:
        if paging.after is not None:
            last = tx.execute(select(*order).where(tables.c.id == paging.after)).first()
            query = query.where(tuple_(*order) < tuple(last) if last else false())
        query = query.order_by(*(key.desc() for key in order))
        page = cut_page(tx, query, tables.c.id, paging.limit, lambda row: row)
        found = {
            row.id: PlayedTable(row.table_id, row.game, row.ended_at, [], row.void)
            for row in page.items
        }
        seated = select(seats).where(seats.c.table_row.in_(found))
        for seat in tx.execute(seated.order_by(seats.c.rank, seats.c.seat)):
            found[seat.table_row].places.append(Placed(seat.account, seat.rank))
    return Page(list(found.values()), page.next)
