"""The one module of detection that knows the game is Seotda."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

import seotda
from fairplay._detect.spots import (
    BIG_RAISE,
    DIE,
    PASS,
    PLAIN_RAISE,
    QUIT,
    SIZE_CLASSES,
    SMALL_RAISE,
    Floats,
    Ints,
    Spots,
)
from fairplay._messages.catalog import Message, message
from fairplay._records.moves import Moves

_ACTIONS = ("die", "check", "call", "raise", "quit")  # As a decision row numbers them.
_CHOICE_BY_ACTION = np.array([DIE, PASS, PASS, PLAIN_RAISE, QUIT], np.int8)
_SMALL_BELOW, _BIG_ABOVE = 0.4, 1.25  # A raise, over the pot once the bet is called.
_SIZE_CLASSES = np.append(0, np.geomspace(0.23, 1.4, SIZE_CLASSES - 2))
MOST_SEATS = seotda.MAX_SEATS
_SEATS = np.arange(MOST_SEATS, dtype=np.int8)
_CARDS = range(len(seotda.DECK))


@dataclass(frozen=True, slots=True)
class _Odds:
    """Exact chances between two seats, for every holding of one, two or three known cards."""

    holding: Ints  # By the cards' mask.
    against: Floats  # By holding and the rival's holding.
    blind: Floats  # By holding, against unknown cards.
    rank: Floats  # By holding: the plain hand's rank, from 0 to 1.


@cache
def _odds() -> _Odds:
    holdings = [cards for size in (1, 2, 3) for cards in combinations(_CARDS, size)]
    masks = np.array([sum(1 << card for card in cards) for cards in holdings])
    full = [cards for cards in holdings if len(cards) == 3]
    full_masks = masks[-len(full) :]
    possible = (full_masks[:, None] & full_masks) == 0

    # Hands with one name and the same specials fare alike, so one showdown serves them all.
    kind, kinds = pd.factorize(pd.Series([seotda.hand_of(cards) for cards in full]))
    own, rival = np.nonzero(possible)
    _, examples, matchup = np.unique(
        kind[own] * len(kinds) + kind[rival], return_index=True, return_inverse=True
    )
    survivors = (seotda.showdown([full[own[i]], full[rival[i]]]) for i in examples)
    won = np.zeros(possible.shape, np.float32)
    won[own, rival] = np.array([(0 in left) / len(left) for left in survivors])[matchup]

    grows_into = ((masks[:, None] & full_masks) == masks[:, None]).astype(np.float32)
    wins, deals = grows_into @ won, grows_into @ possible.astype(np.float32)
    holding = np.zeros(1 << len(_CARDS), np.int16)
    holding[masks] = np.arange(len(masks))
    rank = np.array([seotda.hand_of(cards).rank if len(cards) > 1 else 0 for cards in holdings])
    against = (wins @ grows_into.T) / np.maximum(deals @ grows_into.T, 1)
    return _Odds(holding, against, wins.sum(1) / deals.sum(1), rank / rank.max())


def _by_seat(moves: Moves) -> tuple[dict[str, Ints], Ints]:
    """The hand rows as a row for each round and a column for each seat; each decision's row."""
    hands, decisions = moves.hands, moves.decisions
    seat = hands["seat"].to_numpy()
    row = np.cumsum(seat == 0) - 1
    wide: dict[str, Ints] = {}
    for name in ("cards", "shown", "third", "before"):
        wide[name] = np.zeros((row[-1] + 1, len(_SEATS)), np.int64)
        wide[name][row, seat] = hands[name]
    first_round = np.searchsorted(hands["table"].to_numpy()[seat == 0], decisions["table"])
    return wide, first_round + decisions["round"].to_numpy()


