"""Small sites with one plain case, or one odd honest one."""

from statistics import mean

import pytest

from fairplay.core.errors import FairplayError
from fairplay.simulator.plan import small_site
from fairplay.simulator.world import World

DECISIONS = ("die", "check", "call", "raise")


def simulated(**options):
    world = World(small_site(**{"others": 40, **options}))
    return list(world.records()), world.truth()


def accounts_at(record):
    return [seat["account"] for seat in record["seats"]]


def tagged(truth, tag):
    return [account for account, kind in truth["accounts"].items() if tag in kind.split("+")]


def share(verb, account, records):
    """Of the account's decisions."""
    return mean(
        done == verb
        for record in records
        for events in record["rounds"]
        for seat, done, *_ in map(str.split, events)
        if done in DECISIONS and accounts_at(record)[int(seat)] == account
    )


@pytest.mark.slow
@pytest.mark.parametrize(("tables", "dies"), [(20, 0.9), (120, 1)])
def test_a_second_account_dies_to_its_main_at_the_given_rate(tables, dies):
    records, truth = simulated(boosters=[(tables, dies)])
    (group,) = truth["cheats"]
    (second,) = set(group["accounts"]) - {group["beneficiary"]}
    thrown = [record for record in records if record["table_id"] in group["tables"]]
    assert len(thrown) == tables == len(records) - 40
    assert all(sorted(accounts_at(record)) == group["accounts"] for record in thrown)
    assert share("die", second, thrown) == pytest.approx(dies, abs=0.6 * (1 - dies))
    assert truth["people"] == [group["accounts"]]


@pytest.mark.slow
def test_a_sandbagger_loses_to_all_comers_and_is_in_no_group():
    records, truth = simulated(sandbaggers=[40, 50])
    assert truth["cheats"] == []
    assert [len(loner["tables"]) for loner in truth["loners"]] == [40, 50]
    for loner in truth["loners"]:
        (account,) = loner["accounts"]
        thrown = [record for record in records if record["table_id"] in loner["tables"]]
        ranks = [s["rank"] for r in thrown for s in r["seats"] if s["account"] == account]
        assert mean(rank == 1 for rank in ranks) < 0.2
        assert len({rival for record in thrown for rival in accounts_at(record)}) > 15


@pytest.mark.slow
def test_a_couple_play_each_other_and_nobody_else():
    records, truth = simulated(couple=100)
    couple = set(tagged(truth, "couple"))
    theirs = [seated for record in records if couple & (seated := set(accounts_at(record)))]
    assert theirs == [couple] * 100
    assert truth["cheats"] == truth["people"] == []


@pytest.mark.slow
def test_a_makeover_changes_a_players_style_midway():
    records, truth = simulated(makeovers=1, others=200, lifelike=False)
    (player,) = tagged(truth, "makeover")
    halves = records[: len(records) // 3], records[-len(records) // 3 :]
    meek, wild = sorted(share("raise", player, half) for half in halves)
    assert wild > 2 * meek
    assert truth["cheats"] == []


@pytest.mark.slow
def test_the_seed_decides_the_site():
    first, again, other = (simulated(boosters=[(5, 0.9)], seed=seed) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boosters": [(20, 1.5)]}, "share of turns must be from 0 to 1"),
        ({"boosters": [(0, 1)]}, "a booster's tables must be from 1"),
        ({"sandbaggers": [-1]}, "a sandbagger's tables must be from 1"),
        ({"couple": -1}, "couple must be from 0"),
        ({"makeovers": 2}, "arranges 60 of 40 tables"),
    ],
)
def test_an_impossible_small_site_is_refused(options, message):
    with pytest.raises(FairplayError, match=message):
        simulated(**options)
