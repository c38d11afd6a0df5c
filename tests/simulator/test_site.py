"""The files of a simulated site, and their agreement with its truth."""

import gzip
import json
import os
import subprocess
import sys
from collections import defaultdict
from dataclasses import replace
from datetime import datetime, timedelta
from ipaddress import ip_address, ip_network
from itertools import combinations, pairwise
from statistics import mean, median

import pytest

from fairplay.core.errors import FairplayError
from fairplay.simulator.families import DEFAULT_FAMILIES
from fairplay.simulator.site import PRESETS, SitePlan, write_site
from fairplay.simulator.world import World
from seotda import Rules, replay

TINY = SitePlan(tables=120, accounts=40, cheats=1)


def ranks(record):
    return {seat["account"]: seat["rank"] for seat in record["seats"]}


def groups(site, *families):
    found = [group for group in site.truth["cheats"] if group["family"] in families]
    assert found
    return found


def tagged(site, tag):
    return {account for account, kind in site.truth["accounts"].items() if tag in kind.split("+")}


def span(records):
    times = [datetime.fromisoformat(record["started_at"]) for record in records]
    return max(times) - min(times)


def overlap(records):
    in_order = sorted(records, key=lambda record: record["started_at"])
    return any(a["ended_at"] >= b["started_at"] for a, b in pairwise(in_order))


def assert_replays(record):
    table = replay(len(record["seats"]), Rules(**record["rules"]), record["rounds"])
    assert table.places() == [seat["rank"] for seat in record["seats"]]


@pytest.mark.slow
def test_every_record_replays_to_its_ranks(site):
    assert len(site.by_id) == site.plan.tables
    for record in site.records:
        assert_replays(record)


@pytest.mark.slow
@pytest.mark.parametrize(
    "plan",
    [
        replace(PRESETS["wild"], tables=300, accounts=60, cheats=3, wildness=4),
        SitePlan(tables=200, accounts=20, days=1, cheats=1, wildness=0),
        SitePlan(tables=100, cheats=1, stakes=(Rules(1, 1, 1), Rules(5, 9, 3), Rules(10**9, 1, 2))),
        SitePlan(tables=1),
    ],
    ids=["wild", "crowded", "odd stakes", "one table"],
)
def test_extreme_plans_give_valid_records(plan, tmp_path):
    with gzip.open(write_site(plan, tmp_path).tables_path) as file:
        records = [json.loads(line) for line in file]
    assert len(records) == plan.tables
    for record in records:
        assert_replays(record)


def test_records_come_in_order_and_nobody_sits_at_two_tables(site):
    ends = [record["ended_at"] for record in site.records]
    assert ends == sorted(ends)
    assert not any(map(overlap, site.tables_of.values()))


def test_addresses_name_no_real_host_and_a_few_fields_are_absent(site):
    reserved = [ip_network("198.18.0.0/15"), ip_network("2001:db8::/32")]
    seats = [seat for record in site.records for seat in record["seats"]]
    for address in {seat["ip"] for seat in seats if "ip" in seat}:
        assert any(ip_address(address) in network for network in reserved)
    for field in ("ip", "device"):
        assert 0.9 < mean(field in seat for seat in seats) < 1
    assert 0.9 < mean(record["rated"] for record in site.records) < 1


def test_activity_is_heavy_tailed(site):
    counts = [len(tables) for tables in site.tables_of.values()]
    assert min(counts) == 1
    assert max(counts) > 8 * median(counts)


@pytest.mark.slow
def test_the_same_seed_gives_the_same_bytes_in_another_process(tmp_path):
    write_site(TINY, tmp_path / "here")
    write_site(replace(TINY, seed=1), tmp_path / "reseeded")
    script = (
        "import pathlib, sys; from seotda import Rules; from fairplay.simulator.site import *;"
        f"write_site({TINY!r}, pathlib.Path(sys.argv[1]))"
    )
    environment = {**os.environ, "PYTHONHASHSEED": "77", "TZ": "Asia/Seoul"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "there"], check=True, env=environment)
    for name in ("tables.jsonl.gz", "truth.json"):
        here, there, reseeded = (
            (tmp_path / folder / name).read_bytes() for folder in ("here", "there", "reseeded")
        )
        assert here == there != reseeded


def test_results_only_is_the_same_site_without_moves():
    full, bare = World(TINY), World(replace(TINY, results_only=True))
    for record, results in zip(full.records(), bare.records(), strict=True):
        del record["rules"], record["rounds"]
        assert record == results
    assert bare.truth()["cheats"] == [{**group, "moves": []} for group in full.truth()["cheats"]]


@pytest.mark.slow
def test_a_clean_site_has_the_hard_cases_and_nobody_guilty():
    world = World(SitePlan(tables=600, accounts=150, cheats=0))
    assert len(list(world.records())) == 600
    truth = world.truth()
    assert truth["cheats"] == truth["people"] == []
    tags = {tag for kind in truth["accounts"].values() for tag in kind.split("+")[1:]}
    assert " ".join(sorted(tags)) == "friends household pcbang pupil rivals school sibling teacher"


def test_the_truth_agrees_with_the_records(site):
    assert site.truth["accounts"].keys() == site.tables_of.keys()
    assert {group["family"] for group in site.truth["cheats"]} == DEFAULT_FAMILIES.keys()
    for group in site.truth["cheats"]:
        members = set(group["accounts"])
        assert group["beneficiary"] in {None, *members}
        for table_id in group["tables"]:
            seated = ranks(site.by_id[table_id]).keys()
            assert len(seated & members) >= 2
            assert (seated <= members) == (group["kind"] == "boosting")
        for table_id, move in group["moves"]:
            assert table_id in group["tables"]
            record = site.by_id[table_id]
            seat, verb, *_ = [e for events in record["rounds"] for e in events][move - 1].split()
            assert record["seats"][int(seat)]["account"] in members
            assert verb not in ("deal", "show")


