"""This module adds up what some tables did to ratings and to cash."""

from collections.abc import Collection

import numpy as np

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Harm
from fairplay.detection.stats.arrays import Floats, Ints


def harm_at(site: SiteArrays, tables: Ints, suspects: Collection[int]) -> Harm:
    """Return what the suspects gained at these tables, and what the outsiders lost."""
    cash = tables[site.cash[tables]]
    rated = _gains_and_losses(site, tables, suspects, site.change)
    if not len(cash):
        return Harm(*rated)
    chips = _gains_and_losses(site, cash, suspects, site.net)
    return Harm(*(rated if site.rated[tables].any() else ({}, {})), *chips)


def _gains_and_losses(
    site: SiteArrays, tables: Ints, suspects: Collection[int], won: Floats | Ints
) -> tuple[dict[str, float], dict[str, float]]:
    """Sum ``won``, which is by seat, for each player. The outsiders who lost most come first."""
    seats = site.seats_at(tables)
    players, which = np.unique(site.player[seats], return_inverse=True)
    changes = np.bincount(which, won[seats], len(players))
    order = np.argsort(changes, kind="stable")
    by_player = dict(zip(players[order].tolist(), changes[order].tolist(), strict=True))
    return (
        {site.accounts[player]: by_player.get(player, 0.0) for player in suspects},
        {site.accounts[p]: -c for p, c in by_player.items() if c < 0 and p not in suspects},
    )
