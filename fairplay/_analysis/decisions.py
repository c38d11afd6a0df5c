"""Betting decisions in words: who did what, holding which cards."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

import seotda
from fairplay._analysis.columns import NUMBER, TEXT, TIME, WHOLE, frame_of, read_frame
from fairplay._analysis.filters import Choice
from fairplay._detect.seotda_game import read_move, read_spots
from fairplay._detect.spots import Ints
from fairplay._records.moves import Moves
from fairplay._scan.batches import load_batches
from fairplay._scan.workspace import Workspace
from fairplay._store.database import reading
from fairplay._store.schema import seats, tables

_ACTIONS = np.array(["die", "check", "call", "raise", "quit"])  # As `seotda.Trace` numbers them.
_CHIPS = ("spent", "owed", "pot", "stack")
_DECISIONS = (
    {"table_id": TEXT, "ended_at": TIME}
    | dict.fromkeys(("move", "round", "street", "seat"), WHOLE)
    | {"account": TEXT, "action": TEXT}
    | dict.fromkeys((*_CHIPS, "rivals"), WHOLE)
    | dict.fromkeys(("bettor", "cards", "shown", "hand"), TEXT)
    | {"strength": NUMBER}
)
_ODDS = {"win_chance": NUMBER, "cost": NUMBER}
_TABLE = {"table_id": TEXT, "ended_at": TIME, "batch": WHOLE, "ante": WHOLE, "rounds": WHOLE}


def read_decisions(workspace: Workspace, choice: Choice, *, odds: bool) -> pd.DataFrame:
    with reading(workspace.db) as tx:
        query = select(*(tables.c[name] for name in _TABLE), seats.c.seat, seats.c.account)
        query = query.join(seats).where(tables.c.batch.is_not(None))
        # Every seat of the chosen tables, because the bettor may be anybody.
        rows = select(tables.c.id).where(*choice.of_tables(tx)).correlate(None)
        types = _TABLE | {"seat": WHOLE, "account": TEXT}
        seated = read_frame(tx, query.where(tables.c.id.in_(rows)), types, "table_id", "seat")
    first = np.flatnonzero(seated["seat"] == 0)
    played = seated.iloc[first].assign(first=first, seats=np.diff(first, append=len(seated)))
    played.index = pd.RangeIndex(len(played))
    by_id, accounts = pd.Index(played["table_id"]), seated["account"].to_numpy()

    empty = frame_of([], _DECISIONS | _ODDS if odds else _DECISIONS)
    parts = []
    for moves in load_batches(workspace, played):
        part = _in_words(moves, played.iloc[by_id.get_indexer(pd.Index(moves.table_ids))], accounts)
        if choice.accounts is not None:
            part = part[part["account"].isin(choice.accounts)]
        parts.append((_with_odds(part, moves) if odds else part).astype(empty.dtypes.to_dict()))
    whole = pd.concat(parts)[empty.columns] if parts else empty
    return whole.sort_values(["ended_at", "table_id", "move"], ignore_index=True)


def _in_words(moves: Moves, played: pd.DataFrame, accounts: Any) -> pd.DataFrame:
    """``played`` has a row for each table of ``moves``, with its ``first`` place in accounts."""
    made = moves.decisions.astype(np.int64)
    keys = ["table", "round", "seat"]
    held = made[keys].merge(moves.hands.astype(np.int64), how="left", on=keys)
    cards = (held["cards"] | held["third"] * made["street"]).to_numpy()
    at = played.iloc[made["table"].to_numpy()].reset_index(drop=True)
    return made[["move", "seat", *_CHIPS]].assign(
        table_id=at["table_id"],
        ended_at=at["ended_at"],
        round=made["round"] + 1,
        street=made["street"] + 1,
        account=accounts[at["first"] + made["seat"]],
        action=_ACTIONS[made["action"]],
        rivals=np.bitwise_count(made["live"]) - 1,
        bettor=np.where(made["bettor"] < 0, np.array(None), accounts[at["first"] + made["bettor"]]),
        cards=_named(cards, seotda.format_cards),
        shown=_named(held["shown"].to_numpy(), seotda.format_cards),
        hand=_named(cards, lambda own: seotda.hand_of(own).name),
        strength=read_spots(moves, played)[0].strength,
    )


def _named(masks: Ints, name: Callable[[list[seotda.Card]], str]) -> Any:
    codes, distinct = pd.factorize(masks)
    deck = range(len(seotda.DECK))
    return np.array([name([card for card in deck if mask >> card & 1]) for mask in distinct])[codes]


def _with_odds(part: pd.DataFrame, moves: Moves) -> pd.DataFrame:
    positions = moves.decisions["table"].to_numpy()[part.index]
    readings = [read_move(moves, *which) for which in zip(positions, part["move"], strict=True)]
    return part.assign(
        win_chance=[reading.chance for reading in readings],
        cost=[reading.cost for reading in readings],
    )
