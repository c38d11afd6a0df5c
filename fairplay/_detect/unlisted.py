"""A test for schemes that nobody listed: search one pair's play for its own swaps."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.readings import SIDES, Reading
from fairplay._detect.scheme_fit import read_found_scheme
from fairplay._detect.schemes import Scheme
from fairplay._detect.search import SEARCHED, best_swap, cost_of, fact_matrix, gains_of, improve
from fairplay._detect.situations import Act
from fairplay._detect.swaps import RATES, log_ratios

_RATES = RATES[1::2]
_MOST_SWAPS = 4
# Nats beyond its own cost that the first swap must promise, and the whole list.
_WORTH_EXTENDING, _WORTH_FITTING = -2.0, 1.0


def read_unlisted(conducts: Sequence[Conduct]) -> Reading | None:
    """The scheme that is found pays for the size of the search."""
    ratios = [log_ratios(conduct.fair_lifts, _RATES) for conduct in conducts]
    matrices = [fact_matrix(conduct.facts) for conduct in conducts]
    best = None
    for sides in SIDES.values():
        own = np.concatenate([ratios[side] for side in sides], axis=-1)
        matrix = np.concatenate([matrices[side] for side in sides])
        first = best_swap(matrix, np.concatenate(own[SEARCHED]))
        if first.net < _WORTH_EXTENDING:
            continue
        act, rate = divmod(first.row, len(_RATES))
        facts, gains = np.concatenate([conducts[side].facts for side in sides]), own[:, rate]
        swaps = improve([(first.situation, Act(act + 1))], facts, gains, _MOST_SWAPS)
        log_prior = first.kin - cost_of(swaps)
        net = gains_of(swaps, facts, gains).sum() + log_prior
        if net > (best[0] if best else _WORTH_FITTING):
            best = net, swaps, log_prior
    if best is None:
        return None
    _, swaps, log_prior = best
    return read_found_scheme(conducts, Scheme("unlisted", tuple(swaps), found=True), -log_prior)
