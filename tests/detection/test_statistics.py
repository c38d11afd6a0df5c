"""Each piece of statistics, on data whose answer is known."""

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

from fairplay.detection.collusion.findings import Findings, PairFinding
from fairplay.detection.collusion.pooling import SchemePriors, fresh_shares, pool
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.side_tests import SCHEMES, WEIGHTS
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.flags import Threshold
from fairplay.detection.null_model.logits import LOGITS
from fairplay.detection.stats.logistic import Design, Gaussian, fit
from fairplay.detection.stats.populations import Likelihoods, fit_population
from fairplay.detection.stats.selection import threshold
from tests.detection.arrays import site_of


def test_a_fit_matches_numerical_integration():
    random = np.random.default_rng(2)
    logits = np.zeros((LOGITS, 300), np.float32)
    logits[0] = random.normal(-1, 1, 300)
    answers = np.zeros_like(logits)
    answers[0] = np.where(random.random(300) < expit(logits[0] + 1.2), 1, -1)
    design = Design(logits, answers, np.ones((1, 300), np.float32), np.array([0]))
    posterior = fit(design, Gaussian.of(np.zeros(1), np.array([[0.8**2]])))
    grid = np.linspace(-4, 4, 801)
    joint = [design.log_chances(np.array([x])).sum() + norm.logpdf(x, scale=0.8) for x in grid]
    chances = np.exp(joint - logsumexp(joint))
    mean = chances @ grid
    assert posterior.mean[0] == pytest.approx(mean, abs=0.02)
    assert posterior.covariance[0, 0] == pytest.approx(chances @ (grid - mean) ** 2, rel=0.1)


def test_the_spread_of_players_is_recovered_through_noise():
    random = np.random.default_rng(3)
    noisy = random.normal([2, 0], [0.8, 0.05], (3000, 2)) + random.normal(0, 0.4, (3000, 2))
    seen = Likelihoods(np.tile(np.eye(2) / 0.4**2, (3000, 1, 1)), noisy / 0.4**2)
    found = fit_population(seen, Gaussian.of(np.zeros(2), np.eye(2)), default_weight=1)
    wide, narrow = np.sqrt(np.diag(found.covariance))
    assert found.mean == pytest.approx([2, 0], abs=0.05)
    assert wide == pytest.approx(0.8, abs=0.05)
    assert narrow < 0.2


def any_scheme(pairs):
    everywhere = np.ones((pairs, len(WEIGHTS)))
    return SchemePriors(WEIGHTS, everywhere, np.tile(WEIGHTS / 2, (pairs, 2, 1)))


def test_weak_pairs_add_up_for_the_account_that_they_share():
    def odds_of_player_0(players):
        evidence = np.zeros((len(players), 2, len(SCHEMES)))
        evidence[:, 1, 0] = 4.5
        odds = np.full(len(players), 0.01)
        return pool(
            np.array(players), evidence, odds, any_scheme(len(players)), np.zeros(12)
        ).accounts[0]

    assert odds_of_player_0([(0, helper) for helper in range(1, 7)]) > 4
    assert odds_of_player_0([(2 * i, 2 * i + 1) for i in range(6)]) < 0


@pytest.mark.parametrize("nats", [2.0, 4.5, 30.0])
@pytest.mark.parametrize("hub_gives", [False, True])
def test_more_members_never_lower_the_odds_against_the_account_that_they_share(nats, hub_gives):
    def odds_of_hub(members):
        evidence = np.zeros((members, 2, len(SCHEMES)))
        evidence[:, 0 if hub_gives else 1, 0] = nats
        players = np.array([(0, member + 1) for member in range(members)])
        odds, circles = np.full(members, 0.01), np.zeros(members + 1)
        return pool(players, evidence, odds, any_scheme(len(players)), circles).accounts[0]

    assert min(np.diff([odds_of_hub(n) for n in (1, 2, 3, 5, 8, 14, 30, 60, 270, 1000)])) > -0.01


@pytest.mark.parametrize("nats", [(5, 20, 20, 20, 20), (4, 4, 12, 12, 12)])
def test_an_account_at_the_edge_of_a_ring_is_as_likely_to_cheat_as_its_only_pair(nats):
    players = np.array([(0, 1), (1, 2), (2, 3), (3, 4), (2, 4)])
    evidence = np.zeros((len(players), 2, len(SCHEMES)))
    evidence[..., 0] = np.array(nats)[:, None]
    pooled = pool(players, evidence, np.full(5, 0.001), any_scheme(5), np.zeros(5))
    of_pair = np.log((pooled.priors * np.exp(evidence))[0].sum())
    assert pooled.accounts[0] == pytest.approx(of_pair, abs=0.3)


