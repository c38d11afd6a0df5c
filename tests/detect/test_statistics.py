"""Each piece of statistics, on data whose answer is known."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

from fairplay._detect.gates import GATES, answers_of
from fairplay._detect.logistic import Belief, Design, fit, log_evidence
from fairplay._detect.situations import Act
from fairplay._detect.spread import Likelihoods, Mixture, learn_mixture
from fairplay._detect.swaps import RATES, STRETCH, by_pattern, in_use, lifts, log_ratios
from fairplay._detect.threshold import threshold


def one_offset(answers, logits):
    return Design(logits, answers, np.ones((1, answers.shape[1]), np.float32), np.array([0]))


@pytest.mark.parametrize("can_raise", [True, False])
def test_under_honest_play_every_swap_has_a_mean_likelihood_ratio_of_one(can_raise):
    choices = np.arange(5 if can_raise else 2)
    answers = answers_of(choices, np.full(len(choices), can_raise))
    logits = np.tile(np.array([[-1.0], [0.4], [-2.0], [0.7]], np.float32), len(choices))
    log_chances = one_offset(answers, logits).log_chances(np.zeros(1))
    chances = np.exp(log_chances.sum(0))
    assert chances.sum() == pytest.approx(1)
    means = np.exp(log_ratios(lifts(answers, log_chances))) @ chances
    assert means == pytest.approx(np.ones((len(Act), len(RATES))), abs=1e-5)


def test_a_stretch_is_the_average_over_every_run_of_tables():
    tables = np.random.default_rng(1).normal(0, 2, 9)
    runs = list(combinations(range(10), 2))
    sums = np.array([tables[start:end].sum() for start, end in runs])
    assert by_pattern(tables)[STRETCH] == pytest.approx(logsumexp(sums) - np.log(len(runs)))
    inside = np.array([[start <= table < end for table in range(9)] for start, end in runs])
    assert in_use(tables, STRETCH) == pytest.approx(np.exp(sums - logsumexp(sums)) @ inside)


def test_the_evidence_of_a_fit_matches_numerical_integration():
    random = np.random.default_rng(2)
    logits = np.zeros((GATES, 300), np.float32)
    logits[0] = random.normal(-1, 1, 300)
    answers = np.zeros_like(logits)
    answers[0] = np.where(random.random(300) < expit(logits[0] + 1.2), 1, -1)
    design, prior = one_offset(answers, logits), Belief.of(np.zeros(1), np.array([[0.8**2]]))
    posterior = fit(design, prior)
    grid = np.linspace(-4, 4, 801)
    joint = [design.log_chances(np.array([x])).sum() + norm.logpdf(x, scale=0.8) for x in grid]
    found = log_evidence(design.log_chances(posterior.mean), posterior, prior)
    assert found == pytest.approx(logsumexp(joint) + np.log(0.01), abs=0.02)
    assert posterior.mean[0] == pytest.approx(1.2, abs=0.3)


def test_two_kinds_of_player_are_recovered_through_noise():
    random = np.random.default_rng(3)
    loose = random.random(3000) < 0.3
    offsets = np.where(loose[:, None], random.normal([2, 0], [0.5, 0.8], (3000, 2)), 0)
    noisy = offsets + random.normal(0, 0.4, offsets.shape)
    seen = Likelihoods(np.tile(np.eye(2) / 0.4**2, (3000, 1, 1)), noisy / 0.4**2)
    start = Mixture(
        np.full(2, 0.5), np.array([[0.0, 0], [1, 0]]), np.array([0.1, 1])[:, None, None] * np.eye(2)
    )
    found = learn_mixture(seen, start, default_weight=1)
    deviations = np.sqrt(np.diagonal(found.covariances, 0, 1, 2))
    assert found.shares == pytest.approx([0.7, 0.3], abs=0.03)
    assert found.means == pytest.approx(np.array([[0, 0], [2, 0]]), abs=0.1)
    assert deviations[1] == pytest.approx([0.5, 0.8], abs=0.1)
    assert deviations[0].max() < 0.15


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_the_threshold_holds_the_share_of_false_findings(share):
    random, false, queued = np.random.default_rng(4), 0, 0
    for _ in range(40):
        cheats = random.random(4000) < 0.03
        scores = 4 * random.normal(4 * cheats) - 8  # The log-ratio of N(4, 1) to N(0, 1).
        passed = scores >= threshold(scores, len(scores), share)
        false, queued = false + np.sum(passed & ~cheats), queued + passed.sum()
    assert 0.01 < false / queued < share * 1.2
    assert queued > 0.7 * 40 * 120


def test_a_site_with_no_cheats_hardly_ever_has_a_finding():
    sites = 4 * np.random.default_rng(5).normal(size=(200, 4000)) - 8
    assert sum(scores.max() >= threshold(scores, len(scores), 0.02) for scores in sites) <= 4
