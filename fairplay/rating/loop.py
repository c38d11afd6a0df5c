"""This module holds the inner loop of Elo, and compiles it with Numba once that pays off.

Numba is the optional extra `fast`. Without it the results are the same, but the loop takes about
30 times as long.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Elo's expected score, 1 / (1 + 10^(-d / 400)), equals (1 + tanh(d * TANH_SLOPE)) / 2 for a rating
# difference d. The second form is used because tanh cannot overflow.
TANH_SLOPE = math.log(10) / 800
# Python rates about this many pairs of seats in the time that Numba needs to load and compile.
COMPILE_FROM_PAIRS = 1_000_000

# The count is for the whole process, so a long-running service compiles even for a small site.
_pairs_rated = 0


def run_loop(
    first_seat: NDArray[Any], inputs: Sequence[NDArray[Any]], outputs: Sequence[NDArray[Any]]
) -> None:
    """Run `_loop`. ``inputs`` and ``outputs`` are its remaining arguments, in order."""
    global _pairs_rated
    sizes = np.diff(first_seat)
    _pairs_rated += int((sizes * (sizes - 1) // 2).sum())
    if _pairs_rated >= COMPILE_FROM_PAIRS and (compiled := _compiled()):
        # Numba would compile again for each mix of read-only and writable arrays.
        compiled(*(np.require(a, requirements=["C", "W"]) for a in (first_seat, *inputs)), *outputs)
        return
    lists = [array.tolist() for array in outputs]  # Python reads a list faster than an array.
    _loop(first_seat.tolist(), *(array.tolist() for array in inputs), *lists)
    for array, values in zip(outputs, lists, strict=True):
        array[:] = values


@cache
def _compiled() -> Callable[..., None] | None:
    """Return the compiled loop, or None if Numba is not installed."""
    if find_spec("numba") is None:
        return None
    import numba

    # Numba's file cache would save 0.4 s for each process. It is not used, because it has no
    # checksum and a damaged file is never rebuilt.
    return numba.njit(nogil=True)(_loop)


def _loop(
    first_seat: Sequence[int],
    table_weight: Sequence[float],
    # These two have one item for each seat.
    player: Sequence[int],
    rank: Sequence[int],
    # K is k_values[i] for a player who has finished at least k_from[i] tables.
    k_from: Sequence[int],
    k_values: Sequence[float],
    # These four have one item for each step. A step is a change of rating that a decision made.
    step_table: Sequence[int],  # The step is applied just before this table.
    step_player: Sequence[int],
    step_adds: Sequence[bool],  # Whether the amount is added to the rating, or replaces it.
    step_amount: Sequence[float],
    # The remaining arguments are written to. These two have one item for each player.
    rating: list[float],
    finished: list[int],
    # These three have one item for each seat.
    before: list[float],
    k: list[float],
    change: list[float],
    rating_before_step: list[float],
) -> None:
    table_count, step = len(table_weight), 0
    for table in range(table_count + 1):
        while step < len(step_table) and step_table[step] == table:
            old = rating_before_step[step] = rating[step_player[step]]
            rating[step_player[step]] = step_amount[step] + old * step_adds[step]
            step += 1
        if table == table_count:
            break
        first, end = first_seat[table], first_seat[table + 1]
        for i in range(first, end):
            before[i] = rating[player[i]]
            for j in range(first, i):
                outcome = (rank[i] < rank[j]) - (rank[i] > rank[j])
                surprise = (outcome - math.tanh((before[i] - before[j]) * TANH_SLOPE)) / 2
                change[i] += surprise
                change[j] -= surprise
        for i in range(first, end):
            level = len(k_from) - 1
            while k_from[level] > finished[player[i]]:
                level -= 1
            k[i] = k_values[level]
            change[i] = k[i] * change[i] * table_weight[table]
            rating[player[i]] += change[i]
            finished[player[i]] += 1
