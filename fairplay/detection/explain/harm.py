"""This module sums what suspects gained and outsiders lost at some tables, in rating and chips."""

from collections.abc import Collection

import numpy as np

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Harm
from fairplay.detection.stats.arrays import Floats, Ints


def harm_at(site: SiteArrays, tables: Ints, suspects: Collection[int]) -> Harm:
    """Return the harm at the tables. Rating is left out if all of them are unrated cash tables."""
    cash_tables = tables[site.cash[tables]]
    in_rating = _gains_and_losses(site, tables, suspects, site.change)
    if not len(cash_tables):
        return Harm(*in_rating)
    in_chips = _gains_and_losses(site, cash_tables, suspects, site.net)
    return Harm(*(in_rating if site.rated[tables].any() else ({}, {})), *in_chips)


def _gains_and_losses(
    site: SiteArrays, tables: Ints, suspects: Collection[int], won_by_seat: Floats | Ints
) -> tuple[dict[str, float], dict[str, float]]:
    """Return each suspect's gain, and each losing outsider's loss with the largest first."""
    seats = site.seats_at(tables)
    players, which = np.unique(site.player[seats], return_inverse=True)
    changes = np.bincount(which, won_by_seat[seats], len(players))
    order = np.argsort(changes, kind="stable")
    by_player = dict(zip(players[order].tolist(), changes[order].tolist(), strict=True))
    gains = {site.accounts[player]: by_player.pop(player, 0.0) for player in suspects}
    return gains, {site.accounts[player]: -won for player, won in by_player.items() if won < 0}
