"""This module selects the accounts whose results alone show boosting."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from fairplay.core.policy import LOSING_KINDS, PARTNER_KINDS
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.flags import Flag
from fairplay.detection.results.boosting import BoostedAccount, GameResults
from fairplay.detection.results.farms import usually_boosted
from fairplay.detection.stats.arrays import Ints
from fairplay.detection.stats.groups import rings_of
from fairplay.detection.stats.selection import base_rate, threshold


def find_boosted(
    site: SiteArrays,
    earlier: Sequence[Flag],
    false_share: float,
    superusers: Collection[int] = (),
    sandbaggers: Collection[int] = (),
) -> tuple[list[list[BoostedAccount]], list[BoostedAccount]]:
    """Return the rings to queue, and the leads. Each game is judged separately.

    ``earlier`` are the flags from the tests on moves. Everybody loses to the ``superusers``, so
    only their followers are suspected for that. The ``sandbaggers`` may have no flag any more.
    """
    # A sandbagger loses to everybody, so its losses say nothing about the winner.
    losing = [flag for flag in earlier if flag.kind in LOSING_KINDS]
    not_feeders = _players_in(site, losing).union(sandbaggers)
    suspected = _players_in(site, [flag for flag in earlier if flag.kind in PARTNER_KINDS])
    tables = np.flatnonzero(site.rated)
    games = site.tables[["game"]].iloc[tables].groupby("game", sort=False).indices.values()

    def judge(apply_decisions: bool) -> tuple[list[BoostedAccount], float, float]:
        """Return the suspects, best first, the least score to queue, and the prior log-odds."""
        found: list[BoostedAccount] = []
        tested = 0
        seats: list[Ints] = [np.empty((2, 0), np.int32)]
        for of_game in games:
            meetings = Meetings(site, tables[of_game], apply_decisions=apply_decisions)
            results = GameResults(meetings)
            found += results.suspects(not_feeders, site.house, superusers, suspected)
            tested += results.tested
            seats.append(results.tested_seats())
        if apply_decisions:
            site.coverage.note_pairs("results", *np.hstack(seats))
        found.sort(key=lambda suspect: -suspect.score)
        scores = np.array([suspect.score for suspect in found])
        fewest = usually_boosted(tested)
        return (
            found,
            threshold(scores, tested, false_share, fewest),
            base_rate(scores, tested, fewest),
        )

    suspects, least, prior = judge(apply_decisions=True)
    if suspects and site.settled_seats:
        # Decided cases still count in the estimate of how common boosting is, so that deciding one
        # case takes no other out of the queue.
        _, least_before, prior_before = judge(apply_decisions=False)
        least, prior = min(least, least_before), max(prior, prior_before)
    suspects = [replace(each, log_odds=each.score + prior) for each in suspects]

    on_moves = [flag for flag in earlier if flag.queued and flag.kind in PARTNER_KINDS]
    flag_of = {site.player_of[account]: flag for flag in on_moves for account in flag.accounts}
    news = [each for each in suspects if _adds_to(site, each, flag_of.get(each.player), least)]
    rings = rings_of((each for each in news if each.score >= least), lambda each: each.players)
    # Throwaways that sit together also lose to each other, which needs no lead of its own.
    named = {player for ring in rings for each in ring for player in each.players} | {*flag_of}
    leads = [each for each in news if each.score < least and not named.issuperset(each.players)]
    return rings, leads


def _players_in(site: SiteArrays, flags: Sequence[Flag]) -> set[int]:
    return {site.player_of[account] for flag in flags for account in flag.accounts}


def _adds_to(site: SiteArrays, found: BoostedAccount, on_moves: Flag | None, least: float) -> bool:
    """Tell whether a finding is worth reporting beside the beneficiary's flag on moves.

    Moves may convict only a part of a farm, or convict it weakly. The farm must not look smaller
    or less certain because of that. ``least`` is the score that is queued.
    """
    if on_moves is None:
        return True
    known = _players_in(site, [on_moves])
    unknown = [feeder.log_odds for feeder in found.feeders if feeder.player not in known]
    if len(unknown) == len(found.feeders):
        return True
    return found.score >= least and (sum(unknown) >= least or found.score >= on_moves.score)
