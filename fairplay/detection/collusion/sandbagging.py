"""This module tests whether an account loses on purpose to every rival."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fairplay.detection import priors
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.null_model import folding
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.arrays import Floats, Ints, log_sum
from fairplay.detection.stats.selection import sure_log_odds

_FOR_THROWING = folding.THROWING - folding.ORDINARY


class Throwing(NamedTuple):
    """The log Bayes factor of sandbagging, and the tables that were likely lost on purpose."""

    evidence: float
    thrown: list[int]  # Positions among the sittings that were judged.


class Sandbagger(NamedTuple):
    """An account that is queued for sandbagging, or is a lead."""

    player: int
    evidence: float
    thrown: Ints  # The account's seats at the thrown tables.
    queued: bool


def find_sandbaggers(
    runner: Runner, meetings: Meetings, false_share: float, settled: Sequence[Ints] = ()
) -> list[Sandbagger]:
    """Return the sandbaggers to queue, and the leads. The ``settled`` seats are left out.

    Tables with a main partner are left out too, because the tests on pairs judge those.
    """
    site, (fewest, most) = runner.site, (priors.FEWEST_SANDBAG_TABLES, priors.MOST_SANDBAG_TABLES)
    main = meetings.met > priors.MAIN_PARTNER * meetings.played[[meetings.a, meetings.b]]
    counts = site.at_stake[site.table]
    counts &= ~np.isin(site.table, site.table[np.isin(site.player, site.house)])
    regular = np.zeros_like(counts)
    for rows, is_main in zip((meetings.row_a, meetings.row_b), main, strict=True):
        counts[rows[is_main[meetings.pair]]] = False
        regular[rows[(meetings.regular | meetings.devoted)[meetings.pair]]] = True
    for covered in settled:
        counts[covered] = False
    sittings = site.history.seats[counts[site.history.seats]]
    owns = np.split(sittings, np.flatnonzero(np.diff(site.player[sittings])) + 1)
    seats = {int(site.player[own[0]]): own[-most:] for own in owns if len(own) >= fewest}
    with_strangers = [own for own in seats.values() if not regular[own].all()]
    site.coverage.note("sandbagging", np.concatenate([sittings[:0], *with_strangers]))

    def test(owns: list[Ints]) -> list[Throwing]:
        odd = [i for i, own in enumerate(owns) if _stands_out(runner.folds[own])]
        folds = [runner.folds[owns[i]] for i in odd]
        keys = [cache_key(each.tobytes()) for each in folds]
        found = runner.results(
            Throwing, weigh_sandbagging, keys, folds.__getitem__, "testing accounts"
        )
        by_position = dict(zip(odd, found, strict=True))
        return [by_position.get(i, Throwing(0, [])) for i in range(len(owns))]

    found, base, results = [], float(logit(priors.USUALLY_SANDBAGGING)), test([*seats.values()])
    for (player, own), (evidence, thrown) in zip(seats.items(), results, strict=True):
        # An account that loses on purpose only to its regular rivals may be their partner and not a
        # sandbagger. So it must also lose on purpose to strangers.
        if thrown and len(strangers := own[~regular[own]]):
            (among_strangers,) = test([strangers])
            odds = min(evidence + base, among_strangers.evidence)
            if among_strangers.thrown and expit(odds) >= priors.LEAD_CHANCE:
                queued = odds >= sure_log_odds(false_share)
                found.append(Sandbagger(player, odds - base, own[thrown], queued))
    return found


def _stands_out(folds: Ints) -> bool:
    """Return whether any runs of tables look thrown. This cheap check clears most accounts."""
    by_run = np.add.reduceat(folds, np.arange(0, len(folds), priors.ODD_RUN), dtype=float)
    return bool(np.maximum((by_run @ _FOR_THROWING).max(1), 0).sum() >= 2 * priors.CLEAR_EVIDENCE)


def weigh_sandbagging(fitted: FittedModel, folds: Ints) -> Throwing:
    """Weigh sandbagging in any period of the tables against every honest style and absence."""
    run, tables, runs = priors.ODD_RUN, len(folds), math.ceil(len(folds) / priors.ODD_RUN)
    seen = np.pad(folds, [(0, runs * run - tables), (0, 0)]).reshape(runs, run, -1).astype(float)
    ordinary, thrown = seen @ folding.ORDINARY, seen @ folding.THROWING

    def at_some_tables(ways: Floats) -> Floats:
        """Return each run's log-chance, if some share of its tables were played in these ways."""
        shares = priors.THROWN_TABLES
        mixed_in = [np.logaddexp(np.log(at) + ways, np.log1p(-at) + ordinary) for at in shares]
        return np.asarray(np.concatenate(mixed_in, -1).sum(1))

    throwing, away = at_some_tables(thrown), at_some_tables(seen @ folding.AWAY)
    # Anyone may be away, or drunk, for a few tables in a row.
    odd = log_sum(away, 1)[:, None] + np.log(priors.ODD_RUNS / away.shape[1])
    honest = np.logaddexp(seen.sum(1) @ folding.HONEST + np.log1p(-priors.ODD_RUNS), odd)

    edges = np.unique(np.linspace(0, runs, 17).round().astype(np.intp))
    start, end = edges[np.array(np.triu_indices(len(edges), 1))]
    throwing, honest = (np.insert(each.cumsum(0), 0, 0, 0) for each in (throwing, honest))
    ways = throwing[end] - throwing[start]
    null = log_sum(honest[end] - honest[start] + folding.HONEST_PRIOR, 1)
    reckless = np.insert(at_some_tables(seen @ folding.RECKLESS).cumsum(0), 0, 0, 0)
    in_mood = log_sum(reckless[end] - reckless[start], 1)
    null = np.logaddexp(null, in_mood + np.log(priors.OFTEN_RECKLESS / reckless.shape[1]))
    periods = log_sum(ways, 1) - np.log(ways.shape[1]) - null
    evidence = float(log_sum(periods) - np.log(len(periods)))
    if evidence < priors.CLEAR_EVIDENCE:
        return Throwing(round(evidence, 2), [])
    best = periods.argmax()
    likelier = (thrown[..., ways[best].argmax() % thrown.shape[-1]] > ordinary[..., 0]).ravel()
    positions = np.arange(start[best] * run, min(end[best] * run, tables))
    return Throwing(round(evidence, 2), positions[likelier[positions]].tolist())
