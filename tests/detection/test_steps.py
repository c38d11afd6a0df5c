import numpy as np
import pandas as pd

from fairplay.detection.data.steps import LONGEST_STEP, last_steps, step_horizons
from tests.detection.arrays import site_of


def test_under_a_fifth_of_the_tables_and_no_long_run_ever_wait_for_their_test():
    starts, counts = np.triu_indices(300)
    waiting = counts - last_steps(counts, starts)
    assert waiting.min() == 0
    assert waiting.max() == LONGEST_STEP - 1
    assert (5 * waiting[counts > 0] < counts[counts > 0]).all()


def test_a_step_stays_until_the_next_is_reached():
    steps = last_steps(np.arange(20, 50), np.full(30, 20))
    assert pd.unique(steps).tolist() == [20, 25, 31, 38, 46]


def test_a_series_is_cut_after_its_last_step_and_never_within_the_training_pool():
    site = site_of([["ann", "bo"]] * 40)
    site.training_pool = np.arange(20)
    series = [
        [*range(8), 30],  # The step after 8 tables is 10.
        [*range(8), 30, 31, 32],
        [],
        [25, 39],
        [3, 4],
    ]
    tables = np.concatenate(series).astype(int)
    numbers = np.repeat(np.arange(5), [len(each) for each in series])
    assert step_horizons(site, tables, numbers, 5).tolist() == [20, 32, 20, 40, 20]
