"""This module lists ways of playing for a partner, and honest ways of playing that look like them.

An *override* says: in this situation, with these cards, sometimes do this instead. A *scheme* lists
the overrides that serve one aim, and a player of the scheme makes some share of them. The other
tests use `Scheme` too, with no overrides, to name what they find.
"""

from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import NamedTuple

from fairplay.detection import priors
from fairplay.detection.data.decisions import HIGH, LOW, SITUATIONS, Bet, Company, Condition
from fairplay.detection.null_model.logits import FOLDS, RAISES

YES, NO = 1, 2  # These are the forced answers. 0 leaves the answer to the player's usual way.
WHOLE = priors.WHOLE


class Act(Enum):
    """A logit, and the answer that is forced there. The names are parts of message keys."""

    DIE = FOLDS, YES
    STAY = FOLDS, NO
    RAISE = RAISES, YES
    NO_RAISE = RAISES, NO

    def __init__(self, logit: int, answer: int) -> None:
        self.logit, self.answer = logit, answer


class Override(NamedTuple):
    """One departure from honest play."""

    situation: int
    cards: int | None  # A class of the scheme's condition, or None for any cards.
    act: Act


@dataclass(frozen=True, slots=True)
class Scheme:
    """One way of cheating, or one honest way of playing, with its prior weight."""

    family: str  # The name that moderators see.
    weight: float  # Its share of the prior, before the site's other findings adjust it.
    condition: Condition = Condition.OWN
    overrides: tuple[Override, ...] = ()
    late: bool = False  # Whether it is played only in a table's last rounds.
    share: float = 0.5  # The share of its overrides that a player makes.
    most_rate: float = 1.0

    @property
    def gives(self) -> bool:
        """Whether the scheme costs its player and pays the partner."""
        return self.family in ("throwing", "dumping", "handover", "quitting")

    @property
    def in_duels(self) -> bool:
        """Whether the scheme can be played at a table of two."""
        return self.family in ("throwing", "quitting")

    @property
    def at_larger_tables(self) -> bool:
        """Whether the scheme can be played at a table of more than two."""
        return self.family != "throwing"


_Overrides = tuple[Override, ...]


def _at(companies: list[Company], bets: list[Bet], cards: int | None, *acts: Act) -> _Overrides:
    """Return the overrides that make these acts in every such situation."""
    where = (SITUATIONS.index(each) for each in product(companies, bets) if each in SITUATIONS)
    return tuple(Override(situation, cards, act) for situation in where for act in acts)


_DUEL, _ALONE, _CROWD = ([company] for company in Company)
_LARGER, _ANYWHERE = _ALONE + _CROWD, list(Company)
_FREE, _PARTNERS_BET, _FACING, _ANY_BET = [Bet.NONE], [Bet.PARTNER], list(Bet)[1:], list(Bet)


def _giving(companies: list[Company]) -> _Overrides:
    """Return the overrides that lose much with the worse hand, and win nothing with the better."""
    worse = _at(companies, _FACING, LOW, Act.STAY) + _at(companies, _ANY_BET, LOW, Act.RAISE)
    better = _at(companies, _FACING, HIGH, Act.DIE) + _at(companies, _ANY_BET, HIGH, Act.NO_RAISE)
    return worse + better


def _paying_off(companies: list[Company]) -> _Overrides:
    """Return the overrides that call and raise with the worse hand."""
    return tuple(override for override in _giving(companies) if override.cards == LOW)


def _folding_blindly(companies: list[Company]) -> _Overrides:
    """Return the overrides that fold whatever the cards, perhaps after building the pot."""
    folding = _at(companies, _ANY_BET, None, Act.DIE, Act.NO_RAISE)
    return folding + _at(companies, _FREE, None, Act.RAISE)


def _playing_the_odds(companies: list[Company]) -> _Overrides:
    """Return the overrides that yield to a better hand, and press with the better hand."""
    better = _at(companies, _FACING, HIGH, Act.STAY) + _at(companies, _ANY_BET, HIGH, Act.RAISE)
    return _at(companies, _ANY_BET, LOW, Act.DIE, Act.NO_RAISE) + better


_SOFT = _at(_ALONE, _ANY_BET, None, Act.NO_RAISE) + _at(_ALONE, _ANY_BET, HIGH, Act.NO_RAISE)
_SOFT_AND_CALLING = _SOFT + _at(_ALONE, _PARTNERS_BET, None, Act.STAY)
_SOFT_IN_CROWDS = _SOFT + _at(_CROWD, _FREE + _PARTNERS_BET, None, Act.NO_RAISE)
_STEPPING_ASIDE = _at(_CROWD, _FACING, LOW, Act.DIE) + _at(_CROWD, _ANY_BET, LOW, Act.NO_RAISE)
_PUMPING = _at(_CROWD, _ANY_BET, HIGH, Act.RAISE) + _at(_CROWD, _FACING, HIGH, Act.STAY)
_FOLDING_A_WINNER = _at(_LARGER, _PARTNERS_BET, HIGH, Act.DIE)
_SQUEEZING = _at(_CROWD, _PARTNERS_BET, None, Act.RAISE, Act.STAY)
ANYTHING = sum((_at(_ANYWHERE, _ANY_BET, cards, *Act) for cards in (LOW, HIGH, None)), ())
_ANYTHING_BEFORE_OUTSIDERS = tuple(o for o in ANYTHING if SITUATIONS[o.situation][0] in _LARGER)

