"""Where a decision stands toward one other seat, the *partner*.

The names of `Company`, `Bet` and `Act`, and those in `CLASS_NAMES`, are keys of stored messages.
"""

from enum import IntEnum
from itertools import product

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.decisions import Decisions, has_seat
from fairplay.detection.stats.arrays import Ints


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
