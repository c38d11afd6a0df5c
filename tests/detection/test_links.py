import copy
from collections import Counter
from itertools import count

import pytest

from fairplay.detection.data.site import Exclusions
from tests.detection.audit import audit, stored_flags
from tests.detection.sites import farm, flags_of, trial


def links(flags):
    return [set(flag["accounts"]) for flag in flags if flag["kind"] == "multi_account"]


@pytest.fixture(scope="module")
def split(club, tmp_path_factory):
    """The club, where some busy honest players play every other table on a second account."""
    records = copy.deepcopy(club.records)
    busy = Counter(seat["account"] for record in records for seat in record["seats"])
    involved = {name for group in club.truth["cheats"] for name in group["accounts"]}
    involved |= {name for person in club.truth["people"] for name in person}
    people = [name for name, _ in busy.most_common() if name not in involved]
    cases = dict(
        zip(["own device", "common phone", "pc bang", "one", "other"], people, strict=False)
    )
    case_of, turn = {name: case for case, name in cases.items()}, Counter()
    networks = count()
    strangers = dict(zip(people[10:40], count(), strict=False))
    for seat in (seat for record in records for seat in record["seats"]):
        name, case = seat["account"], case_of.get(seat["account"])
        turn[name] += 1
        if case in ("own device", "common phone", "pc bang") and turn[name] % 2:
            seat["account"] += "-alt"
        if case == "own device":
            seat |= {"ip": "203.0.113.1", "device": "laptop"}
        elif case in ("one", "other"):  # Two people at home.
            seat |= {"ip": "203.0.113.2", "device": "family-pc"}
        elif case == "common phone" or (name in strangers and strangers[name] % 2):
            out = turn[name] % 4 < 2  # On the carrier's network, and else on some Wi-Fi.
            wifi = f"2001:db8:f:{next(networks):x}::1"
            seat |= {"ip": "203.0.113.3" if out else wifi, "device": "galaxy"}
        elif case == "pc bang" or name in strangers:
            seat |= {"ip": "203.0.113.4", "device": f"pc{turn[name] // 2 % 9}"}
    folder = tmp_path_factory.mktemp("split")
    return folder, cases, flags_of(folder, records), records


def test_one_style_on_one_rare_device_is_one_person(split):
    _, cases, flags, _ = split
    name = cases["own device"]
    (flag,) = [f for f in flags if f["kind"] == "multi_account" and name in f["accounts"]]
    assert set(flag["accounts"]) == {name, f"{name}-alt"}
    assert sorted(flag["roles"].values()) == ["primary", "secondary"]
    assert "laptop" not in str(flag) and "203.0.113" not in str(flag)


@pytest.mark.slow
def test_every_claim_about_these_people_is_true_of_the_records(split):
    folder, *_, records = split
    checked = audit(stored_flags(folder), records)
    assert checked["habit"] and checked["signal.device"] and checked["reason.likeness"]


@pytest.mark.parametrize("case", ["common phone", "pc bang", "one", "other"])
def test_a_common_phone_a_pc_bang_or_a_shared_home_is_not(split, case):
    _, cases, flags, _ = split
    assert not [link for link in links(flags) if cases[case] in link]


def test_accounts_found_to_be_different_people_are_not_linked_again(split):
    folder, cases, *_ = split
    pair = cases["own device"], cases["own device"] + "-alt"
    assert set(pair) not in links(trial(folder, Exclusions((), [pair])))


@pytest.mark.slow
def test_a_farm_on_one_device_is_also_one_person(tmp_path):
    records = farm(throwaways=4)
    for seat in (seat for record in records for seat in record["seats"]):
        seat |= {"ip": "203.0.113.1", "device": "laptop"}
    assert links(flags_of(tmp_path, records)) == [{"boss", "alt0", "alt1", "alt2", "alt3"}]
