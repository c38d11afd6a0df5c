"""Searching for the list of swaps that best explains some decisions.

There are billions of lists, so each is charged its *cost*: the nats that it takes to name it,
under a prior that favours few swaps, few facts, and facts that the list has used already.
"""

from collections.abc import Sequence
from functools import lru_cache
from math import lgamma, log
from typing import NamedTuple

import numpy as np

from fairplay._detect.situations import COMPANIES, FACTS, Act, Swap, When, acts_of, holds
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.swaps import log_sum

_BITS = np.array(FACTS, np.int64)
_COMPANY, _DETAIL = slice(len(COMPANIES)), slice(len(COMPANIES), None)
# Most schemes turn on who has bet and whose cards are better.
_USUAL = When.BET_NONE | When.BET_PARTNER | When.BET_OUTSIDER | When.BET_ANY
_USUAL |= When.BEHIND | When.WORSE | When.BETTER | When.AHEAD
# Each fact counts as used this many times before the list begins.
_FAMILIAR = np.where(_BITS & _USUAL, 0.25, 0.06)
_FAMILIAR[_COMPANY] = 0.3

# In a small pot, rounding makes most raises middling, which would look like a scheme.
SEARCHED = slice(Act.DIE, Act.RAISE_PLAIN)
# By how many facts a situation has besides its company.
_LENGTH_CHANCES = (0.2, 0.3, 0.3, 0.15, 0.05)
# The act and the length, and an even chance that the list ends there.
_SWAP_COSTS = [log(2 * len([*Act][SEARCHED]) / chance) for chance in _LENGTH_CHANCES]
_BEAM = 3
_HOPELESS = -7.0  # Nats, net. No further fact will bring such a situation back.
_MOST_KIN = 3.0  # Beyond that, the rest of the sum comes from swaps that are not alike.
_BETTER = 0.01


class Found(NamedTuple):
    """A swap's situation, its row of the gains, and what it gains over its cost. ``kin`` is the
    nats that similar swaps add, since their prior counts with its own."""

    situation: When
    row: int
    net: float
    kin: float


@lru_cache(maxsize=4096)
def _fact_costs(*earlier: Swap) -> Floats:
    uses = _FAMILIAR + sum((_BITS & int(situation) > 0 for situation, _ in earlier), 0)
    uses[_COMPANY] /= uses[_COMPANY].sum()
    uses[_DETAIL] /= uses[_DETAIL].sum()
    return np.asarray(-np.log(uses))


def cost_of(swaps: Sequence[Swap]) -> float:
    total = 0.0
    for i, (situation, _) in enumerate(swaps):
        named = _BITS & int(situation) > 0
        length = int(named[_DETAIL].sum())
        # The facts could have been named in any order.
        total += _fact_costs(*swaps[:i])[named].sum() + _SWAP_COSTS[length] - lgamma(length + 1)
    return float(total)


def fact_matrix(facts: Ints) -> Floats:
    """By decision and fact."""
    return holds(_BITS, facts).T.astype(np.float32, order="C")


def best_swap(matrix: Floats, gains: Floats, others: Sequence[Swap] = ()) -> Found:
    """A beam search, adding one fact at a time. ``gains`` has a column for each decision."""
    costs = _fact_costs(*others)
    nets = gains @ matrix[:, _COMPANY] - costs[_COMPANY] - _SWAP_COSTS[0]
    row, company = divmod(int(nets.argmax()), len(COMPANIES))
    best, seen = (float(nets.max()), int(_BITS[company]), row), [log_sum(nets)]
    bits, details = _BITS[_DETAIL], matrix[:, _DETAIL]
    situations, inside, spent = _BITS[_COMPANY], matrix[:, _COMPANY].T, costs[_COMPANY]
    for length in range(1, len(_SWAP_COSTS)):
        rows = [np.flatnonzero(each) for each in inside]
        spent = spent[:, None] + costs[_DETAIL] + np.where(situations[:, None] & bits, np.inf, 0)
        nets = np.array([gains.take(r, 1) @ details.take(r, 0) for r in rows]) - spent[:, None]
        nets -= _SWAP_COSTS[length]
        seen.append(log_sum(nets))  # Before crediting other orders, which the beam may also hold.
        tops = nets.max(1) + lgamma(length + 1)
        kept: dict[int, tuple[int, int]] = {}
        for at in np.argsort(-tops, axis=None, kind="stable")[: 2 * _BEAM].tolist():
            parent, fact = divmod(at, len(bits))
            if len(kept) < _BEAM and tops[parent, fact] > _HOPELESS:
                kept.setdefault(int(situations[parent] | bits[fact]), (parent, fact))
        if not kept:
            break
        situations, (parents, facts) = np.array([*kept]), np.array([*kept.values()]).T
        if tops.max() > best[0]:
            row = int(nets[parents[0], :, facts[0]].argmax())
            best = float(tops.max()), int(situations[0]), row
        inside, spent = inside[parents] * details[:, facts].T, spent[parents, facts]
    net, situation, row = best
    kin = log_sum(np.array(seen)) - net
    return Found(When(situation), row, net, float(np.clip(kin, 0, _MOST_KIN)))


def gains_of(swaps: Sequence[Swap], facts: Ints, gains: Floats) -> Floats:
    """What the list gains at each decision. ``gains`` is by act and decision."""
    return gains[acts_of(swaps, facts), np.arange(len(facts))]


def improve(swaps: Sequence[Swap], facts: Ints, gains: Floats, most: int) -> list[Swap]:
    """Add, replace and drop swaps for as long as that gains more than it costs."""
    matrix = fact_matrix(facts)

    def net(swaps: list[Swap]) -> float:
        return float(gains_of(swaps, facts, gains).sum()) - cost_of(swaps)

    def between(above: list[Swap], below: list[Swap]) -> list[Swap]:
        free = acts_of(above, facts) == Act.HONEST
        extra = (gains[SEARCHED] - gains_of(below, facts, gains))[:, free]
        found = best_swap(matrix[free], extra, above + below)
        return [*above, (found.situation, Act(found.row + 1)), *below]

    best = list(swaps)
    for _ in range(most):
        before = net(best)
        if len(best) < most:
            best = max(best, between([], best), between(best, []), key=net)
        for i in reversed(range(len(best))) if len(best) > 1 else ():
            above, below = best[:i], best[i + 1 :]
            best = max(best, above + below or best, between(above, below), key=net)
        if net(best) < before + _BETTER:
            break
    return best
