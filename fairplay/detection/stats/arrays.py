"""Types and small operations for arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class Columns:
    """Arrays of one length. A frame would do, but rows are sliced out thousands of times."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


def log_sum(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """scipy's logsumexp, without the checks that cost more than the sum on small arrays."""
    top = values.max(axis, keepdims=True)
    return np.asarray(np.log(np.exp(values - top).sum(axis)) + top.squeeze(axis))


def evenly(items: Ints, most: int) -> Ints:
    """A sample that needs no seed."""
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.intp)]


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Every range from a start to its end, joined.

    >>> ranges(np.array([5, 0]), np.array([7, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    lengths = ends - starts
    return np.asarray(np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum()))
