"""This module lists each player's sittings in order of time, and hashes them for cache keys.

A *sitting* is one player's seat at one table.
"""

import numpy as np

from fairplay.detection.stats.arrays import Bools, Ints


def hash_of(*parts: Ints | Bools | int) -> Ints:
    """Return a 64-bit hash of the parts, element by element. It uses SplitMix64's finaliser."""
    total = np.zeros(1, np.uint64)
    for part in parts:
        total = (total ^ np.asarray(part).astype(np.uint64)) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            total = (total ^ total >> np.uint64(shift)) * np.uint64(factor)
    return total


def sum_digests(groups: Ints, digests: Ints, count: int) -> Ints:
    """Return a digest of each group that does not depend on the order of its members."""
    totals = np.zeros(count, np.uint64)
    np.add.at(totals, groups, digests)
    return totals


class History:
    """The sittings of every player. ``seats`` must be in order of player and table.

    ``player``, ``table`` and ``digests`` have an element for each of those seats.
    """

    def __init__(self, seats: Ints, player: Ints, table: Ints, digests: Ints, tables: int) -> None:
        self.seats, self._span = seats, tables + 1
        self._keys = player.astype(np.int64) * self._span + table
        self._running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(digests)])

    def sittings(self, player: int, before: int | None = None) -> Ints:
        """Return the player's seats at the tables before row ``before``."""
        first = int(player) * self._span  # On a large site this needs more than 32 bits.
        bounds = first, first + (self._span if before is None else int(before))
        return self.seats[slice(*np.searchsorted(self._keys, bounds))]

    def digests(self, players: Ints, before: Ints | int) -> Ints:
        """Return a digest of each player's `sittings`."""
        first = players.astype(np.int64) * self._span
        start, end = (np.searchsorted(self._keys, key) for key in (first, first + before))
        return np.asarray(self._running[end] - self._running[start])
