"""This module runs every test on one player's moves beside one partner, and joins the results."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion import (
    bet_signals,
    hidden_cards,
    overrides,
    quitting,
    shown_card,
    thrown_tables,
    value_transfer,
)
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import Condition
from fairplay.detection.null_model.baseline import Baseline, Baselines, Side, baselines_of
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Bools, Floats, log_sum


class _Test(NamedTuple):
    schemes: tuple[Scheme, ...]
    evidence: Callable[[Baselines], Floats]  # The log Bayes factors, by side and scheme.
    collusive_chances: Callable[[Baseline, int], Floats]  # See the function of that name.


_MODULES = value_transfer, overrides, hidden_cards, thrown_tables, shown_card, bet_signals, quitting
_TESTS = tuple(_Test(each.SCHEMES, each.evidence, each.collusive_chances) for each in _MODULES)
# For each scheme: its test, and its position among that test's schemes.
_TEST_OF = tuple((test, i) for test in _TESTS for i in range(len(test.schemes)))
SCHEMES = tuple(test.schemes[i] for test, i in _TEST_OF)
WEIGHTS = np.array([scheme.weight for scheme in SCHEMES]) / sum(s.weight for s in SCHEMES)
# The name by which `FittedModel.without` switches each scheme off. The test of value transfer is
# general, and its families only name what it has found, so it is switched off as a whole.
_SWITCHES = tuple(
    "value_transfer" if test.schemes is value_transfer.SCHEMES else test.schemes[i].family
    for test, i in _TEST_OF
)
_SCHEMES_OF_TEST = np.array([[own is test for own, _ in _TEST_OF] for test in _TESTS])
_BY_CARDS = np.array([test.schemes is hidden_cards.SCHEMES for test, _ in _TEST_OF])
# For each scheme of the hidden-card test, this has the prior weights of the schemes in the same
# family that use only visible cards.
_VISIBLE_FAMILY = np.array([s.family if s.condition == Condition.OWN else "" for s in SCHEMES])
_VISIBLE_KIN = WEIGHTS * np.array([own.family == _VISIBLE_FAMILY for own in hidden_cards.SCHEMES])
_MOST_NATS = 600  # The exponential of a larger number may overflow.
# Sides are tested together until they have this many shared tables, which bounds the memory used.
_TABLES_AT_ONCE = 150


class SideResult(NamedTuple):
    """What the tests show of one player beside one partner, in nats."""

    # The bytes of `evidence`. A large site has so many results that lists would fill its memory.
    packed: bytes
    cards: float  # What the test on hidden cards shows by itself.

    @property
    def evidence(self) -> Floats:
        """The log Bayes factor of each of `SCHEMES`."""
        return np.frombuffer(self.packed)

    def overall(self, weights: Floats = WEIGHTS) -> float:
        """Return the log Bayes factor of cheating by any scheme, under this prior over them."""
        return float(log_sum(np.log(weights) + self.evidence))


def evidence_of(results: Iterable[SideResult]) -> Floats:
    """Return the evidence of these results, with the axes (result, scheme)."""
    return np.frombuffer(b"".join(result.packed for result in results)).reshape(-1, len(SCHEMES))


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the posterior chance that one of `SCHEMES` changed it."""
    test, position = _TEST_OF[scheme]
    return test.collusive_chances(side, position)


def test_side(fitted: FittedModel, task: Side) -> SideResult:
    """Run every test on one side of a pair."""
    return test_sides(fitted, [task])[0]


def test_sides(fitted: FittedModel, tasks: Sequence[Side]) -> list[SideResult]:
    """Return `test_side` for each side. This is much quicker than testing them one by one."""
    switched_off = np.array([switch in fitted.without for switch in _SWITCHES])
    results = []
    for group in in_small_groups(tasks):
        sides = baselines_of(fitted, group)
        by_test = [test.evidence(sides) for test in _TESTS]
        evidence = _joined(by_test, switched_off)
        for i in np.flatnonzero(evidence.max(1) > priors.ONE_TABLE).tolist():
            own = [found[[i]] for found in by_test]
            evidence[i] = _without_strange_tables(sides[i], own, switched_off)
        rounded = evidence.round(2).astype(float)
        results += [SideResult(row[:-1].tobytes(), float(row[-1])) for row in rounded]
    return results


def in_small_groups(tasks: Sequence[Side]) -> Iterator[Sequence[Side]]:
    """Split the sides into groups whose baselines take little memory together."""
    start = tables = 0
    for end, task in enumerate(tasks, 1):
        tables += len(task.together)
        if tables >= _TABLES_AT_ONCE or end == len(tasks):
            yield tasks[start:end]
            start, tables = end, 0


def _without_strange_tables(side: Baseline, by_test: list[Floats], switched_off: Bools) -> Floats:
    """Return one side's `_joined` evidence, limited to what it shows without its strangest tables.

    Anything can happen at a table or two, so each of the strangest counts for little.
    """
    [evidence] = _joined(by_test, switched_off)
    best = int(np.argmax(evidence[:-1] + np.log(WEIGHTS)))
    honest_by_table = side.by_table(np.log(1.001 - collusive_chances(side, best)))
    strangest = np.argsort(honest_by_table, kind="stable")
    for count in range(1, priors.STRANGE_TABLES + 1):
        # The limit is at least this high, so only a test that shows more can be lowered by it. The
        # schemes that use hidden cards depend on the other tests too.
        is_high = evidence > count * priors.ONE_TABLE
        if not is_high.any():
            break
        with_cards = is_high[-1] or is_high[:-1][_BY_CARDS].any()
        rest = Baselines.of(side.without(strangest[:count]))
        again = [
            test.evidence(rest)
            if found.max() > priors.LEAD_EVIDENCE and (with_cards or is_high[:-1][own].any())
            else found
            for test, own, found in zip(_TESTS, _SCHEMES_OF_TEST, by_test, strict=True)
        ]
        limit = np.maximum(_joined(again, switched_off)[0], 0) + count * priors.ONE_TABLE
        evidence = np.minimum(evidence, limit)
    return np.asarray(evidence)


def _joined(by_test: list[Floats], switched_off: Bools) -> Floats:
    """Return each side's evidence for each scheme, followed by that of the hidden cards alone."""
    evidence = np.hstack(by_test)
    card_priors = np.log(WEIGHTS[_BY_CARDS] / WEIGHTS[_BY_CARDS].sum())
    cards = log_sum(evidence[:, _BY_CARDS] + card_priors, 1)
    evidence[:, switched_off] = -_MOST_NATS
    # The covariance with hidden cards is independent of what the visible play shows, so their Bayes
    # factors multiply. A cheat who uses the cards also plays a visible scheme with a probability of
    # one half.
    factors = np.exp(np.minimum(evidence, _MOST_NATS))
    visible = factors @ _VISIBLE_KIN.T / (_VISIBLE_KIN.sum(1) + 1e-9)
    evidence[:, _BY_CARDS] += np.log(np.where(_VISIBLE_KIN.any(1), (visible + 1) / 2, 1))
    return np.column_stack([evidence, cards])
