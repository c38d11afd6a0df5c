"""Leads on play that no person could keep up."""

import random

import pytest

from fairplay.detection.data.site import NO_EXCLUSIONS, Exclusions
from fairplay.detection.solo.automation import find_marathons
from tests.detection.arrays import site_of
from tests.detection.sites import flags_of
from tests.support import minute


def marathons(minutes, exclusions=NO_EXCLUSIONS):
    tables = [["bot", f"p{i}"] for i in range(len(minutes))]
    site = site_of(tables, minutes, exclusions)
    return [(site.accounts[m.player], round(m.hours, 1)) for m in find_marathons(site)]


def evening(hours, start=0, step=10):
    return [(start + at, start + at + step) for at in range(0, hours * 60, step)]


@pytest.mark.parametrize(
    ("minutes", "hours"),
    [
        pytest.param(evening(20), 20, id="twenty hours"),
        pytest.param(evening(19), None, id="nineteen hours"),
        pytest.param([(None, end) for _, end in evening(24)], 23.8, id="ends alone"),
        pytest.param(evening(12) + evening(12, 749), 24.5, id="a short pause"),
        pytest.param(evening(12) + evening(12, 750), None, id="a break"),
        pytest.param(evening(21) + evening(30, 3000), 30, id="the longer of two"),
        pytest.param([(None, 1440 * (i // 50)) for i in range(500)], None, id="dates alone"),
        pytest.param([(1440 * i, 1440 * i + 1440) for i in range(9)], None, id="whole days"),
        pytest.param([(None, 60 * (i // 5)) for i in range(200)], None, id="whole hours"),
        pytest.param([(10 * i, 10 * i + 3000) for i in range(200)], None, id="turn-based tables"),
    ],
)
def test_twenty_hours_without_a_break(minutes, hours):
    assert marathons(minutes) == [("bot", hours)] * bool(hours)


def test_house_accounts_and_decided_tables_give_no_lead():
    assert marathons(evening(30), Exclusions(house=["bot"])) == []
    assert marathons(evening(30), Exclusions([(["bot"], [f"t{i}" for i in range(90)])])) == []


def test_times_that_make_everybody_tireless_are_not_believed():
    assert find_marathons(site_of([["ann", "bo"], ["cy", "di"]] * 1000)) == []


def timed_tables(bot_seconds, human_seconds, rounds=4):
    def round_():
        events = ["0 ante 1", "1 ante 1", "0 deal 2Y 6T", "1 deal 9Y 9T"]
        events += [f"1 check @{human_seconds()}", f"0 bet 2 @{bot_seconds()}"]
        events += [f"1 raise 6 @{human_seconds()}", f"0 call @{bot_seconds()}"]
        return {"variant": "two-card", "stacks": [50, 50], "events": events}

    return [
        {
            "table_id": f"t{i}",
            "ended_at": minute(60 * i),
            "seats": [{"account": "bot"}, {"account": f"p{i % 2}"}],
            "rounds": [round_() for _ in range(rounds)],
        }
        for i in range(80 // rounds)
    ]


CHANCE = random.Random(0)


def human():
    return round(CHANCE.lognormvariate(1, 0.5), 1)


def jittered():
    return round(CHANCE.uniform(2.0, 2.6), 2)


@pytest.mark.slow
@pytest.mark.parametrize("rounds", [1, 8])
def test_a_constant_pace_is_a_lead_and_never_queued(tmp_path, rounds):
    (lead,) = flags_of(tmp_path, timed_tables(jittered, human, rounds), leads=True)
    assert (lead["kind"], lead["roles"], lead["queued"]) == ("automation", {"bot": "bot"}, False)
    assert "nearly all of 160 decisions took 2" in lead["summary"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("bot", "others"),
    [
        pytest.param(human, human, id="people"),
        pytest.param(lambda: 15, lambda: 15, id="a log that gives the time limit"),
        pytest.param(lambda: 0, human, id="moves chosen in advance"),
        pytest.param(lambda: 1, lambda: round(human()), id="a quick player, in whole seconds"),
    ],
)
def test_other_think_times_give_no_lead(tmp_path, bot, others):
    assert flags_of(tmp_path, timed_tables(bot, others), leads=True) == []
