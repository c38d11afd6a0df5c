"""Seotda's decisions as spots, and as the inputs of the model."""

from typing import NamedTuple

import numpy as np
import pandas as pd

import seotda
from fairplay._detect.spots import (
    BIG_RAISE,
    DIE,
    MOST_STANDING,
    PASS,
    PLAIN_RAISE,
    QUIT,
    SIZE_CLASSES,
    SMALL_RAISE,
    Floats,
    Ints,
    Spots,
)
from fairplay._records.moves import Moves
from fairplay._replay.deals import Deals, Rows, can_be_weighed, columns_of, read_deals
from fairplay._replay.heads_up import hand_size, heads_up, holdings_of

_CHOICE_BY_ACTION = np.array([DIE, PASS, PASS, PLAIN_RAISE, QUIT, QUIT], np.int8)
_SMALL_BELOW, _BIG_ABOVE = 0.4, 1.25  # A raise, over the pot once the bet is called.
_SIZE_CLASSES = np.append(0, np.geomspace(0.23, 1.4, SIZE_CLASSES - 2))
_USUAL_ANTE = 0.02  # Of the starting chips. It is the stake where there is no ante.
_MOST_POT = 1000.0  # Starting stacks.


class Inputs(NamedTuple):
    """What the seat could see, free of stakes, and the number of the *setting* that it played in:
    its variant, whether it is a rematch, and whether the table is a cash one."""

    values: Floats
    setting: Ints


def room_for(seats: int) -> int:
    """How many columns a value has that is given for each seat, where no table has more."""
    return seotda.MAX_SEATS if seats <= seotda.MAX_SEATS else seotda.MAX_LOGGED_SEATS


