"""This module builds the frames of tables, seats and pairs. The database filters and counts."""

from typing import Any

import pandas as pd
from sqlalchemy import Connection, Select, func, select

from fairplay.detection.data.meetings import MAX_PAIRED_SEATS
from fairplay.pipeline.frames.columns import TEXT, TIME, WHOLE, YES_NO, read_frame
from fairplay.pipeline.frames.filters import CheckedFilters
from fairplay.store.schema import SAME_SEAT, origins, seats, tables

_TABLE = {"table_id": TEXT, "game": TEXT, "rated": YES_NO, "ended_at": TIME}
_TABLES = _TABLE | {"started_at": TIME, "seats": WHOLE, "has_moves": YES_NO}
_STAKES = {"ante": WHOLE, "rounds": WHOLE}
_LOGGED = {"cash": YES_NO, "variants": TEXT}
_SEATS = _TABLE | {"seat": WHOLE, "account": TEXT, "name": TEXT, "rank": WHOLE}
_ALIASES = {"address": TEXT, "device": TEXT}
_PAIRS = {
    "account": TEXT,
    "opponent": TEXT,
    "tables": WHOLE,
    "ahead": WHOLE,
    "level": WHOLE,
    "behind": WHOLE,
    "same_address": WHOLE,
    "same_device": WHOLE,
    "first_met": TIME,
    "last_met": TIME,
}

_TABLE_COLUMNS = [tables.c[name] for name in _TABLE]
_counted = seats.alias()
_SIZE = select(func.count()).where(_counted.c.table_row == tables.c.id).scalar_subquery()


def read_tables(tx: Connection, checked: CheckedFilters) -> pd.DataFrame:
    stakes = (func.nullif(tables.c[name], 0) for name in _STAKES)
    has_moves = tables.c.batch.is_not(None)
    query = select(*_TABLE_COLUMNS, tables.c.started_at, _SIZE, has_moves, *stakes)
    query = query.add_columns(tables.c.cash, tables.c.variants).where(*checked.of_tables(tx))
    found = read_frame(tx, query, _TABLES | _STAKES | _LOGGED, "ended_at", "table_id")
    return found.astype(dict.fromkeys(_STAKES, "Int64"))


def read_seats(tx: Connection, checked: CheckedFilters) -> pd.DataFrame:
    query = _chosen_seats(tx, checked).add_columns(
        *(*_TABLE_COLUMNS, seats.c.seat, seats.c.account, seats.c.name, seats.c.rank),
        *(origins.c.address_alias, origins.c.device_alias, seats.c.net, origins.c.identity_alias),
    )
    types = _SEATS | _ALIASES | {"net": WHOLE, "identity": TEXT}
    return read_frame(tx, query, types, "ended_at", "table_id", "seat").astype({"net": "Int64"})


def read_pairs(tx: Connection, checked: CheckedFilters, min_tables: int) -> pd.DataFrame:
    other, its = seats.alias(), origins.alias()
    query = (
        _chosen_seats(tx, checked)
        .join(other, (other.c.table_row == tables.c.id) & (other.c.seat != seats.c.seat))
        .outerjoin(its, (its.c.table_row == other.c.table_row) & (its.c.seat == other.c.seat))
        .add_columns(
            *(seats.c.account, other.c.account, func.count()),
            func.count().filter(seats.c.rank < other.c.rank),
            func.count().filter(seats.c.rank == other.c.rank),
            func.count().filter(seats.c.rank > other.c.rank),
            func.count().filter(origins.c.address_alias == its.c.address_alias),
            func.count().filter(origins.c.device_alias == its.c.device_alias),
            *(func.min(tables.c.ended_at), func.max(tables.c.ended_at)),
        )
        .where(_SIZE <= MAX_PAIRED_SEATS)
        .group_by(seats.c.account, other.c.account)
        .having(func.count() >= int(min_tables))
    )
    pairs = read_frame(tx, query, _PAIRS, "account", "opponent")
    return pairs.sort_values("tables", ascending=False, kind="stable", ignore_index=True)


def _chosen_seats(tx: Connection, checked: CheckedFilters) -> Select[Any]:
    joined = tables.join(seats).outerjoin(origins, SAME_SEAT)
    return select().select_from(joined).where(*checked.of_seats(tx))
