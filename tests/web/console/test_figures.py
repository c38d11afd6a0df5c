"""The numbers behind the pictures."""

import pytest

from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.cited_moves import read_reported_move, study_stored_move
from fairplay.moderation.views.accounts import read_careers, read_leaderboard
from fairplay.moderation.views.flows import read_flows
from fairplay.pipeline.scan.stages import run_scan
from tests.showcase import logged_round, table_of
from tests.support import import_records, played_table, results_table
from tests.web.console.harness import HOSTILE


def test_an_accounts_sources_add_up_to_its_rating(console):
    for leader in read_leaderboard(console.workspace, None, by=OPERATOR).leaders[:10]:
        (career,) = read_careers(console.workspace, leader.account, by=OPERATOR)
        assert 1500 + sum(s.points for s in career.sources) == pytest.approx(leader.rating)
        best = sum(source.points for source in career.sources[:3] if source.points > 0)
        assert leader.share == pytest.approx(best / (leader.rating - 1500))


def test_flows_are_net_chips_or_without_moves_net_rating(sqlite_workspace):
    records = [
        played_table("t1", ("ann", "bo")),
        played_table("t2", ("ann", "bo")),
        played_table("t3", ("bo", "ann")),
        played_table("t4", ("cy", "bo")),
        results_table("t5", ("di", "ed")),
    ]
    import_records(sqlite_workspace, records)
    run_scan(sqlite_workspace)
    workspace = sqlite_workspace
    chips = read_flows(workspace, ["ann", "bo"], ["t1", "t2", "t3", "t4"], by=OPERATOR)
    assert (chips.unit, chips.amounts) == ("chip", {("ann", "bo"): 6, (None, "bo"): 6})
    points = read_flows(workspace, ["di", "ed"], ["t5"], by=OPERATOR)
    assert (points.unit, points.amounts) == ("point", {("ed", "di"): 30})


def test_flows_give_the_rake_to_nobody_and_a_direct_payment_to_its_payee(sqlite_workspace):
    events = """0 ante 100, 1 ante 100, 2 ante 100, 0 deal 2T 5T, 1 deal 9Y 9T, 2 deal 3T 6Y,
        2 die, 0 bet 200, 1 call, 1 win 660, rake 40, 2 pay 0 50"""
    bought_in = [logged_round("two-card", [stack, 900, 900], events) for stack in (900, 5000)]
    import_records(sqlite_workspace, [table_of("t", 3, bought_in)])
    flows = read_flows(sqlite_workspace, ["ann", "bo"], ["t"], by=OPERATOR)
    assert flows.amounts == {("ann", "bo"): 540, (None, "bo"): 180, (None, "ann"): 100}


def test_flows_do_not_take_a_card_of_another_deck_for_a_payment(sqlite_workspace):
    events = "0 ante 5, 1 ante 5, 0 deal pay day, 1 deal may bay, 1 die, 0 win 10"
    import_records(sqlite_workspace, [table_of("t", 2, [logged_round("other", [9, 9], events)])])
    flows = read_flows(sqlite_workspace, ["ann", "bo"], ["t"], by=OPERATOR)
    assert flows.amounts == {("bo", "ann"): 5}


def test_flows_leave_out_a_table_whose_chips_are_known_to_be_wrong(sqlite_workspace):
    seats = {"account": "ann", "rank": 2, "final_chips": 1}, {"account": "bo", "rank": 1}
    records = [played_table("t1"), played_table("t2", seats)]
    assert import_records(sqlite_workspace, records, results_fallback=True).stored == 2
    flows = read_flows(sqlite_workspace, ["ann", "bo"], ["t1", "t2"], by=OPERATOR)
    assert (flows.amounts, flows.tables) == ({("ann", "bo"): 6}, 1)


def test_the_study_of_a_move_agrees_with_its_reading(console):
    call = study_stored_move(console.workspace, HOSTILE, 7)
    reading = read_reported_move(console.workspace, HOSTILE, 7)
    assert sum(call.ordinary.values()) == pytest.approx(1)
    assert call.ordinary["pass"] == pytest.approx(reading.usual)
    assert call.gains == {1: pytest.approx(reading.cost)}
    assert study_stored_move(console.workspace, HOSTILE, 1) is None
