"""Each plain scheme is in the records as its name says."""

from collections import Counter
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import mean, stdev

import msgspec
import pytest

import seotda
from fairplay.core.errors import FairplayError
from fairplay.records.play import LoggedPlay
from fairplay.replay.steps import step_through
from fairplay.simulator.plan import SitePlan
from fairplay.simulator.world import World


def simulate(family, tables=120, **options):
    """Return the scheme's own records and the truth. The other tables are not played."""
    plan = SitePlan(tables=10 * tables, accounts=120, cheats=1, families=(family,), **options)
    world = World(plan)
    world._arranged = [sitting for sitting in world._arranged if sitting.plot]
    world._public_tables = tuple
    return msgspec.to_builtins(list(world.records())), world.truth()


def seats_of(records, account):
    return [seat for record in records for seat in record["seats"] if seat["account"] == account]


def steps_of(record):
    rounds = (seotda.LoggedRound(**logged) for logged in record["rounds"])
    return [each.steps for each in step_through(LoggedPlay(tuple(rounds)), len(record["seats"]))]


def test_a_dedicated_account_sits_only_with_its_main_and_on_its_device():
    records, truth = simulate("dedicated")
    (group,) = truth["cheats"]
    seats = [seat for account in group["accounts"] for seat in seats_of(records, account)]
    assert len(seats) == 2 * len(records)
    assert len({seat["device"] for seat in seats if "device" in seat}) == 1
    assert any(len(record["seats"]) > 2 for record in records)


def test_a_stack_dumper_bets_most_of_a_stack_and_then_folds():
    records, _ = simulate("stack-dump", cash=True, stakes=(seotda.Rules(5000, 100, 3),))
    dumps = 0
    for steps in (steps for record in records for steps in steps_of(record)):
        folded = {step.seat for step in steps if step.verb == "die"}
        bets = (step for step in steps if step.verb == "raise" and step.seat in folded)
        dumps += any(bet.spent > 0.85 * bet.before.places[bet.seat].chips for bet in bets)
    assert dumps > len(records) / 2


def test_a_timeout_is_thrown_only_in_logged_rounds():
    records, truth = simulate("timeout", variant="two-card")
    events = {r["table_id"]: [e for each in r["rounds"] for e in each["events"]] for r in records}
    bent = Counter(
        events[table][move - 1].split()[1] for table, move in truth["cheats"][0]["moves"]
    )
    assert bent["timeout"] > 10
    assert not bent["die"]
    with pytest.raises(FairplayError, match="needs logged rounds"):
        simulate("timeout")


def test_a_large_farm_has_sixty_throwaways_or_more():
    _, truth = simulate("large-farm", stakes=(seotda.Rules(20, 1, 1),))
    assert len(truth["cheats"][0]["accounts"]) > 60


def test_in_a_chain_only_the_middleman_meets_the_beneficiary():
    records, truth = simulate("chain")
    (group,) = truth["cheats"]
    tables = [{seat["account"] for seat in r["seats"]} & {*group["accounts"]} for r in records]
    (middleman,) = set.intersection(*tables)
    assert middleman != group["beneficiary"]
    assert {len(table) for table in tables} == {2}
    assert tables[-1] == {middleman, group["beneficiary"]} != tables[0]


def test_a_greedy_superuser_bends_more_moves_than_a_careful_one():
    def bent_per_table(family):
        (loner,) = simulate(family, stakes=(seotda.Rules(40, 1, 2),))[1]["loners"]
        assert (loner["family"], loner["scheme"], loner["beneficiary"]) == (
            "superuser",
            family,
            None,
        )
        return len(loner["moves"]) / len(loner["tables"])

    assert bent_per_table("greedy-superuser") > 1.5 * bent_per_table("careful-superuser") > 0


@pytest.mark.slow
def test_a_tireless_bot_plays_twenty_hours_without_a_break():
    records, truth = simulate("tireless-bot")
    times = [
        [datetime.fromisoformat(r[end]) for end in ("started_at", "ended_at")] for r in records
    ]
    assert times[-1][1] - times[0][0] > timedelta(hours=20)
    assert max(later[0] - earlier[1] for earlier, later in pairwise(times)) < timedelta(minutes=5)
    assert [loner["family"] for loner in truth["loners"]] == ["bot"]


@pytest.mark.slow
def test_a_steady_bot_thinks_equally_long_and_people_do_not():
    short = (seotda.Rules(40, 1, 2),)
    records, truth = simulate("steady-bot", variant="two-card", think_times=True, stakes=short)
    seconds = {True: [], False: []}
    for record in records:
        for step in (step for steps in steps_of(record) for step in steps):
            if step.seconds and step.verb != "timeout":
                is_bot = record["seats"][step.seat]["account"] in truth["loners"][0]["accounts"]
                seconds[is_bot].append(step.seconds)
    assert stdev(seconds[True]) / mean(seconds[True]) < 0.05
    assert stdev(seconds[False]) / mean(seconds[False]) > 0.4


def test_a_returning_account_has_the_old_device_and_name_and_comes_later():
    records, truth = simulate("returner")
    (back,) = truth["returns"]
    seats = [seat for key in ("account", "returns_as") for seat in seats_of(records, back[key])]
    assert len({seat["device"] for seat in seats if "device" in seat}) == 1
    assert len({seat.get("name") for seat in seats}) == 1
    later = [record for record in records if record["started_at"] > back["left_at"]]
    assert len(seats_of(later, back["returns_as"])) == len(later) == len(records) / 2
    assert (truth["cheats"], "loners" in truth) == ([], False)
