"""This module sums over consecutive parts of an array, so that many small jobs can be done as one.

A result for one part never depends on the other parts, not even by rounding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from fairplay.detection.stats.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Segments:
    """Consecutive parts of an array's last axis. A part may be empty.

    >>> Segments.of_lengths([2, 0, 1]).sums(np.array([1.0, 2.0, 4.0])).tolist()
    [3.0, 0.0, 4.0]
    """

    edges: Ints  # Where each part starts, followed by the end of the last.

    @classmethod
    def of_lengths(cls, lengths: Sequence[int]) -> "Segments":
        return cls(np.cumsum([0, *lengths]))

    def __len__(self) -> int:
        return len(self.edges) - 1

    @cached_property
    def lengths(self) -> Ints:
        return self.edges[1:] - self.edges[:-1]

    @cached_property
    def slices(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.edges.tolist())]

    @cached_property
    def number(self) -> Ints:
        """The number of the part that each element is in."""
        return np.arange(len(self)).repeat(self.lengths)

    def of_items(self, element: Ints) -> "Segments":
        """Return the same parts of a list of items. ``element`` has each item's, in order."""
        return Segments(element.searchsorted(self.edges))

    def sums(self, values: Floats | Bools) -> Floats:
        """Return the sum of each part. The axis of parts comes first, in place of the last axis."""
        sums, filled = np.zeros((len(self), *values.shape[:-1])), self.lengths > 0
        if filled.any():
            found = np.add.reduceat(values, self.edges[:-1][filled], -1, float)
            sums[filled] = np.moveaxis(found, -1, 0)
        return sums

    def products(self, left: Floats, right: Floats) -> Floats:
        """Return ``left @ right.T`` for the columns of each part."""
        return np.array([left[:, part] @ right[:, part].T for part in self.slices])
