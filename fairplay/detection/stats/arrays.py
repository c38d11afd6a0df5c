"""This module defines the array types of detection, and small operations on arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def log_sum(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """Return SciPy's ``logsumexp``, without the checks that cost more than a small sum."""
    top = values.max(axis, keepdims=True)
    terms = values - top
    return np.asarray(np.log(np.exp(terms, out=terms).sum(axis)) + top.squeeze(axis))


def softplus(values: Floats) -> Floats:
    """Return ``np.logaddexp(0, values)``, in half the time.

    >>> softplus(np.array([-800.0, 0.0, 800.0])).round(3).tolist()
    [0.0, 0.693, 800.0]
    """
    return np.asarray(np.maximum(values, 0) + np.log(1 + np.exp(-np.abs(values))))


def is_in_few(items: Ints, chosen: Ints) -> Bools:
    """Return ``np.isin(items, chosen)``, without the set-up that costs more than a short search.

    >>> is_in_few(np.array([1, 5, 9]), np.array([5, 0, 5])).tolist()
    [False, True, False]
    """
    chosen = np.sort(chosen)
    return np.asarray(chosen.searchsorted(items, "right") > chosen.searchsorted(items))


def evenly(items: Ints, most: int) -> Ints:
    """Return at most ``most`` items, evenly spaced. Such a sample needs no seed."""
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.intp)]


def distinct(values: Ints) -> Ints:
    """Return ``np.unique(values)``. NumPy hashes them, which is 50 times slower for a million.

    >>> distinct(np.array([5, 0, 5])).tolist()
    [0, 5]
    """
    ordered = np.sort(values, None)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Return the integers of every range from a start to its end, in one array.

    >>> ranges(np.array([5, 0]), np.array([7, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    lengths = ends - starts
    return np.asarray(np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum()))
