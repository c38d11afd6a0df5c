"""This module gives a lifelike player its habits, including which of two cards it shows.

The share of people who have each habit is a guess. No habit reads another seat's hidden cards.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from random import Random
from statistics import fmean
from typing import Literal, TypeAlias, TypeVar, get_args

from fairplay.simulator.people.odds import odds
from seotda import DECK, Card

Showing: TypeAlias = Literal["first", "picture", "scary", "meek", "misleading", "boastful"]

_FIRMNESS = 0.93  # The chance that a player shows the card that the habit prefers.
_GOOD_START = 0.5  # Two cards with a higher chance of winning are a good start.


def month_of(card: Card) -> int:
    return int(DECK[card][:-1])


@cache
def _worth(*cards: Card) -> float:
    """Return the heads-up chance of winning with one card or two, before any card is shown."""
    others = [card for card in range(len(DECK)) if card not in cards]
    if len(cards) == 1:
        return fmean(_worth(*cards, other) for other in others)
    by_shown = odds().against_shown[sum(1 << card for card in cards)]
    return fmean(by_shown[other] for other in others)


def starts_well(first: Card, second: Card) -> bool:
    """Return whether the first two cards are better than average."""
    return _worth(first, second) > _GOOD_START


# Each habit scores a card, given whether the hand is good, and prefers to show the higher score.
_LIKING: dict[Showing, Callable[[Card, bool], float]] = {
    "first": lambda card, good: 0,
    "picture": lambda card, good: "TYG".index(DECK[card][-1]),
    "scary": lambda card, good: _worth(card),
    "meek": lambda card, good: -_worth(card),
    "misleading": lambda card, good: -_worth(card) if good else _worth(card),
    "boastful": lambda card, good: month_of(card) if good else -month_of(card),
}


def chance_of_first(habit: Showing, first: Card, second: Card) -> float:
    """Return the chance that a player with this habit shows the card that was dealt first."""
    liking, good = _LIKING[habit], starts_well(first, second)
    return _FIRMNESS if liking(first, good) >= liking(second, good) else 1 - _FIRMNESS


Surrender: TypeAlias = Literal["dies", "shoves", "quits"]
_Habit = TypeVar("_Habit")


@dataclass(frozen=True, slots=True)
class Character:
    """A person's habits. A field that is zero or None is a habit that the person lacks."""

    # The player protects a lead by folding once the lead reaches this multiple of what folding to
    # the end would cost.
    locks: float = 0.0
    settles: bool = False  # Whether the player also protects a place below first.
    gives_up: Surrender | None = None
    gambles: int = 0  # The number of last rounds in which the player gambles when behind.
    watches: int = 0  # The number of first rounds in which the player only watches the others.
    wanders: float = 0.0  # The chance of leaving the keyboard, in each round.
    hurries: float = 0.0  # The chance of having to go early, at each table.
    steams: float = 0.0  # How much looser and wilder a losing evening makes the player.
    drinks: float = 0.0  # The share of evenings on which the player drinks.
    lags: float = 0.0  # The share of evenings with a bad connection.
    experiments: float = 0.0  # The share of evenings spent trying another style.
    tires: float = 0.0  # How much each table of an evening adds to the chance of a lapse.
    learns: float = 0.0  # The number of tables that take the player halfway to an expert.
    reads: float = 0.0  # How much a rival's past betting changes play against that rival.
    resents: float = 0.0  # Added boldness against whoever last took a big pot. Below 0 it is fear.
    hunts: float = 0.0  # Added boldness against the leader.
    bullies: float = 0.0  # Added boldness against short stacks.
    streaks: float = 0.0  # Added boldness after a round won, and caution after a round lost.
    lucky_month: int = 0  # A hand with a card of this month feels better than it is.
    shows: Showing | None = None

    @property
    def habits(self) -> list[str]:
        """The names of the habits that the person has."""
        return [field.name for field in fields(self) if getattr(self, field.name)]


def draw_character(rng: Random) -> Character:
    """Draw a person's habits. The first number of each habit is the share of people who have it."""

    def some(share: float, habit: _Habit) -> _Habit | None:
        return habit if rng.random() < share else None

    def amount(share: float, least: float, most: float) -> float:
        return some(share, rng.uniform(least, most)) or 0.0

    locks = amount(0.35, 0.7, 2.5)
    return Character(
        locks=locks,
        settles=bool(locks) and rng.random() < 0.3,
        gives_up=some(0.3, rng.choices(get_args(Surrender), (5, 3, 2))[0]),
        gambles=some(0.4, rng.randint(1, 3)) or 0,
        watches=some(0.06, rng.randint(1, 2)) or 0,
        wanders=amount(0.3, 0.003, 0.03),
        hurries=amount(0.15, 0.02, 0.1),
        steams=amount(0.25, 0.1, 0.35),
        drinks=amount(0.2, 0.1, 0.5),
        lags=amount(0.2, 0.05, 0.3),
        experiments=amount(0.1, 0.1, 0.3),
        tires=amount(0.25, 0.003, 0.015),
        learns=amount(0.25, 20, 150),
        reads=amount(0.4, 0.4, 1.5),
        resents=amount(0.25, 0.12, 0.4) * rng.choice((1, 1, -1)),
        hunts=amount(0.12, 0.08, 0.25),
        bullies=amount(0.15, 0.1, 0.3),
        streaks=amount(0.2, 0.04, 0.15),
        lucky_month=some(0.1, rng.randint(1, 10)) or 0,
        shows=some(0.65, rng.choice(get_args(Showing))),
    )
