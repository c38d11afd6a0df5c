"""This module counts misses, by planting cheating into the decisions of real pairs without
flags."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fairplay.analysis.selfcheck.alterations import FAMILIES, IN_DUELS, MUTUAL, Plant
from fairplay.analysis.selfcheck.trials import Trial, Trials
from fairplay.detection.collusion.sides import Request
from fairplay.detection.stats.arrays import Ints, evenly

STRENGTHS = (0.15, 0.4, 0.8)  # A planted cheat uses these shares of its opportunities to cheat.
TABLE_BANDS = (2, 5, 10, 20, 40)  # The fewest shared tables in each band.
PLANTED: dict[str, Any] = {
    "family": "str",
    "strength": float,
    "tables": int,
    "bent": int,
    "caught": bool,
}

_PAIRS_IN_A_BAND = 15  # More would narrow the intervals, and lengthen the check.


def plant_cheating(trials: Trials) -> pd.DataFrame:
    """Return a row for each trial in which at least one decision was changed."""
    meetings, plans = trials.meetings, []
    for family in FAMILIES:
        tables = meetings.duels if family in IN_DUELS else meetings.met - meetings.duels
        pairs = _of_every_length(trials.unflagged, tables).tolist()
        plans += [(Plant(family, s), pair, tables[pair]) for pair, s in product(pairs, STRENGTHS)]

    def trial(number: int) -> Trial:
        plant, pair, _ = plans[number]
        one, other = meetings.players(pair)[:: 1 if number % 2 else -1]
        giver, taker = (trials.sides.of(Request(player, (pair,))) for player in (one, other))
        if plant.family == "dedicated":
            giver = replace(
                giver, elsewhere=giver.elsewhere[:0], shared_before=np.empty(0, np.intp)
            )
        sides = [(giver, plant), (taker, plant if plant.family in MUTUAL else None)]
        return Trial(pair, sides if one < other else sides[::-1], number)

    made, pairs = map(trial, range(len(plans))), [pair for _, pair, _ in plans]
    rows = [
        (plant.family, plant.strength, tables, bent, queued)
        for (plant, _, tables), (queued, bent) in zip(
            plans, trials.run(made, pairs, "planting cheats"), strict=True
        )
        if bent
    ]
    return pd.DataFrame(rows, columns=[*PLANTED]).astype(PLANTED)


def _of_every_length(pairs: Ints, tables: Ints) -> Ints:
    """Return a sample of the pairs from each band of shared tables."""
    band = np.digitize(tables[pairs], TABLE_BANDS)
    bands = range(1, len(TABLE_BANDS) + 1)
    return np.concatenate([evenly(pairs[band == each], _PAIRS_IN_A_BAND) for each in bands])
