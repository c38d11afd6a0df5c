"""Testing a pair against schemes made of swaps."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.conduct import Conduct, Refit
from fairplay._detect.readings import BOTH, FIRST, SECOND, SIDES, Departure, Reading
from fairplay._detect.schemes import LocalScheme, Playbook, Scheme
from fairplay._detect.situations import Act, acts_of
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
_TWIN_DOUBT = 2.0  # Nats. Even among friends, few are so bold.


def promise(conducts: Sequence[Conduct], playbook: Playbook) -> Floats:
    """A quick, high estimate of each scheme's support: habits are taken as known and unchanged."""
    lifted = (c.lift_of(playbook.acts(c.facts), c.lifts_by_habit) for c in conducts)
    one, other = (
        c.by_table(log_ratios(lift, RATES[1::2])) for c, lift in zip(conducts, lifted, strict=True)
    )
    support = by_pattern(np.stack([one, other, one + other])) + PATTERN_PRIOR
    return np.asarray(support.max((0, 2, 3)))


def read_scheme(conducts: Sequence[Conduct], scheme: Scheme) -> Reading:
    """Average the likelihood ratio over rates and patterns. Mutual partners either share both or,
    as when they take turns, have their own."""
    acts = [acts_of(scheme.swaps, conduct.facts) for conduct in conducts]
    refits = [conduct.refit(own) for conduct, own in zip(conducts, acts, strict=True)]
    tables = np.stack([refits[0].tables, refits[1].tables, refits[0].tables + refits[1].tables])
    support = by_pattern(tables) + PATTERN_PRIOR - np.log(len(RATES))
    for way, sides in SIDES.items():
        support[way] += sum(refits[side].cost for side in sides)
        if scheme.could_be_manner:
            support[way] -= sum(conducts[side].oddness for side in sides)
    by_way = log_sum(support, (1, 2))
    by_way[BOTH] = np.logaddexp(by_way[BOTH], by_way[FIRST] + by_way[SECOND]) - np.log(2)

    def in_way(way: int) -> dict[int, Departure]:
        rate = int(support[way].argmax()) // len(PATTERN_PRIOR)
        chances = np.exp(support[way, rate] - log_sum(support[way, rate]))
        used = np.sum(
            [p * in_use(tables[way, rate], i) for i, p in enumerate(chances) if p > _NEGLIGIBLE], 0
        )
        return {
            side: _departure(conducts[side], refits[side], scheme, acts[side], RATES[rate], used)
            for side in SIDES[way]
        }

    def departures(way: int) -> dict[int, Departure]:
        apart = way == BOTH and by_way[FIRST] + by_way[SECOND] > by_way[BOTH]
        return in_way(FIRST) | in_way(SECOND) if apart else in_way(way)

    return Reading(by_way, departures)


def read_found_scheme(conducts: Sequence[Conduct], scheme: Scheme, cost: float = 0) -> Reading:
    """A search finds any pattern, innocent ones too. So what it finds must also beat its twin."""
    reading = read_scheme(conducts, scheme)
    support = reading.support - cost
    if support.max() > 0 and (twin := scheme.friendly_twin).swaps:
        friendly = read_scheme(conducts, twin).support
        # The odd manner is a rival account too, and the scheme has paid for that already.
        friendly -= [sum(conducts[side].oddness for side in sides) for sides in SIDES.values()]
        support -= np.logaddexp(0, friendly - _TWIN_DOUBT)
    return Reading(support, reading.departures)


def read_local_scheme(conducts: Sequence[Conduct], local: LocalScheme) -> Reading:
    """This pair may be among those that the scheme was learned from. So where the others alone
    could not have paid the scheme's cost, the pair pays the rest."""
    reading = read_found_scheme(conducts, local.scheme)
    return Reading(-np.logaddexp(-reading.support, -local.backing), reading.departures)


def _departure(
    conduct: Conduct, refit: Refit, scheme: Scheme, acts: Ints, rate: float, used: Floats
) -> Departure:
    usual = 1 / np.maximum(refit.lift, 1)
    swapped = swap_chances(refit.lift, rate) * used[conduct.table]
    # A scheme for tables of two casts no suspicion on larger ones, and the other way round.
    duel = conduct.spots.seated == 2
    applies = np.isin(duel, duel[acts != Act.HONEST])
    return Departure(swapped * (1 - usual), used * (conduct.by_table(applies) > 0), scheme.swaps)
