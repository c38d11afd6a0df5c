"""Known ways of playing for a partner, each a few swaps: "there, sometimes do this instead"."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from fairplay._detect.situations import COMPANIES, Act, Swap, When, holds
from fairplay._detect.spots import Floats, Ints

_ANY_COMPANY = When(sum(COMPANIES))
_TABLE_SIZE = When.DUEL | When.WITH_OUTSIDERS
_OWN_AFFAIRS = When.BET_NONE | When.BET_ANY | When.POOR | When.WEAK | When.FAIR | When.STRONG
_OWN_AFFAIRS |= When.FIRST_STREET | When.LAST_STREET | When.SELF_QUIET | When.SELF_RAISED
_OWN_AFFAIRS |= When.SMALL_POT | When.BIG_POT
# What each bolder act may turn on, and still be innocent.
_INNOCENT = {
    Act.STAY: _TABLE_SIZE | _OWN_AFFAIRS,
    Act.RAISE: _TABLE_SIZE | _OWN_AFFAIRS,
    Act.RAISE_BIG: _TABLE_SIZE | When.BET_NONE,  # Friends overbet on a whim, not by a rule.
    # Whatever makes the pot large makes a raise look small.
    Act.RAISE_SMALL: _ANY_COMPANY | _OWN_AFFAIRS | When.RAISED | When.BET_PARTNER,
}
_GIVING = ("throwing", "dumping", "handover")
_OWN_OR_PARTNERS_CARDS = When.BEHIND | When.BETTER | When.AHEAD | When.WEAK | When.STRONG


@dataclass(frozen=True, slots=True)
class Scheme:
    """``family`` names it for people. ``mutual`` is the prior chance that both partners play it."""

    family: str
    swaps: tuple[Swap, ...]
    weight: float = 1.0
    mutual: float = 0.15
    found: bool = False  # By search, and not listed.

    @property
    def could_be_manner(self) -> bool:
        """Whether mere wildness, bullying or timidity could look like it: it gives chips away
        without heeding any card, and never by dying for free. One found by search always could."""
        plain = any(
            when & _OWN_OR_PARTNERS_CARDS or (act == Act.DIE and not when & When.BET_PARTNER)
            for when, act in self.swaps
        )
        return self.found or (self.family in _GIVING and not plain)

    @property
    def friendly_twin(self) -> "Scheme":
        """Its bolder swaps, made with no regard to the partner's cards, bets or chips, as friends
        and teachers make them."""
        kept = ((when & _INNOCENT[act], act) for when, act in self.swaps if act in _INNOCENT)
        swaps = ((when if when & _ANY_COMPANY else when | When.IN_ROUND, act) for when, act in kept)
        return Scheme("friendly", tuple(swaps))


@dataclass(frozen=True, slots=True)
class LocalScheme:
    """A scheme learned from the site. ``backing`` is the nats that it gains there over its cost."""

    scheme: Scheme
    backing: float


@dataclass(frozen=True)
class Playbook:
    """Schemes laid side by side, to be tried all at once."""

    schemes: tuple[Scheme, ...]

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, Ints]:
        """The distinct situations; and by swap and scheme, one of them and the act."""
        depth = max(len(scheme.swaps) for scheme in self.schemes)
        padded = [[*s.swaps, *s.swaps[-1:] * (depth - len(s.swaps))] for s in self.schemes]
        situations, acts = np.array(padded, np.int64).T
        distinct, which = np.unique(situations, return_inverse=True)
        return distinct, which, acts.astype(np.int8)

    def acts(self, facts: Ints) -> Ints:
        """The act, by scheme and decision."""
        distinct, which, acts = self._layout
        held, found = holds(distinct, facts), np.zeros((len(self.schemes), len(facts)), np.int8)
        for situations, act in zip(which[::-1], acts[::-1], strict=True):
            found += held[situations] * (act[:, None] - found)
        return found


def _giving(family: str, company: When, last_two: When) -> list[Scheme]:
    """Ways to lose chips to the partner: anywhere in ``company``, or once only they are left."""
    gives_up = last_two | When.BET_PARTNER | When.AHEAD, Act.DIE
    holds_back = last_two | When.AHEAD, Act.PASS
    losing, bet = company | When.BEHIND, company | When.BET_PARTNER
    pays_off = losing | bet, Act.STAY
    variants: list[tuple[Swap, ...]] = [
        # Knowing both hands.
        ((losing, Act.RAISE), gives_up, holds_back),
        ((losing, Act.RAISE_PLAIN), gives_up, holds_back),
        ((losing, Act.RAISE_BIG), gives_up, holds_back),
        ((losing, Act.RAISE),),
        ((losing, Act.RAISE_BIG), (last_two, Act.DIE)),
        (pays_off, (losing, Act.RAISE_BIG), gives_up),
        (pays_off, gives_up),
        (pays_off, gives_up, (last_two | When.AHEAD, Act.NO_RAISE)),
        ((last_two | When.AHEAD, Act.DIE),),
        # Knowing only one's own.
        ((last_two, Act.DIE),),
        ((last_two | When.STRONG, Act.DIE),),
        ((bet, Act.DIE),),
        ((last_two | When.WEAK, Act.RAISE_BIG), (last_two, Act.DIE)),
        ((bet, Act.DIE), (company, Act.RAISE)),
        ((bet, Act.DIE), (last_two, Act.NO_RAISE)),
        ((last_two | When.BET_PARTNER | When.STRONG, Act.DIE), (bet | When.WEAK, Act.STAY)),
    ]
    return [Scheme(family, swaps) for swaps in variants]


def _dumping_safely() -> list[Scheme]:
    """With outsiders still in, chips go into the pot only when the partner is likely to take it."""
    schemes = []
    for likely in (When.PARTNER_FAIR, When.PARTNER_STRONG):
        safe = When.CROWD | When.WORSE | likely
        feeds = (When.ALONE | When.BEHIND, Act.RAISE), (safe | When.BET_NONE, Act.RAISE)
        gives_up, winning = When.ALONE | When.BET_PARTNER | When.BETTER, When.ALONE | When.BETTER
        schemes += [
            (*feeds, (safe, Act.STAY), (winning, Act.DIE)),
            (*feeds, (safe, Act.STAY), (gives_up, Act.DIE), (winning, Act.PASS)),
            (*feeds, (safe, Act.RAISE), (gives_up, Act.DIE), (winning, Act.PASS)),
        ]
    return [Scheme("dumping", swaps, weight=1.5) for swaps in schemes]


def _handing_over() -> list[Scheme]:
    """Dumping in the last rounds alone, always or only while the partner still needs it."""
    losing, winning = When.WITH_OUTSIDERS | When.BEHIND, When.ALONE | When.AHEAD
    variants: list[tuple[Swap, ...]] = [
        ((losing, Act.RAISE), (winning | When.BET_PARTNER, Act.DIE), (winning, Act.PASS)),
        ((losing, Act.RAISE_BIG), (winning, Act.DIE)),
        ((When.WITH_OUTSIDERS | When.BET_PARTNER, Act.DIE), (When.WITH_OUTSIDERS, Act.RAISE)),
        ((When.WITH_OUTSIDERS, Act.RAISE_BIG),),
        ((When.ALONE, Act.DIE),),
        ((When.ALONE | When.BEHIND, Act.RAISE), (winning, Act.DIE), (When.CROWD, Act.PASS)),
    ]
    stages, races = (When.LAST_TWO, When.LAST_THREE), (When(0), When.CHASING)
    return [
        Scheme("handover", tuple((when | stage | race, act) for when, act in swaps), 0.3)
        for swaps, stage, race in product(variants, stages, races)
    ]


def _team(family: str, *variants: tuple[Swap, ...]) -> list[Scheme]:
    return [Scheme(family, swaps, weight=2.0, mutual=0.8) for swaps in variants]


_STEPS_ASIDE = When.CROWD | When.BET_ANY | When.BEHIND, Act.DIE
_KEEPS_QUIET = When.CROWD | When.BEHIND, Act.PASS
_RERAISES = When.CROWD | When.BET_PARTNER, Act.RAISE

SCHEMES = (
    *_giving("throwing", When.DUEL, When.DUEL),
    *_giving("dumping", When.WITH_OUTSIDERS, When.ALONE),
    *_dumping_safely(),
    *_handing_over(),
    *_team(
        "soft_play",
        ((When.ALONE, Act.PASS),),
        ((When.ALONE, Act.NO_RAISE),),
        ((When.WITH_OUTSIDERS, Act.NO_RAISE),),
    ),
    *_team(
        "card_sharing",
        (_STEPS_ASIDE, _KEEPS_QUIET),
        ((When.WITH_OUTSIDERS | When.BET_ANY | When.BEHIND, Act.DIE),),
        ((When.WITH_OUTSIDERS | When.BEHIND, Act.DIE),),
        (_STEPS_ASIDE, _KEEPS_QUIET, (When.CROWD | When.AHEAD, Act.RAISE)),
    ),
    *_team("squeezing", (_RERAISES,), (_RERAISES, (When.ALONE, Act.NO_RAISE))),
)
LISTED = Playbook(SCHEMES)

# The tests, in order: each listed scheme, these four, and room for the site's own schemes.
QUITTING, KNOWN_CARDS, HIDDEN_CARDS, UNLISTED, FIRST_LOCAL = range(len(SCHEMES), len(SCHEMES) + 5)
MOST_LOCAL = 10
# Each one's family, share of the prior, and chance of being mutual.
_OTHER_TESTS = (
    ("quitting", 0.06, 0.15),
    ("card_sharing", 0.04, 0.8),
    ("hidden_cards", 0.04, 0.4),
    ("unlisted", 0.11, 0.4),
)
_LOCAL_SHARE, _LOCAL_MUTUAL = 0.2, 0.4
FAMILIES = (*(scheme.family for scheme in SCHEMES), *(family for family, *_ in _OTHER_TESTS))


def _test_prior() -> Floats:
    others = [test[1:] for test in _OTHER_TESTS]
    others += [(_LOCAL_SHARE / MOST_LOCAL, _LOCAL_MUTUAL)] * MOST_LOCAL
    scale = (1 - sum(share for share, _ in others)) / sum(scheme.weight for scheme in SCHEMES)
    weights, mutual = np.array([(s.weight * scale, s.mutual) for s in SCHEMES] + others).T
    return np.asarray(weights[:, None] * np.stack([(1 - mutual) / 2] * 2 + [mutual], axis=1))


TEST_PRIOR = _test_prior()  # By test and direction; it sums to 1.
