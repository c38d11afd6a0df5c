"""This module gathers pairs of players into rings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import scipy  # It loads a subpackage on first use, which most processes are spared.

_Item = TypeVar("_Item")


def rings_of(
    items: Iterable[_Item], players: Callable[[_Item], Sequence[Hashable]]
) -> list[list[_Item]]:
    """Group the items that share a player, directly or through others, keeping their order."""
    items, rings = list(items), scipy.cluster.hierarchy.DisjointSet()
    for members in map(players, items):
        for player in members:
            rings.add(player)
            rings.merge(members[0], player)
    grouped = defaultdict(list)
    for item in items:
        grouped[rings[players(item)[0]]].append(item)
    return list(grouped.values())


def members_by_player(
    rings: Iterable[list[_Item]], players: Callable[[_Item], Sequence[int]]
) -> dict[int, set[int]]:
    """Return, for each player in a ring, the set of all players in that ring."""
    members = ({player for item in ring for player in players(item)} for ring in rings)
    return {player: ring for ring in members for player in ring}
