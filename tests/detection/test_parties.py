"""Parties that take turns to win, on gifts whose likelihood ratios are given."""

import numpy as np
import pytest

from fairplay.detection.collusion.parties import PartyPlay, parties_of
from fairplay.detection.data.meetings import Meetings
from tests.detection.arrays import site_of


def play_of(gifts, members=3):
    """Each table is a list of (giver, taker). A gift shows 2 nats, and its absence shows -1."""
    ratios = np.tile(np.eye(members) - 1, (1, len(gifts), 1, 1))
    for table, given in enumerate(gifts):
        for giver, taker in given:
            ratios[0, table, giver, taker] = 2
    return PartyPlay(ratios, np.ones((len(gifts), members), bool), np.zeros(members))


def in_turns(tables):
    return [[(giver, t % 3) for giver in range(3) if giver != t % 3] for t in range(tables)]


def test_givers_who_agree_on_a_taker_show_more_than_those_who_do_not():
    disagreeing = [[(t % 3, (t + 1) % 3), ((t + 1) % 3, (t + 2) % 3)] for t in range(6)]
    assert play_of(in_turns(6)).evidence() > 15
    assert play_of(disagreeing).evidence() < 5
    assert play_of([[]] * 6).evidence() < -3


def test_more_fixed_tables_never_lower_the_evidence():
    assert min(np.diff([play_of(in_turns(n)).evidence() for n in (1, 2, 3, 5, 30, 300)])) > 0


def test_a_friend_who_never_gives_is_left_out():
    assert play_of(in_turns(6), members=4).of_likely_members().members() == [0, 1, 2]


def test_a_friend_of_two_careless_players_has_no_evidence_of_its_own():
    play = play_of([[(0, 1), (0, 2), (1, 0), (1, 2)]] * 6)
    assert play.evidence() > 15
    assert play.evidence() - play.without_gifts(2).evidence() < 0


def test_a_likelihood_ratio_of_honest_play_has_a_mean_of_one():
    normal = np.random.default_rng(0).normal(size=(2000, 1, 2, 3, 3))
    seated, ratios = np.ones((2, 3), bool), (0.5 * normal - 0.125) * (1 - np.eye(3))
    factors = [np.exp(PartyPlay(each, seated, np.zeros(3)).evidence()) for each in ratios]
    assert np.mean(factors) == pytest.approx(1, abs=0.04)


def test_choosing_the_likeliest_members_does_not_make_a_large_honest_party_suspect():
    normal = np.random.default_rng(0).normal(size=(100, 1, 3, 7, 7))
    seated, ratios = np.ones((3, 7), bool), (0.5 * normal - 0.125) * (1 - np.eye(7))
    plays = (PartyPlay(each, seated, np.zeros(7)).of_likely_members() for each in ratios)
    assert np.mean([np.exp(play.evidence()) for play in plays]) < 1


def test_a_ring_larger_than_a_table_is_one_party_and_strangers_are_none():
    random = np.random.default_rng(0)
    tables = [[f"p{i}" for i in random.choice(300, 3, replace=False)] for _ in range(200)]
    tables += (
        [["ann", "bo", "cy"], ["bo", "cy", "di"]] * 3 + [["ed", "flo", "p1"]] + [["ed", "flo"]] * 9
    )
    site = site_of(tables)
    meetings = Meetings(site, np.arange(len(tables)))

    def named(without=()):
        return [{site.accounts[p] for p in party} for party in parties_of(meetings, without)]

    assert named() == [{"ann", "bo", "cy", "di"}]
    assert named([site.player_of["ann"]]) == [{"bo", "cy", "di"}]
