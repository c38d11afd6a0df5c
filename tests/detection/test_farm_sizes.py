"""More cheating never lowers the score that results give, whatever the size of the farm."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from fairplay.detection.data.site import Exclusions
from fairplay.detection.results import farms
from fairplay.detection.results.findings import find_boosted
from fairplay.detection.stages import on_results
from tests.detection.arrays import site_of


def league(seed=0, skill=1.0):
    """Forty honest players meet by chance, and a few newcomers play a table or two and leave."""
    chance = random.Random(seed)
    strength = {f"p{i}": chance.gauss(0, skill) for i in range(40)}
    tables = [chance.sample(list(strength), chance.choice([2, 2, 4])) for _ in range(600)]
    for i in range(12):
        strength[f"new{i}"] = chance.gauss(-0.5, skill)
        tables += [[f"new{i}", f"p{i}"]] * chance.choice([1, 1, 2, 6])
    return [sorted(t, key=lambda name: -strength[name] - chance.gauss(0, 1.2)) for t in tables]


def farm(members, each, at_a_table=1):
    names = [f"alt{i}" for i in range(members)]
    return [["p20", *names[i : i + at_a_table]] for i in range(0, members, at_a_table)] * each


def score_of(tables):
    site = site_of(tables)
    rings, leads = find_boosted(site, [], 0.02)
    found = [each for ring in [*rings, leads] for each in ring]
    return max((each.score for each in found if site.accounts[each.player] == "p20"), default=0)


def never_falls(scores):
    return all(later >= earlier - 0.01 for earlier, later in pairwise(scores))


@pytest.mark.parametrize(("members", "each"), [(50, 3), (60, 3), (270, 1), (2000, 1)])
def test_a_large_farm_is_one_queued_flag_that_names_every_member(members, each):
    (flag,) = on_results(site_of(league() + farm(members, each)), [], False, 0.02)
    assert (flag.queued, flag.beneficiary) == (True, "p20")
    assert set(flag.accounts) == {"p20", *(f"alt{i}" for i in range(members))}
    assert f"and {members - 7:,} others" in flag.in_words()["summary"]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "each", "at_a_table"), [(0, 1, 1), (1, 4, 1), (2, 6, 3)])
def test_more_members_never_lower_the_score(seed, each, at_a_table):
    sizes = 3, 6, 12, 39, 42, 60, 63, 270, 600
    scores = [score_of(league(seed) + farm(members, each, at_a_table)) for members in sizes]
    assert never_falls(scores) and scores[-1] > 100


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "members", "skill"), [(0, 3, 1), (1, 70, 2), (2, 12, 0)])
def test_more_tables_never_lower_the_score(seed, members, skill):
    counts = 1, 2, 3, 4, 5, 8, 9, 30
    scores = [score_of(league(seed, skill) + farm(members, each)) for each in counts]
    assert never_falls(scores) and scores[-1] > 15


def newcomers(count, each, lose, seed=0):
    """Accounts that play only p20, and lose each table with the chance ``lose``."""
    chance = random.Random(seed)
    return [table[:: 1 if chance.random() < lose else -1] for table in farm(count, each)]


def is_queued(tables):
    return bool(find_boosted(site_of(tables), [], 0.02)[0])


@pytest.mark.parametrize(("each", "lose"), [(1, 0.98), (2, 0.98), (3, 0.9)])
def test_a_large_farm_whose_throwaways_win_now_and_then_is_queued(each, lose):
    sites = [league(skill=0.4) + newcomers(count, each, lose) for count in (130, 600)]
    assert all(map(is_queued, sites)) and never_falls(map(score_of, sites))


@pytest.mark.parametrize(("count", "lose"), [(9, 1), (12, 0.9), (40, 0.8), (400, 0.75)])
def test_a_host_who_beats_most_of_its_newcomers_is_not_queued(count, lose):
    """A host who wins two tables in three has a run of nine wins once in forty tries."""
    assert not any(is_queued(league(s, 0.4) + newcomers(count, 1, lose, s)) for s in range(3))


def from_home(table):
    return [{"account": name, "device": "pc", "address": "home"} for name in table]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("tables", "members"),
    [
        pytest.param(farm(6, 5), 6, id="lasting throwaways"),
        pytest.param([*map(from_home, farm(4, 2) + farm(30, 1))], 30, id="brief ones at home"),
    ],
)
def test_a_sure_farm_does_not_sweep_in_a_newcomer_who_lost_once_or_twice(seed, tables, members):
    visitors = [["p20", "once"], *[["p20", {"account": "twice", "device": "phone"}]] * 2]
    (flag,) = on_results(site_of(league(seed) + tables + visitors), [], False, 0.02)
    assert set(flag.accounts) == {"p20", *(f"alt{i}" for i in range(members))}


def test_the_rarity_of_a_class_never_falls_and_its_shares_add_up_to_one():
    for expected in np.random.default_rng(0).lognormal(-3, 2, (50, farms.CLASSES)):
        rarity = farms.class_rarity(expected)
        assert all(map(never_falls, rarity))
        assert np.exp(rarity) @ expected == pytest.approx(1)


def test_any_number_of_regulars_who_throw_can_be_named():
    ratios = np.array([[4.0]] * 300 + [[-9.0]] * 20)
    group = farms.likeliest_group(ratios, np.zeros(1), farms.feeder_priors(320, 400))
    assert sorted(group.members) == list(range(300))


def flag_on_moves(flag, members, score):
    roles = dict(list(flag.roles.items())[: members + 1])
    return replace(flag, roles=roles, signals=[replace(flag.signals[0], weight=score)])


@pytest.mark.parametrize(
    ("convicted", "score", "is_kept"), [(8, 5000, True), (60, 20, True), (60, 5000, False)]
)
def test_moves_that_convict_part_of_a_farm_or_convict_it_weakly_do_not_hide_it(
    convicted, score, is_kept
):
    site = site_of(league() + farm(60, 3))
    (alone,) = on_results(site, [], False, 0.02)
    beside = on_results(site, [flag_on_moves(alone, convicted, score)], False, 0.02)
    assert beside == [alone] * is_kept


def test_a_main_account_that_also_sees_hidden_cards_still_has_its_farm():
    site = site_of(league() + farm(7, 20))
    (flag,) = on_results(site, [], False, 0.02, superusers=[site.player_of["p20"]])
    assert flag.queued and len(flag.accounts) == 8


def test_a_sandbagger_whose_flag_is_gone_implicates_nobody():
    open_play = [["loser", f"p{i % 40}"][:: i % 2 or -1] for i in range(150)]
    site = site_of(league(skill=0) + open_play + [["p3", "loser"]] * 60)
    assert any("loser" in flag.accounts for flag in on_results(site, [], False, 0.02))
    assert on_results(site, [], False, 0.02, sandbaggers=[site.player_of["loser"]]) == []


def test_clearing_other_families_does_not_raise_a_familys_score():
    tables, cleared = league(), []
    for i in range(8):
        family = [f"p{i}", f"child{i}"]
        tables += [family[:: 1 if game % 3 else -1] for game in range(12)]
        cleared.append(family)
    tables += farm(2, 12)
    table_ids = site_of(tables).table_ids

    def scores(exclusions):
        return [
            flag.score
            for flag in on_results(site_of(tables, exclusions=exclusions), [], False, 0.02)
        ]

    assert (
        scores(Exclusions([(family, table_ids) for family in cleared]))
        == scores(Exclusions())
        != []
    )


def test_a_farm_that_shows_in_its_moves_does_not_take_in_a_newcomer_who_does_not():
    site = site_of(league() + farm(30, 1) + [["p20", "once"]])
    (alone,) = on_results(site, [], False, 0.02)
    roles = {name: role for name, role in alone.roles.items() if name != "once"}
    (beside,) = on_results(site, [replace(alone, roles=roles, queued=False)], False, 0.02)
    assert (beside.roles, beside.score) == (roles, alone.score)


def test_a_farm_of_lasting_throwaways_names_none_of_many_who_lost_once():
    visitors = [["p20", f"once{i}"] for i in range(9)]
    (flag,) = on_results(site_of(league() + farm(12, 5) + visitors), [], False, 0.02)
    assert set(flag.accounts) == {"p20", *(f"alt{i}" for i in range(12))}
