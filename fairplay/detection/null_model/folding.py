"""Ways of dying, table by table: honest styles, absence, and losing on purpose.

The network expects whoever has just died oddly to do so again, so a table that is thrown from its
first turn to its last surprises it only once. These coarse styles know no such state. Honest people
differ in how readily they die, but all die more with worse hands, and seldom when staying is free.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import FOLD, QUIT
from fairplay.detection.stats.arrays import Floats, Ints

# Bins of strength, as the usual log-odds of dying to a bet. One more bin is for no bet.
_USUAL = np.arange(-3.0, 3.0)


def _styles(shifts_slopes_and_free: Sequence[tuple[float, ...]]) -> Floats:
    """Log-chances, by bin and answer, and style."""
    shift, slope, free = np.array(shifts_slopes_and_free).T
    dies = np.vstack([expit(shift + slope * _USUAL[:, None]), free]).clip(0.01, 0.99)
    return np.asarray(np.log(np.stack([1 - dies, dies], 1))).reshape(-1, len(free))


_WAYS = priors.DIE_SHIFTS, priors.DIE_SLOPES, priors.FREE_DEATHS
HONEST = _styles([*product(*_WAYS)])
HONEST_PRIOR = np.log([*product(*(way.values() for way in _WAYS))]).sum(1)
ORDINARY = _styles([(0, 1, 0.05)])
_AT_ANY_TURN = [(np.log(1 / (rate**-0.5 - 1)), 0, rate) for rate in priors.DYING_RATES]
AT_ANY_TURN = _styles(_AT_ANY_TURN)
AWAY = _styles([*_AT_ANY_TURN, (0, 0, 0.05)])  # Or too drunk to read a hand.
THROWING = _styles([*product(*priors.INVERTED_STYLES), *_AT_ANY_TURN])


def count_folds(
    table: Ints, tables: int, choice: Ints, price: Floats, strength: Floats, safety: Floats
) -> Floats:
    """By table, and bin and answer. Dying costs no place with a safe lead, or in a lost cause."""
    usual = np.rint(priors.USUAL_DIE_SLOPE * (0.5 - strength) - _USUAL[0]).clip(0, len(_USUAL) - 1)
    column = 2 * np.where(price > 0, usual, len(_USUAL)).astype(np.intp) + (choice == FOLD)
    contested = (np.abs(safety) < priors.SETTLED) & (choice != QUIT)
    counts = np.bincount(table * len(HONEST) + column, contested, tables * len(HONEST))
    return np.asarray(counts, float).reshape(tables, len(HONEST))
