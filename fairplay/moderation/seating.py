"""This module asks the stored tables which accounts sat where."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, func, select

from fairplay.moderation.refusals import InvalidError
from fairplay.store.database import in_groups
from fairplay.store.schema import seats, tables
from fairplay.store.voids import NOT_VOID

# A refusal names at most this many ids, so that it stays one short sentence.
_NAMED_IN_A_REFUSAL = 5

# This statement is built once, because a scan runs it for every open case.
_ROWS_SEATING = (
    select(seats.c.table_row)
    .where(seats.c.account.in_(bindparam("accounts")), seats.c.table_row <= bindparam("last_row"))
    .group_by(seats.c.table_row)
    .having(func.count() >= bindparam("least"))
)
_TABLES_SEATING = (
    select(tables.c.table_id)
    .where(tables.c.id.in_(_ROWS_SEATING), NOT_VOID)
    .order_by(tables.c.table_id)
)


def has_played(tx: Connection, account: str) -> bool:
    return tx.scalar(select(seats.c.seat).where(seats.c.account == account).limit(1)) is not None


def require_accounts(tx: Connection, accounts: Collection[str]) -> None:
    """Refuse an empty list, or an account that has no stored table."""
    if not accounts:
        raise InvalidError("no_accounts")
    if unknown := [account for account in accounts if not has_played(tx, account)]:
        raise InvalidError("unknown_accounts", accounts=unknown[:_NAMED_IN_A_REFUSAL])


def require_tables(tx: Connection, table_ids: Collection[str], accounts: Collection[str]) -> None:
    """Refuse a table that is void or not stored, or at which none of these accounts sat."""
    seated = select(tables.c.table_id).join(seats).where(seats.c.account.in_(accounts))
    seated = seated.where(NOT_VOID)
    for group in in_groups(table_ids):
        if wrong := set(group).difference(tx.scalars(seated.where(tables.c.table_id.in_(group)))):
            raise InvalidError("unknown_tables", tables=sorted(wrong)[:_NAMED_IN_A_REFUSAL])


def tables_seating(
    tx: Connection, least: int, accounts: Collection[str], last_row: int
) -> list[str]:
    """Return the tables, up to row ``last_row``, with at least ``least`` of these accounts."""
    given = {"least": least, "accounts": list(accounts), "last_row": last_row}
    return list(tx.scalars(_TABLES_SEATING, given))


def tables_played(tx: Connection, account: str, table_ids: Sequence[str]) -> list[str]:
    """Return those of the tables at which the account sat, in the order given."""
    seated = select(tables.c.table_id).join(seats).where(seats.c.account == account)
    queries = (seated.where(tables.c.table_id.in_(group)) for group in in_groups(table_ids))
    played = {table for query in queries for table in tx.scalars(query)}
    return [table for table in table_ids if table in played]


def games_of(tx: Connection, account: str) -> list[str]:
    """Return the games in which an account has a rated table, whether scanned or not."""
    query = select(tables.c.game).join(seats).where(seats.c.account == account, tables.c.rated)
    return sorted(tx.scalars(query.where(NOT_VOID).distinct()))


def has_tables_since(
    tx: Connection, last_row: int, table_ids: Collection[str], accounts: Collection[str]
) -> bool:
    """Return whether a rated table stored after ``last_row`` has one of these ids or accounts."""
    later = select(tables.c.id).where(tables.c.id > last_row, tables.c.rated).limit(1)
    queries = [later.where(tables.c.table_id.in_(group)) for group in in_groups(table_ids)]
    queries += [
        later.join(seats).where(seats.c.account.in_(group)) for group in in_groups(accounts)
    ]
    return any(tx.scalar(query) is not None for query in queries)
