"""Does an account lose on purpose, to whoever sits down?"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fairplay._detect import priors
from fairplay._detect.data.history import mixed
from fairplay._detect.data.meetings import Meetings
from fairplay._detect.honest import dying
from fairplay._detect.honest.null_model import FittedModel
from fairplay._detect.runner import Runner
from fairplay._detect.stats.arrays import Floats, Ints, log_sum
from fairplay._detect.stats.selection import sure_log_odds


class Throwing(NamedTuple):
    evidence: float
    thrown: list[int]  # Positions among the sittings that were judged.


class Sandbagger(NamedTuple):
    player: int
    evidence: float
    thrown: Ints  # Seats.
    queued: bool


def find_sandbaggers(runner: Runner, meetings: Meetings, false_share: float) -> list[Sandbagger]:
    """Those to queue, and the leads. What is thrown to one main partner is that pair's matter."""
    site, (fewest, most) = runner.site, priors.SANDBAG_TABLES
    met, regular = np.zeros((2, len(site.player)))
    for rows in meetings.row_a, meetings.row_b:
        np.maximum.at(met, rows, meetings.met[meetings.pair])
        np.maximum.at(regular, rows, (meetings.regular | meetings.devoted)[meetings.pair])
    counts = site.at_stake[site.table] & (met <= priors.MAIN_PARTNER * meetings.played[site.player])
    counts &= ~np.isin(site.table, site.table[np.isin(site.player, site.house)])
    seats = {}
    for player in np.flatnonzero(meetings.played >= fewest).tolist():
        own = runner.sittings(player)
        own = own[counts[own] & ~np.isin(site.table[own], [*site.judged.get((player,), ())])]
        if len(own) >= fewest:
            seats[player] = own[-most:]

    def test(owns: list[Ints]) -> list[Throwing]:
        stamps = [mixed(site.stamp[site.table[own]], site.seat_number(own)).sum() for own in owns]
        task, caption = lambda i: runner.places[owns[i]], "testing accounts"
        return runner.results(Throwing, _test, stamps, task, caption)

    found, base, results = [], float(logit(priors.USUALLY_SANDBAGGING)), test([*seats.values()])
    for (player, own), (evidence, thrown) in zip(seats.items(), results, strict=True):
        # Whoever throws only to its regulars may be serving them. Strangers tell which it is.
        if thrown and len(strangers := own[regular[own] == 0]):
            (among_strangers,) = test([strangers])
            odds = min(evidence + base, among_strangers.evidence)
            if among_strangers.thrown and expit(odds) >= priors.LEAD_CHANCE:
                queued = odds >= sure_log_odds(false_share)
                found.append(Sandbagger(player, odds - base, own[thrown], queued))
    return found


def _test(fitted: FittedModel, places: Ints) -> Throwing:
    rows, counts = fitted.play.store.fetch(places)
    run, tables, runs = priors.ODD_RUN, len(counts), math.ceil(len(counts) / priors.ODD_RUN)
    columns = (rows[name] for name in ("choice", "price", "strength", "safety"))
    seen = dying.count_deaths(np.repeat(np.arange(tables), counts), runs * run, *columns)
    seen = seen.reshape(runs, run, -1)

    ordinary, thrown = seen @ dying.ORDINARY, seen @ dying.THROWING
    if np.maximum((thrown - ordinary).sum(1).max(1), 0).sum() < 2 * priors.OWN_EVIDENCE:
        return Throwing(0, [])  # Most accounts end here, and cheaply.

    def at_some_tables(ways: Floats) -> Floats:
        shares = priors.THROWN_TABLES
        mixed_in = [np.logaddexp(np.log(at) + ways, np.log1p(-at) + ordinary) for at in shares]
        return np.asarray(np.concatenate(mixed_in, -1).sum(1))

    throwing, away = at_some_tables(thrown), at_some_tables(seen @ dying.AWAY)
    # Anyone may be away, or drunk, for a few tables running.
    odd = log_sum(away, 1)[:, None] + np.log(priors.ODD_RUNS / away.shape[1])
    honest = np.logaddexp(seen.sum(1) @ dying.HONEST + np.log1p(-priors.ODD_RUNS), odd)

    edges = np.unique(np.linspace(0, runs, 17).round().astype(np.intp))
    start, end = edges[np.array(np.triu_indices(len(edges), 1))]
    throwing, honest = (np.insert(each.cumsum(0), 0, 0, 0) for each in (throwing, honest))
    ways = throwing[end] - throwing[start]
    null = log_sum(honest[end] - honest[start] + dying.HONEST_PRIOR, 1)
    periods = log_sum(ways, 1) - np.log(ways.shape[1]) - null
    evidence = float(log_sum(periods) - np.log(len(periods)))
    if evidence < priors.OWN_EVIDENCE:
        return Throwing(round(evidence, 2), [])
    best = periods.argmax()
    likelier = (thrown[..., ways[best].argmax() % thrown.shape[-1]] > ordinary[..., 0]).ravel()
    positions = np.arange(start[best] * run, min(end[best] * run, tables))
    return Throwing(round(evidence, 2), positions[likelier[positions]].tolist())