def test_a_sure_farm_at_tables_of_two_casts_no_doubt_on_a_rival_at_larger_tables():
    site = site_of([["main", f"alt{i}"] for i in range(40)] + [["main", "ann", "bo"]] * 12)
    meetings = Meetings(site, np.arange(len(site.tables)))
    pairs, players = np.arange(len(meetings.a)), np.stack([meetings.a, meetings.b], 1)
    evidence = np.zeros((len(pairs), 2, len(SCHEMES)))
    evidence[:40, 1, 0] = 6
    schemes, odds = SchemePriors.of(meetings, pairs, WEIGHTS), np.full(len(pairs), 0.01)
    pooled = pool(players, evidence, odds, schemes, np.zeros(43))
    assert pooled.priors[0].sum() > 1 and pooled.priors[40].sum() < 0.02


def test_one_run_of_quits_counts_once_in_a_family_that_always_sits_together():
    def chance_of_a_pair(tables):
        site = site_of(tables)
        meetings = Meetings(site, np.arange(len(tables)))
        pairs = np.flatnonzero(meetings.a == 0)
        evidence = np.zeros((len(pairs), 2, len(SCHEMES)))
        evidence[:, 0, -1] = 4
        fresh = fresh_shares(meetings, pairs, evidence[..., -1] > 0)
        players, odds = np.stack([meetings.a, meetings.b], 1)[pairs], np.full(len(pairs), 0.01)
        pooled = pool(players, evidence, odds, any_scheme(len(players)), np.zeros(5), fresh)
        odds = (pooled.priors * np.exp(evidence))[0].sum()
        return odds / (1 + odds)

    relatives = ["bo", "cy", "di", "ed"]
    assert chance_of_a_pair([["ann", *relatives]] * 10) < 0.1
    assert chance_of_a_pair([["ann", name] for name in relatives] * 10) > 0.8


def test_a_pair_is_expected_to_play_what_its_tables_allow_and_a_follower_to_be_the_giver():
    open_play = [["main", f"p{i}"] for i in range(80)]
    site = site_of([["main", "alt"]] * 9 + [["ann", "bo", "cy"]] * 9 + open_play)
    meetings = Meetings(site, np.arange(len(site.tables)))
    duel, *_, three = SchemePriors.of(meetings, np.arange(len(meetings.a)), WEIGHTS).pairs
    throwing = np.array([scheme.family == "throwing" for scheme in SCHEMES])
    assert (duel.sum(), three.sum()) == pytest.approx((1, 1))
    assert duel[0].sum() < 0.25 and duel[:, throwing].sum() > 0.85
    assert three[0] == pytest.approx(three[1]) and three[:, throwing].sum() < 1e-4


def queued(*pairs):
    """Each pair is two players, its moves' evidence, and its log-odds."""
    accounts = np.full(2000, -9.0)
    for *players, _, odds in pairs:
        accounts[players] = np.maximum(accounts[players], odds)
    found = [
        PairFinding(0, (a, b), (), moves, {"ring": odds - moves}) for a, b, moves, odds in pairs
    ]
    cleared = {finding.players: finding.evidence for finding in found if finding.evidence < 0}
    findings = Findings(found, accounts, 0, Threshold(0, 0, 1), WEIGHTS, cleared=cleared)
    rings = rings_to_queue(findings, 0.02)
    return [sorted({player for finding in ring for player in finding.players}) for ring in rings]


def test_context_alone_makes_no_case():
    assert queued((0, 1, 3.5, 9), (2, 3, 5, 9)) == [[2, 3]]


def test_a_member_of_a_ring_needs_evidence_of_its_own():
    assert queued((0, 1, 20, 15), (0, 2, 1, 6), (0, 3, 5, 6)) == [[0, 1, 3]]


def test_the_pairs_that_speak_for_a_member_count_beside_those_that_speak_against_it():
    ring = [(0, 1, 20, 15), (1, 2, 20, 15), (2, 3, 20, 15), (0, 9, 1.5, 6), (1, 9, 1.5, 6)]
    assert queued(*ring) == [[0, 1, 2, 3, 9]]
    assert queued(*ring, (2, 9, -2, -3), (3, 9, -2, -3)) == [[0, 1, 2, 3]]


@pytest.mark.parametrize("members", [3, 14, 60, 270, 1500])
def test_a_farm_of_any_size_is_queued_whole_but_takes_in_no_doubtful_member(members):
    farm = [(0, helper, 4, 4.2) for helper in range(1, members + 1)]
    assert queued(*farm) == [list(range(members + 1))]
    (ring,) = queued(*farm, (0, 1999, 3, 2.5))
    assert 1999 not in ring and len(ring) > 0.97 * members


def test_the_share_of_false_flags_is_counted_in_flags_and_not_in_pairs():
    doubtful = (1000, 1001, 5, 2.5)
    one_ring = [(0, helper, 20, 20) for helper in range(1, 30)]
    many_flags = [(2 * i, 2 * i + 1, 20, 20) for i in range(30)]
    assert [1000, 1001] not in queued(*one_ring, doubtful)
    assert [1000, 1001] in queued(*many_flags, doubtful)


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
