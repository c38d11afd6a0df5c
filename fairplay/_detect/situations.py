"""Where a decision stands toward one partner, and what a scheme may do there instead."""

from collections.abc import Sequence
from enum import IntEnum, IntFlag, auto

import numpy as np

from fairplay._detect.spots import Bools, Floats, Ints, Spots, has_seat


class When(IntFlag):
    """Facts that two partners can know at a decision. A *situation* is some that hold together."""

    # Company. An *outsider* is any third seat.
    DUEL = auto()  # The table has two seats.
    ALONE = auto()  # It has more, but only the partner is left in the round.
    CROWD = auto()  # The partner is in the round, and so is an outsider.
    GONE = auto()
    WITH_OUTSIDERS = auto()  # Alone or in a crowd.
    LAST_RIVAL = auto()  # Alone or in a duel.
    IN_ROUND = auto()
    # The bet to be answered.
    BET_NONE = auto()
    BET_PARTNER = auto()
    BET_OUTSIDER = auto()
    BET_ANY = auto()
    # Against the partner's hidden cards.
    HOPELESS = auto()
    BEHIND = auto()
    WORSE = auto()
    BETTER = auto()
    AHEAD = auto()
    SURE = auto()
    # Each hand against the outsiders' shown cards.
    POOR = auto()
    WEAK = auto()
    FAIR = auto()
    STRONG = auto()
    PARTNER_POOR = auto()
    PARTNER_WEAK = auto()
    PARTNER_FAIR = auto()
    PARTNER_STRONG = auto()
    PARTNER_SURE = auto()
    TEAM_WEAK = auto()
    TEAM_STRONG = auto()
    # The round and the street.
    LAST = auto()
    LAST_TWO = auto()
    LAST_THREE = auto()
    EARLY = auto()
    FIRST_STREET = auto()
    LAST_STREET = auto()
    # Chips, as the round began.
    CHASING = auto()  # The partner does not lead.
    LEADING = auto()
    SELF_LEADING = auto()
    OUTSIDER_LEADING = auto()
    TOP_RIVAL_IN = auto()  # The richest outsider is still in the round.
    SHORT_RIVAL_IN = auto()
    RICHER = auto()  # Than the partner.
    POORER = auto()
    SELF_SHORT = auto()
    PARTNER_SHORT = auto()
    PARTNER_UNSAFE = auto()
    # The round so far.
    ONE_OUTSIDER = auto()
    MANY_OUTSIDERS = auto()
    QUIET = auto()  # The partner has not raised.
    RAISED = auto()
    PARTNER_TO_ACT = auto()
    PARTNER_ACTED = auto()
    SELF_QUIET = auto()
    SELF_RAISED = auto()
    OUTSIDERS_QUIET = auto()
    OUTSIDER_RAISED = auto()
    SMALL_POT = auto()
    BIG_POT = auto()


FACTS = tuple(When)
COMPANIES = FACTS[: FACTS.index(When.BET_NONE)]
_BITS = np.array(FACTS, np.int64)
_BIG_POT, _SHORT, _SAFE = 0.25, 0.65, 1.3  # Of a seat's starting chips.


class Act(IntEnum):
    """What a swap makes the seat do. HONEST leaves the choice alone."""

    HONEST = 0
    DIE = 1
    STAY = 2
    PASS = 3
    NO_RAISE = 4
    RAISE = 5
    RAISE_BIG = 6
    RAISE_SMALL = 7
    RAISE_PLAIN = 8


# By act and gate: the answer that it forces, or 0 where it leaves that to habit.
FORCED: Floats = np.array(
    [
        *([0, 0, 0, 0], [1, 0, 0, 0], [-1, 0, 0, 0], [-1, -1, 0, 0], [0, -1, 0, 0]),
        *([-1, 1, 0, 0], [-1, 1, 1, 0], [-1, 1, -1, 1], [-1, 1, -1, -1]),
    ],
    np.float32,
)

Swap = tuple[When, Act]


def holds(situations: Ints | Sequence[When] | When, facts: Ints) -> Bools:
    """Whether each situation holds at each decision, which is the last axis."""
    wanted = np.asarray(situations, np.int64)[..., None]
    return np.asarray(facts & wanted == wanted)


def acts_of(swaps: Sequence[Swap], facts: Ints) -> Ints:
    """The act at each decision. Where swaps overlap, the first one holds."""
    acts = np.zeros(len(facts), np.intp)
    for situation, act in reversed(swaps):
        acts[holds(situation, facts)] = act
    return acts


