"""Honest habits in which of the first two cards is shown. Each reads only the seat's own."""

from collections.abc import Callable
from functools import cache
from statistics import fmean
from typing import Literal, TypeAlias

from fairplay.simulator.people.odds import odds
from seotda import DECK, Card

Showing: TypeAlias = Literal["first", "picture", "scary", "meek", "misleading", "boastful"]

_FIRMNESS = 0.93
_GOOD_START = 0.5  # A win chance.


def month_of(card: Card) -> int:
    return int(DECK[card][:-1])


@cache
def _worth(*cards: Card) -> float:
    """The heads-up win chance of one card or two, before anything is shown."""
    others = [card for card in range(len(DECK)) if card not in cards]
    if len(cards) == 1:
        return fmean(_worth(*cards, other) for other in others)
    by_shown = odds().against_shown[sum(1 << card for card in cards)]
    return fmean(by_shown[other] for other in others)


def starts_well(first: Card, second: Card) -> bool:
    return _worth(first, second) > _GOOD_START


# How much each habit likes to show a card, given whether the hand is good.
_LIKING: dict[Showing, Callable[[Card, bool], float]] = {
    "first": lambda card, good: 0,
    "picture": lambda card, good: "TYG".index(DECK[card][-1]),
    "scary": lambda card, good: _worth(card),
    "meek": lambda card, good: -_worth(card),
    "misleading": lambda card, good: -_worth(card) if good else _worth(card),
    "boastful": lambda card, good: month_of(card) if good else -month_of(card),
}


def chance_of_first(habit: Showing, first: Card, second: Card) -> float:
    """The chance that the card dealt first is the one shown."""
    liking, good = _LIKING[habit], starts_well(first, second)
    return _FIRMNESS if liking(first, good) >= liking(second, good) else 1 - _FIRMNESS
