"""This module builds the frames of what each seat won and of who paid whom, by replaying tables."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import pandas as pd
from sqlalchemy import Connection, select

from fairplay.pipeline.frames.columns import NUMBER, TEXT, TIME, WHOLE, YES_NO, frame_of
from fairplay.pipeline.frames.filters import CheckedFilters
from fairplay.records.play import Play
from fairplay.replay.payouts import payments
from fairplay.replay.steps import net_by_round
from fairplay.store.prepared import unpack_play
from fairplay.store.schema import plays, seats, tables

_TABLE = {"table_id": TEXT, "ended_at": TIME, "cash": YES_NO}
_CHIPS = _TABLE | {"account": TEXT, "net": WHOLE}
_FLOWS = {"giver": TEXT, "taker": TEXT, "chips": NUMBER, "net": NUMBER, "tables": WHOLE}


class _Played(NamedTuple):
    table: dict[str, object]
    accounts: list[str]
    play: Play
    round_nets: list[list[int]]


def read_chips(tx: Connection, checked: CheckedFilters) -> pd.DataFrame:
    wanted = None if checked.accounts is None else set(checked.accounts)
    rows = (
        played.table | {"account": account, "net": sum(nets[at] for nets in played.round_nets)}
        for played in _replayed(tx, checked)
        for at, account in enumerate(played.accounts)
        if wanted is None or account in wanted
    )
    return frame_of(rows, _CHIPS).sort_values(["ended_at", "table_id"], ignore_index=True)


def read_flows(tx: Connection, checked: CheckedFilters) -> pd.DataFrame:
    wanted = None if checked.accounts is None else set(checked.accounts)
    paid: dict[tuple[str, str], float] = {}
    met: Counter[tuple[str, str]] = Counter()
    for _, accounts, play, round_nets in _replayed(tx, checked):
        here = set()
        for giver, taker, chips in payments(play, round_nets):
            here.add(pair := (accounts[giver], accounts[taker]))
            paid[pair] = paid.get(pair, 0) + chips
        met.update(here)
    rows = (
        {"giver": giver, "taker": taker, "chips": chips, "tables": met[giver, taker]}
        | {"net": chips - paid.get((taker, giver), 0)}
        for (giver, taker), chips in sorted(paid.items())
        if wanted is None or giver in wanted or taker in wanted
    )
    return frame_of(rows, _FLOWS).sort_values(
        "net", ascending=False, kind="stable", ignore_index=True
    )


def _replayed(tx: Connection, checked: CheckedFilters) -> Iterator[_Played]:
    chosen = select(tables.c.id).where(tables.c.batch.is_not(None), *checked.of_tables(tx))
    seated = select(seats.c.table_row, seats.c.account).where(seats.c.table_row.in_(chosen))
    found = tx.execute(seated.order_by(seats.c.table_row, seats.c.seat))
    accounts = {row: [seat[1] for seat in own] for row, own in groupby(found, lambda s: s[0])}
    query = chosen.add_columns(plays.c.packed, *(tables.c[name] for name in _TABLE))
    query = query.join(plays, plays.c.id == tables.c.play).order_by(tables.c.id)
    for row, packed, *table in tx.execute(query.execution_options(yield_per=1000)):
        play, own = unpack_play(packed), accounts[row]
        yield _Played(
            dict(zip(_TABLE, table, strict=True)), own, play, [*net_by_round(play, len(own))]
        )
