import random

import pytest

from fairplay.detection.data.site import Exclusions
from tests.detection.sites import farm, flags_of, trial
from tests.support import minute, results_table


def league(skill=1.0):
    """Forty honest players, who differ in skill and meet by chance."""
    chance = random.Random(0)
    strength = {f"p{i}": chance.gauss(0, skill) for i in range(40)}

    def table(i):
        seated = chance.sample(list(strength), chance.choice([2, 2, 4]))
        seated.sort(key=lambda name: -strength[name] - chance.gauss(0, 1.2))
        return results_table(f"t{i}", seated, ended_at=minute(i))

    return [table(i) for i in range(900)]


@pytest.mark.slow
def test_a_farm_is_one_flag_that_says_no_moves_were_checked(tmp_path):
    (flag,) = flags_of(tmp_path, league() + farm("p3"))
    assert (flag["kind"], flag["beneficiary"], flag["moves_checked"]) == ("boosting", "p3", False)
    assert sorted(flag["accounts"]) == ["alt0", "alt1", "alt2", "p3"]
    assert "No moves were checked" in flag["summary"]
    assert sorted(flag["tables"]) == sorted(record["table_id"] for record in farm())
    assert {cited["move"] for cited in flag["evidence"]} == {None}
    assert flag["harm"]["gains"]["p3"] > 0


@pytest.mark.slow
def test_throwaways_that_fill_a_table_are_one_flag_too(tmp_path):
    seated = ("p3", "alt0", "alt1", "alt2")
    thrown = [results_table(f"x{i}", seated, ended_at=minute(5000 + i)) for i in range(12)]
    (flag,) = flags_of(tmp_path, league() + thrown, leads=True)
    assert (flag["beneficiary"], sorted(flag["accounts"])) == ("p3", sorted(seated))


@pytest.mark.slow
@pytest.mark.parametrize(
    "extra",
    [
        pytest.param([], id="nothing"),
        pytest.param(farm("p3", rated=False), id="unrated tables"),
        pytest.param(farm("p3", throwaways=1, each=25), id="one weak pupil"),
        pytest.param(
            [
                r
                | {
                    "seats": results_table(
                        "", [s["account"] for s in r["seats"]][:: 1 - i % 2 * 2]
                    )["seats"]
                }
                for i, r in enumerate(farm("p3"))
            ],
            id="friends who win half",
        ),
    ],
)
def test_honest_results_are_left_alone(tmp_path, extra):
    assert flags_of(tmp_path, league(skill=1.5) + extra) == []


@pytest.mark.slow
def test_a_regular_who_always_loses_to_one_account_in_a_game_of_luck_is_flagged(tmp_path):
    thrown = [results_table(f"x{i}", ("p3", "p4"), ended_at=minute(5000 + i)) for i in range(60)]
    (flag,) = flags_of(tmp_path, league(skill=0) + thrown)
    assert (flag["accounts"], flag["beneficiary"]) == (["p3", "p4"], "p3")


@pytest.mark.slow
def test_a_crowded_address_and_huge_tables_are_scanned_and_accuse_nobody(tmp_path):
    def seats(table):
        return [{"account": f"a{table}-{seat}", "ip": "198.51.100.1"} for seat in range(500)]

    records = [results_table(f"t{i}", seats(i), ended_at=minute(i)) for i in range(100)]
    assert flags_of(tmp_path, records, leads=True) == []


@pytest.mark.slow
@pytest.mark.parametrize("others", [0, 900])
@pytest.mark.parametrize(("seats", "tables"), [(5, 1), (4, 5), (12, 2), (2, 7)])
def test_newcomers_first_evening_is_not_even_a_lead(tmp_path, others, seats, tables):
    seated = [f"new{i}" for i in range(seats)]
    evening = [results_table(f"x{i}", seated, ended_at=minute(5000 + i)) for i in range(tables)]
    assert flags_of(tmp_path, league()[:others] + evening, leads=True) == []


def several_farms(boosters):
    return [
        results_table(
            f"{i}-{table}", (booster, f"alt{i}-{table % 3}"), ended_at=minute(5000 + table)
        )
        for i, booster in enumerate(boosters)
        for table in range(24)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("farms", "others"), [(2, 0), (4, 0), (4, 200)])
def test_farms_do_not_hide_each_other(tmp_path, farms, others):
    boosters = [f"p{i}" for i in range(farms)]
    flags = flags_of(tmp_path, league()[:others] + several_farms(boosters))
    assert sorted(flag["beneficiary"] for flag in flags) == boosters


@pytest.mark.slow
def test_a_booster_who_was_judged_is_flagged_for_a_new_farm(tmp_path):
    records = several_farms(["boss", "boss"])
    old = ["boss", "alt0-0", "alt0-1", "alt0-2"], [record["table_id"] for record in records[:24]]
    flags_of(tmp_path, records)
    (flag,) = trial(tmp_path, Exclusions([old]))
    assert flag["accounts"] == ["boss", "alt1-0", "alt1-1", "alt1-2"]
