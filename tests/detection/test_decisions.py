import numpy as np
import pandas as pd
import pytest

import seotda
from fairplay.core.messages.catalog import render
from fairplay.detection.data.decisions import (
    HIGH,
    LOW,
    SITUATIONS,
    Bet,
    Company,
    classes_of,
    situations_of,
)
from fairplay.detection.data.seotda_game import read_decisions
from fairplay.detection.explain.reported import read_reported
from fairplay.records.moves import MovesRecorder
from fairplay.records.play import RuledPlay


def played(events, scale=1):
    recorder = MovesRecorder()
    seats = len({event[0] for event in events})
    recorder.replay(RuledPlay(seotda.Rules(50 * scale, scale, 1), (events,)), seats)
    recorder.keep("t1")
    return recorder.moves(), pd.DataFrame([{"seats": seats, "cash": False, "rounds": 1}])


def round_of(own, hidden, *betting):
    return [
        f"0 deal {own}",
        f"1 deal 5Y {hidden}",
        f"0 show {own.split()[0]}",
        "1 show 5Y",
        *betting,
    ]


def test_the_model_is_never_shown_a_hidden_card():
    (weak, seen), (strong, seen_again) = (
        read_decisions(*played(round_of("1T 2Y", hidden, "0 raise 3", "1 die")))
        for hidden in ("6T", "5T")
    )
    assert seen.values[0].tolist() == seen_again.values[0].tolist()
    assert seen.values[1].tolist() != seen_again.values[1].tolist()
    assert weak.ahead[0, 1] > 0.5 > strong.ahead[0, 1]


def test_the_size_of_the_stakes_changes_nothing():
    (decisions, inputs), (big_spots, big_inputs) = (
        read_decisions(
            *played(round_of("1T 2Y", "6T", f"0 raise {3 * x}", f"1 raise {9 * x}", "0 die"), x)
        )
        for x in (1, 20_000_000)
    )
    np.testing.assert_array_equal(inputs.values, big_inputs.values)
    np.testing.assert_array_equal(decisions.choice, big_spots.choice)


def test_the_looked_up_chances_are_the_engines():
    decisions, _ = read_decisions(*played(round_of("4Y 9T", "7Y", "0 die")))
    own = seotda.parse_cards("4Y 9T")
    seems, truly = (seotda.win_chance(own, [seotda.parse_cards(c)]) for c in ("5Y", "5Y 7Y"))
    assert decisions.strength[0] == pytest.approx(seems, abs=1e-5)
    assert decisions.ahead[0, 1] == pytest.approx(truly, abs=1e-3)


@pytest.mark.parametrize(
    ("own", "hidden", "betting", "thrown"),
    [
        ("8G 8Y", "6T", ["0 check", "1 raise 4", "0 die"], True),
        ("8G 8Y", "6T", ["0 quit"], True),
        ("2Y 8Y", "5T", ["0 check", "1 raise 4", "0 die"], False),  # A sound fold.
        ("3T 6Y", "6T", ["0 check", "1 raise 4", "0 die"], False),  # Bluffed.
        (
            "1T 2Y",
            "5T",
            ["0 check", "1 raise 4", "0 call", "0 deal 7T", "1 deal 9T", "0 die"],
            False,
        ),
    ],
)
def test_a_move_is_thrown_only_if_its_maker_could_see_the_cost(own, hidden, betting, thrown):
    move = 4 + min(len(betting), 3)
    report = read_reported(*played(round_of(own, hidden, *betting)), ["ann", "bo"], move, None)
    assert (report.account, report.thrown) == ("ann", thrown)


def test_a_thrown_hand_is_priced_and_put_into_words():
    table = played(round_of("8G 8Y", "6T", "0 check", "1 raise 4", "0 die"))
    report = read_reported(*table, ["ann", "bo"], 7, None)
    chance = seotda.win_chance(seotda.parse_cards("8G 8Y"), [seotda.parse_cards("5Y 6T")])
    assert (report.paid, report.cost) == ("bo", pytest.approx(chance * 10 - 4))
    assert render(report.note).startswith("ann died with 8-ttaeng to bo's raise of 4.")
    assert read_reported(*table, ["ann", "bo"], 3, None) is None  # A show is no decision.


def test_the_conditions_of_a_decision_are_those_at_the_table():
    deals = ["0 deal 1T 2Y", "1 deal 8G 8Y", "2 deal 4Y 6T", "0 show 1T", "1 show 8G", "2 show 4Y"]
    decisions, _ = read_decisions(*played([*deals, "0 check", "1 raise 20", "2 die", "0 die"]))
    partner = np.array([1, 0, 1, 1])
    first, _, _, last = (SITUATIONS[i] for i in situations_of(decisions, partner))
    assert (first, last) == ((Company.CROWD, Bet.NONE), (Company.ALONE, Bet.PARTNER))
    assert classes_of(decisions, partner)[1:, 0].tolist() == [LOW, HIGH]
    assert situations_of(decisions, np.array([1, 0, 0, 2]))[2:].tolist() == [6, -1]
    chance = seotda.win_chance(seotda.parse_cards("8G 8Y"), [[]])
    assert decisions.holding[0, 1] == pytest.approx(chance, abs=1e-3)
