"""This module turns Seotda moves into `Decisions`, and into the inputs of the choice network."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import seotda
from fairplay.detection import priors
from fairplay.detection.data.decisions import (
    BIG_RAISE,
    FOLD,
    PASS,
    QUIT,
    RAISE,
    SIZE_CLASSES,
    SMALL_RAISE,
    Decisions,
    Inputs,
)
from fairplay.detection.data.scoreboard import read_scoreboard, recent_shares
from fairplay.detection.stats.arrays import Floats, Ints
from fairplay.records.moves import Moves
from fairplay.replay.deals import (
    ACTIONS,
    Deals,
    Rows,
    can_be_weighed,
    columns_of,
    earlier_sums,
    read_deals,
)
from fairplay.replay.heads_up import hand_size, heads_up, holdings_of

_CHOICE_BY_ACTION = np.array([FOLD, PASS, PASS, RAISE, QUIT, FOLD], np.int8)
_MOST_DEPTH = 10  # Larger ratios of chips make no difference to any test.
_MOST_ZEROS = 15  # Amounts have fewer digits than this.
_SIZE_CLASSES = np.append(0, np.geomspace(0.23, 1.4, SIZE_CLASSES - 2))


def room_for(seats: int) -> int:
    """Return how many seat columns the arrays need, if the largest table has this many seats."""
    return seotda.MAX_SEATS if seats <= seotda.MAX_SEATS else seotda.MAX_LOGGED_SEATS


def read_decisions(
    moves: Moves, tables: pd.DataFrame, width: int | None = None
) -> tuple[Decisions, Inputs]:
    """Return each decision that `can_be_weighed` accepts, and the network's inputs for it.

    ``tables`` has the row of `SiteArrays.tables` for each of ``moves.table_ids``.
    """
    seats = np.arange(width or room_for(tables["seats"].max()), dtype=np.int16)
    deals = read_deals(columns_of(moves.hands), len(seats))
    every = columns_of(moves.decisions)
    d, deal = _usable({**every, "last_digit": _last_digits(every, len(seats))}, deals)
    rows, seat = np.arange(len(deal)), d["seat"]
    me = 1 << seat
    rivals = (d["live"] & ~me).astype(np.int16)
    is_rival = (rivals >> seats[:, None] & 1).astype(np.bool_).T
    rival_count = np.bitwise_count(rivals).astype(np.float32)

    odds, first_row = heads_up(d["variant"])
    cards = _rows_of(deals.cards.astype(np.int32), deal) & d["dealt"].astype(np.int32)[:, None]
    held, shown = (holdings_of(each).T for each in (cards.T, cards.T & d["face_up"]))
    first_row = first_row.astype(np.int16)[:, None]
    held_row = held + first_row
    own = held_row[rows, seat]
    own_odds = own.astype(np.intp) * odds.against.shape[1]
    seems, ahead = (odds.against.take(own_odds + each.T).T for each in (shown, held))
    against_rivals = np.where(is_rival, seems, np.float32(1))
    chance, worst = against_rivals.prod(1), against_rivals.min(1)

    start, chips = _chips_by_winnings(deals)
    stake = _stakes(deals, start)[deal]
    pot = np.where(d["pot"] > 0, d["pot"], stake)
    to_call = np.minimum(d["owed"], d["stack"])
    price = to_call / (pot + to_call)
    size = (d["spent"] - d["owed"]) / (pot + d["owed"])
    all_in = d["spent"] == d["stack"]
    choice = _CHOICE_BY_ACTION[d["action"]]
    raised = choice == RAISE
    choice[raised & (size < priors.SMALL_BELOW)] = SMALL_RAISE
    choice[raised & (size > priors.BIG_ABOVE)] = BIG_RAISE

    # No round of a cash table is known to be its last.
    cash = tables["cash"].to_numpy(np.bool_)[d["table"]]
    rounds = tables["rounds"].to_numpy()[d["table"]]
    to_come = hand_size(d["variant"]) - np.bitwise_count(cards[rows, seat])
    left = rounds - d["round"]
    chips = _rows_of(chips, deal)
    is_playing = _rows_of(deals.cards[deals.opening] != 0, deal) | is_rival
    board = read_scoreboard(
        chips, is_playing, seat, start[deal], np.where(cash, np.inf, left * stake), pot
    )
    is_other = is_playing & (seats[:, None] != seat).T
    by_winnings = np.argsort(np.where(is_other, -chips, np.inf), 1, kind="stable")
    richest_rival = (_rows_of(deals.before, deal) * is_rival).max(1)
    depth = (np.minimum(d["stack"], richest_rival - d["paid"]) - to_call) / (pot + to_call)
    strength = chance ** (1 / rival_count)
    own_cards, own_shown = cards[rows, seat], cards[rows, seat] & d["face_up"]
    has_shown = (np.bitwise_count(own_cards) == 2) & (np.bitwise_count(own_shown) == 1)
    is_first = np.zeros(len(rows), np.bool_)
    is_first[np.unique(deal * len(seats) + seat, return_index=True)[1]] = True
    third = np.digitize(odds.blind[own], priors.THIRDS_OF_HANDS)
    shown_class = 1 + 2 * third + (2 * own_shown < own_cards)
    decisions = Decisions(
        table=tables.index.to_numpy(np.int32)[d["table"]],
        move=d["move"].astype(np.int32),
        round=d["round"].astype(np.int16),
        seat=seat.astype(np.int8),
        choice=choice,
        size_class=np.digitize(size, _SIZE_CLASSES).astype(np.int8) * (raised & ~all_in),
        shown_class=shown_class.astype(np.int8) * (has_shown & is_first),
        last_digit=np.where(raised & ~all_in, d["last_digit"], -1).astype(np.int8),
        timed_out=d["action"] == ACTIONS.index("timeout"),
        can_raise=(d["stack"] > d["owed"]) & (d["funded"] != me),
        seated=tables["seats"].to_numpy(np.int8)[d["table"]],
        rivals=rivals,
        raisers=d["raisers"].astype(np.int16),
        acted=d["acted"].astype(np.int16),
        bettor=d["bettor"].astype(np.int8),
        last_street=to_come == 0,
        last_round=(left == 1) & ~cash,
        progress=np.where(cash, 0.5, (d["round"] + 1) / rounds).astype(np.float32),
        price=price.astype(np.float32),
        depth=np.clip(depth, 0, _MOST_DEPTH).astype(np.float32),
        pot_share=np.minimum((pot + to_call) / start[deal], _MOST_DEPTH).astype(np.float32),
        leader=by_winnings[:, 0].astype(np.int8),
        runner_up=by_winnings[:, 1].astype(np.int8),
        standing=board.standing.astype(np.float32),
        safety=board.safety.astype(np.float32),
        strength=strength,
        seems=seems,
        ahead=ahead,
        holding=odds.blind.take(held_row.T).T,
    )
    away, paid = (choice == FOLD) | (choice == QUIT), d["spent"] > 0
    odd_fold = away & ((d["owed"] == 0) | (strength > priors.GOOD))
    acts = [away, raised, odd_fold, paid & (strength < priors.BAD)]
    previous = np.maximum(deals.opening[deal] - 1, 0)
    last_won = (deals.after - deals.before)[previous, seat] * (d["round"] > 0) / start[deal]
    variant, rematch = deals.variant[deal], d["rematch"] > 0
    values = (
        *(chance, decisions.strength, worst, odds.blind[own], odds.rank[own]),
        np.where(d["bettor"] >= 0, seems[rows, d["bettor"]], worst),
        *(price, chance - price, d["owed"] > 0, decisions.can_raise, decisions.last_street),
        *(np.log(rival_count), rival_count == 1, np.count_nonzero(deals.cards, 1)[deal]),
        *(np.minimum(d["raises"], 3), d["raisers"] & me > 0, d["acted"] == 0),
        *(np.bitwise_count(d["raisers"] & rivals), np.bitwise_count(rivals & ~d["acted"])),
        *(to_call / d["stack"], pot / (pot + d["stack"]), d["paid"] / pot, np.log(pot / stake)),
        *(decisions.progress, np.where(cash, 4, np.minimum(left, 4)), decisions.last_round),
        *(board.standing, *board.inputs, np.arcsinh(4 * last_won), decisions.seated == 2),
        *recent_shares(d["table"] * len(seats) + seat, acts, priors.RECENT),
        deals.before[deal, seat] / np.maximum(deals.before.max(1), 1)[deal],
        # These never vary under the rule book.
        *(variant == 1, variant == 2, rematch, cash, to_come > 1),
        *(np.minimum(d["street"], 3) - decisions.last_street, (d["owed"] > 0) & (d["bettor"] < 0)),
        *(shown[rows, seat] > 0, d["pot"] == 0),
    )
    setting = 4 * variant + 2 * rematch + cash
    return decisions, Inputs(np.array(values, np.float32).T, setting)


def _rows_of(by_seat: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Return ``by_seat[rows]`` with each column contiguous, which makes sums over seats quick."""
    return by_seat.T.take(rows, 1).T