def test_ids_and_seats_do_not_mark_cheats(site):
    everyone = sorted(site.truth["accounts"])
    cheats = [account for group in site.truth["cheats"] for account in group["accounts"]]
    assert mean(map(everyone.index, cheats)) / len(everyone) == pytest.approx(0.5, abs=0.1)
    first_seat = [
        site.by_id[table_id]["seats"][0]["account"] == group["beneficiary"]
        for group in groups(site, "blatant", "subtle", "quit", "farm")
        for table_id in group["tables"]
    ]
    assert mean(first_seat) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize(
    ("family", "least"), [("blatant", 0.85), ("farm", 0.75), ("quit", 0.85), ("subtle", 0.6)]
)
def test_a_booster_beats_its_own_other_accounts(site, family, least):
    wins = []
    for group in groups(site, family):
        assert any(set(group["accounts"]) <= set(person) for person in site.truth["people"])
        wins += [ranks(site.by_id[t])[group["beneficiary"]] == 1 for t in group["tables"]]
    assert mean(wins) >= least


def test_a_farm_uses_each_throwaway_for_three_tables_at_most(site):
    for group in groups(site, "farm"):
        throwaways = set(group["accounts"]) - {group["beneficiary"]}
        assert len(throwaways) >= 5
        assert max(len(site.tables_of[account]) for account in throwaways) <= 3


def test_traders_take_turns_to_win(site):
    for group in groups(site, "trading"):
        wins = [ranks(site.by_id[t])[group["accounts"][0]] == 1 for t in group["tables"]]
        assert mean(a != b for a, b in pairwise(wins)) > 0.6


def test_an_episode_is_one_week_of_a_long_friendship(site):
    for group in groups(site, "episode"):
        one, other = group["accounts"]
        together = [record for record in site.tables_of[one] if other in ranks(record)]
        assert span(site.by_id[t] for t in group["tables"]) < timedelta(days=7.1)
        assert span(together) > timedelta(days=40)


def test_a_ring_has_three_members_or_more(site):
    assert all(len(group["accounts"]) >= 3 for group in groups(site, "ring"))


def test_an_honest_persons_accounts_are_never_active_at_once(site):
    people = [person for person in site.truth["people"] if person[0] in tagged(site, "multi")]
    assert people
    for person in people:
        assert not overlap(record for account in person for record in site.tables_of[account])


@pytest.mark.parametrize(
    ("tag", "field"),
    [("household", "ip"), ("sibling", "device"), ("school", "ip"), ("pcbang", "device")],
)
def test_different_people_share_addresses_and_devices(site, tag, field):
    accounts, users = tagged(site, tag), defaultdict(set)
    for seat in (seat for record in site.records for seat in record["seats"]):
        if seat["account"] in accounts and field in seat:
            users[seat[field]].add(seat["account"])
    sharers = {a for group in users.values() for pair in combinations(group, 2) for a in pair}
    assert len(sharers) > len(accounts) / 2


def test_a_pupil_nearly_always_loses_to_the_teacher(site):
    losses = [
        ranks(record)[pupil] > ranks(record)[teacher]
        for pupil in tagged(site, "pupil")
        for record in site.tables_of[pupil]
        for teacher in tagged(site, "teacher") & ranks(record).keys()
    ]
    assert mean(losses) > 0.8


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tables": 0}, "at least one table"),
        ({"accounts": 3}, "accounts must be from 20"),
        ({"days": 0}, "days must be from 1"),
        ({"wildness": float("nan")}, "wildness must be from 0 to 4"),
        ({"cheats": -1}, "cannot be -1"),
        ({"cheats": 30}, "40 accounts are too few"),
        ({"cheats": 8, "accounts": 200}, "more tables or fewer groups"),
        ({"tables": 9000, "days": 2}, "cannot play 9000 tables in 2 days"),
        ({"families": ("sneaky",)}, "'sneaky' is not a family"),
        ({"families": ()}, "at least one family"),
        ({"stakes": ()}, "at least one set of stakes"),
    ],
)
def test_an_impossible_plan_is_refused_before_anything_is_written(changes, message, tmp_path):
    with pytest.raises(FairplayError, match=message):
        write_site(replace(TINY, **changes), tmp_path / "site")
    assert not (tmp_path / "site").exists()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["tables.jsonl.gz", "truth.json"])
@pytest.mark.parametrize("simulated_before", [False, True])
def test_other_files_are_replaced_only_by_force(name, simulated_before, tmp_path):
    if simulated_before:
        write_site(TINY, tmp_path)
    (tmp_path / name).write_text("precious")
    with pytest.raises(FairplayError, match="not from an earlier simulation"):
        write_site(TINY, tmp_path)
    assert (tmp_path / name).read_text() == "precious"
    write_site(TINY, tmp_path, force=True)
    assert (tmp_path / name).read_bytes() != b"precious"


@pytest.mark.slow
def test_an_earlier_simulation_is_replaced_only_by_a_whole_one(tmp_path):
    def interrupt(_):
        raise KeyboardInterrupt

    def contents():
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    write_site(TINY, tmp_path)
    before = contents()
    with pytest.raises(KeyboardInterrupt):
        write_site(replace(TINY, seed=2), tmp_path, interrupt)
    assert contents() == before
    steps = []
    write_site(replace(TINY, seed=2), tmp_path, steps.append)
    assert contents() != before
    assert sum(steps) == TINY.tables


def test_a_file_in_place_of_the_folder_is_a_clear_error(tmp_path):
    (tmp_path / "site").touch()
    with pytest.raises(FairplayError, match="cannot write a site to"):
        write_site(TINY, tmp_path / "site")
