"""How much better a swap explains decisions than honest play does.

A swap replaces the honest choice at some *rate*. A decision then has the likelihood ratio
``1 - rate + rate / p`` if it is what the swap would do and honest play does that with chance
``p``, and ``1 - rate`` if it is not. A *pattern* says at which tables the swap is in use.
"""

import numpy as np

from fairplay._detect.situations import FORCED
from fairplay._detect.spots import Floats

RATES = np.array([0.06, 0.14, 0.28, 0.48, 0.72, 0.95], np.float32)

# At every table; at a half or a fifth of them; or in one unbroken stretch.
_SHARES = (0.5, 0.2)
STRETCH = 3
PATTERN_PRIOR = np.log([0.6, 0.12, 0.08, 0.2])


def log_sum(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """scipy's logsumexp, without the checks that cost more than the sum on small arrays."""
    top = values.max(axis, keepdims=True)
    summed: Floats = np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis)
    return summed


def lifts(answers: Floats, log_chances: Floats) -> Floats:
    """By act and decision: 1/p where the decision is what the act would do, and else 0."""
    forced = np.abs(FORCED)
    agrees = FORCED @ answers == forced @ np.abs(answers)
    lifted: Floats = agrees * np.exp(-forced @ log_chances)
    return lifted


def log_ratios(lift: Floats, rates: Floats = RATES) -> Floats:
    """Each decision's log-likelihood ratio, with a new axis for the rate before the last."""
    ratios: Floats = np.log(1 + rates[:, None] * (lift[..., None, :] - 1))
    return ratios


def swap_chances(lift: Floats, rate: float) -> Floats:
    """The chance that each decision was the swap's doing, at a table where it is in use."""
    return np.asarray(rate * lift / (1 + rate * (lift - 1)))


def by_pattern(tables: Floats) -> Floats:
    """Log-likelihood ratios of whole histories. The last axis, of tables, becomes the patterns."""
    count = tables.shape[-1]
    # Each is a sum of log(1 - share + share * ratio), with the larger term factored out.
    top = np.maximum(tables, 0)
    unused, used, tops = np.exp(-top), np.exp(tables - top), top.sum(-1)
    mixed = [tops + np.log((1 - share) * unused + share * used).sum(-1) for share in _SHARES]
    stretches = log_sum(_stretches_ending(tables), -1) - np.log(count * (count + 1) / 2)
    return np.stack([tables.sum(-1), *mixed, stretches], axis=-1)


def in_use(tables: Floats, pattern: int) -> Floats:
    """The chance that the swap was in use at each table, given its pattern."""
    if pattern == 0:
        return np.ones_like(tables)
    if pattern == STRETCH:
        ending, starting = _stretches_ending(tables), _stretches_ending(tables[::-1])[::-1]
        chances: Floats = np.exp(ending + starting - tables - log_sum(ending))
        return np.minimum(chances, 1)
    share = _SHARES[pattern - 1]
    used = np.log(share) + tables
    return np.asarray(np.exp(used - np.logaddexp(np.log1p(-share), used)))


def _stretches_ending(tables: Floats) -> Floats:
    """For each table, the log of the summed ratios of the stretches that end there."""
    through = np.cumsum(tables, -1, dtype=np.float64)
    ending: Floats = through + np.logaddexp.accumulate(tables - through, -1)
    return ending
