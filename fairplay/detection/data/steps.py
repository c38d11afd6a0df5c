"""This module decides after how many new tables a test with a clear result is repeated.

Such a test is repeated only when its number of tables reaches the next *step*. The steps start
from the number of tables that there were when the null model was trained, because a new model
repeats every test anyway. They depend on nothing but the stored tables, so a nightly scan and a
scan without caches test the same tables.
"""

import numpy as np

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.stats.arrays import Ints

# A step adds at most one table for this many tested ones. So fewer than a fifth of the tables are
# ever waiting for their test.
_TESTED_PER_NEW_TABLE = 4
# A step of a test for cheating adds at most this many tables. Otherwise a long honest history
# would hide a short run of cheating. Shorter runs can seldom be told from an odd evening.
LONGEST_STEP = 8


def last_steps(counts: Ints, starts: Ints, longest: int | None = LONGEST_STEP) -> Ints:
    """Return the last step that each count has reached, on the series from its start.

    >>> last_steps(np.arange(7, 17), np.zeros(10, int)).tolist()
    [7, 8, 8, 10, 10, 12, 12, 12, 15, 15]
    """
    steps, rising = starts.copy(), np.arange(len(starts))
    while len(rising):
        following = steps[rising] + np.clip(steps[rising] // _TESTED_PER_NEW_TABLE, 1, longest)
        reached = following <= counts[rising]
        rising = rising[reached]
        steps[rising] = following[reached]
    return steps


def step_horizons(
    site: SiteArrays, tables: Ints, series: Ints, count: int, longest: int | None = LONGEST_STEP
) -> Ints:
    """Return, for each of ``count`` series of tables, the row that follows its last step.

    ``series`` says to which series each of the ``tables`` belongs, and both must be in order of
    series and time. No row is before `SiteArrays.trained_before`.
    """
    lengths = np.bincount(series, minlength=count)
    starts = np.bincount(series[tables < site.trained_before], minlength=count)
    steps = last_steps(lengths, starts, longest)
    horizons, has_moved = np.full(count, site.trained_before), steps > starts
    horizons[has_moved] = tables[(np.cumsum(lengths) - lengths + steps - 1)[has_moved]] + 1
    return horizons
