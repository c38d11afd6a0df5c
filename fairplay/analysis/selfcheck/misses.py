"""Cheating, planted into the decisions of real pairs that were not flagged."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from fairplay.analysis.selfcheck.alterations import FAMILIES, MUTUAL, Plant
from fairplay.analysis.selfcheck.trials import Trial, Trials
from fairplay.detection.collusion.sides import Request
from fairplay.detection.stats.arrays import Ints, evenly

STRENGTHS = (0.15, 0.4, 0.8)
TABLE_BANDS = (2, 5, 10, 20, 40)  # The least of each.
PLANTED: dict[str, Any] = {
    "family": "str",
    "strength": float,
    "tables": int,
    "bent": int,
    "caught": bool,
}

_PAIRS_IN_A_BAND = 25


def plant_cheating(trials: Trials) -> pd.DataFrame:
    """A row for each trial in which a decision was bent."""
    meetings, plans = trials.meetings, []
    for family in FAMILIES:
        tables = meetings.duels if family == "throwing" else meetings.met - meetings.duels
        pairs = _of_every_length(trials.unflagged, tables).tolist()
        plans += [(Plant(family, s), pair, tables[pair]) for pair, s in product(pairs, STRENGTHS)]

    def trial(number: int) -> Trial:
        plant, pair, _ = plans[number]
        one, other = meetings.players(pair)[:: 1 if number % 2 else -1]
        giver, taker = (trials.sides.of(Request(player, (pair,))) for player in (one, other))
        return Trial(
            pair, [(giver, plant), (taker, plant if plant.family in MUTUAL else None)], number
        )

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
    band = np.digitize(tables[pairs], TABLE_BANDS)
    bands = range(1, len(TABLE_BANDS) + 1)
    return np.concatenate([evenly(pairs[band == each], _PAIRS_IN_A_BAND) for each in bands])
