"""This module reads six-seat no-limit hold'em into the terms that detection works in.

Only `real_betting.py` uses it, because hold'em is not a supported game.
"""

import csv
import gzip
import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from phevaluator import evaluate_7cards, evaluate_cards

from fairplay.detection.data import decisions as terms
from fairplay.detection.data.decisions import Decisions, Inputs
from fairplay.detection.data.scoreboard import recent_shares
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.stats.arrays import Floats, Ints

SEATS = 6
BLINDS = (50, 100)
STACK = 10_000  # Every player starts every hand with these chips.
_RIVER = 3  # This is the number of the last street.
HANDS_AT_A_TABLE = 10  # A table of Seotda has about this many rounds.
_DEALS_BEFORE_FLOP = 4000  # This many sampled boards give a chance to within about 0.01.
_DEALS_AFTER = 500  # After the flop there are many more boards to cache, so 0.02 must do.
_SMALL_BELOW = 0.4  # A raise is small below this share of the pot once the bet is called.
_BIG_ABOVE = 1.25  # A raise is big above this share.
_SIZES = np.append(0, np.geomspace(0.23, 1.4, terms.SIZE_CLASSES - 2))
_DECK = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]

Cards = tuple[int, ...]  # Positions in `_DECK`, which are PH Evaluator's numbers.
# A row of `Decisions` without its table, round and move, and the inputs of the null model.
Row = tuple[dict[str, object], list[float]]


class Hand(NamedTuple):
    """One hand. Each tuple by player is in order of *position*, with the small blind first."""

    session: str
    players: tuple[str, ...]
    holes: tuple[Cards, ...]
    board: Cards
    actions: tuple[tuple[int, str], ...]  # The street, and f, c or rN: a raise to N on that street.
    won: tuple[float, ...]


class Turn(NamedTuple):
    """An action, and how the hand stood before it. Players are given by position."""

    street: int
    board: Cards
    actor: int
    action: str
    spent: int
    owed: int
    paid: tuple[int, ...]
    live: frozenset[int]
    acted: frozenset[int]  # On this street.
    raises: tuple[tuple[int, int], ...]  # The street and the raiser of each.
    bettor: int  # -1 where nobody has raised on this street. A blind is no raise.


def read_hands(path: Path) -> list[Hand]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [parse_hand(row) for row in csv.DictReader(file, delimiter="\t")]


def parse_hand(row: dict[str, str]) -> Hand:
    def cards(text: str) -> Cards:
        return tuple(_DECK.index(text[i : i + 2]) for i in range(0, len(text), 2))

    streets = row["betting"].translate({ord(act): f" {act}" for act in "fcr"}).split("/")
    return Hand(
        session=row["session"],
        players=tuple(row["players"].split(",")),
        holes=tuple(tuple(sorted(cards(hole))) for hole in row["holes"].split(",")),
        board=cards(row["board"]),
        actions=tuple((i, action) for i, street in enumerate(streets) for action in street.split()),
        won=tuple(map(float, row["won"].split(","))),
    )


def tables_of(hands: Sequence[Hand]) -> list[list[Hand]]:
    """Split the hands into short runs that share one session and the same players."""
    runs = [list(run) for _, run in groupby(hands, lambda hand: (hand.session, set(hand.players)))]
    size = HANDS_AT_A_TABLE
    return [run[start : start + size] for run in runs for start in range(0, len(run), size)]


def turns(hand: Hand) -> Iterator[Turn]:
    """Replay a hand's betting."""
    paid = [*BLINDS, *[0] * (SEATS - len(BLINDS))]
    live, acted, raises = frozenset(range(SEATS)), frozenset[int](), ()
    current, earlier, actor, bettor = 0, 0, len(BLINDS) - 1, -1
    for street, action in hand.actions:
        if street != current:
            current, earlier, actor, bettor, acted = street, max(paid), -1, -1, frozenset()
        order = ((actor + step) % SEATS for step in range(1, SEATS + 1))
        actor = next(each for each in order if each in live and paid[each] < STACK)
        owed, raised = max(paid) - paid[actor], action[0] == "r"
        spent = earlier + int(action[1:]) - paid[actor] if raised else owed * (action == "c")
        board = hand.board[: street + 2] if street else ()
        yield Turn(street, board, actor, action, spent, owed, (*paid,), live, acted, raises, bettor)
        paid[actor] += spent
        acted |= {actor}
        if action == "f":
            live -= {actor}
        elif raised:
            bettor, raises = actor, (*raises, (street, actor))


