"""The tests on one player's moves beside one partner, and what they come to together."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion import (
    hidden_cards,
    overrides,
    quitting,
    shown_card,
    thrown_tables,
)
from fairplay.detection.collusion.overrides import DEFAULT_PRIOR, SchemePrior
from fairplay.detection.collusion.schemes import CHEATING, Scheme
from fairplay.detection.data.decisions import Condition
from fairplay.detection.null_model.baseline import Baseline, Side, baseline_of
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Floats, log_sum


class Test(NamedTuple):
    schemes: tuple[Scheme, ...]
    evidence: Callable[[Baseline], Floats]  # The log Bayes factor of each scheme.
    telling: Callable[[Baseline, int], Floats]  # The chance that a scheme changed each decision.


def _tests(prior: SchemePrior = DEFAULT_PRIOR) -> tuple[Test, ...]:
    first = Test(CHEATING, partial(overrides.evidence, prior=prior), overrides.telling)
    others = hidden_cards, thrown_tables, shown_card, quitting
    return first, *(Test(each.SCHEMES, each.evidence, each.telling) for each in others)


_TEST_OF = tuple((test, i) for test in _tests() for i in range(len(test.schemes)))
SCHEMES = tuple(test.schemes[i] for test, i in _TEST_OF)
WEIGHTS = np.array([scheme.weight for scheme in SCHEMES]) / sum(s.weight for s in SCHEMES)
_BY_CARDS = np.array([scheme in hidden_cards.SCHEMES for scheme in SCHEMES])
# For each test on hidden cards: the schemes of its family that need none, by their weights.
_SEEN = np.array([s.family if s.condition == Condition.OWN else "" for s in SCHEMES])
_SEEN_KIN = WEIGHTS * np.array([own.family == _SEEN for own in hidden_cards.SCHEMES])
_MOST_NATS = 600  # Beyond this, e to it overflows.


class SideResult(NamedTuple):
    evidence: list[float]  # By scheme.
    cards: float  # What the test on hidden cards shows by itself.

    def overall(self, weights: Floats = WEIGHTS) -> float:
        return float(log_sum(np.log(weights) + self.evidence))


def telling(side: Baseline, scheme: int) -> Floats:
    test, i = _TEST_OF[scheme]
    return test.telling(side, i)


def test_side(fitted: FittedModel, task: Side, prior: SchemePrior = DEFAULT_PRIOR) -> SideResult:
    side, tests = baseline_of(fitted, task), _tests(prior)
    switched_off = np.array([scheme.family in fitted.without for scheme in SCHEMES])

    def run(side: Baseline) -> Floats:
        """The evidence for each scheme, and last that of the cards alone."""
        evidence = np.concatenate([test.evidence(side) for test in tests])
        cards = log_sum(evidence[_BY_CARDS] + np.log(WEIGHTS[_BY_CARDS] / WEIGHTS[_BY_CARDS].sum()))
        evidence[switched_off] = -_MOST_NATS
        # The covariance with hidden cards is news beyond whatever the visible play showed.
        seen, total = _SEEN_KIN @ np.exp(np.minimum(evidence, _MOST_NATS)), _SEEN_KIN.sum(1) + 1e-9
        evidence[_BY_CARDS] += np.log(np.where(_SEEN_KIN.any(1), (seen / total + 1) / 2, 1))
        return np.append(evidence, cards)

    evidence = run(side)
    # Anything can happen at a table or two, so each of the strangest counts for little.
    if evidence.max() > priors.ONE_TABLE:
        best = int(np.argmax(evidence[:-1] + np.log(WEIGHTS)))
        strangest = np.argsort(side.by_table(np.log(1.001 - telling(side, best))), kind="stable")
        for count in range(1, priors.STRANGE_TABLES + 1):
            rest = np.maximum(run(side.without(strangest[:count])), 0)
            evidence = np.minimum(evidence, rest + count * priors.ONE_TABLE)
    *by_scheme, cards = evidence.round(2).tolist()
    return SideResult(by_scheme, cards)
