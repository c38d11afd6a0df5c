"""The Bradley-Terry model recovers strengths that are known."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

from fairplay.detection.stats.bradley_terry import Records, Skill, fit_strengths


def records_of(results):
    """Each result is a player, a rival, their games, and how many of those the player lost."""
    rows = [(a, b, i, games, lost) for i, (a, b, games, lost) in enumerate(results)]
    rows += [(b, a, i, games, games - lost) for a, b, i, games, lost in rows]
    player, rival, pair, games, losses = np.array(sorted(rows)).T
    return Records(player, rival, pair, games.astype(float), losses.astype(float))


def round_robin(strength, games):
    random = np.random.default_rng(0)
    return [
        (a, b, games, random.binomial(games, expit(strength[b] - strength[a])))
        for a, b in combinations(range(len(strength)), 2)
    ]


def test_strengths_and_their_spread_are_recovered():
    strength = np.linspace(-2.5, 2.5, 40)
    fitted, spread = fit_strengths(records_of(round_robin(strength, 100)), 40)
    assert fitted == pytest.approx(strength, abs=0.3)
    assert spread == pytest.approx(strength.std(), rel=0.1)


def test_a_game_of_luck_has_little_spread():
    fitted, spread = fit_strengths(records_of(round_robin(np.zeros(60), 10)), 60)
    assert np.abs(fitted).max() < 0.3 and spread < 0.4


def test_an_unbeaten_player_stays_finite_and_an_absent_one_is_average():
    fitted, _ = fit_strengths(records_of([(0, 2, 500, 0)]), 3)
    assert 1 < fitted[0] < 6
    assert fitted[1:].tolist() == pytest.approx([0, -fitted[0]])


def test_a_belief_forgets_the_results_that_are_left_out():
    results = round_robin(np.zeros(10), 10)
    with_walkovers = records_of([*results, (0, 10, 80, 0)])
    skill = Skill(with_walkovers, np.zeros(11), 1.0)
    walkovers = np.array([with_walkovers.of(0).stop - 1])
    without = Skill(records_of(results), np.zeros(10), 1.0).belief(0, walkovers[:0])
    assert skill.belief(0, walkovers) == pytest.approx(without)
    assert skill.belief(0, walkovers[:0]).argmax() > without.argmax()
    assert np.exp(without).sum() == pytest.approx(1)


def test_a_rival_is_judged_by_its_other_results_only():
    def against(lost):
        records = records_of([(0, 1, 10, lost), (1, 2, 50, 10)])
        return Skill(records, np.zeros(3), 1.0).against(np.array([0]))

    (swept, chance), (split, same_chance) = against(0), against(5)
    assert chance == pytest.approx(same_chance)
    assert (np.diff(chance) > 0).all() and chance[0, 16] < 0.3  # The rival is strong.
    assert swept[0, -1] > split[0, -1] and swept[0, 0] < split[0, 0]
