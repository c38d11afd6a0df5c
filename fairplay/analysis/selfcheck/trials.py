"""This module tests whether a pair would be queued if only that pair's play were altered."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from fairplay.analysis.selfcheck.alterations import Altered, Sittings
from fairplay.detection import priors
from fairplay.detection.collusion.findings import Findings, PairFinding
from fairplay.detection.collusion.partners import find_partners
from fairplay.detection.collusion.pooling import SchemePriors, with_partner
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.sandbagging import find_sandbaggers
from fairplay.detection.collusion.side_tests import test_sides
from fairplay.detection.collusion.sides import Sides, worth_testing
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.null_model.baseline import Side
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.null_model.store import MemoryStore, Rows
from fairplay.detection.runner import Runner, in_chunks
from fairplay.detection.solo.superusers import SuperuserTest
from fairplay.detection.stats.arrays import Floats, Ints, log_sum

Alteration = Callable[[Sittings, np.random.Generator], Altered]

_CERTAIN = 50.0  # Evidence of this many nats leaves no doubt.
_TRIALS_AT_ONCE = 16  # The tests are quicker when they take many sides at once.


class Trial(NamedTuple):
    """One test of a pair with altered play.

    ``sides`` has the decisions of the two players, in the pair's order, each with the alteration to
    apply, if any. The trial takes its context, such as how often the two meet, from ``pair``.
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
        self.runner, self.superuser_test = runner, SuperuserTest(runner, false_share)
        superusers = [each.player for each in self.superuser_test.find()]
        self.meetings = Meetings(runner.site, runner.site.with_moves, superusers=superusers)
        self.sides = Sides(runner, self.meetings)
        found = find_sandbaggers(runner, self.meetings, false_share)
        sandbaggers = {each.player: each.spell for each in found}
        self._findings = find_partners(self.sides, sandbaggers, false_share)
        rings = rings_to_queue(self._findings, false_share)
        in_rings = [player for ring in rings for finding in ring for player in finding.players]
        suspects = [*superusers, *sandbaggers, *in_rings]
        self.flags, self.suspects = len(rings), np.array([*suspects, *runner.site.house], np.intp)
        clear = ~np.isin(self.meetings.a, self.suspects) & ~np.isin(self.meetings.b, self.suspects)
        self.unflagged: Ints = np.flatnonzero(worth_testing(self.meetings) & clear)
        self._least_odds = _least_odds(self._findings, false_share)
        weight = np.prod([*self.sides.context_weights.values()], 0)
        self._prior_odds = (
            np.log(weight / self._findings.threshold.mean_weight) + self._findings.base
        )

    def run(self, trials: Iterable[Trial], pairs: Sequence[int], caption: str) -> list[TrialResult]:
        """Return the result of each trial. ``pairs`` lists the trials' pairs, in the same order."""
        runner, weights = self.runner, self._findings.weights
        trials, starts = iter(trials), range(0, len(pairs), _TRIALS_AT_ONCE)
        batches = ([*islice(trials, _TRIALS_AT_ONCE)] for _ in starts)
        work, tell = partial(_test, runner.fitted), partial(runner.progress, caption)
        results = chain.from_iterable(in_chunks(runner.mapper, work, batches, len(starts), tell))
        outcomes = []
        schemes = SchemePriors.of(self.meetings, np.array(pairs, np.intp), weights).pairs
        for pair, prior, (evidence, bent) in zip(pairs, schemes, results, strict=True):
            moves = float(log_sum(with_partner(evidence[None], weights) + np.log(prior)))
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


class AlteredSides(NamedTuple):
    """Sides whose decisions have been copied into a model of their own, and altered there."""

    fitted: FittedModel
    sides: list[Side]
    bent: list[int]  # For each side, the number of choices that were changed.


def altered(
    fitted: FittedModel, plans: Iterable[tuple[Side, Alteration | None, np.random.Generator]]
) -> AlteredSides:
    """Alter each side's decisions at its shared tables. Its other tables stay as they are."""
    stored, sides, bent = list[Rows](), [], []

    def store(rows: Rows, counts: Ints) -> Ints:
        """Add these sittings to the new store, and return their places in it."""
        first = sum(map(len, stored)) + np.cumsum(counts, dtype=np.intp) - counts
        stored.append(rows)
        return np.stack([first, counts], 1)

    for side, alter, random in plans:
        (rows, counts), changed = fitted.play.store.fetch(side.together), 0
        if alter:
            table = np.repeat(np.arange(len(counts)), counts)
            rows, kept, changed = alter(Sittings(rows, table, side.partner_seats[table]), random)
            rows, counts = rows[kept], np.bincount(table[kept], minlength=len(counts))
        together, elsewhere = store(rows, counts), store(*fitted.play.store.fetch(side.elsewhere))
        sides.append(replace(side, together=together, elsewhere=elsewhere))
        bent.append(changed)
    play = replace(fitted.play, store=MemoryStore(np.concatenate(stored)))
    return AlteredSides(replace(fitted, play=play), sides, bent)


def _test(fitted: FittedModel, trials: Sequence[Trial]) -> list[tuple[Floats, int]]:
    """Return the evidence against both players of each trial, and the count of its changes."""
    plans = (
        (side, alter, np.random.default_rng([trial.pair, trial.seed, number]))
        for trial in trials
        for number, (side, alter) in enumerate(trial.sides)
    )
    model, sides, bent = altered(fitted, plans)
    evidence = np.array([result.evidence for result in test_sides(model, sides)])
    by_trial = evidence.reshape(len(trials), 2, -1), np.reshape(bent, (-1, 2)).sum(1).tolist()
    return [*zip(*by_trial, strict=True)]
