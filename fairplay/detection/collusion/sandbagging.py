"""This module tests whether an account loses on purpose to every rival."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from fairplay.detection import priors
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.data.steps import step_horizons
from fairplay.detection.null_model import folding
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Floats, Ints, log_sum, softplus
from fairplay.detection.stats.selection import sure_log_odds

_FOR_THROWING = folding.THROWING - folding.ORDINARY
# An account with this many nats is tested at every new table. Few honest accounts have as many.
_SOME_SIGN = 1.0
# A run of tables with this many nats is part of a sandbagger's spell. Honest runs reach about 7.
_PLAINLY_THROWN = 10.0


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
    spell: range  # The rows of the tables during which it may have been losing on purpose.


def find_sandbaggers(
    runner: Runner, meetings: Meetings, false_share: float, settled: Sequence[Ints] = ()
) -> list[Sandbagger]:
    """Return the sandbaggers to queue, and the leads. The ``settled`` seats are left out.

    Tables with a main partner are left out too, because the tests on pairs judge those.
    """
    site, fewest = runner.site, priors.FEWEST_SANDBAG_TABLES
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
    sittings = sittings[np.bincount(site.player[sittings])[site.player[sittings]] >= fewest]
    examined, results = _test_in_steps(runner, sittings)
    with_strangers = np.isin(site.player[examined], site.player[examined[~regular[examined]]])
    site.coverage.note("sandbagging", examined[with_strangers])

    found, base = [], float(logit(priors.USUALLY_SANDBAGGING))
    for player, (evidence, thrown) in results.items():
        if not thrown:
            continue
        own = examined[site.player[examined] == player]
        # An account that loses on purpose only to its regular rivals may be their partner and not a
        # sandbagger. So it must also lose on purpose to strangers.
        if len(strangers := own[~regular[own]]):
            among_strangers = _test(runner, strangers)[player]
            odds = min(evidence + base, among_strangers.evidence)
            if among_strangers.thrown and expit(odds) >= priors.LEAD_CHANCE:
                queued = odds >= sure_log_odds(false_share)
                spell = _spell(runner, own, thrown)
                found.append(Sandbagger(player, odds - base, own[thrown], queued, spell))
    return found


def _spell(runner: Runner, own: Ints, thrown: list[int]) -> range:
    """Return the rows from before the first sitting that looks thrown until after the last one.

    Tables with a main partner are not among the ``own`` seats, and the spell may have begun or
    ended at them. So it reaches into the ordinary play on each side, or else to the site's end.
    """
    site, run = runner.site, priors.ODD_RUN
    odd_runs = np.flatnonzero(_thrown_by_run(runner.folds[own]) >= _PLAINLY_THROWN)
    odd = np.concatenate([thrown, run * odd_runs, run * odd_runs + run - 1])
    first, last = odd.min() - run, odd.max() + run
    start = site.table[own[first]] if first >= 0 else 0
    return range(start, site.table[own[last]] if last < len(own) else len(site.tables))


def _test_in_steps(runner: Runner, seats: Ints) -> tuple[Ints, dict[int, Throwing]]:
    """Return the seats that were tested, and each player's result.

    ``seats`` must be in order of player and time. An account is tested at its last step (see
    `data.steps`), and again with its newer tables if it shows some sign there.
    """
    site = runner.site
    player, table = site.player[seats], site.table[seats]
    before = step_horizons(site, table, player, len(site.accounts))
    # An account is first tested as soon as it has enough tables, wherever its steps fall.
    at_step = np.bincount(player[table < before[player]], minlength=len(before))
    before[at_step < priors.FEWEST_SANDBAG_TABLES] = len(site.tables)
    results = _test(runner, _latest(site, seats[table < before[player]]))
    close = [each for each, result in results.items() if result.evidence >= _SOME_SIGN]
    before[close] = len(site.tables)
    results |= _test(runner, _latest(site, seats[np.isin(player, close)]))
    return _latest(site, seats[table < before[player]]), results


def _latest(site: SiteArrays, seats: Ints) -> Ints:
    """Return the latest of each player's seats, which must be in order of player and time."""
    ends = np.cumsum(np.bincount(site.player[seats]))[site.player[seats]]
    return seats[ends - np.arange(len(seats)) <= priors.MOST_SANDBAG_TABLES]


def _test(runner: Runner, seats: Ints) -> dict[int, Throwing]:
    """Test each player at its seats among these, which must be in order of player and time."""
    site = runner.site
    starts = np.flatnonzero(np.diff(site.player[seats], prepend=-1, append=-1))
    found = runner.results(
        Throwing,
        _weigh_if_odd,
        np.add.reduceat(site.seat_digests(seats), starts[:-1]),
        lambda i: runner.folds[seats[starts[i] : starts[i + 1]]],
        "testing accounts",
    )
    return dict(zip(site.player[seats[starts[:-1]]].tolist(), found, strict=True))


def _weigh_if_odd(fitted: FittedModel, folds: Ints) -> Throwing:
    return weigh_sandbagging(fitted, folds) if _stands_out(folds) else Throwing(0, [])


def _stands_out(folds: Ints) -> bool:
    """Return whether any runs of tables look thrown. This cheap check clears most accounts."""
    return bool(np.maximum(_thrown_by_run(folds), 0).sum() >= 2 * priors.CLEAR_EVIDENCE)


def _thrown_by_run(folds: Ints) -> Floats:
    """Return, for each run of tables, by how many nats throwing fits better than ordinary play."""
    by_run = np.add.reduceat(folds, np.arange(0, len(folds), priors.ODD_RUN), dtype=float)
    return np.asarray((by_run @ _FOR_THROWING).max(1))


def weigh_sandbagging(fitted: FittedModel, folds: Ints) -> Throwing:
    """Weigh sandbagging in any period of the tables against every honest style and absence."""
    run, tables, runs = priors.ODD_RUN, len(folds), math.ceil(len(folds) / priors.ODD_RUN)
    seen = np.pad(folds, [(0, runs * run - tables), (0, 0)]).reshape(runs, run, -1).astype(float)
    ordinary, thrown = seen @ folding.ORDINARY, seen @ folding.THROWING

    def at_some_tables(ways: Floats) -> Floats:
        """Return each run's log-chance, if some share of its tables were played in these ways."""
        shares = priors.THROWN_TABLES
        mixed_in = [
            softplus(ways - ordinary + logit(at)) + (np.log1p(-at) + ordinary) for at in shares
        ]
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
