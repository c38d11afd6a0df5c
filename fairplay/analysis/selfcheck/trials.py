"""This module tests whether a pair would be queued if only that pair's play were altered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fairplay.analysis.selfcheck.alterations import Altered, Sittings
from fairplay.detection import priors
from fairplay.detection.collusion.findings import Findings, PairFinding
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.pooling import SchemePriors, with_partner
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.side_tests import test_side
from fairplay.detection.collusion.sides import Sides, context_weights, worth_testing
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.null_model.baseline import Side
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.null_model.store import DecisionStore, Rows
from fairplay.detection.runner import Runner, in_chunks
from fairplay.detection.solo.superusers import find_superusers
from fairplay.detection.stats.arrays import Ints, log_sum

Alteration = Callable[[Sittings, np.random.Generator], Altered]

_CERTAIN = 50.0  # Evidence of this many nats leaves no doubt.


class Trial(NamedTuple):
    """One test of a pair with altered play.

    ``sides`` has the decisions of each of the two players, with the alteration to apply, if any.
    The trial takes its context, such as how often the two meet, from ``pair``.
    """

    pair: int
    sides: Sequence[tuple[Side, Alteration | None]]
    seed: int = 0


class TrialResult(NamedTuple):
    queued: bool
    bent: int


class Trials:
    """Judges the site as a scan would, and then judges trials by that scan's priors and threshold.

    ``unflagged`` lists the tested pairs in which neither account is a house account, or is queued
    for partner play or sandbagging.
    """

    def __init__(self, runner: Runner, false_share: float) -> None:
        _, superusers = find_superusers(runner, false_share)
        self.runner = runner
        self.meetings = Meetings(runner.site, runner.site.with_moves, without=superusers)
        self.sides = Sides(runner, self.meetings)
        sandbaggers = {each.player for each in find_sandbaggers(runner, self.meetings, false_share)}
        self._findings = find_partners(self.sides, sandbaggers, false_share)
        rings = rings_to_queue(self._findings, false_share)
        suspects = [*sandbaggers, *(p for ring in rings for f in ring for p in f.players)]
        self.flags, self.suspects = len(rings), np.array([*suspects, *runner.site.house], np.intp)
        clear = ~np.isin(self.meetings.a, self.suspects) & ~np.isin(self.meetings.b, self.suspects)
        self.unflagged: Ints = np.flatnonzero(worth_testing(self.meetings) & clear)
        self._least_odds = _least_odds(self._findings, false_share)
        weight = np.prod([*context_weights(self.meetings).values()], 0)
        self._prior_odds = (
            np.log(weight / self._findings.threshold.mean_weight) + self._findings.base
        )

    def run(self, trials: Iterable[Trial], pairs: Sequence[int], caption: str) -> list[TrialResult]:
        """Return the result of each trial. ``pairs`` lists the trials' pairs, in the same order."""
        runner, weights = self.runner, self._findings.weights
        work = partial(_test, runner.fitted)
        results = in_chunks(
            runner.mapper, work, trials, len(pairs), partial(runner.progress, caption)
        )
        outcomes = []
        schemes = SchemePriors.of(self.meetings, np.array(pairs, np.intp), weights).pairs
        for pair, prior, (evidence, bent) in zip(pairs, schemes, results, strict=True):
            moves = float(log_sum(with_partner(np.array([evidence]), weights) + np.log(prior)))
            # As in a real scan, context cannot raise the prior probability above one half.
            odds = moves + min(self._prior_odds[pair], 0)
            outcomes.append(
                TrialResult(odds >= self._least_odds and moves >= priors.OWN_EVIDENCE, bent)
            )
        return outcomes


def _least_odds(findings: Findings, false_share: float) -> float:
    """Return the lowest log-odds at which the queue would take one more pair."""
    one, low, high = len(findings.accounts), 0.0, _CERTAIN
    while high - low > 0.01:
        odds = (low + high) / 2
        added = PairFinding(
            -1, (one, one + 1), (), _CERTAIN, {"rest": odds - findings.base - _CERTAIN}
        )
        accounts = np.append(findings.accounts, [odds, odds])
        rings = rings_to_queue(
            replace(findings, pairs=[*findings.pairs, added], accounts=accounts), false_share
        )
        low, high = (low, odds) if any(ring[0] is added for ring in rings) else (odds, high)
    return high


@dataclass(frozen=True, slots=True)
class _WithAltered:
    """A decision store that returns altered rows for ``places``, and real rows for all else."""

    store: DecisionStore
    places: Ints
    altered: tuple[Rows, Ints]

    def fetch(self, places: Ints) -> tuple[Rows, Ints]:
        return self.altered if np.array_equal(places, self.places) else self.store.fetch(places)


def altered_model(
    fitted: FittedModel, side: Side, alter: Alteration, random: np.random.Generator
) -> tuple[FittedModel, int]:
    """Return the model with one player's decisions at the pair's shared tables altered.

    Also return the number of choices that were changed.
    """
    rows, counts = fitted.play.store.fetch(side.together)
    table = np.repeat(np.arange(len(counts)), counts)
    rows, kept, changed = alter(Sittings(rows, table, side.partner_seats[table]), random)
    counts = np.bincount(table[kept], minlength=len(counts))
    store = _WithAltered(fitted.play.store, side.together, (rows[kept], counts))
    return replace(fitted, play=replace(fitted.play, store=store)), changed


def _test(fitted: FittedModel, trial: Trial) -> tuple[list[list[float]], int]:
    """Alter and test both players of a trial. Return their evidence, and the count of changes."""
    random, evidence, bent = np.random.default_rng([trial.pair, trial.seed]), [], 0
    for side, alter in trial.sides:
        model, changed = altered_model(fitted, side, alter, random) if alter else (fitted, 0)
        evidence.append(test_side(model, side).evidence)
        bent += changed
    return evidence, bent
