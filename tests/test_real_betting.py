"""The hold'em adapter of the check on real betting. The check itself takes minutes."""

from dataclasses import fields

import numpy as np
import pytest
from holdem import parse_hand, read_hands, read_site, tables_of, turns
from real_betting import FALSE_SHARE, FOLDS, plant, plant_superuser, seen_through, spots_to_fold

from fairplay.detection.data.decisions import BIG_RAISE, FOLD, PASS, RAISE, SMALL_RAISE
from fairplay.detection.fitting import fit_in_memory
from fairplay.detection.solo.superusers import find_superusers

# Bo's aces lead Flo's kings until the river.
SHOWDOWN = {
    "session": "1",
    "players": "Al,Bo,Cy,Di,Ed,Flo",
    "holes": "2c7d,AsAh,3c8d,4c9d,5cTd,KsKh",
    "board": "2d6hJc3sKd",
    "betting": "fffr250fc/cr150c/cc/r2000c",
    "won": "-50,-2400,0,0,0,2450",
}
WALK = {"players": "Bo,Cy,Di,Ed,Flo,Al", "board": "", "betting": "fffff", "won": "-50,50,0,0,0,0"}


def hand(**changes):
    return parse_hand(SHOWDOWN | changes)


def test_betting_becomes_decisions_and_seats_stay_as_the_blinds_move():
    site, d, inputs = read_site([[hand(), hand(**WALK)]])
    assert d.seat.tolist() == [2, 3, 4, 5, 0, 1, 1, 5, 1, 1, 5, 1, 5, 3, 4, 5, 0, 1]
    assert d.round.tolist() == [0] * 13 + [1] * 5
    assert d.choice[2:9].tolist() == [FOLD, RAISE, FOLD, PASS, PASS, SMALL_RAISE, PASS]
    assert d.choice[11] == BIG_RAISE
    assert d.bettor[3:13].tolist() == [-1, 5, 5, -1, -1, 5, -1, -1, -1, 1]
    assert (d.rivals[5], d.raisers[5], d.acted[5], d.acted[6]) == (0b100000, 0b100000, 0b111101, 0)
    assert d.price[5] == pytest.approx(150 / 550)
    assert np.flatnonzero(d.last_street).tolist() == [11, 12]
    assert site.net.tolist() == [-50, -2450, 50, 0, 0, 2450]
    assert site.cash.all() and np.isfinite(inputs.values).all()


def test_chances_go_by_the_board_so_far():
    _, d, inputs = read_site([[hand()]])
    assert d.strength[5] == pytest.approx(0.85, abs=0.03)
    assert d.ahead[[5, 8, 9, 11], 5] == pytest.approx([0.82, 0.91, 0.95, 0], abs=0.04)
    _, other, other_inputs = read_site([[hand(board="2d6hJc3sQd")]])
    assert other.ahead[11, 5] == 1
    assert (inputs.values[:11] == other_inputs.values[:11]).all()
    for field in fields(d):
        assert (getattr(d, field.name)[:11] == getattr(other, field.name)[:11]).all()


def test_what_a_seat_sees_owes_nothing_to_hidden_cards():
    _, d, inputs = read_site([[hand()]])
    _, other, other_inputs = read_site([[hand(holes="AcAd,AsAh,3c8d,4c9d,5cTd,JsJh")]])
    own = d.seat == 1
    assert (inputs.values[own] == other_inputs.values[own]).all()
    assert (d.seems[own] == other.seems[own]).all()
    assert other.ahead[8, 5] < 0.2


def test_a_table_ends_with_its_session_its_players_or_ten_hands():
    hands = [hand()] * 12 + [hand(session="2"), hand(session="2", players="Al,Bo,Cy,Di,Ed,Gus")]
    assert [len(table) for table in tables_of(hands)] == [10, 2, 1, 1]


def test_planted_folds_are_spread_out_and_end_their_hands():
    tables = [[hand()]] * 3 * FOLDS
    spots = spots_to_fold(tables)
    assert list(spots) == [("Bo", "Flo"), ("Flo", "Bo")]
    planted = plant(tables, spots["Bo", "Flo"], np.random.default_rng(0))
    changed = {i: hands[0] for i, hands in enumerate(planted) if hands != tables[i]}
    assert [i // 3 for i in changed] == list(range(FOLDS))
    assert set(changed.values()) == {
        hand(board="", betting="fffr250ff", won="-50,-100,0,0,0,150"),
        hand(board="2d6hJc", betting="fffr250fc/cr150f", won="-50,-250,0,0,0,300"),
    }


def test_the_real_hands_replay_to_their_recorded_losses(shared):
    hands = read_hands(shared / "data/real/pluribus.tsv.gz")
    assert len(hands) == 10_000
    for each in hands:
        *_, last = turns(each)
        paid = list(last.paid)
        paid[last.actor] += last.spent
        live = last.live - {last.actor} if last.action == "f" else last.live
        assert all(won == -paid[i] or i in live for i, won in enumerate(each.won))
        assert sum(each.won[i] + paid[i] for i in live) == sum(paid)
    site, decisions, _ = read_site(tables_of(hands)[:1])
    assert len(site.accounts) == 6 and set(decisions.round) == set(range(10))


def test_a_planted_superuser_ends_its_hand_at_the_first_choice_that_it_changes():
    assert seen_through(hand(), "Bo").actions[6:] == ((1, "r275"),)
    assert seen_through(hand(), "Flo").actions[6:] == ((1, "c"), (1, "c"))
    assert seen_through(hand(), "Al") == hand()


@pytest.mark.slow
def test_no_real_player_is_a_superuser_and_a_planted_one_is_queued_alone(shared):
    def found_in(tables):
        runner = fit_in_memory(*read_site(tables))
        found, _ = find_superusers(runner, FALSE_SHARE)
        return {runner.site.accounts[each.player]: each.queued for each in found}

    tables = tables_of(read_hands(shared / "data/real/pluribus.tsv.gz")[:1500])
    assert found_in(tables) == {}
    assert found_in(plant_superuser(tables, "Pluribus")) == {"Pluribus": True}
