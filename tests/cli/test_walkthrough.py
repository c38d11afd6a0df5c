import pytest

from tests.showcase import CASH_ROOM, FULL_TABLE, RULED, logged_round, table_of
from tests.support import json_lines, write_records


@pytest.fixture
def told(fairplay):
    def lines(record, status=0):
        printed = fairplay("replay", "-", stdin=json_lines([record]), status=status).stdout
        return [" ".join(line.split()) for line in printed.splitlines()]

    return lines


def after(lines, start, count):
    at = next(at for at, line in enumerate(lines) if line.startswith(start)) + 1
    return lines[at : at + count]


@pytest.mark.slow
def test_a_logged_table_is_told_event_by_event(told):
    lines = told(CASH_ROOM)
    assert lines[0].startswith("Table room: seotda, unrated, cash, ended")
    assert after(lines, "Round 1: two-card", 2) == [
        "Stacks: ann 1900, bo 5000, di 3000, ed 2000",
        "cy sits out.",
    ]
    assert after(lines, "10 bo calls 100", 6) == [
        "11 di dies, after 14.8 s 3T 7T 0-kkeut (0끗) 25% 120.8 600 2900",
        "12 ed calls 100 (하프) 5Y 6Y 1-kkeut (1끗) 33% 700 1800",
        "13 rematch 700",
        "14 di rejoins for 350 1050 2550",
        "15 ann is dealt a rematch 2T 6T 8-kkeut (8끗) 1050 1700",
        "16 bo is dealt a rematch 8G 8Y 8-ttaeng (8땡) 1050 4800",
    ]
    assert after(lines, "22 bo takes 1950", 8) == [
        "23 rake of 100 0",
        "24 ann pays bo 200 2T 6T 8-kkeut (8끗) 0 1000",
        "25 di pays bo 200 5T 10Y 5-kkeut (5끗) 0 2350",
        "26 ed quits 0 1800",
        "Move 13: the gusa of ann voids the showdown.",
        "Move 13: ed is not in the rematch.",
        "bo wins 1950.",
        "Chips: ann 1000, bo 6650, di 2350, ed 1800",
    ]
    assert after(lines, "47 cy quits", 3) == [
        "Move 45: the ttaengjabi of ann wins the showdown.",
        "ann wins 2100.",
        "bo gets back 2100 that nobody called.",
    ]
    assert "52 bo raises to 200 2T 6T 8-kkeut (8끗) 400 5350" in lines  # No chance against "? ?".
    assert "Round 4: other, opening bet 50" in lines
    assert "Discrepancy: 4+9 against ali: paid the ali." in lines
    assert after(lines, "73 ann checks", 4) == [
        "74 bo checks 2Y 5Y 7-kkeut (7끗) 50% 200 5550",
        "The log names no winner, so the pot is paid by our rules.",
        "ann wins 100.",
        "bo wins 100.",
    ]
    assert lines[-7:] == [
        *("1 1 bo 5650 650", "2 0 ann 8900 150", "3 2 cy 3900 -100"),
        *("4 4 ed 1800 -200", "5 3 di 0 -650"),
        "Unpaid: 50 chips left in the pot.",
        "Rounds with a discrepancy: 5.",
    ]


@pytest.mark.slow
def test_the_rule_books_showdowns_and_absences_are_told(told):
    lines = told(RULED)
    assert after(lines, "20 bo is dealt a rematch 3G 7Y 0-kkeut (0끗) + ttaengjabi", 3) == [
        "Move 19: cy is not in the rematch.",
        "Move 20: the ttaengjabi of bo wins the showdown.",
        "bo takes the pot of 49.",
    ]
    assert after(lines, "32 cy gets 9T", 3) == [
        "Move 32: the amhaengeosa of ann wins the showdown.",
        "ann takes the pot of 12.",
        "bo gets back 49 that nobody called.",
    ]
    assert after(lines, "Round 3", 2) == ["cy is out of chips.", "di has quit."]


@pytest.mark.slow
def test_a_stored_table_of_ten_is_told_as_its_file_is(fairplay, tmp_path):
    path = write_records(tmp_path / "in", [FULL_TABLE])
    fairplay("import", path)
    stored = fairplay("replay", "--table", "ten").stdout
    assert stored == fairplay("replay", path).stdout and "bo wins 25000." in stored


@pytest.mark.slow
def test_a_call_that_cannot_lose_costs_nothing_and_a_fold_of_that_hand_does(told):
    def last_row(verb):
        events = f"0 ante 50, 1 ante 50, 0 deal 3G 8G, 1 deal 5Y 7T, 0 {verb}"
        logged = logged_round("two-card", [900, 900], events) | {"opening_bet": 100}
        return after(told(table_of("t", 2, [logged])), "4 bo is dealt", 1)[0].split("100% ")[1]

    assert last_row("call") == "200 750"  # Only the pot and the chips follow the chance.
    assert 100 < float(last_row("die").split()[0]) < 200  # The antes, and bo's call if bo makes it.


@pytest.mark.slow
def test_a_chance_that_is_not_exact_says_so(told):
    deals = "0 deal 1G, 1 deal 2T, 2 deal 3T, 3 deal 4T, 4 deal 5T, 5 deal 6T, 0 check, 0 win 0"
    lines = told(table_of("t", 6, [logged_round("three-card", [9] * 6, deals)]))
    assert after(lines, "6 flo is dealt", 1)[0].startswith("7 ann checks 1G about ")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "reason"),
    [("1 ante 900", "seat 1 pays 900, but has only 400"), ("1 dance", "'1 dance' has the unknown")],
)
def test_an_invalid_log_is_told_up_to_its_bad_move(told, fault, reason):
    events = f"0 ante 100, 1 ante 100, 0 deal 2T 5T, {fault}, 1 deal 2Y 5Y, 0 win 200"
    lines = told(table_of("t", 2, [logged_round("two-card", [500, 500], events)]), status=3)
    assert lines[-3] == "3 ann is dealt 2T 5T 7-kkeut (7끗) 200 400"
    assert lines[-1].startswith(f"Invalid record: move 4: {reason}")
    assert "bo sits out." not in lines
