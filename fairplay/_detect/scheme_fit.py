"""Testing a pair against schemes made of swaps."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.conduct import Conduct, Refit
from fairplay._detect.readings import BOTH, FIRST, SECOND, SIDES, Departure, Reading
from fairplay._detect.schemes import Scheme
from fairplay._detect.situations import Act
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.swaps import (
    PATTERN_PRIOR,
    RATES,
    by_pattern,
    in_use,
    log_ratios,
    log_sum,
    swap_chances,
)

_NEGLIGIBLE = 0.02


def promise(conducts: Sequence[Conduct], acts: Ints) -> Floats:
    """A quick, high estimate of each scheme's support: habits are taken as known and unchanged."""
    lifted = (conduct.lift_of(acts, conduct.lifts_by_habit) for conduct in conducts)
    one, other = (
        c.by_table(log_ratios(lift, RATES[1::2])) for c, lift in zip(conducts, lifted, strict=True)
    )
    support = by_pattern(np.stack([one, other, one + other])) + PATTERN_PRIOR
    return np.asarray(support.max((0, 2, 3)))


def read_scheme(conducts: Sequence[Conduct], scheme: Scheme, acts: Ints) -> Reading:
    """Average the likelihood ratio over rates and patterns. Mutual partners either share both or,
    as when they take turns, have their own."""
    refits = [conduct.refit(acts) for conduct in conducts]
    tables = np.stack([refits[0].tables, refits[1].tables, refits[0].tables + refits[1].tables])
    support = by_pattern(tables) + PATTERN_PRIOR - np.log(len(RATES))
    departures = {}
    for way, sides in SIDES.items():
        rate = int(support[way].argmax()) // len(PATTERN_PRIOR)
        support[way] += sum(refits[side].cost for side in sides)
        if scheme.could_be_manner:
            support[way] -= sum(conducts[side].oddness for side in sides)
        chances = np.exp(support[way, rate] - log_sum(support[way, rate]))
        used = sum(
            p * in_use(tables[way, rate], pattern)
            for pattern, p in enumerate(chances)
            if p > _NEGLIGIBLE
        )
        departures[way] = {
            side: _departure(
                conducts[side], refits[side], scheme, acts, RATES[rate], np.asarray(used)
            )
            for side in sides
        }
    by_way = log_sum(support, (1, 2))
    by_way[BOTH] = np.logaddexp(by_way[BOTH], by_way[FIRST] + by_way[SECOND]) - np.log(2)
    if by_way[FIRST] + by_way[SECOND] > by_way[BOTH]:
        departures[BOTH] = departures[FIRST] | departures[SECOND]
    return Reading(by_way, departures)


def _departure(
    conduct: Conduct, refit: Refit, scheme: Scheme, acts: Ints, rate: float, used: Floats
) -> Departure:
    usual = 1 / np.maximum(refit.lift, 1)
    swapped = swap_chances(refit.lift, rate) * used[conduct.table]
    # A scheme for tables of two casts no suspicion on larger ones, and the other way round.
    duel = conduct.spots.seated == 2
    applies = np.isin(duel, duel[acts[conduct.cells] != Act.HONEST])
    return Departure(swapped * (1 - usual), used * (conduct.by_table(applies) > 0), scheme.swaps)
