"""This module describes betting decisions in terms that fit any game with hidden cards.

It also classifies each decision by its relation to one other seat, the *partner*. The names in
`Company`, `Bet` and `CLASS_NAMES` are parts of message keys.
"""

from dataclasses import dataclass
from enum import IntEnum
from itertools import product

import numpy as np

from fairplay.detection import priors
from fairplay.detection.stats.arrays import Bools, Floats, Ints
from fairplay.replay.deals import ArrayRows

# These are a player's choices. A timeout counts as a fold. Raises are sized against the pot, so the
# stakes do not matter.
FOLD, PASS, SMALL_RAISE, RAISE, BIG_RAISE, QUIT = range(6)
SIZE_CLASSES = 14  # The values of `Decisions.size_class`, including 0.
SHOWN_CLASSES = 7  # The values of `Decisions.shown_class`, including 0.


@dataclass(frozen=True, slots=True)
class Decisions(ArrayRows):
    """One row for each decision. Sets of seats are bit masks."""

    # A row of `SiteArrays.tables`. In a `Play` it is a position among the play's tables.
    table: Ints
    move: Ints
    round: Ints
    seat: Ints
    choice: Ints
    # A finer class of a raise's size, from 1. It is 0 for other choices, and for going all in.
    size_class: Ints
    # This is set at a seat's first decision after it showed one of two cards, and is otherwise 0.
    # It is 1, 3 or 5 for a poor, middling or strong hand, plus 1 if the lower card was shown.
    shown_class: Ints
    # The last digit of a raise's total. It is -1 for other choices, and for going all in.
    last_digit: Ints
    timed_out: Bools  # Whether the seat was folded because its time ran out.
    can_raise: Bools
    seated: Ints  # How many seats the table has.
    rivals: Ints  # The other seats still in the round.
    raisers: Ints  # The seats that have raised in this round.
    acted: Ints  # The seats that have acted on this street.
    bettor: Ints  # The seat whose raise is to be answered, or -1.
    last_street: Bools
    last_round: Bools
    progress: Floats  # The share of the table's rounds that have begun.
    price: Floats  # The cost of a call, divided by the pot after the call.
    depth: Floats  # The most that the seat could raise and be called, in pots after the call.
    pot_share: Floats  # The pot after the call, divided by a starting stack.
    leader: Ints  # The other seat that had won the most before this round.
    runner_up: Ints  # The other seat that had won the second most. It is meaningless heads-up.
    standing: Floats  # The starting stack plus winnings so far, divided by the starting stack.
    # How safe the seat's place is. It runs from -1 (far behind) to 1 (a lead that would survive
    # folding in every round).
    safety: Floats
    strength: Floats  # The seat's chance against a typical rival, from what it can see.
    # The remaining fields have a column for each seat at the table.
    seems: Floats  # The actor's chance against that seat alone, from what it can see.
    ahead: Floats  # The actor's chance against that seat's actual hidden cards.
    holding: Floats  # That seat's own chance against unknown cards.

    @property
    def is_late(self) -> Bools:
        """Whether the decision is in one of the last rounds, which decide the finishing order."""
        return self.last_round | (self.progress > priors.LATE)

    @property
    def leaves(self) -> Bools:
        """Whether one player's decision is a quit, or is its first timeout at that table.

        A connection that drops may time out all evening, so later timeouts are only folds.
        """
        timeouts = np.flatnonzero(self.timed_out)
        leaves: Bools = self.choice == QUIT
        leaves[timeouts[np.unique(self.table[timeouts], return_index=True)[1]]] = True
        return leaves

    @property
    def main_rival(self) -> Ints:
        """The seat whose raise is to be answered, or else the lowest-numbered rival."""
        first = np.bitwise_count((self.rivals & -self.rivals) - 1)
        return np.where(self.bettor >= 0, self.bettor, first)


@dataclass(frozen=True, slots=True)
class Inputs(ArrayRows):
    """The inputs of the choice network: what the seat could see, with chips only as ratios.

    ``setting`` numbers the kind of play. In Seotda that is the variant, whether the deal is a
    rematch, and whether the table is a cash table.
    """

    values: Floats
    setting: Ints


def has_seat(seats: Ints, seat: Ints) -> Bools:
    """Return whether each bit mask in ``seats`` holds the matching ``seat``."""
    return (seats >> seat & 1).astype(np.bool_)


class Company(IntEnum):
    """Who is in the round with the player."""

    DUEL = 0  # The table has two seats.
    ALONE = 1  # The table has more seats, but only the partner is left in the round.
    CROWD = 2  # The partner is in the round, and so is an outsider.


class Bet(IntEnum):
    """Whose raise the player has to answer."""

    NONE = 0
    PARTNER = 1
    OUTSIDER = 2


# A *situation* is a company and a bet. Its number is its position in this tuple.
SITUATIONS = (*product(Company, (Bet.NONE, Bet.PARTNER)), (Company.CROWD, Bet.OUTSIDER))


class Condition(IntEnum):
    """A fact about the cards that a choice may depend on.

    Each condition's values are divided into a low, a middle and a high class.
    """

    OWN = 0  # The seat's strength, as it can see it.
    AHEAD = 1  # The seat's chance against the partner's hidden cards.
    PARTNER = 2  # The partner's hidden hand.


LOW, MIDDLE, HIGH = range(3)
CLASS_NAMES = {
    Condition.OWN: {LOW: "poor", HIGH: "strong"},
    Condition.AHEAD: {LOW: "behind", HIGH: "ahead"},
    Condition.PARTNER: {LOW: "partner_poor", HIGH: "partner_strong"},
}


def situations_of(decisions: Decisions, partner: Ints) -> Ints:
    """Return each decision's position in `SITUATIONS`, or -1 if the partner is out of the round."""
    crowd = np.bitwise_count(decisions.rivals) > 1
    company = (decisions.seated > 2).astype(np.intp) + crowd
    facing = decisions.bettor >= 0
    situation = 2 * company + facing + (facing & crowd & (decisions.bettor != partner))
    return np.where(has_seat(decisions.rivals, partner), situation, -1)


def own_classes(decisions: Decisions) -> Ints:
    """Return the class of the player's own hand at each decision."""
    return np.digitize(decisions.strength, priors.OWN_CLASSES)


def classes_of(decisions: Decisions, partner: Ints) -> Ints:
    """Return the class of each `Condition`, with the axes (condition, decision)."""
    at = np.arange(len(decisions)), partner
    ahead = np.digitize(decisions.ahead[at], priors.AHEAD_CLASSES)
    holding = np.digitize(decisions.holding[at], priors.PARTNER_CLASSES)
    return np.stack([own_classes(decisions), ahead, holding])