def read_spots(
    moves: Moves, tables: pd.DataFrame, width: int | None = None
) -> tuple[Spots, Inputs]:
    """Each decision that can be weighed, and what the model is told about it.

    ``tables`` has the row of `Site.tables` for each of ``moves.table_ids``.
    """
    seats = np.arange(width or room_for(tables["seats"].max()), dtype=np.int16)
    deals = read_deals(columns_of(moves.hands), len(seats))
    d, deal = _usable(columns_of(moves.decisions), deals)
    rows, seat = np.arange(len(deal)), d["seat"]
    me = 1 << seat
    rivals = (d["live"] & ~me).astype(np.int16)
    is_rival = (rivals[:, None] >> seats & 1).astype(np.bool_)
    rival_count = np.bitwise_count(rivals).astype(np.float32)

    odds, first_row = heads_up(d["variant"])
    cards = deals.cards.astype(np.int32)[deal] & d["dealt"].astype(np.int32)[:, None]
    held, shown = holdings_of(cards), holdings_of(cards & d["face_up"].astype(np.int32)[:, None])
    first_row = first_row.astype(np.int16)[:, None]
    held_row = held + first_row
    own = held_row[rows, seat]
    seems, ahead = odds.against[own[:, None], shown], odds.against[own[:, None], held]
    against_rivals = np.where(is_rival, seems, np.float32(1))
    chance, worst = against_rivals.prod(1), against_rivals.min(1)

    prospects = np.ones(held.shape, np.float32)
    for rival in seats:
        there = np.flatnonzero(is_rival[:, rival])
        against = odds.against[held_row[there], shown[there, rival, None]]
        against[:, rival] = 1
        prospects[there] *= against
    # A last rival has nobody else to beat, so its hand is set against unknown cards.
    prospects = np.where(is_rival & (rival_count == 1)[:, None], odds.blind[held_row], prospects)

    start, standings, leader = _standings(deals, tables["seats"].to_numpy())
    stake = _stakes(deals, start)[deal]
    pot = np.where(d["pot"] > 0, d["pot"], stake)
    to_call = np.minimum(d["owed"], d["stack"])
    price = to_call / (pot + to_call)
    size = (d["spent"] - d["owed"]) / (pot + d["owed"])
    all_in = d["spent"] == d["stack"]
    choice = _CHOICE_BY_ACTION[d["action"]]
    raised = choice == PLAIN_RAISE
    choice[raised & (size < _SMALL_BELOW)] = SMALL_RAISE
    choice[raised & (size > _BIG_ABOVE)] = BIG_RAISE

    # No round of a cash table is known to be its last.
    cash = tables["cash"].to_numpy(np.bool_)[d["table"]]
    rounds = tables["rounds"].to_numpy()[d["table"]]
    to_come = hand_size(d["variant"]) - np.bitwise_count(cards[rows, seat])
    spots = Spots(
        table=tables.index.to_numpy(np.int32)[d["table"]],
        move=d["move"].astype(np.int32),
        seat=seat.astype(np.int8),
        choice=choice,
        can_raise=(d["stack"] > d["owed"]) & (d["funded"] != me),
        seated=tables["seats"].to_numpy(np.int8)[d["table"]],
        rivals=rivals,
        raisers=d["raisers"].astype(np.int16),
        acted=d["acted"].astype(np.int16),
        bettor=d["bettor"].astype(np.int8),
        last_street=to_come == 0,
        progress=np.where(cash, 0.5, (d["round"] + 1) / rounds).astype(np.float32),
        rounds_left=np.where(cash, 3, np.minimum(rounds - d["round"] - 1, 3)).astype(np.int8),
        size_class=np.digitize(size, _SIZE_CLASSES).astype(np.int8) * (raised & ~all_in),
        pot=np.minimum(d["pot"] / start[deal], _MOST_POT).astype(np.float32),
        standings=standings[deal],
        leader=leader[deal],
        strength=chance ** (1 / rival_count),
        ahead=ahead,
        surprise=ahead - seems,
        hidden_strength=odds.blind[held_row] - odds.blind[shown + first_row],
        prospects=prospects,
    )
    variant, rematch = deals.variant[deal], d["rematch"] > 0
    values = (
        *(chance, spots.strength, worst, odds.blind[own], odds.rank[own]),
        np.where(d["bettor"] >= 0, seems[rows, d["bettor"]], worst),
        *(price, chance - price, d["owed"] > 0, spots.can_raise, spots.last_street),
        *(np.log(rival_count), rival_count == 1, np.count_nonzero(deals.cards, 1)[deal]),
        *(np.minimum(d["raises"], 3), d["raisers"] & me > 0, d["acted"] == 0),
        *(np.bitwise_count(d["raisers"] & rivals), np.bitwise_count(rivals & ~d["acted"])),
        *(to_call / d["stack"], pot / (pot + d["stack"]), d["paid"] / pot, np.log(pot / stake)),
        *(spots.progress, spots.rounds_left, spots.standing),
        deals.before[deal, seat] / np.maximum(deals.before.max(1), 1)[deal],
        # These never vary under the rule book.
        *(variant == 1, variant == 2, rematch, cash, to_come > 1),
        *(np.minimum(d["street"], 3) - spots.last_street, (d["owed"] > 0) & (d["bettor"] < 0)),
        *(shown[rows, seat] > 0, d["pot"] == 0),
    )
    setting = 4 * variant + 2 * rematch + cash
    return spots, Inputs(np.array(values, np.float32).T, setting)


def _usable(decisions: Rows, deals: Deals) -> tuple[Rows, Ints]:
    """The decisions that can be weighed, and the row of each one's deal."""
    deal = deals.row_of(decisions)
    keep = can_be_weighed(decisions, deals, deal)
    if keep.all():
        return decisions, deal
    return {name: column[keep] for name, column in decisions.items()}, deal[keep]


def _standings(deals: Deals, seats: Ints) -> tuple[Floats, Floats, Ints]:
    """For each deal: the chips that a seat began the table with, each seat's standing, and the
    leader. They go by chips won, since a stack may have been bought."""
    first = deals.table.searchsorted(deals.table)
    stacks = deals.before[first]
    start = np.maximum(stacks.sum(1), 1) / np.maximum(np.count_nonzero(stacks, 1), 1)
    won = (deals.after - deals.before) * (deals.rematch == 0)[:, None]
    earlier = np.cumsum(won, 0) - won
    net = earlier[deals.opening] - earlier[first]
    is_seat = np.arange(net.shape[1]) < seats[deals.table, None]
    chips = np.where(is_seat, start[:, None] + net, -np.inf)
    leading = chips > np.sort(chips)[:, -2:-1]
    standings = np.clip(chips / start[:, None], 0, MOST_STANDING).astype(np.float32)
    return start, standings, np.where(leading.any(1), leading.argmax(1), -1).astype(np.int8)


def _stakes(deals: Deals, start: Floats) -> Floats:
    """For each deal, its round's ante."""
    ante = deals.sunk.max(1)[deals.opening]
    return np.where(ante > 0, ante, _USUAL_ANTE * start)
