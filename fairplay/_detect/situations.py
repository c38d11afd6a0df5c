"""Where a decision stands toward one partner, and what a scheme may do there instead."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cache

import numpy as np

from fairplay._detect.spots import Bools, Floats, Ints, Spots, has_seat

# A *cell* is one value on each axis.
AXES: dict[str, tuple[str, ...]] = {
    # The partner is out of the round; in it with others; the only rival; the only other seat.
    "company": ("gone", "crowd", "alone", "duel"),
    "bet": ("none", "partner", "outsider"),
    "cards": ("behind", "close", "ahead"),  # Of the partner, by the hidden cards.
    # The rest are *details*.
    "stage": ("last", "second_last", "third_last", "early"),  # The round.
    "hand": ("weak", "strong"),  # By what the seat can see.
    "street": ("first", "second"),
    "race": ("chasing", "leading"),  # The partner, in chips.
    "partner_play": ("quiet", "raised"),  # In this round.
}
SHAPE = tuple(map(len, AXES.values()))
CELLS = int(np.prod(SHAPE))
DETAILS = tuple(AXES)[3:]
LAST_TWO, LAST_THREE = AXES["stage"][:2], AXES["stage"][:3]
_STRONG = 0.65
_CLOSE = (1 / 3, 2 / 3)  # Beyond these, one hand is the favourite by two to one.


class Act(IntEnum):
    """What a swap makes the seat do. HONEST leaves the choice alone."""

    HONEST = 0
    DIE = 1
    STAY = 2
    PASS = 3
    NO_RAISE = 4
    RAISE = 5
    RAISE_SMALL = 6
    RAISE_PLAIN = 7
    RAISE_BIG = 8


# By act and gate: the answer that it forces, or 0 where it leaves that to habit.
FORCED: Floats = np.array(
    [
        *([0, 0, 0, 0], [1, 0, 0, 0], [-1, 0, 0, 0], [-1, -1, 0, 0], [0, -1, 0, 0]),
        *([-1, 1, 0, 0], [-1, 1, -1, 1], [-1, 1, -1, -1], [-1, 1, 1, 0]),
    ],
    np.float32,
)


@dataclass(frozen=True, slots=True)
class Situation:
    """A set of cells: the values allowed on each axis. An empty axis allows all."""

    company: tuple[str, ...] = ()
    bet: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()
    stage: tuple[str, ...] = ()
    hand: tuple[str, ...] = ()
    street: tuple[str, ...] = ()
    race: tuple[str, ...] = ()
    partner_play: tuple[str, ...] = ()

    def cells(self) -> Bools:
        return _cells_in(self)


@cache
def _cells_in(situation: Situation) -> Bools:
    allowed = np.zeros(SHAPE, np.bool_)
    picks = ([*map(all_.index, getattr(situation, axis) or all_)] for axis, all_ in AXES.items())
    allowed[np.ix_(*picks)] = True
    return allowed.ravel()


def cells_of(spots: Spots, partner_seat: Ints) -> Ints:
    live = has_seat(spots.rivals, partner_seat)
    alone = live & (np.bitwise_count(spots.rivals) == 1)
    company = live.astype(np.int8) + alone + (spots.seated == 2)
    bet = np.where(spots.bettor == partner_seat, 1, 2) * (spots.bettor >= 0)
    cards = np.digitize(spots.ahead[np.arange(len(spots)), partner_seat], _CLOSE)
    axes = (
        *(company, bet, cards, spots.rounds_left, spots.strength > _STRONG),
        *(spots.last_street, spots.leader == partner_seat, has_seat(spots.raisers, partner_seat)),
    )
    return np.asarray(np.ravel_multi_index(axes, SHAPE))
