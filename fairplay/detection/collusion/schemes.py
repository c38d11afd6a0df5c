"""Ways of playing for a partner, and honest ways of playing that look like them.

An *override* says: in these situations, with these cards, sometimes do this instead. A *scheme*
lists the overrides that would serve one aim. Whoever plays it makes each or not, at even odds.
"""

from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import NamedTuple

from fairplay.detection import priors
from fairplay.detection.data.decisions import HIGH, LOW, SITUATIONS, Bet, Company, Condition
from fairplay.detection.null_model.logits import FOLDS, RAISES

YES, NO = 1, 2  # 0 leaves the answer to the player's own ways.
WHOLE = priors.WHOLE


class Act(Enum):
    """A logit, and the answer that is forced there. The names are keys of stored messages."""

    DIE = FOLDS, YES
    STAY = FOLDS, NO
    RAISE = RAISES, YES
    NO_RAISE = RAISES, NO

    def __init__(self, logit: int, answer: int) -> None:
        self.logit, self.answer = logit, answer


class Stage(Enum):
    """The rounds in which a scheme is played, and the key of the words for them."""

    ALL = ""
    LAST = "last"
    LATE = "late"


class Override(NamedTuple):
    situation: int
    cards: int | None  # A class of the scheme's condition, or None for any cards.
    act: Act


@dataclass(frozen=True, slots=True)
class Scheme:
    family: str  # Its name for people.
    weight: float  # Its share of the prior, before the site's other findings adjust that.
    condition: Condition = Condition.OWN
    overrides: tuple[Override, ...] = ()
    stage: Stage = Stage.ALL
    share: float = 0.5  # Of its overrides that a player makes.
    most_rate: float = 1.0

    @property
    def gives(self) -> bool:
        """Whether it costs its player and pays the partner."""
        return self.family in ("throwing", "dumping", "handover", "quitting")


_Overrides = tuple[Override, ...]


def _at(companies: list[Company], bets: list[Bet], cards: int | None, *acts: Act) -> _Overrides:
    where = (SITUATIONS.index(each) for each in product(companies, bets) if each in SITUATIONS)
    return tuple(Override(situation, cards, act) for situation in where for act in acts)


_DUEL, _ALONE, _CROWD = ([company] for company in Company)
_LARGER, _ANYWHERE = _ALONE + _CROWD, list(Company)
_FREE, _ITS_BET, _FACING, _ANY_BET = [Bet.NONE], [Bet.PARTNER], list(Bet)[1:], list(Bet)


def _giving(companies: list[Company]) -> _Overrides:
    """Lose much with the worse hand, and win nothing with the better."""
    worse = _at(companies, _FACING, LOW, Act.STAY) + _at(companies, _ANY_BET, LOW, Act.RAISE)
    better = _at(companies, _FACING, HIGH, Act.DIE) + _at(companies, _ANY_BET, HIGH, Act.NO_RAISE)
    return worse + better


def _ways_to_give(
    family: str, weight: float, companies: list[Company], stage: Stage = Stage.ALL
) -> list[Scheme]:
    giving = _giving(companies)
    # Die whatever the cards, perhaps after building the pot.
    blindly = _at(companies, _ANY_BET, None, Act.DIE, Act.NO_RAISE)
    blindly += _at(companies, _FREE, None, Act.RAISE)
    openly = giving + _at(companies, _FREE, HIGH, Act.DIE)
    paying_off = tuple(override for override in giving if override.cards == LOW)
    return [
        Scheme(family, weight * 0.3, Condition.AHEAD, giving, stage, WHOLE),
        Scheme(family, weight * 0.2, Condition.AHEAD, paying_off, stage, WHOLE),
        Scheme(family, weight * 0.2, Condition.AHEAD, openly, stage),
        Scheme(family, weight * 0.1, Condition.OWN, giving, stage, WHOLE),
        Scheme(family, weight * 0.2, Condition.OWN, blindly, stage),
    ]


def _playing_the_odds(companies: list[Company]) -> _Overrides:
    """Get out of the way of a better hand, and press with one."""
    better = _at(companies, _FACING, HIGH, Act.STAY) + _at(companies, _ANY_BET, HIGH, Act.RAISE)
    return _at(companies, _ANY_BET, LOW, Act.DIE, Act.NO_RAISE) + better


_SOFT = _at(_ALONE, _ANY_BET, None, Act.NO_RAISE) + _at(_ALONE, _ANY_BET, HIGH, Act.NO_RAISE)
_SOFT_AND_CALLING = _SOFT + _at(_ALONE, _ITS_BET, None, Act.STAY)
_SOFT_IN_CROWDS = _SOFT + _at(_CROWD, _FREE + _ITS_BET, None, Act.NO_RAISE)
_STEPPING_ASIDE = _at(_CROWD, _FACING, LOW, Act.DIE) + _at(_CROWD, _ANY_BET, LOW, Act.NO_RAISE)
_PUMPING = _at(_CROWD, _ANY_BET, HIGH, Act.RAISE) + _at(_CROWD, _FACING, HIGH, Act.STAY)
_PAYING_A_WINNER = _at(_LARGER, _ANY_BET, HIGH, Act.RAISE) + _at(_LARGER, _FACING, HIGH, Act.STAY)
_SQUEEZING = _at(_CROWD, _ITS_BET, None, Act.RAISE, Act.STAY)
ANYTHING = sum((_at(_ANYWHERE, _ANY_BET, cards, *Act) for cards in (LOW, HIGH, None)), ())

