"""This module remembers which sheet first gave each table that has a derived id.

Two sheets that hold the same players and result for one day may describe one game or two.
Fairplay stores one game, and uses this record to tell the user so.
"""

from collections.abc import Iterable

from sqlalchemy import Engine, insert, select

from fairplay.records.fields import storable
from fairplay.store.database import in_groups, writing
from fairplay.store.schema import sheet_sources


def record_source(db: Engine, table_ids: Iterable[str], source: str) -> dict[str, str]:
    """Record ``source`` for each table that has no source yet.

    Return the first source of each table that was already recorded from a different one.
    """
    source = storable(source)
    elsewhere: dict[str, str] = {}
    for group in in_groups(table_ids):
        with writing(db) as tx:
            query = select(sheet_sources).where(sheet_sources.c.table_id.in_(group))
            known = {row.table_id: row.source for row in tx.execute(query)}
            new = [{"table_id": each, "source": source} for each in group if each not in known]
            if new:
                tx.execute(insert(sheet_sources), new)
        elsewhere |= {table_id: first for table_id, first in known.items() if first != source}
    return elsewhere
