"""This module caches the result of the latest Elo pass over a large ledger.

A command such as `fairplay explain` would otherwise rate the whole site to show one account. The
cache key is a digest of everything that the loop reads, so a stored result cannot be stale.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairplay.rating.loop import run_loop
from fairplay.store.cache import keys
from fairplay.store.cache.files import cache_folder, read_value, sweep, write_value

# Even without Numba, a ledger with fewer seats is rated in a third of a second.
_FEWEST_SEATS = 100_000

_Arrays = Sequence[NDArray[Any]]


def run_cached_loop(
    home: Path, first_seat: NDArray[Any], inputs: _Arrays, outputs: _Arrays
) -> None:
    """Do what `run_loop` does, unless the home has the result already."""
    if first_seat[-1] < _FEWEST_SEATS:
        run_loop(first_seat, inputs, outputs)
        return
    # The outputs are part of the key, because the loop starts from their values.
    name = keys.key_of(keys.RATINGS, *(each.tobytes() for each in (first_seat, *inputs, *outputs)))
    folder = cache_folder(home, "passes")
    with suppress(OSError):
        if stored := read_value(folder / name, list[np.ndarray]):
            for array, values in zip(outputs, stored, strict=True):
                array[:] = values
            return
    run_loop(first_seat, inputs, outputs)
    with suppress(OSError):  # A full or read-only disk only makes the next pass slower.
        sweep(folder, sparing=())
        write_value(folder / name, list(outputs))