@cache
def chances(holes: tuple[Cards, ...], board: Cards) -> tuple[Floats, Floats]:
    """Return each hole's chance at a showdown against unknown cards, and against each other hole.

    A chance depends only on the board and the holes compared. No third hole leaves the deck.
    """
    ranks = np.array([_ranks(hole, board) for hole in holes])
    return _share(ranks, _deals(board)[1]), _share(ranks[:, None], ranks)


def _share(own: Ints, other: Ints) -> Floats:
    """Return the share of deals won, among those possible for both. The lower rank wins."""
    possible = (own > 0) & (other > 0)
    return 0.5 + (np.sign(other - own) * possible).sum(-1) / np.maximum(2 * possible.sum(-1), 1)


@cache
def _deals(board: Cards) -> tuple[Ints, Ints]:
    """Return some ways to complete the board, and the rank of a stranger's hand on each."""
    count = _DEALS_AFTER if board else _DEALS_BEFORE_FLOP
    deck = np.tile(np.setdiff1d(np.arange(len(_DECK)), board), (count, 1))
    drawn = np.random.default_rng([0, *board]).permuted(deck, axis=1)[:, : 7 - len(board)]
    cards = np.hstack([np.tile(board, (count, 1)), drawn]).astype(np.int8)
    return cards, np.array([evaluate_7cards(*each) for each in cards.tolist()], np.int16)


@cache
def _ranks(hole: Cards, board: Cards) -> Ints:
    """Return the hole's rank in each of `_deals`, or 0 where a deal repeats one of its cards."""
    cards = _deals(board)[0]
    possible = ((cards != hole[0]) & (cards != hole[1])).all(1)
    ranks = np.zeros(len(cards), np.int16)
    ranks[possible] = [evaluate_7cards(*hole, *each) for each in cards[possible, :5].tolist()]
    return ranks


def live_chances(hand: Hand, turn: Turn) -> tuple[Floats, Floats]:
    """Return each position's chance against unknown cards, and the actor's chance against each."""
    dealt = [each for each in range(SEATS) if each in turn.live or each in turn.acted]
    blind, against = chances(tuple(hand.holes[each] for each in dealt), turn.board)
    holding, ahead = np.full((2, SEATS), 0.5)
    holding[dealt], ahead[dealt] = blind, against[dealt.index(turn.actor)]
    return holding, ahead


def read_site(tables: Sequence[Sequence[Hand]]) -> tuple[SiteArrays, Decisions, Inputs]:
    """Return the hands as rounds at cash tables. Seats are the first hand's positions."""
    rows, values, seats = [], [], []
    for table, hands in enumerate(tables):
        names, net, move = hands[0].players, np.zeros(SEATS), 0
        for round_, hand in enumerate(hands):
            seat_of = [names.index(name) for name in hand.players]
            for row, seen in _decisions(hand, (*seat_of,), (*(1 + net[seat_of] / STACK),)):
                rows.append(row | {"table": table, "round": round_, "move": move})
                values.append(seen)
                move += 1
            net[seat_of] += hand.won
        for name, won in zip(names, net, strict=True):
            seats.append((table, name, 1 + (net > won).sum(), round(won)))

    d = Decisions(*(np.array([row[field.name] for row in rows]) for field in fields(Decisions)))
    acts = [d.choice == terms.FOLD, d.choice > terms.PASS]
    recent = recent_shares(d.table * SEATS + d.seat, acts, (1, 4, 12))
    inputs = Inputs(np.column_stack([values, *recent]).astype(np.float32), np.zeros(len(d), int))
    listed = pd.DataFrame(
        {
            "table_id": [str(table) for table in range(len(tables))],
            "digest": [hashlib.sha256(repr(hands).encode()).hexdigest() for hands in tables],
            "row": range(len(tables)),
            "rounds": [len(hands) for hands in tables],
        }
    ).assign(rated=False, cash=True, batch=0, unjudged=0, variants="holdem")
    seated = pd.DataFrame(seats, columns=["table", "account", "rank", "net"])
    seated = seated.assign(address=None, device=None, identity=None)
    return SiteArrays(listed, seated, pd.Series(dtype=float)), d, inputs


