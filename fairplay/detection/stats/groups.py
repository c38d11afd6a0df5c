"""This module gathers pairs of players into rings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np
import scipy  # It loads a subpackage on first use, which most processes are spared.

from fairplay.detection.stats.arrays import Ints

_Item = TypeVar("_Item")


def rings_of(
    items: Iterable[_Item], players: Callable[[_Item], Sequence[Hashable]]
) -> list[list[_Item]]:
    """Group the items that share a player, directly or through others, keeping their order."""
    items, number_of = list(items), dict[Hashable, int]()
    numbers = [[number_of.setdefault(p, len(number_of)) for p in players(item)] for item in items]
    if not numbers:
        return []
    firsts = [own[0] for own in numbers]
    ends = np.repeat(firsts, [len(own) for own in numbers]), np.fromiter(chain(*numbers), np.intp)
    ring_of, grouped = components(*ends, len(number_of)), defaultdict(list)
    for item, first in zip(items, firsts, strict=True):
        grouped[ring_of[first]].append(item)
    return list(grouped.values())


def components(one: Ints, other: Ints, count: int) -> list[int]:
    """Number the connected parts of a graph of ``count`` nodes, and return each node's part.

    >>> components(np.array([0, 3]), np.array([3, 1]), 4)
    [0, 0, 1, 0]
    """
    edges = scipy.sparse.coo_array((np.ones(len(one)), (one, other)), (count, count))
    return list(scipy.sparse.csgraph.connected_components(edges, directed=False)[1].tolist())


def members_by_player(
    rings: Iterable[list[_Item]], players: Callable[[_Item], Sequence[int]]
) -> dict[int, set[int]]:
    """Return, for each player in a ring, the set of all players in that ring."""
    members = ({player for item in ring for player in players(item)} for ring in rings)
    return {player: ring for ring in members for player in ring}
