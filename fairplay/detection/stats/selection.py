"""This module decides how much evidence is enough, given everything that was tested."""

import numpy as np
from scipy.special import expit

from fairplay.detection.stats.arrays import Floats

_STEPS = 30  # The fixed-point iteration for the base rate has converged by then.


def base_rate(scores: Floats, tested: int, fewest: float) -> float:
    """Estimate from the scores the prior log-odds that a hypothesis of average weight is true.

    A score is log(Bayes factor * prior weight). The weights average 1 over the ``tested``
    hypotheses, and scores too low to matter may be left out. Even where the site shows no sign of
    cheating, ``fewest`` hypotheses are expected to be true.
    """
    cheats = fewest
    for _ in range(_STEPS):
        log_prior = float(np.log(cheats / max(tested, 2 * cheats)))
        # One finding is subtracted, so that no finding raises its own prior.
        cheats = max(float(expit(scores + log_prior).sum()) - 1, 0) + fewest
    return log_prior


def sure_log_odds(false_share: float) -> float:
    """Return the log-odds at which a finding is false with the chance ``false_share``."""
    return float(np.log((1 - false_share) / false_share))


def threshold(
    scores: Floats, tested: int, false_share: float, fewest: float = 0.5, worst_odds: float = 2.0
) -> float:
    """Return the lowest score to queue, for a Bayesian false discovery rate of ``false_share``.

    `base_rate` turns each score into a chance of being false. Findings are queued, best first,
    while those chances average no more than ``false_share``. No finding is queued at odds of less
    than ``worst_odds`` to one, however many sure findings there are to make up for it.

    >>> round(threshold(np.array([4.0]), 1000, 0.01), 1)  # Alone, 99 to 1 against 1 in 2,000.
    12.2
    >>> round(threshold(np.array([30.0] * 50 + [4.0]), 1000, 0.01), 1)  # Now it passes.
    4.0
    """
    log_prior = base_rate(scores, tested, fewest)
    best_first = np.sort(scores)[::-1]
    best_first = best_first[best_first + log_prior >= np.log(worst_odds)]
    spare = np.cumsum(false_share - expit(-best_first - log_prior))
    queued = int(np.sum(spare >= 0))
    # The threshold is what the next finding would have needed, unless a queued one scored less.
    room = min(false_share + (spare[queued - 1] if queued else 0), 1 / (1 + worst_odds))
    needed = np.log((1 - room) / room) - log_prior
    return float(min(needed, best_first[queued - 1]) if queued else needed)
