"""This module tells a moderator how to read the rates that a flag shows.

The rates illustrate a score and are no part of it, so some of them are weak. A reader without
statistics cannot tell which, and the case page therefore says so.
"""

import math
from collections.abc import Iterable
from typing import Literal

from scipy.special import bdtrc

from fairplay.detection.flags import Comparison, Habit

# A count could be chance if an average player reaches it more often than this.
_BY_CHANCE = 0.05
# Two rates clearly differ if they are this many standard errors apart.
_CLEAR_DIFFERENCE = 2.0
# An account's own habit varies with its tables, so two accounts differ only beyond this many.
_CLEARLY_UNLIKE = 3.0

Caveat = Literal["also_elsewhere", "chance"]
Likeness = Literal["both_more", "both_less", "unlike", "ordinary"]

_Counts = tuple[int, int]  # How many times something was done, and how many times it could be.


def caveat_of(comparison: Comparison) -> Caveat | None:
    """Return the reason why a comparison is no evidence by itself, if there is one."""
    together, elsewhere = comparison.together, comparison.elsewhere
    if contrast := comparison.contrast:
        if not all(n for _, n in (together, elsewhere, contrast.together, contrast.elsewhere)):
            return None
        gap = _rate(together) - _rate(contrast.together)
        gap_elsewhere = _rate(elsewhere) - _rate(contrast.elsewhere)
        return "also_elsewhere" if gap_elsewhere >= gap else None
    times, chances = together
    if chances and elsewhere[1] and not comparison.is_commoner_together:
        return "also_elsewhere"
    if comparison.typical is None:
        return None
    at_least_as_often = bdtrc(times - 1, chances, comparison.typical) if times else 1
    return "chance" if at_least_as_often > _BY_CHANCE else None


def clearest_first(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Move the comparisons that have a caveat to the end, and otherwise keep their order."""
    return sorted(comparisons, key=lambda each: caveat_of(each) is not None)


def likeness_of(habit: Habit) -> Likeness:
    """Return whether a habit sets both accounts apart from the site's players in the same way."""
    if _standard_errors_above(*sorted(habit.counts, key=_rate, reverse=True)) >= _CLEARLY_UNLIKE:
        return "unlike"
    if not habit.typical[1]:
        return "ordinary"
    lower, higher = sorted(_standard_errors_above(own, habit.typical) for own in habit.counts)
    if lower >= _CLEAR_DIFFERENCE:
        return "both_more"
    return "both_less" if higher <= -_CLEAR_DIFFERENCE else "ordinary"


def _rate(counts: _Counts) -> float:
    return counts[0] / counts[1]


def _standard_errors_above(one: _Counts, other: _Counts) -> float:
    pooled = (one[0] + other[0]) / (one[1] + other[1])
    variance = pooled * (1 - pooled) * (1 / one[1] + 1 / other[1])
    return (_rate(one) - _rate(other)) / math.sqrt(variance) if variance else 0.0