# The weights are judgement. A scheme is listed only if leaving it out loses evidence against
# simulated cheats. The first seven give chips away regardless of the amount, which no tilt does.
CHEATING = (
    Scheme("throwing", 1.5, Condition.AHEAD, _giving(_DUEL), share=WHOLE),
    Scheme("throwing", 1, Condition.AHEAD, _paying_off(_DUEL), share=WHOLE),
    Scheme("throwing", 1, Condition.OWN, _folding_blindly(_DUEL)),
    Scheme("dumping", 1, Condition.AHEAD, _giving(_LARGER), share=WHOLE),
    Scheme("dumping", 1, Condition.AHEAD, _paying_off(_LARGER), share=WHOLE),
    Scheme("dumping", 1, Condition.AHEAD, _FOLDING_A_WINNER, share=WHOLE),
    Scheme("dumping", 0.5, Condition.OWN, _folding_blindly(_LARGER)),
    Scheme("soft_play", 1, Condition.OWN, _SOFT, share=WHOLE),
    Scheme("soft_play", 1, Condition.OWN, _SOFT_AND_CALLING, share=WHOLE),
    Scheme("soft_play", 1, Condition.OWN, _SOFT_IN_CROWDS, share=WHOLE),
    Scheme("card_sharing", 1.5, Condition.AHEAD, _STEPPING_ASIDE, share=WHOLE),
    Scheme("card_sharing", 0.5, Condition.AHEAD, _playing_the_odds(_LARGER)),
    Scheme("squeezing", 0.7, Condition.PARTNER, _PUMPING, share=WHOLE),
    Scheme("squeezing", 0.5, Condition.PARTNER, _PUMPING + _SQUEEZING, share=0.7),
    Scheme("squeezing", 0.5, Condition.OWN, _SQUEEZING, share=WHOLE),
    Scheme("hidden_cards", 0.5, Condition.AHEAD, _ANYTHING_BEFORE_OUTSIDERS, share=0.15),
    Scheme("hidden_cards", 0.5, Condition.PARTNER, _ANYTHING_BEFORE_OUTSIDERS, share=0.15),
)

# A *read* is an honest way of playing one rival. A player may be bold: it calls down a bluffer,
# bullies a timid rival, shows off to a friend or holds a grudge. Or it may be wary, with hands that
# only a bluff could win.
_BOLD = tuple(o for o in ANYTHING if o.act == Act.RAISE)
_BOLD += sum((_at(_ANYWHERE, _FACING, cards, Act.STAY) for cards in (LOW, HIGH, None)), ())
_BLUFFING = tuple(override for override in _BOLD if override.cards != HIGH)
_WARY = _at(_ANYWHERE, _ANY_BET, LOW, Act.DIE, Act.NO_RAISE)
_AWAY = _at(_ANYWHERE, _ANY_BET, None, Act.DIE, Act.NO_RAISE)
_TIMID = _at(_ANYWHERE, _FACING, None, Act.DIE) + _at(_ANYWHERE, _ANY_BET, None, Act.NO_RAISE)
# A parent may never raise against its child. At a table of two that harms no outsider.
_LENIENT = sum((_at(_DUEL, _ANY_BET, cards, Act.NO_RAISE) for cards in (HIGH, None)), ())
# Such a parent may bluff all the same, more than it does against strangers.
_PLAYFUL = _at(_DUEL, _ANY_BET, HIGH, Act.NO_RAISE) + _at(_DUEL, _ANY_BET, LOW, Act.RAISE)
_CARELESS = _giving(_ANYWHERE) + _at(_ANYWHERE, _FREE, None, Act.DIE)
READS = (
    Scheme("honest", priors.READS, overrides=_BOLD + _WARY, share=0.3),
    Scheme("honest", priors.READS, overrides=_BOLD, share=0.7),
    Scheme("honest", priors.READS, overrides=_BLUFFING, share=WHOLE),
    Scheme("honest", priors.READS, overrides=_WARY, share=0.7),
    Scheme("honest", priors.MOODS, overrides=_LENIENT, share=0.7),
    Scheme("honest", priors.MOODS * priors.READS, overrides=_PLAYFUL, share=WHOLE),
    Scheme("honest", priors.MOODS, overrides=_AWAY, share=0.7, most_rate=priors.MOOD_RATE),
    Scheme("honest", priors.MOODS, overrides=_CARELESS, share=WHOLE, most_rate=priors.MOOD_RATE),
)
# A *habit* is an honest way of playing everybody. Whatever a scheme does to a partner, somebody
# does to every rival, going by the cards that it can see.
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
