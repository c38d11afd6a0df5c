"""The numbers behind the pictures."""

import pytest

from fairplay._moderation.access import OPERATOR
from fairplay._moderation.flows import read_flows
from fairplay._moderation.standings import read_careers, read_leaderboard
from fairplay._scan.desks import desk_of
from fairplay._scan.inquiries import read_reported_move, study_stored_move
from fairplay._scan.pipeline import run_scan
from tests.console.harness import HOSTILE
from tests.support import import_records, played_table, results_table


def test_an_accounts_sources_add_up_to_its_rating(console):
    for leader in read_leaderboard(console.desk, None, by=OPERATOR).leaders[:10]:
        (career,) = read_careers(console.desk, leader.account, by=OPERATOR)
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
    desk = desk_of(sqlite_workspace)
    chips = read_flows(desk, ["ann", "bo"], ["t1", "t2", "t3", "t4"], by=OPERATOR)
    assert (chips.unit, chips.amounts) == ("chip", {("ann", "bo"): 6, (None, "bo"): 6})
    points = read_flows(desk, ["di", "ed"], ["t5"], by=OPERATOR)
    assert (points.unit, points.amounts) == ("point", {("ed", "di"): 30})


def test_the_study_of_a_move_agrees_with_its_reading(console):
    call = study_stored_move(console.workspace, HOSTILE, 7)
    reading = read_reported_move(console.workspace, HOSTILE, 7)
    assert sum(call.ordinary.values()) == pytest.approx(1)
    assert call.ordinary["pass"] == pytest.approx(reading.usual)
    assert call.gains == {1: pytest.approx(reading.cost)}
    assert study_stored_move(console.workspace, HOSTILE, 1) is None
