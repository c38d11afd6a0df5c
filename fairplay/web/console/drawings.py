"""This module computes the geometry of a case's flow diagram and of the rating chart, for SVG."""

import cmath
from collections.abc import Sequence
from typing import NamedTuple

from fairplay.moderation.views.flows import Flows, Party
from fairplay.rating.history import HistoryLine

# Points of the flow diagram are complex numbers, in a box of 440 by 340.
_CENTRE, _ACROSS, _UP = 220 + 170j, 165, 140
_BOX_HALF_WIDTH, _BOX_HALF_HEIGHT = 54, 25
_MOST_PARTIES = 10
_FAINTEST = 0.04  # A flow below this share of the largest one is not drawn.

_CHART_LEFT, _CHART_RIGHT, _CHART_TOP, _CHART_BOTTOM = 46, 510, 20, 196
_TICK_STEPS = (10, 25, 50, 100, 250, 500, 1000)


class Arrow(NamedTuple):
    tail: complex
    head: complex
    label_at: complex
    width: float
    amount: float
    inside: bool  # True if the flow is between two suspects.


class Ring(NamedTuple):
    places: dict[Party, complex]
    arrows: list[Arrow]


class Mark(NamedTuple):
    x: float
    y: float
    value: float


class Chart(NamedTuple):
    points: str
    ticks: list[Mark]
    resets: list[Mark]


def draw_ring(suspects: Sequence[str], beneficiary: str | None, flows: Flows) -> Ring:
    """Place the parties on an ellipse. With more than four, the beneficiary is in the middle."""
    largest = max(flows.amounts.values(), default=0)
    shown = {pair: n for pair, n in flows.amounts.items() if n >= largest * _FAINTEST}
    busiest = list(dict.fromkeys(party for pair in shown for party in pair))[:_MOST_PARTIES]
    rim: list[Party] = [party for party in (*suspects, None) if party in busiest]
    places: dict[Party, complex] = {}
    if len(rim) > 4 and beneficiary and beneficiary in rim:
        rim.remove(beneficiary)
        places[beneficiary] = _CENTRE
    for turn, party in enumerate(rim):
        # Two parties are placed left and right. With more, the last is at the bottom.
        share = (turn + 1) / len(rim) + (0.25 if len(rim) > 2 else 0)
        toward = cmath.exp(2j * cmath.pi * share)
        places[party] = _CENTRE + complex(toward.real * _ACROSS, toward.imag * _UP)
    arrows = [
        _arrow(places[giver], places[taker], n, n / largest, None not in (giver, taker))
        for (giver, taker), n in shown.items()
        if giver in places and taker in places
    ]
    return Ring(places, arrows[: len(places) + 1])


def _arrow(start: complex, end: complex, amount: float, weight: float, inside: bool) -> Arrow:
    way = end - start
    to_edge = way / max(abs(way.real) / _BOX_HALF_WIDTH, abs(way.imag) / _BOX_HALF_HEIGHT)
    tail, head = start + to_edge, end - to_edge - 9 * way / abs(way)
    # Long arrows cross each other in the middle, so their labels are nearer the tail.
    along = 0.25 if abs(way) > _ACROSS * 1.6 else 0.42
    return Arrow(tail, head, tail + (head - tail) * along, 1.5 + 4.5 * weight, amount, inside)


def draw_history(lines: Sequence[HistoryLine]) -> Chart:
    """Draw one step for each change, so that a busy week is as legible as a quiet year."""
    ratings = [lines[0].before, *(line.rating for line in lines)]
    spread = max(ratings) - min(ratings)
    step = next((step for step in _TICK_STEPS if spread <= 5 * step), int(spread))
    low, high = int(min(ratings) // step * step), int(max(ratings) // step * step + step)

    def mark(position: int, rating: float) -> Mark:
        x = _CHART_LEFT + (_CHART_RIGHT - _CHART_LEFT) * position / len(lines)
        y = _CHART_BOTTOM - (_CHART_BOTTOM - _CHART_TOP) * (rating - low) / (high - low)
        return Mark(round(x, 1), round(y, 1), rating)

    marks = [mark(position, rating) for position, rating in enumerate(ratings)]
    return Chart(
        " ".join(f"{x},{y}" for x, y, _ in marks),
        [mark(0, rating) for rating in range(low, high + 1, step)],
        [at for at, line in zip(marks[1:], lines, strict=True) if line.kind == "reset"],
    )
