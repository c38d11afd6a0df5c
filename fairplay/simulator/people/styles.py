"""This module draws how one person plays, as a type and a personal variation around that type."""

from dataclasses import dataclass
from random import Random
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Style:
    """The parameters of a person's honest policy.

    A hand's *worth* is its chance of winning, as the player judges it. ``looseness`` and
    ``aggression`` are in the same unit.
    """

    type: str
    looseness: float  # This is added to the hand's worth when the player faces a bet.
    aggression: float  # This is taken off the worth that a raise needs.
    sharpness: float  # How firmly worth decides the action.
    respect: float  # How much a rival's raises lower the hand's worth.
    caution: float  # How much the player dislikes a call that costs much of the stack.
    bluff: float  # The chance of raising with a worthless hand.
    trap: float  # The chance of passing with a hand that deserves a raise.
    lapse: float  # The chance of an action that ignores the cards.
    free_fold: float  # The chance of folding a hopeless hand that could stay in for nothing.
    drop: float  # The chance of losing the connection, at each decision.
    size: float  # The usual raise, as a share of the pot.
    spread: float  # The share of raises that are not of the usual size.
    shove: float  # The share of raises with a sure hand that are all in.
    tell: float  # How much the size of a raise follows the hand.
    round_bets: bool  # Whether raises are whole antes.
    shows_high: float  # The chance of showing the card of the later month.
    standing: float  # How much being ahead or behind changes play in the last rounds.
    temper: float  # How much looser and wilder full tilt makes the player.
    drift: float  # The change in looseness from the site's first day to its last.
    pace: float  # The usual number of seconds for a decision.
    pace_spread: float = 0.6  # The standard deviation of the logarithm of those seconds.


class _Type(NamedTuple):
    """A type of player: its share of all players, and the typical values of its style."""

    share: float
    looseness: float
    aggression: float
    sharpness: float
    respect: float
    bluff: float
    lapse: float
    drop: float


_TYPES = {
    "regular": _Type(0.52, 0.03, 0.00, 11, 0.8, 0.07, 0.020, 0.0003),
    "tight": _Type(0.11, -0.07, -0.10, 13, 1.2, 0.02, 0.012, 0.0002),
    "loose": _Type(0.08, 0.16, -0.05, 8, 0.4, 0.06, 0.030, 0.0003),
    "maniac": _Type(0.05, 0.13, 0.17, 8, 0.4, 0.24, 0.030, 0.0005),
    "expert": _Type(0.07, 0.02, 0.07, 22, 0.9, 0.10, 0.004, 0.0001),
    "beginner": _Type(0.13, 0.09, -0.07, 4.5, 0.2, 0.06, 0.150, 0.0010),
    "disconnector": _Type(0.04, 0.03, 0.00, 10, 0.8, 0.07, 0.025, 0.0120),
}
_SHARE_WHO_TILT = 0.3
_SHARE_WHO_DRIFT = 0.25
_SHARE_WHO_FOLD_FOR_FREE = 0.3


def draw_style(rng: Random, wildness: float, type_name: str | None = None) -> Style:
    """Draw a new person's style. ``wildness`` scales how far people stray from their type."""
    name = type_name or rng.choices(list(_TYPES), [kind.share for kind in _TYPES.values()])[0]
    typical = _TYPES[name]

    def around(centre: float, width: float) -> float:
        return rng.gauss(centre, width * wildness)

    def times(centre: float, width: float, most: float) -> float:
        return min(most, centre * rng.lognormvariate(0, width * wildness))

    return Style(
        type=name,
        looseness=around(typical.looseness, 0.045),
        aggression=around(typical.aggression, 0.05),
        sharpness=times(typical.sharpness, 0.22, 40),
        respect=times(typical.respect, 0.3, 3),
        caution=times(0.12, 0.5, 0.5),
        bluff=times(typical.bluff, 0.45, 0.6),
        trap=times(0.14, 0.5, 0.7),
        lapse=times(typical.lapse, 0.4, 0.5),
        free_fold=times(0.2 if rng.random() < _SHARE_WHO_FOLD_FOR_FREE else 0.015, 0.6, 0.8),
        drop=times(typical.drop, 0.5, 0.05),
        size=times(0.6, 0.3, 2.5),
        spread=rng.uniform(0.15, 0.7),
        shove=times(0.08 if name == "maniac" else 0.02, 0.7, 0.5),
        tell=rng.uniform(0, 0.3) if name == "expert" else rng.uniform(-0.2, 0.9),
        round_bets=rng.random() < 0.6,
        shows_high=rng.betavariate(1.5, 1.5),
        standing=0.0 if name == "beginner" else times(0.12, 0.5, 0.4),
        temper=times(0.13, 0.4, 0.4) if rng.random() < _SHARE_WHO_TILT else 0.0,
        drift=around(0, 0.09) if rng.random() < _SHARE_WHO_DRIFT else 0.0,
        pace=times(3.5, 0.25, 12),
    )