def read_spots(moves: Moves, tables: pd.DataFrame) -> tuple[Spots, Floats]:
    """Each decision, and the inputs of the model: only what the seat could see, free of stakes.

    ``tables`` has the row of `Site.tables` for each of ``moves.table_ids``.
    """
    odds = _odds()
    d = {name: moves.decisions[name].to_numpy(np.int64) for name in moves.decisions}
    wide, this_round = _by_seat(moves)
    rows, seat = np.arange(len(this_round)), d["seat"]
    me = 1 << seat
    rivals = d["live"] & ~me
    is_rival = (rivals.astype(np.int8)[:, None] >> _SEATS & 1).astype(np.bool_)
    rival_count = np.bitwise_count(rivals).astype(np.float32)

    by_street = odds.holding[np.stack([wide["cards"], wide["cards"] | wide["third"]])]
    held, shown = by_street[d["street"], this_round], odds.holding[wide["shown"]][this_round]
    own = held[rows, seat]
    seems, ahead = odds.against[own[:, None], shown], odds.against[own[:, None], held]
    against_rivals = np.where(is_rival, seems, np.float32(1))
    chance, worst = against_rivals.prod(1), against_rivals.min(1)

    prospects = np.ones(held.shape, np.float32)
    for rival in _SEATS:
        there = np.flatnonzero(is_rival[:, rival])
        against = odds.against[held[there], shown[there, rival, None]]
        against[:, rival] = 1
        prospects[there] *= against
    # A last rival has nobody else to beat, so its hand is set against unknown cards.
    prospects = np.where(is_rival & (rival_count == 1)[:, None], odds.blind[held], prospects)

    to_call = np.minimum(d["owed"], d["stack"])
    price = to_call / (d["pot"] + to_call)
    size = (d["spent"] - d["owed"]) / (d["pot"] + d["owed"])
    all_in = d["spent"] == d["stack"]
    choice = _CHOICE_BY_ACTION[d["action"]]
    raised = choice == PLAIN_RAISE
    choice[raised & (size < _SMALL_BELOW)] = SMALL_RAISE
    choice[raised & (size > _BIG_ABOVE)] = BIG_RAISE

    before = wide["before"]
    chips = before[this_round, seat]
    leading = before > np.sort(before)[:, -2:-1]
    rounds = tables["rounds"].to_numpy()[d["table"]]
    seated = tables["seats"].to_numpy(np.int8)[d["table"]]
    start = before.sum(1)[this_round] / seated
    spots = Spots(
        table=tables.index.to_numpy(np.int32)[d["table"]],
        move=d["move"].astype(np.int32),
        seat=seat.astype(np.int8),
        choice=choice,
        can_raise=(d["stack"] > d["owed"]) & (d["funded"] != me),
        seated=seated,
        rivals=rivals.astype(np.int8),
        raisers=d["raisers"].astype(np.int8),
        acted=d["acted"].astype(np.int8),
        bettor=d["bettor"].astype(np.int8),
        last_street=d["street"] == 1,
        progress=((d["round"] + 1) / rounds).astype(np.float32),
        rounds_left=np.minimum(rounds - d["round"] - 1, 3).astype(np.int8),
        size_class=np.digitize(size, _SIZE_CLASSES).astype(np.int8) * (raised & ~all_in),
        pot=(d["pot"] / start).astype(np.float32),
        standings=(before[this_round] / start[:, None]).astype(np.float32),
        leader=np.where(leading.any(1), leading.argmax(1), -1).astype(np.int8)[this_round],
        strength=chance ** (1 / rival_count),
        ahead=ahead,
        surprise=ahead - seems,
        hidden_strength=odds.blind[held] - odds.blind[shown],
        prospects=prospects,
    )
    inputs = (
        *(chance, spots.strength, worst, odds.blind[own], odds.rank[own]),
        np.where(d["bettor"] >= 0, seems[rows, d["bettor"]], worst),
        *(price, chance - price, d["owed"] > 0, spots.can_raise, d["street"]),
        *(np.log(rival_count), rival_count == 1, np.count_nonzero(wide["cards"], 1)[this_round]),
        *(np.minimum(d["raises"], 3), d["raisers"] & me > 0, d["acted"] == 0),
        *(np.bitwise_count(d["raisers"] & rivals), np.bitwise_count(rivals & ~d["acted"])),
        *(to_call / d["stack"], d["pot"] / (d["pot"] + d["stack"]), d["paid"] / d["pot"]),
        np.log(d["pot"] / tables["ante"].to_numpy()[d["table"]]),
        *(spots.progress, spots.rounds_left, spots.standing),
        chips / before.max(1)[this_round],
    )
    return spots, np.array(inputs, np.float32).T


@dataclass(frozen=True, slots=True)
class MoveReading:
    """One decision, with every card face up. ``cost`` is in chips, against just passing (or
    against dying, for a call), if nobody bets again."""

    seat: int
    verb: str
    spent: int
    owed: int
    pot: int
    stack: int
    bettor: int
    hands: dict[int, Message]  # Of the live seats.
    chance: float
    cost: float
    rivals: dict[int, list[seotda.Card]]
    dead: list[seotda.Card]  # Every other card that has been dealt, the mover's included.

    def rivals_chances(self) -> dict[int, float]:
        """How the rivals share what the move gives away."""
        chances = seotda.win_chances(list(self.rivals.values()), self.dead)
        return dict(zip(self.rivals, map(float, chances), strict=True))


def read_move(moves: Moves, table: int, move: int) -> MoveReading:
    """``table`` is a position in ``moves.table_ids``."""
    decisions, hands = (_rows_of(rows, table) for rows in (moves.decisions, moves.hands))
    d = {name: int(column[decisions["move"] == move][0]) for name, column in decisions.items()}
    this_round = hands["round"] == d["round"]
    masks = (hands["cards"] | hands["third"] * d["street"])[this_round].tolist()
    cards = [[card for card in _CARDS if mask >> card & 1] for mask in masks]
    live = [seat for seat in range(len(cards)) if d["live"] >> seat & 1]
    dead = [card for seat, held in enumerate(cards) if seat not in live for card in held]
    rivals = {seat: cards[seat] for seat in live if seat != d["seat"]}
    chance = float(seotda.win_chance(cards[d["seat"]], list(rivals.values()), dead))

    verb, to_call = _ACTIONS[d["action"]], min(d["owed"], d["stack"])
    staying = chance * (d["pot"] + to_call) - to_call
    # A raise is taken to be called by one rival.
    costs = {"die": staying, "quit": staying, "raise": (d["spent"] - to_call) * (1 - 2 * chance)}
    named = {seat: seotda.hand_of(cards[seat]) for seat in live}
    return MoveReading(
        *(d["seat"], verb, d["spent"], d["owed"], d["pot"], d["stack"], d["bettor"]),
        {seat: message("hand.name", name=h.name, korean=h.korean) for seat, h in named.items()},
        chance,
        costs.get(verb, -staying if to_call else 0),
        rivals,
        dead + cards[d["seat"]],
    )


def _rows_of(rows: pd.DataFrame, table: int) -> dict[str, Ints]:
    part = slice(*np.searchsorted(rows["table"].to_numpy(), [table, table + 1]))
    return {str(name): rows[name].to_numpy()[part].astype(np.int64) for name in rows}
