"""How much evidence is enough, over everything that was tested."""

import numpy as np
from scipy.special import expit

from fairplay.detection.stats.arrays import Floats

_STEPS = 30


def base_rate(scores: Floats, tested: int, fewest: float) -> float:
    """The prior log-odds that a hypothesis of average weight is true, estimated from the scores.

    A score is the log of a Bayes factor times a prior weight, and the weights average 1 over the
    ``tested`` hypotheses; scores too low to matter may be left out. ``fewest`` are expected to be
    true even where the site shows no sign of any.
    """
    cheats = fewest
    for _ in range(_STEPS):
        log_prior = float(np.log(cheats / max(tested, 2 * cheats)))
        # Less one, so that no finding vouches for itself.
        cheats = max(float(expit(scores + log_prior).sum()) - 1, 0) + fewest
    return log_prior


def sure_log_odds(false_share: float) -> float:
    return float(np.log((1 - false_share) / false_share))


def threshold(
    scores: Floats, tested: int, false_share: float, fewest: float = 0.5, worst_odds: float = 2.0
) -> float:
    """The least score that is queued, for a Bayesian false discovery rate of ``false_share``.

    `base_rate` turns each score into a chance of being false. Findings are queued, best first,
    while those chances average no more than ``false_share``, and never at less than
    ``worst_odds`` to one, however many sure ones there are to offset it.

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
    # What the next finding would have needed, unless one already queued had less.
    room = min(false_share + (spare[queued - 1] if queued else 0), 1 / (1 + worst_odds))
    needed = np.log((1 - room) / room) - log_prior
    return float(min(needed, best_first[queued - 1]) if queued else needed)
