"""This module searches for accounts, and lists an account's tables."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import false, select, tuple_

from fairplay.moderation.access.conflicts import hidden_cases
from fairplay.moderation.access.roles import Actor, Permission
from fairplay.moderation.pages import Page, PageRequest, cut_page
from fairplay.moderation.searching import case_number, matching_accounts, matching_table
from fairplay.moderation.texts import as_id
from fairplay.store.case_schema import cases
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
    case_id: int | None


NO_MATCHES = Matches([], False, None, None)


def search_site(workspace: Workspace, text: str, most: int, *, by: Actor) -> Matches:
    """Find the accounts whose id or name contains the text, and the table or case that it names.

    An account with exactly that id comes first.
    """
    by.require(Permission.READ_CASES)
    text = as_id(text).strip()
    with reading(workspace.db) as tx:
        matches = set(tx.scalars(matching_accounts(text)))
        found = sorted(matches, key=lambda account: (account != text, account))
        case_id = tx.scalar(select(cases.c.id).where(cases.c.id == case_number(text)))
        if case_id in hidden_cases(tx, by):
            case_id = None
        return Matches(found[:most], len(found) > most, matching_table(tx, text), case_id)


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
