"""This module describes how a seat folds over a whole table: honestly, while away, or to lose.

The network expects a player who has just made an odd fold to make another. So a table that is
thrown from start to finish surprises the network only once. The coarse styles here have no such
memory. Honest people differ in how readily they fold, but all fold more with worse hands, and
seldom fold when staying is free.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import FOLD, QUIT
from fairplay.detection.stats.arrays import Floats, Ints

# Hands are put in bins by strength. These are the usual log-odds of folding to a bet in each bin.
# One more bin holds the decisions with no bet to answer.
_USUAL = np.arange(-3.0, 3.0)


def _styles(shifts_slopes_and_free: Sequence[tuple[float, ...]]) -> Floats:
    """Return the log-chance of each count of `count_folds` under each style.

    A style is a shift and a slope of the usual curve, and a rate of folding for free.
    """
    shift, slope, free = np.array(shifts_slopes_and_free).T
    folds = np.vstack([expit(shift + slope * _USUAL[:, None]), free]).clip(0.01, 0.99)
    return np.asarray(np.log(np.stack([1 - folds, folds], 1))).reshape(-1, len(free))


_WAYS = priors.FOLD_SHIFTS, priors.FOLD_SLOPES, priors.FREE_FOLDS
HONEST = _styles([*product(*_WAYS)])
HONEST_PRIOR = np.log([*product(*(way.values() for way in _WAYS))]).sum(1)
ORDINARY = _styles([(0, 1, 0.05)])
_AT_ANY_TURN = [(np.log(1 / (rate**-0.5 - 1)), 0, rate) for rate in priors.THROWING_FOLD_RATES]
AT_ANY_TURN = _styles(_AT_ANY_TURN)
# The last style is a player too drunk to read a hand.
AWAY = _styles([*_AT_ANY_TURN, (0, 0, 0.05)])
RECKLESS = _styles([*product(*priors.RECKLESS_STYLES)])
THROWING = _styles([*product(*priors.INVERTED_STYLES), *_AT_ANY_TURN])


def count_folds(
    table: Ints, tables: int, choice: Ints, price: Floats, strength: Floats, safety: Floats
) -> Floats:
    """Count each table's folds and other choices, by bin of strength.

    Decisions with a safe lead or in a lost cause are left out, because a fold then costs no place.
    """
    usual = np.rint(priors.USUAL_FOLD_SLOPE * (0.5 - strength) - _USUAL[0]).clip(0, len(_USUAL) - 1)
    column = 2 * np.where(price > 0, usual, len(_USUAL)).astype(np.intp) + (choice == FOLD)
    contested = (np.abs(safety) < priors.SETTLED) & (choice != QUIT)
    counts = np.bincount(table * len(HONEST) + column, contested, tables * len(HONEST))
    return np.asarray(counts, float).reshape(tables, len(HONEST))
