"""Betting decisions in terms that no particular game owns."""

from dataclasses import dataclass
from enum import IntEnum
from itertools import product

import numpy as np

from fairplay.detection import priors
from fairplay.detection.stats.arrays import Bools, Columns, Floats, Ints

# A player's choices. A timeout counts as a quit. Raises are sized against the pot, so the stakes
# do not matter.
FOLD, PASS, SMALL_RAISE, RAISE, BIG_RAISE, QUIT = range(6)
SIZE_CLASSES = 14  # Counting 0.
SHOWN_CLASSES = 7  # Likewise.


@dataclass(frozen=True, slots=True)
class Decisions(Columns):
    """One row for each decision. Sets of seats are bit masks."""

    table: Ints  # A row of `Site.tables`; in a `Play`, a position among its tables.
    move: Ints
    round: Ints
    seat: Ints
    choice: Ints
    size_class: Ints  # A finer size of raise, from 1; 0 for other choices and for going all in.
    # At its first decision after showing one of two cards: 1, 3 or 5 for a poor, middling or
    # strong hand, and one more if it showed the lower card. Otherwise 0.
    shown_class: Ints
    can_raise: Bools
    seated: Ints  # How many seats the table has.
    rivals: Ints  # The other seats still in the round.
    raisers: Ints  # The seats that have raised in this round.
    acted: Ints  # The seats that have acted on this street.
    bettor: Ints  # The seat whose raise is to be answered, or -1.
    last_street: Bools
    last_round: Bools
    progress: Floats  # The share of the table's rounds that have begun.
    price: Floats  # What a call costs, over the pot that it would make.
    standing: Floats  # The seat's starting chips and its winnings so far, over the former.
    safety: Floats  # From -1, far behind, to 1, with a lead that dying every round would keep.
    strength: Floats  # Its chance against a typical rival, going by what it can see.
    # With a column for each seat at the table.
    seems: Floats  # Its chance against that seat alone, going by what it can see.
    ahead: Floats  # The same with that seat's hidden cards in view.
    holding: Floats  # That seat's own chance against unknown cards.

    @property
    def main_rival(self) -> Ints:
        """The bettor, or else the first of the rivals."""
        first = np.bitwise_count((self.rivals & -self.rivals) - 1)
        return np.where(self.bettor >= 0, self.bettor, first)


@dataclass(frozen=True, slots=True)
class Inputs(Columns):
    """What each seat could see, free of stakes, and the number of the *setting* that it played in:
    in Seotda its variant, whether it is a rematch, and whether the table is a cash one."""

    values: Floats
    setting: Ints


def has_seat(seats: Ints, seat: Ints) -> Bools:
    return (seats >> seat & 1).astype(np.bool_)


class Company(IntEnum):
    DUEL = 0  # The table has two seats.
    ALONE = 1  # It has more, but only the partner is left in the round.
    CROWD = 2  # The partner is in the round, and so is an outsider.


class Bet(IntEnum):
    """Whose raise is to be answered."""

    NONE = 0
    PARTNER = 1
    OUTSIDER = 2


# A *situation* is a position in this: 2 * company + bet.
SITUATIONS = (*product(Company, (Bet.NONE, Bet.PARTNER)), (Company.CROWD, Bet.OUTSIDER))


class Condition(IntEnum):
    """What a choice may turn on. Each has a low, a middle and a high class."""

    OWN = 0  # The seat's strength, as it can see it.
    AHEAD = 1  # Its chance against the partner's hidden cards.
    PARTNER = 2  # The partner's hidden hand.


LOW, MIDDLE, HIGH = range(3)
CLASS_NAMES = {
    Condition.OWN: {LOW: "poor", HIGH: "strong"},
    Condition.AHEAD: {LOW: "behind", HIGH: "ahead"},
    Condition.PARTNER: {LOW: "partner_poor", HIGH: "partner_strong"},
}


def situations_of(decisions: Decisions, partner: Ints) -> Ints:
    """-1 where the partner is out of the round."""
    crowd = np.bitwise_count(decisions.rivals) > 1
    company = (decisions.seated > 2).astype(np.intp) + crowd
    facing = decisions.bettor >= 0
    situation = 2 * company + facing + (facing & crowd & (decisions.bettor != partner))
    return np.where(has_seat(decisions.rivals, partner), situation, -1)


def own_classes(decisions: Decisions) -> Ints:
    return np.digitize(decisions.strength, priors.OWN_CLASSES)


def classes_of(decisions: Decisions, partner: Ints) -> Ints:
    """A row for each `Condition`."""
    at = np.arange(len(decisions)), partner
    ahead = np.digitize(decisions.ahead[at], priors.AHEAD_CLASSES)
    holding = np.digitize(decisions.holding[at], priors.PARTNER_CLASSES)
    return np.stack([own_classes(decisions), ahead, holding])
