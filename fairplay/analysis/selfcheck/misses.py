"""This module counts misses, by planting cheating into the decisions of real players."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from fairplay.analysis.selfcheck.alterations import FAMILIES, IN_DUELS, MUTUAL, SUPERUSER, Plant
from fairplay.analysis.selfcheck.trials import Trial, Trials, altered
from fairplay.detection.collusion.sides import Request
from fairplay.detection.null_model.baseline import Side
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

# Each family is planted this many times in each band, with the strengths in turn. More trials would
# narrow the intervals, and lengthen the check.
_TRIALS_IN_A_BAND = 18
_MOST_SUPERUSER_TABLES = 120  # A superuser is planted at an account's latest tables, up to these.

_Row = tuple[str, float, int, int, bool]  # These are the columns of `PLANTED`.


def plant_cheating(trials: Trials) -> pd.DataFrame:
    """Return a row for each trial in which at least one decision was changed."""
    planted = pd.DataFrame([*_in_pairs(trials), *_superusers(trials)], columns=[*PLANTED])
    return planted[planted["bent"] > 0].astype(PLANTED).reset_index(drop=True)


def _in_pairs(trials: Trials) -> Iterator[_Row]:
    """Plant each family of partner play into pairs without flags."""
    meetings, plans = trials.meetings, []
    for family in FAMILIES:
        tables = meetings.duels if family in IN_DUELS else meetings.met - meetings.duels
        chosen = _of_every_length(trials.unflagged, tables)
        plans += [(Plant(family, strength), pair, tables[pair]) for pair, strength in chosen]

    def trial(number: int) -> Trial:
        plant, pair, _ = plans[number]
        one, other = meetings.players(pair)[:: 1 if number % 2 else -1]
        giver, taker = (trials.sides.of(Request(player, (pair,))) for player in (one, other))
        if plant.family == "dedicated":
            giver = _without_other_tables(giver)
        sides = [(giver, plant), (taker, plant if plant.family in MUTUAL else None)]
        return Trial(pair, sides if one < other else sides[::-1], number)

    made, pairs = map(trial, range(len(plans))), [pair for _, pair, _ in plans]
    results = trials.run(made, pairs, "planting cheats")
    for (plant, _, tables), (queued, bent) in zip(plans, results, strict=True):
        yield plant.family, plant.strength, tables, bent, queued


def _superusers(trials: Trials) -> Iterator[_Row]:
    """Make accounts without flags see every hidden card."""
    runner, played = trials.runner, trials.meetings.played
    plans = _of_every_length(np.setdiff1d(np.flatnonzero(played), trials.suspects), played)
    for number, (player, strength) in enumerate(plans):
        runner.progress("planting superusers", number / len(plans))
        seats = runner.sittings(player)[-_MOST_SUPERUSER_TABLES:]
        # A superuser has no partner, so any seat may stand in for one.
        places, nobody = runner.places[seats], np.zeros(len(seats), np.intp)
        side = _without_other_tables(Side(places, nobody, places, nobody))
        plan = side, Plant(SUPERUSER, strength), np.random.default_rng(number)
        model, [side], [bent] = altered(runner.fitted, [plan])
        queued = trials.superuser_test.would_queue(seats, model, side.together)
        yield SUPERUSER, strength, len(seats), bent, queued


def _without_other_tables(side: Side) -> Side:
    return replace(side, elsewhere=side.elsewhere[:0], shared_before=side.shared_before[:0])


def _of_every_length(candidates: Ints, tables: Ints) -> list[tuple[int, float]]:
    """Return a sample of the pairs or players from each band of tables, each with a strength.

    Where a band has too few, each serves at several strengths.
    """
    band, chosen = np.digitize(tables[candidates], TABLE_BANDS), list[tuple[int, float]]()
    for number in range(1, len(TABLE_BANDS) + 1):
        sample = evenly(candidates[band == number], _TRIALS_IN_A_BAND)
        times = min(_TRIALS_IN_A_BAND // max(len(sample), 1), len(STRENGTHS))
        chosen += zip(sample.repeat(times).tolist(), cycle(STRENGTHS))
    return chosen
