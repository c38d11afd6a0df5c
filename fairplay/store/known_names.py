"""This module notices a new account or game whose name looks like one that is already stored.

Each name is looked up through an index, so the cost does not grow with the number of tables.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias

from sqlalchemy import Connection, select

from fairplay.records.look_alikes import look_alike_key
from fairplay.store.database import in_groups, insert_rows
from fairplay.store.prepared import PreparedTable, digest_of
from fairplay.store.schema import known_names

NameKind: TypeAlias = Literal["account", "game"]


class LookAlike(NamedTuple):
    """A new ``name``, first seen at ``table_id``, that looks like the ``earlier`` one."""

    kind: NameKind
    earlier: str
    name: str
    table_id: str


def register_names(tx: Connection, tables: Sequence[PreparedTable]) -> list[LookAlike]:
    """Remember the accounts and games of new tables, and return the new look-alikes."""
    accounts: dict[str, str] = {}
    games: dict[str, str] = {}
    for table in tables:
        games.setdefault(table.game, table.table_id)
        for account, *_ in table.seats:
            accounts.setdefault(account, table.table_id)
    return [*_register(tx, "account", accounts), *_register(tx, "game", games)]


def _register(
    tx: Connection, kind: NameKind, first_table: Mapping[str, str]
) -> Iterator[LookAlike]:
    names, of_kind = known_names.c, known_names.c.kind == kind
    for group in in_groups(first_table):
        known = set(tx.scalars(select(names.name).where(of_kind, names.name.in_(group))))
        key_of = {name: digest_of(look_alike_key(name)) for name in group if name not in known}
        if not key_of:
            continue
        alike = select(names.key, names.name).where(names.key.in_(key_of.values()), of_kind)
        name_of = dict(tx.execute(alike).all())
        for name, key in key_of.items():
            if (earlier := name_of.setdefault(key, name)) != name:
                yield LookAlike(kind, earlier, name, first_table[name])
        insert_rows(tx, known_names, [(kind, name, key) for name, key in key_of.items()])
