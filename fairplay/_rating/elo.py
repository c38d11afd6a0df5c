"""Elo for tables of any size. Each game has its own ratings."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairplay._settings import RatingSettings

# 1 / (1 + 10^(-d / 400)) is (1 + tanh(d times this)) / 2, and tanh cannot overflow.
_SLOPE = math.log(10) / 800
_MANY_SEATS = 16  # From here on, arrays beat a loop.


@dataclass(frozen=True, slots=True)
class Ratings:
    """``final`` has game, account, rating and tables, best first in each game.

    ``lines`` has the index of the rated seats, and each one's ``before``, ``k`` and ``change``.
    """

    final: pd.DataFrame
    lines: pd.DataFrame


def rate(tables: pd.DataFrame, seats: pd.DataFrame, settings: RatingSettings) -> Ratings:
    """Fold the rated tables in the order given. ``seats`` must be in order of table."""
    seats = seats[tables["rated"].to_numpy()[seats["table"]]]
    games = tables["game"].take(seats["table"].to_numpy()).array
    numbers, keys = pd.MultiIndex.from_arrays([games, seats["account"].array]).factorize()
    players, ranks = numbers.tolist(), seats["rank"].tolist()
    rating, finished = [float(settings.start)] * len(keys), [0] * len(keys)
    thresholds = [tables_done for tables_done, _ in settings.k]

    lines, start = [], 0
    for size in np.unique(seats["table"], return_counts=True)[1].tolist():
        seated = players[start : start + size]
        before = [rating[player] for player in seated]
        weight = min(size, settings.weight_seats) / 2 / (size - 1)
        surplus = _surplus(before, ranks[start : start + size])
        for player, old, points in zip(seated, before, surplus, strict=True):
            k = settings.k[bisect_right(thresholds, finished[player]) - 1][1]
            change = k * points * weight
            lines.append((old, k, change))
            rating[player] = old + change
            finished[player] += 1
        start += size

    final = pd.DataFrame(list(keys), columns=["game", "account"]).assign(
        rating=rating, tables=finished
    )
    return Ratings(
        final.sort_values(["game", "rating", "account"], ascending=[True, False, True]),
        pd.DataFrame(lines, index=seats.index, columns=["before", "k", "change"], dtype=float),
    )


def _surplus(ratings: Sequence[float], ranks: Sequence[int]) -> list[float]:
    """For each seat, the points scored against the others less the points expected."""
    size = len(ratings)
    if size >= _MANY_SEATS:
        scaled, places = np.array(ratings) * _SLOPE, np.array(ranks)
        return [
            float(np.sum(np.sign(places - place) - np.tanh(own - scaled))) / 2
            for own, place in zip(scaled, places, strict=True)
        ]
    surplus = [0.0] * size
    for i in range(size):
        for j in range(i):
            outcome = (ranks[i] < ranks[j]) - (ranks[i] > ranks[j])
            points = (outcome - math.tanh((ratings[i] - ratings[j]) * _SLOPE)) / 2
            surplus[i] += points
            surplus[j] -= points
    return surplus
