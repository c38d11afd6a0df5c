"""This module counts a few habits of play, so that two linked accounts can be shown side by side.

The score compares many more habits than these. These are the ones that a person can check.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairplay.core.messages.catalog import message
from fairplay.detection import priors
from fairplay.detection.data.decisions import BIG_RAISE, FOLD, QUIT, RAISE, SMALL_RAISE
from fairplay.detection.explain.comparisons import site_sample
from fairplay.detection.flags import Habit
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.arrays import Ints

EVERYONE = -1  # This number stands for all the players of the site.


class HabitCounts(NamedTuple):
    """One account's habits at its latest tables with moves."""

    tables: int
    by_habit: dict[str, tuple[int, int]]  # How often it did so, and how often it could.


def count_habits(runner: Runner, players: Sequence[int]) -> dict[int, HabitCounts]:
    """Count the habits of players who have moves, at the tables used to compare their styles.

    The result also has the habits of a sample of all the site's players, under `EVERYONE`.
    """
    if not players:
        return {}
    site = runner.site
    seats = [runner.sittings(player)[-priors.STYLE_TABLES :] for player in players]
    seats.append(site_sample(runner))
    keys = [cache_key(site.digest[site.table[own]], site.seat_number(own)) for own in seats]
    found = runner.results(
        HabitCounts, _count, keys, lambda i: runner.places[seats[i]], "comparing styles"
    )
    return dict(zip([*players, EVERYONE], found, strict=True))


def side_by_side(one: HabitCounts, other: HabitCounts, everyone: HabitCounts) -> list[Habit]:
    """Return the habits that both accounts had a chance to show."""
    both = {name: (counts, other.by_habit[name]) for name, counts in one.by_habit.items()}
    return [
        Habit(message(f"habit.{name}"), counts, everyone.by_habit[name])
        for name, counts in both.items()
        if all(chances for _, chances in counts)
    ]


def _count(fitted: FittedModel, places: Ints) -> HabitCounts:
    decisions = fitted.play.at(places).decisions
    choice = decisions.choice
    raises = np.isin(choice, (SMALL_RAISE, RAISE, BIG_RAISE))
    faces_raise, acts = decisions.bettor >= 0, choice != QUIT
    habits = {
        "folds_to_raise": (choice == FOLD, acts & faces_raise),
        "raises_again": (raises, acts & faces_raise),
        "raises_first": (raises, acts & ~faces_raise),
        "raises_small": (choice == SMALL_RAISE, raises),
        "raises_big": (choice == BIG_RAISE, raises),
    }
    counts = {
        name: (int(did[could].sum()), int(could.sum())) for name, (did, could) in habits.items()
    }
    return HabitCounts(len(places), counts)
