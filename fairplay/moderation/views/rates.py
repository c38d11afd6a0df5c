"""This module tells a moderator how to read the rates that a flag shows.

The rates illustrate a score and are no part of it, so some of them are weak. A reader without
statistics cannot tell which, and the case page therefore says so.
"""

import math
from collections.abc import Iterable
from typing import Literal

from scipy.special import bdtrc, ndtri

from fairplay.core.messages.catalog import message
from fairplay.detection.explain.members import shortened
from fairplay.detection.flags import Comparison, Contrast, Habit

# A count could be chance if an average player reaches it more often than this.
_BY_CHANCE = 0.05
# A figure is a habit if this share of its excess over the average also shows with other players.
_MOST_OF_IT = 2 / 3
# Two rates clearly differ if they are this many standard errors apart.
_CLEAR_DIFFERENCE = 2.0
# An account's own habit varies with its tables, so two accounts differ only beyond this many.
_CLEARLY_UNLIKE = 3.0

Caveat = Literal["also_elsewhere", "chance"]
Likeness = Literal["both_more", "both_less", "unlike", "ordinary"]

_Counts = tuple[int, int]  # How many times something was done, and how many times it could be.


def caveat_of(comparison: Comparison) -> Caveat | None:
    """Return the reason why a comparison is no evidence by itself, if there is one."""
    if comparison.contrast:
        return _caveat_of_gap(comparison, comparison.contrast)
    (times, chances), typical = comparison.together, comparison.typical
    has_both = chances and comparison.elsewhere[1]
    if has_both and _is_much_the_same(times / chances, _rate(comparison.elsewhere), typical):
        return "also_elsewhere"
    if typical is None:
        return None
    at_least_as_often = bdtrc(times - 1, chances, typical) if times else 1
    return "chance" if at_least_as_often > _BY_CHANCE else None


def _caveat_of_gap(first: Comparison, second: Contrast) -> Caveat | None:
    """Judge the gap between two rates by the same rules as a single rate."""
    if not (first.together[1] and second.together[1]):
        return None
    gap = _rate(first.together) - _rate(second.together)
    typical_gap, is_within_chance = None, False
    if first.typical is not None and second.typical is not None:
        typical_gap = first.typical - second.typical
        variance = first.typical * (1 - first.typical) / first.together[1]
        variance += second.typical * (1 - second.typical) / second.together[1]
        is_within_chance = gap - typical_gap <= ndtri(1 - _BY_CHANCE) * math.sqrt(variance)
    if first.elsewhere[1] and second.elsewhere[1]:
        gap_elsewhere = _rate(first.elsewhere) - _rate(second.elsewhere)
        if _is_much_the_same(gap, gap_elsewhere, typical_gap):
            return "also_elsewhere"
    return "chance" if is_within_chance else None


def _is_much_the_same(together: float, elsewhere: float, typical: float | None) -> bool:
    """Return whether most of what sets a figure above the average also shows with other players."""
    if elsewhere >= together:
        return True
    return typical is not None and elsewhere - typical >= _MOST_OF_IT * (together - typical) > 0


def clearest_first(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Move the comparisons that have a caveat to the end, and otherwise keep their order."""
    return sorted(comparisons, key=lambda each: caveat_of(each) is not None)


def with_tallies_joined(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Return one account's comparisons, with its tallies beside all partners added up.

    A member of a ring gives each partner little, so the sum often shows best what it did. The count
    that is furthest above an average player's comes first.
    """
    tallies, others = list[Comparison](), list[Comparison]()
    for each in comparisons:
        (tallies if each.is_tally else others).append(each)
    if not tallies:
        return others
    return sorted([_joined(tallies), *others], key=_standard_errors_above_typical, reverse=True)


def _joined(tallies: list[Comparison]) -> Comparison:
    """Return the sum of the tallies. Where there are several, it has no single ``partner``."""
    if len(tallies) < 2:
        return tallies[0]
    first, partners = tallies[0], [str(each.partner) for each in tallies]
    times, chances = map(sum, zip(*(each.together for each in tallies), strict=True))
    expected = sum((each.typical or 0) * each.together[1] for each in tallies)
    behaviour = message(first.behaviour["key"], who=first.account, partner=shortened(partners))
    rates = (times, chances), first.elsewhere, round(expected / chances, 2)
    return Comparison(first.account, None, behaviour, *rates)


def _standard_errors_above_typical(comparison: Comparison) -> float:
    """Return 0 for a gap between two rates, which says less about giving than a plain count."""
    (times, chances), typical = comparison.together, comparison.typical
    if comparison.contrast or typical is None:
        return 0.0
    return (times - typical * chances) / math.sqrt(chances * typical * (1 - typical) + 1)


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