CHEATING = (
    *_ways_to_give("throwing", 4, _DUEL),
    *_ways_to_give("dumping", 2, _ALONE),
    *_ways_to_give("dumping", 2, _LARGER),
    *_ways_to_give("dumping", 1, _ANYWHERE),
    *_ways_to_give("handover", 1.5, _LARGER, Stage.LAST),
    *_ways_to_give("handover", 1, _LARGER, Stage.LATE),
    Scheme("throwing", 0.5, Condition.AHEAD, _at(_DUEL, _ITS_BET, HIGH, Act.DIE), share=WHOLE),
    Scheme("dumping", 2, Condition.AHEAD, _at(_LARGER, _ITS_BET, HIGH, Act.DIE), share=WHOLE),
    Scheme("dumping", 1.5, Condition.PARTNER, _PAYING_A_WINNER, share=WHOLE),
    Scheme("soft_play", 1, Condition.OWN, _SOFT, share=WHOLE),
    Scheme("soft_play", 1, Condition.OWN, _SOFT_AND_CALLING, share=WHOLE),
    Scheme("soft_play", 1, Condition.OWN, _SOFT_IN_CROWDS, share=WHOLE),
    Scheme("card_sharing", 1.5, Condition.AHEAD, _STEPPING_ASIDE, share=WHOLE),
    Scheme("card_sharing", 0.5, Condition.AHEAD, _playing_the_odds(_LARGER)),
    Scheme("card_sharing", 0.5, Condition.AHEAD, _playing_the_odds(_LARGER), share=WHOLE),
    Scheme("card_sharing", 0.3, Condition.AHEAD, _playing_the_odds(_DUEL)),
    Scheme("squeezing", 0.7, Condition.PARTNER, _PUMPING, share=WHOLE),
    Scheme("squeezing", 0.5, Condition.PARTNER, _PUMPING + _SQUEEZING, share=0.7),
    Scheme("squeezing", 0.5, Condition.OWN, _SQUEEZING, share=WHOLE),
    Scheme("hidden_cards", 0.5, Condition.AHEAD, ANYTHING, share=0.15),
    Scheme("hidden_cards", 0.5, Condition.PARTNER, ANYTHING, share=0.15),
)

# Calling down a bluffer, bullying a rock, showing off to a friend, and a grudge. Or the reverse,
# with hands that only a bluff could win.
_BOLD = tuple(o for o in ANYTHING if o.act == Act.RAISE)
_BOLD += sum((_at(_ANYWHERE, _FACING, cards, Act.STAY) for cards in (LOW, HIGH, None)), ())
_BLUFFING = tuple(override for override in _BOLD if override.cards != HIGH)
_WARY = _at(_ANYWHERE, _ANY_BET, LOW, Act.DIE, Act.NO_RAISE)
_AWAY = _at(_ANYWHERE, _ANY_BET, None, Act.DIE, Act.NO_RAISE)
_TIMID = _at(_ANYWHERE, _FACING, None, Act.DIE) + _at(_ANYWHERE, _ANY_BET, None, Act.NO_RAISE)
_CARELESS = _giving(_ANYWHERE) + _at(_ANYWHERE, _FREE, None, Act.DIE)
READS = (
    Scheme("honest", priors.READS, overrides=_BOLD + _WARY, share=0.3),
    Scheme("honest", priors.READS, overrides=_BOLD, share=0.7),
    Scheme("honest", priors.READS, overrides=_BLUFFING, share=WHOLE),
    Scheme("honest", priors.READS, overrides=_WARY, share=0.7),
    Scheme("honest", priors.MOODS, overrides=_AWAY, share=0.7, most_rate=priors.MOOD_RATE),
    Scheme("honest", priors.MOODS, overrides=_CARELESS, share=WHOLE, most_rate=priors.MOOD_RATE),
)
# Whatever a scheme does, somebody does to everyone, going by the cards that it can see.
_OWN_WAYS = dict.fromkeys((scheme.overrides, scheme.share) for scheme in CHEATING)
_WAYS = [(0.4 / len(_OWN_WAYS), *way) for way in _OWN_WAYS]
_WAYS += [(0.3, ANYTHING, 0.3), (0.3, _CARELESS, WHOLE)]
HABITS = (
    Scheme("honest", priors.TIMID, overrides=_TIMID, share=WHOLE),
    *(
        Scheme("honest", weight * part, overrides=overrides, share=share, most_rate=most_rate)
        for weight, most_rate in ((priors.TO_EVERYONE, 1), (priors.MILD_HABITS, priors.MILD_RATE))
        for part, overrides, share in _WAYS
    ),
)
