"""Gathering pairs into rings, and what a ring's tables did to ratings and to cash."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fairplay._detect.flags import Harm
from fairplay._detect.site import Site
from fairplay._detect.spots import Floats, Ints

_Item = TypeVar("_Item")


def rings_of(
    items: Iterable[_Item], players: Callable[[_Item], Sequence[Hashable]]
) -> list[list[_Item]]:
    """Group the items that share a player, directly or through others, keeping their order."""
    items, rings = list(items), DisjointSet()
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
    """For each player in a ring, everyone in that ring."""
    members = ({player for item in ring for player in players(item)} for ring in rings)
    return {player: ring for ring in members for player in ring}


def harm_at(site: Site, tables: Ints, suspects: Collection[int]) -> Harm:
    cash = tables[site.cash[tables]]
    if not len(cash):
        return Harm(*_gains_and_losses(site, tables, suspects, site.change))
    rated = _gains_and_losses(site, tables, suspects, site.change)
    chips = _gains_and_losses(site, cash, suspects, site.net)
    return Harm(*(rated if site.rated[tables].any() else ({}, {})), *chips)


def _gains_and_losses(
    site: Site, tables: Ints, suspects: Collection[int], won: Floats | Ints
) -> tuple[dict[str, float], dict[str, float]]:
    """``won`` is by seat. The outsiders who lost most come first."""
    seats = site.seats_at(tables)
    players, which = np.unique(site.player[seats], return_inverse=True)
    changes = np.bincount(which, won[seats], len(players))
    order = np.argsort(changes, kind="stable")
    by_player = dict(zip(players[order].tolist(), changes[order].tolist(), strict=True))
    return (
        {site.accounts[player]: by_player.get(player, 0.0) for player in suspects},
        {site.accounts[p]: -c for p, c in by_player.items() if c < 0 and p not in suspects},
    )
