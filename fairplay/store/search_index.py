"""This module keeps the names and ids that staff search for, in lower case and without accents.

Text is folded in Python, because SQLite and PostgreSQL convert letters to lower case differently,
and neither removes accents without an extension. A change to `folded` needs a migration.
"""

import re
import unicodedata
from collections.abc import Collection, Sequence

from sqlalchemy import Connection, delete, select

from fairplay.store.database import in_groups, insert_rows
from fairplay.store.prepared import PreparedTable, digest_of
from fairplay.store.schema import account_names, folded_table_ids, seats, tables

_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode does not split these letters into a base letter and an accent.
_PLAIN_LETTERS = str.maketrans("øłđħ\N{LATIN SMALL LETTER DOTLESS I}", "oldhi")


def folded(text: str) -> str:
    """Return text in lower case and without accents. Korean syllables stay whole.

    >>> folded("JOSÉ Søren Straße 민준")
    'jose soren strasse 민준'
    """
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)


def index_for_search(tx: Connection, stored: Sequence[PreparedTable]) -> None:
    """Add the accounts, names and ids of tables that have just been stored."""
    names = {(account, name or "") for table in stored for account, name, *_ in table.seats}
    for group in in_groups({account for account, _ in names}):
        known = select(account_names.c.account, account_names.c.name)
        names -= set(map(tuple, tx.execute(known.where(account_names.c.account.in_(group)))))
    rows = [(a, digest_of(name), name, folded(a), folded(name)) for a, name in sorted(names)]
    insert_rows(tx, account_names, rows)

    ids = {table.table_id for table in stored if folded(table.table_id) != table.table_id}
    for group in in_groups(list(ids)):
        indexed = folded_table_ids.c.table_id
        ids.difference_update(tx.scalars(select(indexed).where(indexed.in_(group))))
    insert_rows(tx, folded_table_ids, [(each, digest_of(folded(each))) for each in sorted(ids)])


def accounts_at(tx: Connection, table_ids: Collection[str]) -> set[str]:
    """Return the accounts that sit at the stored tables with these ids."""
    seated = select(seats.c.account).join(tables)
    queries = (seated.where(tables.c.table_id.in_(group)) for group in in_groups(table_ids))
    return {account for query in queries for account in tx.scalars(query)}


def drop_unused_names(tx: Connection, accounts: Collection[str]) -> None:
    """Forget the names of these accounts that no seat has, now that tables have been replaced."""
    same_name = (seats.c.name == account_names.c.name) | (
        seats.c.name.is_(None) & (account_names.c.name == "")
    )
    used = select(seats.c.seat).where(seats.c.account == account_names.c.account, same_name)
    for group in in_groups(accounts):
        tx.execute(delete(account_names).where(account_names.c.account.in_(group), ~used.exists()))
