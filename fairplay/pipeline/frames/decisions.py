"""This module builds the frame of betting decisions: who did what, while holding which cards."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sqlalchemy import select

import seotda
from fairplay.detection.data import seotda_game
from fairplay.detection.stats.arrays import Ints
from fairplay.moderation.cases.cited_moves import site_call_model
from fairplay.pipeline.frames.columns import NUMBER, TEXT, TIME, WHOLE, YES_NO, frame_of, read_frame
from fairplay.pipeline.frames.filters import CheckedFilters
from fairplay.pipeline.move_cache import load_batches
from fairplay.records.moves import Moves
from fairplay.replay.calling import CallModel
from fairplay.replay.deals import (
    ACTIONS,
    are_judged,
    can_be_weighed,
    cards_of,
    columns_of,
    read_deals,
)
from fairplay.replay.readings import read_transfers, showdown_chance
from fairplay.replay.situations import read_situations
from fairplay.store.database import reading
from fairplay.store.schema import seats, tables
from fairplay.store.workspace import Workspace

_CHIPS = ("spent", "owed", "pot", "stack")
_DECISIONS = (
    {"table_id": TEXT, "ended_at": TIME}
    | dict.fromkeys(("move", "round", "street", "seat"), WHOLE)
    | {"account": TEXT, "action": TEXT}
    | dict.fromkeys((*_CHIPS, "rivals"), WHOLE)
    | dict.fromkeys(("bettor", "cards", "shown", "hand"), TEXT)
    | {"strength": NUMBER, "variant": TEXT, "rematch": WHOLE, "judged": YES_NO}
)
_ODDS = {"win_chance": NUMBER, "cost": NUMBER}
_TABLE = {"table_id": TEXT, "ended_at": TIME, "batch": WHOLE, "cash": YES_NO, "rounds": WHOLE}


def read_decisions(workspace: Workspace, checked: CheckedFilters, *, odds: bool) -> pd.DataFrame:
    with reading(workspace.db) as tx:
        query = select(*(tables.c[name] for name in _TABLE), seats.c.seat, seats.c.account)
        query = query.join(seats).where(tables.c.batch.is_not(None))
        # All seats of the selected tables are read, because any of them may be the bettor.
        rows = select(tables.c.id).where(*checked.of_tables(tx)).correlate(None)
        types = _TABLE | {"seat": WHOLE, "account": TEXT}
        seated = read_frame(tx, query.where(tables.c.id.in_(rows)), types, "table_id", "seat")
    first = np.flatnonzero(seated["seat"] == 0)
    played = seated.iloc[first].assign(first=first, seats=np.diff(first, append=len(seated)))
    played.index = pd.RangeIndex(len(played))
    by_id, accounts = pd.Index(played["table_id"]), seated["account"].to_numpy()

    empty = frame_of([], _DECISIONS | _ODDS if odds else _DECISIONS)
    parts, calls = [], site_call_model(workspace) if odds else None
    for moves in load_batches(workspace, played):
        part = _in_words(moves, played.iloc[by_id.get_indexer(pd.Index(moves.table_ids))], accounts)
        if checked.accounts is not None:
            part = part[part["account"].isin(checked.accounts)]
        parts.append(
            (_with_odds(part, moves, calls) if calls else part).astype(empty.dtypes.to_dict())
        )
    whole = pd.concat(parts)[empty.columns] if parts else empty
    return whole.sort_values(["ended_at", "table_id", "move"], ignore_index=True)


def _in_words(moves: Moves, played: pd.DataFrame, accounts: Any) -> pd.DataFrame:
    """Turn move rows into readable columns.

    ``played`` has a row for each table of ``moves``. Its column ``first`` is the position in
    ``accounts`` of that table's first seat.
    """
    made, deals = columns_of(moves.decisions), read_deals(columns_of(moves.hands))
    deal = deals.row_of(made)
    cards = deals.cards[deal, made["seat"]] & made["dealt"]
    weighed, strength = can_be_weighed(made, deals, deal), np.full(len(deal), np.nan)
    strength[weighed] = seotda_game.read_decisions(moves, played)[0].strength
    at = played.iloc[made["table"]].reset_index(drop=True)
    return pd.DataFrame({name: made[name] for name in ("move", "seat", "rematch", *_CHIPS)}).assign(
        table_id=at["table_id"],
        ended_at=at["ended_at"],
        round=made["round"] + 1,
        street=made["street"] + 1,
        account=accounts[at["first"] + made["seat"]],
        action=np.array(ACTIONS)[made["action"]],
        rivals=np.bitwise_count(made["live"]) - 1,
        bettor=np.where(made["bettor"] < 0, np.array(None), accounts[at["first"] + made["bettor"]]),
        cards=_named(_format, cards),
        shown=_named(_format, cards & made["face_up"]),
        hand=np.where(
            deals.known[deal], _named(_hand, cards << 2 | made["variant"]), np.array(None)
        ),
        strength=strength,
        variant=np.array(seotda.VARIANTS)[deals.variant[deal]],
        judged=are_judged(made, deals, deal),
    )


def _named(name: Callable[[int], str | None], keys: Ints) -> Any:
    """Apply ``name`` to each key, calling it only once for each distinct key."""
    codes, distinct = pd.factorize(keys)
    return np.array([name(int(key)) for key in distinct], object)[codes]


def _format(mask: int) -> str | None:
    return seotda.format_cards(cards_of(mask)) or None


def _hand(key: int) -> str | None:
    """Name a hand. The two lowest bits of ``key`` hold the variant, and the rest the card mask."""
    cards, variant = cards_of(key >> 2), seotda.VARIANTS[key & 3]
    return seotda.hand_of(cards, variant).name if cards[1:] and variant != "other" else None


def _with_odds(part: pd.DataFrame, moves: Moves, calls: CallModel) -> pd.DataFrame:
    """Add the chance of winning and the cost to each decision whose ``judged`` column is true."""
    made, deals = columns_of(moves.decisions), read_deals(columns_of(moves.hands))
    weighed = np.flatnonzero(can_be_weighed(made, deals, deals.row_of(made)))
    judged = part.index[part["judged"]]
    situations = read_situations(moves).take(weighed.searchsorted(judged))
    chances = [showdown_chance(situations, row).value for row in range(len(situations))]
    return part.assign(
        win_chance=pd.Series(chances, judged, float),
        cost=pd.Series(read_transfers(situations, calls).cost, judged),
    )
