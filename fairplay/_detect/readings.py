"""What a test makes of a pair's play."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fairplay._detect.situations import Swap
from fairplay._detect.spots import Floats

# Who plays for the other: the first of the pair, the second, or both.
FIRST, SECOND, BOTH = range(3)
SIDES = {FIRST: (0,), SECOND: (1,), BOTH: (0, 1)}


@dataclass(frozen=True, slots=True)
class Departure:
    """How one of a pair departs from honest play, with a value for each of its decisions."""

    telling: Floats  # The chance that the decision was made for the partner, and would not else be.
    in_use: Floats  # For each shared table, the chance that this went on there.
    swaps: Sequence[Swap] = ()


@dataclass(frozen=True, slots=True)
class Reading:
    """``support`` is the log of the Bayes factor against honest play, by direction."""

    support: Floats
    departures: Callable[[int], dict[int, Departure]]  # For a direction, by side.


def independent_sides(supports: Sequence[float], departures: Sequence[Departure]) -> Reading:
    """A reading from a test that judges each side on its own."""
    support = np.array([*supports, sum(supports)])
    return Reading(support, lambda way: {side: departures[side] for side in SIDES[way]})
