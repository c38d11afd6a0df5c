"""Known ways of playing for a partner, each a few swaps: "there, sometimes do this instead"."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from fairplay._detect.situations import CELLS, LAST_THREE, LAST_TWO, Act, Situation
from fairplay._detect.spots import Floats, Ints

Swap = tuple[Situation, Act]

_GIVING = ("throwing", "dumping", "handover")


@dataclass(frozen=True, slots=True)
class Scheme:
    """``family`` names it for people. ``mutual`` is the prior chance that both partners play it."""

    family: str
    swaps: tuple[Swap, ...]
    weight: float = 1.0
    mutual: float = 0.15

    @property
    def could_be_manner(self) -> bool:
        """Whether mere wildness, bullying or timidity could look like it: it gives chips away
        without heeding any card, and never by dying for free. One found by search always could."""
        plain = any(s.cards or s.hand or (act == Act.DIE and not s.bet) for s, act in self.swaps)
        return self.family == "unlisted" or (self.family in _GIVING and not plain)

    def acts(self) -> Ints:
        """The act in each cell. Where swaps overlap, the first one holds."""
        acts = np.zeros(CELLS, np.intp)
        for situation, act in reversed(self.swaps):
            acts[situation.cells()] = act
        return acts


_DUEL, _CROWD, _ALONE = ("duel",), ("crowd",), ("alone",)
_WITH_OUTSIDERS = ("crowd", "alone")
_PARTNER, _ANY_BET = ("partner",), ("partner", "outsider")
_AHEAD, _BEHIND = ("ahead",), ("behind",)


def _giving(family: str, company: tuple[str, ...], last_two: tuple[str, ...]) -> list[Scheme]:
    """Ways to lose chips to the partner: anywhere in ``company``, or once only they are left."""
    gives_up = Situation(last_two, _PARTNER, _AHEAD), Act.DIE
    holds_back = Situation(last_two, cards=_AHEAD), Act.PASS
    losing = Situation(company, cards=_BEHIND)
    pays_off = Situation(company, _PARTNER, _BEHIND), Act.STAY
    variants: list[tuple[Swap, ...]] = [
        # Knowing both hands.
        ((losing, Act.RAISE), gives_up, holds_back),
        ((losing, Act.RAISE_PLAIN), gives_up, holds_back),
        ((losing, Act.RAISE_BIG), gives_up, holds_back),
        ((losing, Act.RAISE),),
        ((losing, Act.RAISE_BIG), (Situation(last_two), Act.DIE)),
        ((Situation(company, _PARTNER, _BEHIND), Act.STAY), (losing, Act.RAISE_BIG), gives_up),
        (pays_off, gives_up),
        (pays_off, gives_up, (Situation(last_two, cards=_AHEAD), Act.NO_RAISE)),
        ((Situation(last_two, cards=_AHEAD), Act.DIE),),
        # Knowing only one's own.
        ((Situation(last_two), Act.DIE),),
        ((Situation(last_two, hand=("strong",)), Act.DIE),),
        ((Situation(company, _PARTNER), Act.DIE),),
        ((Situation(last_two, hand=("weak",)), Act.RAISE_BIG), (Situation(last_two), Act.DIE)),
        ((Situation(company, _PARTNER), Act.DIE), (Situation(company), Act.RAISE)),
        ((Situation(company, _PARTNER), Act.DIE), (Situation(last_two), Act.NO_RAISE)),
        (
            (Situation(last_two, _PARTNER, hand=("strong",)), Act.DIE),
            (Situation(company, _PARTNER, hand=("weak",)), Act.STAY),
        ),
    ]
    return [Scheme(family, swaps) for swaps in variants]


def _handing_over() -> list[Scheme]:
    """Dumping in the last rounds alone, always or only while the partner still needs it."""
    losing = Situation(_WITH_OUTSIDERS, cards=_BEHIND)
    gives_up = Situation(_ALONE, _PARTNER, _AHEAD), Act.DIE
    variants: list[tuple[Swap, ...]] = [
        ((losing, Act.RAISE), gives_up, (Situation(_ALONE, cards=_AHEAD), Act.PASS)),
        ((losing, Act.RAISE_BIG), (Situation(_ALONE, cards=_AHEAD), Act.DIE)),
        ((Situation(_WITH_OUTSIDERS, _PARTNER), Act.DIE), (Situation(_WITH_OUTSIDERS), Act.RAISE)),
        ((Situation(_WITH_OUTSIDERS), Act.RAISE_BIG),),
        ((Situation(_ALONE), Act.DIE),),
    ]
    return [
        Scheme("handover", tuple((replace(s, stage=stage, race=race), a) for s, a in swaps), 0.3)
        for swaps, stage, race in product(variants, (LAST_TWO, LAST_THREE), ((), ("chasing",)))
    ]


def _team(family: str, *variants: tuple[Swap, ...]) -> list[Scheme]:
    return [Scheme(family, swaps, weight=2.0, mutual=0.8) for swaps in variants]


_STEPS_ASIDE = Situation(_CROWD, _ANY_BET, _BEHIND), Act.DIE
_KEEPS_QUIET = Situation(_CROWD, cards=_BEHIND), Act.PASS

SCHEMES = (
    *_giving("throwing", _DUEL, _DUEL),
    *_giving("dumping", _WITH_OUTSIDERS, _ALONE),
    *_handing_over(),
    *_team(
        "soft_play",
        ((Situation(_ALONE), Act.PASS),),
        ((Situation(_ALONE), Act.NO_RAISE),),
        ((Situation(_WITH_OUTSIDERS), Act.NO_RAISE),),
    ),
    *_team(
        "card_sharing",
        (_STEPS_ASIDE, _KEEPS_QUIET),
        ((Situation(_WITH_OUTSIDERS, _ANY_BET, _BEHIND), Act.DIE),),
        ((Situation(_WITH_OUTSIDERS, cards=_BEHIND), Act.DIE),),
        (_STEPS_ASIDE, _KEEPS_QUIET, (Situation(_CROWD, cards=_AHEAD), Act.RAISE)),
    ),
    *_team(
        "squeezing",
        ((Situation(_CROWD, _PARTNER), Act.RAISE),),
        ((Situation(_CROWD, _PARTNER), Act.RAISE), (Situation(_ALONE), Act.NO_RAISE)),
    ),
)
SCHEME_ACTS = np.array([scheme.acts() for scheme in SCHEMES])

# The tests, in order: each listed scheme, and then these.
QUITTING, UNLISTED, HIDDEN_CARDS = range(len(SCHEMES), len(SCHEMES) + 3)
FAMILIES = (*(scheme.family for scheme in SCHEMES), "quitting", "unlisted", "hidden_cards")


def _test_prior() -> Floats:
    listed = np.array([scheme.weight for scheme in SCHEMES])
    # Then quitting, and the two general tests.
    weights = np.concatenate([0.7 * listed / listed.sum(), [0.08, 0.14, 0.08]])
    mutual = np.array([scheme.mutual for scheme in SCHEMES] + [0.15, 0.4, 0.4])
    return np.asarray(weights[:, None] * np.stack([(1 - mutual) / 2] * 2 + [mutual], axis=1))


TEST_PRIOR = _test_prior()  # By test and direction; it sums to 1.