def facts_of(spots: Spots, partner: Ints) -> Ints:
    """The `When` of each decision, given the partner's seat at each."""
    rows, duel = np.arange(len(spots)), spots.seated == 2
    live = has_seat(spots.rivals, partner)
    last_rival = live & (np.bitwise_count(spots.rivals) == 1)
    ahead, prospect = spots.ahead[rows, partner], spots.prospects[rows, partner]
    own = np.where(last_rival, spots.strength, spots.against_outsiders(partner))
    team = np.maximum(own, prospect)
    seats, outsiders = np.arange(spots.standings.shape[1]), spots.rivals & ~(1 << partner)
    own_chips, chips = spots.standing, spots.standings[rows, partner]
    their_chips = spots.standings.copy()
    their_chips[rows, partner] = their_chips[rows, spots.seat] = 0
    outsider_leads = (spots.leader >= 0) & (spots.leader != partner) & (spots.leader != spots.seat)
    raised, self_raised = has_seat(spots.raisers, partner), has_seat(spots.raisers, spots.seat)
    outsider_raised = np.bitwise_count(spots.raisers) > raised.astype(np.int8) + self_raised
    acted = has_seat(spots.acted, partner)
    found = {
        When.DUEL: duel,
        When.ALONE: last_rival & ~duel,
        When.CROWD: live & ~last_rival,
        When.GONE: ~live,
        When.WITH_OUTSIDERS: live & ~duel,
        When.LAST_RIVAL: last_rival,
        When.IN_ROUND: live,
        When.BET_NONE: spots.bettor < 0,
        When.BET_PARTNER: spots.bettor == partner,
        When.BET_OUTSIDER: (spots.bettor >= 0) & (spots.bettor != partner),
        When.BET_ANY: spots.bettor >= 0,
        When.HOPELESS: ahead < 1 / 6,
        When.BEHIND: ahead < 1 / 3,
        When.WORSE: ahead < 1 / 2,
        When.BETTER: ahead >= 1 / 2,
        When.AHEAD: ahead >= 2 / 3,
        When.SURE: ahead >= 5 / 6,
        When.POOR: spots.strength <= 0.45,
        When.WEAK: spots.strength <= 0.65,
        When.FAIR: spots.strength > 0.45,
        When.STRONG: spots.strength > 0.65,
        When.PARTNER_POOR: prospect < 0.35,
        When.PARTNER_WEAK: prospect < 0.55,
        When.PARTNER_FAIR: prospect >= 0.35,
        When.PARTNER_STRONG: prospect >= 0.55,
        When.PARTNER_SURE: prospect >= 0.75,
        When.TEAM_WEAK: team < 0.55,
        When.TEAM_STRONG: team >= 0.55,
        When.LAST: spots.rounds_left < 1,
        When.LAST_TWO: spots.rounds_left < 2,
        When.LAST_THREE: spots.rounds_left < 3,
        When.EARLY: spots.rounds_left >= 3,
        When.FIRST_STREET: ~spots.last_street,
        When.LAST_STREET: spots.last_street,
        When.CHASING: spots.leader != partner,
        When.LEADING: spots.leader == partner,
        When.SELF_LEADING: spots.leader == spots.seat,
        When.OUTSIDER_LEADING: outsider_leads,
        When.TOP_RIVAL_IN: outsiders & 1 << their_chips.argmax(1) > 0,
        When.SHORT_RIVAL_IN: outsiders & (their_chips < _SHORT) @ (1 << seats) > 0,
        When.RICHER: own_chips > chips,
        When.POORER: own_chips < chips,
        When.SELF_SHORT: own_chips < _SHORT,
        When.PARTNER_SHORT: chips < _SHORT,
        When.PARTNER_UNSAFE: chips < _SAFE,
        When.ONE_OUTSIDER: np.bitwise_count(outsiders) == 1,
        When.MANY_OUTSIDERS: np.bitwise_count(outsiders) > 1,
        When.QUIET: ~raised,
        When.RAISED: raised,
        When.PARTNER_TO_ACT: ~acted,
        When.PARTNER_ACTED: acted,
        When.SELF_QUIET: ~self_raised,
        When.SELF_RAISED: self_raised,
        When.OUTSIDERS_QUIET: ~outsider_raised,
        When.OUTSIDER_RAISED: outsider_raised,
        When.SMALL_POT: spots.pot < _BIG_POT,
        When.BIG_POT: spots.pot >= _BIG_POT,
    }
    return np.asarray(np.einsum("f,fn->n", _BITS, np.array([found[fact] for fact in FACTS])))
