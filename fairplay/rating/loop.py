"""The loop of the Elo fold. It runs as Python until that has cost as much as Numba would.

Numba is the extra `fast`. Without it the results are the same, and a fold takes 30 times as long.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

# 1 / (1 + 10^(-d / 400)) is (1 + tanh(d times this)) / 2, and tanh cannot overflow.
_SLOPE = math.log(10) / 800
# Python folds about this many pairs of seats in the time that it takes to load Numba and compile.
COMPILE_FROM_PAIRS = 1_000_000

_pairs_folded = 0  # By this process, so a service compiles even for a small site in the end.


def run_loop(
    first_seat: NDArray[Any], given: Sequence[NDArray[Any]], filled: Sequence[NDArray[Any]]
) -> None:
    """Run `_loop`. ``given`` and ``filled`` are its remaining arguments, in order."""
    global _pairs_folded
    sizes = np.diff(first_seat)
    _pairs_folded += int((sizes * (sizes - 1) // 2).sum())
    if _pairs_folded >= COMPILE_FROM_PAIRS and (compiled := _compiled()):
        # Numba compiles anew for each mix of read-only and writable arrays.
        compiled(*(np.require(a, requirements=["C", "W"]) for a in (first_seat, *given)), *filled)
        return
    lists = [array.tolist() for array in filled]  # Python reads a list faster than an array.
    _loop(first_seat.tolist(), *(array.tolist() for array in given), *lists)
    for array, values in zip(filled, lists, strict=True):
        array[:] = values


@cache
def _compiled() -> Callable[..., None] | None:
    if find_spec("numba") is None:
        return None
    import numba

    # Its cache would save 0.4 s in a process, but has no checksum and never heals.
    return numba.njit(nogil=True)(_loop)


def _loop(
    first_seat: Sequence[int],
    weight: Sequence[float],  # By table.
    player: Sequence[int],  # By seat, as are the next two.
    rank: Sequence[int],
    keeps: Sequence[int],  # 1 keeps only a gain, -1 only a loss, and 0 either.
    k_from: Sequence[int],
    k_steps: Sequence[float],
    step_table: Sequence[int],  # By reset or dated line: the first table that counts on from it.
    step_player: Sequence[int],
    step_adds: Sequence[bool],  # To the rating, or else it takes its place.
    step_amount: Sequence[float],
    rating: list[float],  # By player, as is the next.
    finished: list[int],
    before: list[float],  # By seat, as are the next three.
    k: list[float],
    earned: list[float],
    change: list[float],
    step_from: list[float],
) -> None:
    tables, due = len(weight), 0
    for table in range(tables + 1):
        while due < len(step_table) and step_table[due] == table:
            step_from[due] = rating[step_player[due]]
            rating[step_player[due]] = step_amount[due] + step_from[due] * step_adds[due]
            due += 1
        if table == tables:
            break
        first, end = first_seat[table], first_seat[table + 1]
        for i in range(first, end):
            before[i] = rating[player[i]]
            for j in range(first, i):
                outcome = (rank[i] < rank[j]) - (rank[i] > rank[j])
                points = (outcome - math.tanh((before[i] - before[j]) * _SLOPE)) / 2
                earned[i] += points
                earned[j] -= points
        for i in range(first, end):
            step = len(k_from) - 1
            while k_from[step] > finished[player[i]]:
                step -= 1
            k[i] = k_steps[step]
            earned[i] = k[i] * earned[i] * weight[table]
            change[i] = earned[i] if earned[i] * keeps[i] >= 0 else 0.0
            rating[player[i]] += change[i]
            finished[player[i]] += 1