def _last_digits(decisions: Rows, width: int) -> Ints:
    """Return the last digit of what the actor has bet on the street after each move.

    For a raise, that is the number that the player typed. Zeros that end every bet of a table are
    dropped first, so that the result does not depend on the stakes.
    """
    spent, table = decisions["spent"], decisions["table"]
    keys = ("table", "round", "rematch", "street")
    street = np.cumsum(np.any([np.diff(decisions[key], prepend=-1) for key in keys], 0))
    group = street * width + decisions["seat"]
    order, total = np.argsort(group, kind="stable"), spent.copy()
    total[order] += earlier_sums(spent[order], group[order])
    divisor = np.zeros(table.max(initial=0) + 1, np.int64)
    np.gcd.at(divisor, table, spent)
    zeros = sum(divisor % 10**digits == 0 for digits in range(1, _MOST_ZEROS + 1))
    return np.asarray(total // (10 ** np.asarray(zeros))[table] % 10)


def _usable(decisions: Rows, deals: Deals) -> tuple[Rows, Ints]:
    """Return the decisions that `can_be_weighed` accepts, and the row of each one's deal."""
    deal = deals.row_of(decisions)
    keep = can_be_weighed(decisions, deals, deal)
    if keep.all():
        return decisions, deal
    return {name: column[keep] for name, column in decisions.items()}, deal[keep]


def _chips_by_winnings(deals: Deals) -> tuple[Floats, Floats]:
    """Return, for each deal, the mean starting stack, and that stack plus each seat's winnings.

    A seat's real stack would not show how it stands, because chips may have been bought.
    """
    first = deals.table.searchsorted(deals.table)
    stacks = deals.before[first]
    start = np.maximum(stacks.sum(1), 1) / np.maximum(np.count_nonzero(stacks, 1), 1)
    won = (deals.after - deals.before) * (deals.rematch == 0)[:, None]
    earlier = np.cumsum(won, 0) - won
    return start, (start[:, None] + (earlier[deals.opening] - earlier[first])).astype(np.float32)


def _stakes(deals: Deals, start: Floats) -> Floats:
    """Return, for each deal, the ante of its round."""
    ante = deals.sunk.max(1)[deals.opening]
    return np.where(ante > 0, ante, priors.USUAL_ANTE * start)