@cache  # A trial changes few hands.
def _decisions(hand: Hand, seat_of: tuple[int, ...], standings: tuple[float, ...]) -> list[Row]:
    return [_decision(hand, turn, seat_of, standings[turn.actor]) for turn in turns(hand)]


def _decision(hand: Hand, turn: Turn, seat_of: tuple[int, ...], standing: float) -> Row:
    def mask(positions: frozenset[int] | set[int]) -> int:
        return sum(1 << seat_of[each] for each in positions)

    me, pot, owed, by_seat = turn.actor, sum(turn.paid), turn.owed, np.argsort(seat_of)
    rivals, raisers, stack = turn.live - {me}, {by for _, by in turn.raises}, STACK - turn.paid[me]
    holding, ahead = live_chances(hand, turn)
    strength, price, size = holding[me], owed / (pot + owed), (turn.spent - owed) / (pot + owed)
    raised = terms.SMALL_RAISE + (size >= _SMALL_BELOW) + (size > _BIG_ABOVE)
    row = {
        "seat": seat_of[me],
        "choice": {"f": terms.FOLD, "c": terms.PASS}.get(turn.action, raised),
        "size_class": _SIZES.searchsorted(size, "right") * (owed < turn.spent < stack),
        "shown_class": 0,
        "last_digit": -1,
        "timed_out": False,
        "can_raise": stack > owed,
        "seated": SEATS,
        "rivals": mask(rivals),
        "raisers": mask(raisers),
        "acted": mask(turn.acted),
        "bettor": seat_of[turn.bettor] if turn.bettor >= 0 else -1,
        "last_street": turn.street == _RIVER,
        "last_round": False,
        "progress": 0.5,
        "price": price,
        "depth": (stack - owed) / (pot + owed),
        "pot_share": (pot + owed) / STACK,
        "leader": 0,
        "runner_up": 0,
        "standing": max(standing, 0),
        "safety": 0.0,
        "strength": strength,
        "seems": np.full(SEATS, strength),  # No rival shows a card.
        "ahead": ahead[by_seat],
        "holding": holding[by_seat],
    }
    streets, last_raiser = [on for on, _ in turn.raises], turn.raises[-1][1] if turn.raises else -1
    return row, [
        *(strength, strength ** len(rivals), -np.log(1.005 - strength), price, owed > 0),
        *_texture(hand.holes[me], turn.board),
        *(turn.street == street for street in range(4)),
        *(me, me == 0, me == 1, sum(each > me for each in rivals), me > max(rivals), turn.bettor),
        *(len(rivals), len(rivals) == 1, len(rivals - turn.acted), len(rivals & turn.acted)),
        *(turn.bettor >= 0, streets.count(turn.street), streets.count(0), len(streets)),
        *(me in raisers, last_raiser == me, last_raiser in rivals - turn.acted),
        *(turn.street - 1 in streets, stack > owed, owed / stack, pot / (pot + stack)),
        *(turn.paid[me] / pot, np.log(pot), standing),
    ]


def _texture(hole: Cards, board: Cards) -> list[float]:
    """Return what a player reads in its cards besides their strength: made hands and draws."""

    def draws(cards: Cards) -> tuple[int, int]:
        """Return the most cards of one suit, and the most cards of one straight."""
        suits, ranks = [card % 4 for card in cards], {card // 4 for card in cards}
        ranks |= {-1} if 12 in ranks else set()
        straights = (len(ranks.intersection(range(low, low + 5))) for low in range(-1, 9))
        return max(map(suits.count, range(4))), max(straights)

    (low, high), ranks = (card // 4 for card in hole), [card // 4 for card in board]
    top = max(ranks, default=0)
    return [
        *(low, high, low == high, hole[0] % 4 == hole[1] % 4, min(high - low, 5)),
        *(*draws(hole + board), *draws(board), top, len(ranks) - len(set(ranks))),
        *(ranks.count(low) + ranks.count(high), bool(board) and top in (low, high)),
        evaluate_cards(*hole, *board) if board else 0,
    ]
