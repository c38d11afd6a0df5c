"""This module computes the geometry of the viewer's charts of chips and of chances of winning."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from fairplay.replay.deals import Floats
from fairplay.replay.race import Race
from fairplay.web.console.drawings import Mark

# These are the edges of the plot, in a box of 520 by 220.
_LEFT = 64
_RIGHT = 510
_TOP = 22
_BOTTOM = 196
_MOST_POINTS = 450  # This is one for each unit of width. More could not be seen.
_MOST_ROUND_LABELS = 12


class RaceChart(NamedTuple):
    lines: list[str]  # The points of each seat's line.
    ticks: list[Mark]
    rounds: list[Mark]  # Each is in the middle of its round, and its value is the round's number.
    gifts: list[Mark]  # The value of each is a move.
    cursor: float  # The horizontal position of the move that the viewer shows.


def draw_chips(race: Race, move: int, gift_moves: Collection[int]) -> RaceChart:
    low, high = min(race.chips.min(), 0), max(race.chips.max(), 1)
    size = 10 ** max(int(np.log10((high - low) / 4)), 0)
    step = next(size * times for times in (1, 2, 5, 10) if high - low <= 5 * size * times)
    ticks = np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step
    return _draw(race, race.chips, ticks, move, gift_moves)


def draw_chances(race: Race, move: int, gift_moves: Collection[int]) -> RaceChart:
    return _draw(race, race.chances, np.linspace(0, 1, 5), move, gift_moves)


def _draw(
    race: Race, values: Floats, ticks: Floats, move: int, gift_moves: Collection[int]
) -> RaceChart:
    def x_of(at: float) -> float:
        return round(float(_LEFT + (_RIGHT - _LEFT) * at / race.moves[-1]), 1)

    def y_of(value: float) -> float:
        share = (value - ticks[0]) / (ticks[-1] - ticks[0])
        return round(float(_BOTTOM - (_BOTTOM - _TOP) * share), 1)

    known = np.flatnonzero(~np.isnan(values[:, 0]))
    shown = known[np.unique(np.linspace(0, len(known) - 1, _MOST_POINTS).round().astype(int))]
    middles = (race.moves[:-1] + race.moves[1:]) / 2
    labelled = range(0, len(middles), -(-len(middles) // _MOST_ROUND_LABELS))
    return RaceChart(
        lines=[
            " ".join(f"{x_of(race.moves[row])},{y_of(of_seat[row])}" for row in shown)
            for of_seat in values.T
        ],
        ticks=[Mark(_LEFT, y_of(value), value) for value in ticks.tolist()],
        rounds=[Mark(x_of(middles[at]), _BOTTOM, at + 1) for at in labelled],
        gifts=[Mark(x_of(at), _TOP, at) for at in gift_moves],
        cursor=x_of(move),
    )
