"""Sandbagging and thrown tables, on made-up decisions whose honest chances are known."""

from dataclasses import replace

import numpy as np
import pytest

from fairplay.detection.collusion import sandbagging, thrown_tables
from fairplay.detection.data.decisions import FOLD, PASS
from fairplay.detection.null_model.folding import count_folds
from tests.detection.test_moves import TURNS, duels, evidence_of, side


def fold_counts(play, safety=0.0):
    d = play.decisions
    return count_folds(d.table, len(d) // TURNS, d.choice, d.price, d.strength, d.safety + safety)


def sandbagged(play, safety=0.0):
    return sandbagging.weigh_sandbagging(None, fold_counts(play, safety).astype(int))


def at_tables(chosen, rate=0.95):
    return lambda seen: rate * np.isin(seen.table, chosen)


@pytest.mark.parametrize("shift", [-1.5, 0, 1.5])
def test_loose_and_tight_players_are_no_sandbaggers(shift):
    assert sandbagged(duels(1, 120, shift=shift)).evidence < 0


def test_a_sandbagger_is_found_with_the_tables_that_it_threw():
    found = sandbagged(duels(2, 96, at_tables(range(48, 96))))
    assert found.evidence > 10
    assert set(found.thrown) <= set(range(48, 96)) and len(found.thrown) > 40


def test_folding_good_hands_and_paying_with_poor_ones_is_sandbagging():
    play = duels(3, 40)
    d = play.decisions
    inverted = np.where((d.price > 0) & (d.strength > 0.5), FOLD, PASS)
    assert sandbagged(replace(play, decisions=replace(d, choice=inverted))).evidence > 10


def test_a_player_who_is_often_reckless_is_no_sandbagger():
    play, random = duels(14, 120), np.random.default_rng(14)
    d = play.decisions
    blind = np.where(random.random(len(d)) < np.where(d.price > 0, 0.25, 0.15), FOLD, PASS)
    choice = np.where(d.table % 2, blind, d.choice)
    assert sandbagged(replace(play, decisions=replace(d, choice=choice))).evidence < 3


def test_a_short_absence_is_no_sandbagging():
    assert sandbagged(duels(4, 90, at_tables(range(30, 33)))).evidence < 3


@pytest.mark.parametrize("safety", [-0.9, 0.9])
def test_folding_with_a_safe_lead_or_in_a_lost_cause_is_no_sandbagging(safety):
    assert sandbagged(duels(5, 60, at_tables(range(60))), safety).thrown == []


def thrown(together, elsewhere):
    return evidence_of(thrown_tables, side(together, elsewhere))[0]


def test_tables_thrown_to_one_rival_are_found_and_an_absent_player_is_not():
    together = duels(6, 20, at_tables(range(0, 20, 2)))
    assert thrown(together, duels(7, 80)) > 6
    assert thrown(together, duels(7, 80, at_tables(range(0, 80, 2)))) < 1
    assert thrown(duels(6, 20), duels(7, 80)) < 0


def test_one_table_away_among_many_is_not_throwing():
    assert thrown(duels(8, 30, at_tables([11])), duels(9, 80)) < 0


def test_only_the_folds_at_thrown_tables_are_suspect():
    together = duels(10, 12, at_tables([2, 5, 7]))
    chances = thrown_tables.collusive_chances(side(together, duels(11, 40)), 0)
    suspect = together.decisions.take(chances > 0.5)
    assert set(suspect.table) == {2, 5, 7} and set(suspect.choice) == {FOLD}


@pytest.mark.parametrize("elsewhere", [0, 80])
def test_throwing_more_tables_never_lowers_the_evidence(elsewhere):
    def evidence(tables):
        return thrown(duels(12, tables, at_tables(range(tables))), duels(13, elsewhere))

    scores = [evidence(tables) for tables in (4, 10, 30, 100, 600)]
    assert min(np.diff(scores)) > -0.5 and scores[-1] > 6
