"""Which accounts results alone show to be fed."""

from collections.abc import Collection, Mapping

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.results.boosting import Fed, GameResults
from fairplay.detection.stats.groups import rings_of
from fairplay.detection.stats.selection import threshold


def find_fed(
    site: SiteArrays,
    ring_of: Mapping[int, set[int]],
    sandbaggers: Collection[int],
    false_share: float,
) -> tuple[list[list[Fed]], list[Fed]]:
    """The rings to queue, and the leads. Each game is judged apart.

    ``ring_of`` has those whom moves have accused already. Their results are no news.
    """
    tables = np.flatnonzero(site.rated)
    suspects: list[Fed] = []
    tested = 0
    for own in site.tables.iloc[tables].groupby("game", sort=False).indices.values():
        results = GameResults(site, tables[own])
        suspects += results.suspects(sandbaggers)
        tested += results.tested
    suspects.sort(key=lambda fed: -fed.score)
    fewest = max(priors.USUALLY_FED * tested, 0.5)
    least = threshold(np.array([fed.score for fed in suspects]), tested, false_share, fewest)

    news = [fed for fed in suspects if ring_of.get(fed.player, set()).isdisjoint(fed.players[1:])]
    rings = rings_of((fed for fed in news if fed.score >= least), lambda fed: fed.players)
    # Throwaways that sit together also lose to each other, which is no news either.
    named = {player for ring in rings for fed in ring for player in fed.players} | {*ring_of}
    return rings, [fed for fed in news if fed.score < least and not named.issuperset(fed.players)]
