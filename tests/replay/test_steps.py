import gzip
import json
from itertools import islice

import pytest

import seotda
from fairplay.records.play_fields import read_play
from fairplay.replay.positions import Sight
from fairplay.replay.steps import BETTING, net_by_round, round_at, step_through
from tests.showcase import CASH_ROOM, logged_round

_DEALT = "0 ante 10, 1 ante 10, 2 ante 10, 0 deal 9Y 9T, 1 deal 8G 8Y, 2 deal 2T 5T"
_UNEVEN = f"{_DEALT}, 1 bet 500, 2 call 190, 0 call 90"
_MAIN, _SIDE, _BACK = (0, 300, "pot"), (1, 200, "pot"), (1, 310, "uncalled")


def play_of(*rounds, rules=None):
    return read_play(rules, list(rounds), pytest.fail)


def payouts(played):
    return [(p.seat, p.chips, p.kind) for step in played.steps for p in step.payouts]


@pytest.mark.parametrize(
    ("wins", "expected"),
    [
        ("0 win 300, 1 win 510", [_MAIN, _SIDE, _BACK]),
        ("0 win 300, 1 win 200, 1 win 310", [_MAIN, _SIDE, _BACK]),
        ("1 win 310, 0 win 300, 1 win 200", [_BACK, _MAIN, _SIDE]),
        ("0 win 810", [(0, 810, "pot")]),
        ("rake 30", [(0, 270, "pot"), _SIDE, _BACK]),
    ],
)
def test_an_uncalled_bet_is_handed_back_once_however_the_site_pays(wins, expected):
    play = play_of(logged_round("two-card", [100, 900, 200], f"{_UNEVEN}, {wins}"))
    assert payouts(round_at(play, 3, 1)) == expected


def test_a_bet_handed_back_before_a_rematch_is_not_handed_back_again():
    events = """0 ante 10, 1 ante 10, 0 deal 2T 5T, 1 deal 2Y 5Y, 1 bet 500, 0 call 90, 1 win 410,
        rematch, 0 deal 2T 5T, 1 deal 9Y 9T, 1 win 200"""
    played = round_at(play_of(logged_round("two-card", [100, 900], events)), 2, 1)
    assert payouts(played) == [(1, 410, "uncalled"), (1, 200, "pot")]


def test_what_dead_seats_paid_into_a_side_pot_is_won():
    first = "0 deal 2Y 6T,1 deal 9Y 9T,2 deal 3T 5Y,0 show 2Y,1 show 9T,2 show 3T,0 raise 15"
    first += ",1 call,2 die,0 deal 5T,1 deal 8Y,0 die"
    second = "0 deal 3G 8G,1 deal 2Y 6T,2 deal 3T 5Y,0 show 3G,1 show 2Y,2 show 3T,1 raise 8"
    second += ",2 call,0 call,0 deal 5T,1 deal 8Y,2 deal 9T,1 raise 20,2 die"
    rules = {"chips": 20, "ante": 1, "rounds": 2}
    played = round_at(play_of(first.split(","), second.split(","), rules=rules), 3, 13)
    assert payouts(played) == [(0, 12, "pot"), (1, 10, "side_pot"), (1, 20, "uncalled")]


def test_a_round_with_no_events_has_no_moves():
    empty = logged_round("two-card", [9, 9, 9], "") | {"events": []}
    play = play_of(empty, logged_round("two-card", [99] * 3, _DEALT), empty)
    assert [len(played.steps) for played in step_through(play, 3)] == [0, 6, 0]
    assert round_at(play, 3, 1).number == round_at(play, 3, 6).number == 2


def test_a_seat_sees_its_own_cards_and_those_face_up():
    before = round_at(play_of(*CASH_ROOM["rounds"]), 5, 41).steps[14].before
    own, shown, dead = map(seotda.parse_cards, ("9Y 9T 1T", "3G", "2Y"))
    assert before.as_seen_by(1) == Sight(own, (shown,), dead, "three-card-pick")


def test_once_all_have_picked_only_those_cards_play():
    events = "0 deal 3G 7Y 6Y, 1 deal 9Y 9T 1T, 0 pick 3G 7Y, 1 pick 9Y 9T, 0 check"
    before = (
        round_at(play_of(logged_round("three-card-pick", [9, 9], events)), 2, 5).steps[4].before
    )
    own, rival, left = map(seotda.parse_cards, ("3G 7Y", "9Y 9T", "6Y 1T"))
    assert before.all_known(0) == Sight(own, (rival,), left, "two-card")
    assert before.as_seen_by(0) is None  # Its best two are not those that it plays.


def test_the_steps_of_another_servers_tables_add_up_to_its_own_counts(shared):
    folder = shared / "data" / "outside"
    with (
        gzip.open(folder / "tables.jsonl.gz") as tables,
        gzip.open(folder / "expected.jsonl.gz") as ends,
    ):
        for table, expected in islice(
            zip(map(json.loads, tables), map(json.loads, ends), strict=True), 200
        ):
            play, seats = play_of(*table["rounds"]), len(table["seats"])
            net = [0] * seats
            for step in (step for played in step_through(play, seats) for step in played.steps):
                for payout in step.payouts:
                    net[payout.seat] += payout.chips
                if step.seat is not None:
                    net[step.seat] -= step.amount if step.verb == "pay" else step.spent
                if step.verb == "pay":
                    net[step.to] += step.amount
                if step.verb in BETTING and step.verb != "quit":
                    assert step.seat in step.before.live
            assert net == expected["net"]
            assert list(map(sum, zip(*net_by_round(play, seats), strict=True))) == net
