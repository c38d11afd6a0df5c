"""The discrepancies of the stored tables."""

from sqlalchemy import Connection, func, select

from fairplay._records.summary import DiscrepancyCause
from fairplay._store.schema import discrepancies, tables

_BILLION = 10**9


def read_discrepancies(tx: Connection) -> list[DiscrepancyCause]:
    """By cause, the commonest first, each with the first that was stored."""
    found = discrepancies.c
    alike, first_row = (found.kind, found.favoured, found.paid), func.min(found.table_row)
    # Summed in two parts, since SQLite refuses a sum that outgrows 64 bits.
    sums = func.sum(found.chips // _BILLION), func.sum(found.chips % _BILLION)
    groups = select(*alike, func.count(), *sums, first_row).group_by(*alike)
    places = select(tables.c.table_id, found.round, found.move).join_from(discrepancies, tables)
    causes = []
    for kind, favoured, paid, count, billions, rest, row in tx.execute(
        groups.order_by(func.count().desc(), first_row, *alike)
    ).all():
        these = found.kind == kind, found.favoured == favoured, found.paid == paid
        first = places.where(found.table_row == row, *these).order_by(found.round).limit(1)
        chips = int(billions) * _BILLION + int(rest)
        causes.append(
            DiscrepancyCause(kind, favoured, paid, count, chips, *tx.execute(first).one())
        )
    return causes
