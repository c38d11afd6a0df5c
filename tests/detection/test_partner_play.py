import copy
import math
import random
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairplay.detection.collusion.sides import Request, Sides
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import Exclusions, SiteArrays
from fairplay.detection.runner import Runner
from fairplay.simulator.scoring import judge
from fairplay.simulator.site import PRESETS, write_site
from tests.detection.sites import flags_of, read_records, trial


def group_of(club, family):
    return next(group for group in club.truth["cheats"] if group["family"] == family)


def about(flags, group):
    members = set(group["accounts"])
    return [
        f for f in flags if f["kind"] != "multi_account" and len(members & {*f["accounts"]}) > 1
    ]


@pytest.mark.parametrize("family", ["blatant", "dump", "squeeze", "farm", "trading"])
def test_each_scheme_gets_one_flag_of_its_kind_with_its_beneficiary(club, family):
    group = group_of(club, family)
    (flag,) = about(club.queued, group)
    assert set(flag["accounts"]) <= set(group["accounts"])
    assert (flag["kind"], flag["beneficiary"]) == (group["kind"], group["beneficiary"])
    assert len(set(flag["tables"]) & set(group["tables"])) >= 0.7 * len(flag["tables"])


@pytest.mark.parametrize("family", ["soft", "quit"])
def test_what_a_friendship_or_a_bad_line_could_just_explain_is_a_lead(club, family):
    """The one has 16 soft moves in 56 tables. The other has 10 quits, and no other history."""
    group = group_of(club, family)
    (flag,) = (each for each in about(club.flags, group) if each["scheme"] != "results")
    assert (flag["kind"], flag["beneficiary"]) == (group["kind"], group["beneficiary"])
    assert not any(each["queued"] for each in about(club.flags, group))


def test_nobody_innocent_is_accused_and_the_cited_moves_are_the_telling_ones(club):
    marks = judge(club.flags, club.truth)
    assert marks.innocent == 0
    assert marks.share("evidence") >= 0.85


def test_a_flag_explains_itself(club):
    events = {r["table_id"]: [e for round_ in r["rounds"] for e in round_] for r in club.records}
    seats = {r["table_id"]: [seat["account"] for seat in r["seats"]] for r in club.records}
    for flag in (flag for flag in club.queued if flag["kind"] != "multi_account"):
        assert flag["score"] == pytest.approx(math.fsum(s["weight"] for s in flag["signals"]))
        assert flag["comparisons"] and flag["innocent"] and flag["moves_checked"]
        assert set(flag["harm"]["gains"]) == set(flag["accounts"])
        assert not set(flag["harm"]["losses"]) & set(flag["accounts"])
        assert bool(flag["harm"]["losses"]) == (flag["kind"] == "kingmaking")
        for cited in flag["evidence"]:
            seat, verb = events[cited["table_id"]][cited["move"] - 1].split()[:2]
            mover = seats[cited["table_id"]][int(seat)]
            said = {"die": "died", "quit": "quit", "raise": "raised"}.get(verb, "(called|passed)")
            assert mover in flag["accounts"] and cited["table_id"] in flag["tables"]
            assert re.match(f"{mover} {said} ", cited["note"])


def test_ids_stakes_and_order_of_import_change_nothing(club, tmp_path):
    records = copy.deepcopy(club.records)
    for record in records:
        for seat in record["seats"]:
            seat["account"] = seat["account"][::-1]
        record["rules"]["chips"] *= 1000
        record["rules"]["ante"] *= 1000
        record["rounds"] = [
            [e + "000" * (" raise " in e) for e in round_] for round_ in record["rounds"]
        ]
    random.Random(0).shuffle(records)

    def essence(flag, spell):
        cited = [(each["table_id"], each["move"]) for each in flag["evidence"]]
        return flag["kind"], flag["queued"], flag["score"], [*map(spell, flag["accounts"])], cited

    again = flags_of(tmp_path, records, leads=True)
    assert [essence(f, lambda a: a[::-1]) for f in again] == [essence(f, str) for f in club.flags]


def test_unrated_tables_are_no_evidence_of_boosting_but_still_show_kingmaking(club, tmp_path):
    thrown, dumped = group_of(club, "blatant"), group_of(club, "dump")
    unrated = {*thrown["tables"], *dumped["tables"]}
    records = [r | {"rated": False} if r["table_id"] in unrated else r for r in club.records]
    flags = flags_of(tmp_path, records, leads=True)
    assert not about(flags, thrown)
    assert [flag["queued"] for flag in about(flags, dumped)] == [True]


def test_tables_that_were_judged_are_evidence_no_longer(club):
    group = group_of(club, "squeeze")
    (before,) = about(club.queued, group)
    everything = [record["table_id"] for record in club.records]
    assert not about(trial(club.folder, Exclusions([(group["accounts"], everything)])), group)
    earlier = before["tables"][:5]
    (after,) = about(trial(club.folder, Exclusions([(group["accounts"], earlier)])), group)
    assert set(after["tables"]) <= set(before["tables"][5:])


def test_deciding_other_cases_changes_nothing_about_a_flag(club):
    everything = [record["table_id"] for record in club.records]
    flags = [flag for flag in trial(club.folder) if flag["kind"] != "multi_account"]
    weakest = min(flags, key=lambda flag: flag["score"])
    decided = [(flag["accounts"], everything) for flag in flags if flag is not weakest]
    assert len(decided) >= 4
    left = trial(club.folder, Exclusions(decided))
    assert [flag for flag in left if flag["kind"] != "multi_account"] == [weakest]


def test_the_general_tests_find_a_scheme_whose_own_tests_are_off(club):
    listed = "throwing", "squeezing", "soft_play", "dumping", "handover", "card_sharing"
    (flag,) = about(trial(club.folder, without=listed), group_of(club, "dump"))
    assert flag["scheme"] == "dumping"  # The test of value transfer gives it this name.


@pytest.mark.slow
def test_a_wild_club_with_no_cheats_has_no_flags(tmp_path):
    site = write_site(replace(PRESETS["club"], seed=5, cheats=0, wildness=1.7), tmp_path)
    assert flags_of(tmp_path, read_records(site.tables_path)) == []


def test_a_players_history_is_found_where_players_times_tables_passes_32_bits():
    count = 40_000
    tables = pd.DataFrame({"table_id": range(count), "rated": True, "batch": 1, "digest": "0" * 16})
    seats = pd.DataFrame({"account": range(2 * count), "rank": 1, "address": None, "device": None})
    tables = tables.assign(cash=False, variants=None, rounds=1, unjudged=0)
    site = SiteArrays(tables, seats.assign(table=seats.index // 2, net=0), pd.Series(dtype=float))
    runner, meetings = (
        Runner(site, None, np.zeros((2 * count, 4)), None),
        Meetings(site, site.with_moves),
    )
    last = len(meetings.a) - 1
    assert meetings.players(last) == (2 * count - 2, 2 * count - 1)
    sides = (Sides(runner, meetings).of(Request(p, (last,))) for p in meetings.players(last))
    assert [len(side.together) for side in sides] == [1, 1]
    assert runner.sittings(meetings.b[last], meetings.table[last] + 1).tolist() == [2 * count - 1]
