"""The town presets, and the cheats who spread out."""

import json
from collections import Counter
from dataclasses import replace
from statistics import mean

import pytest

from fairplay.simulator.families import TOWN_FAMILIES
from fairplay.simulator.people.characters import starts_well
from fairplay.simulator.plan import PRESETS
from fairplay.simulator.play.tactics import CARD_CODES
from seotda import parse_cards, replay
from tests.simulator.test_command import run
from tests.simulator.test_logged import replayed, simulated
from tests.simulator.test_site import ranks

TOWN = replace(
    PRESETS["town"], tables=750, accounts=150, cheats=5, couple=20, club=20, ladder=20, makeovers=1,
    sandbaggers=(10,),
)  # fmt: skip


def family(name):
    """The town's group of that family, and its records."""
    by_id, truth = simulated(TOWN)
    (group,) = (group for group in truth["cheats"] if group["family"] == name)
    return group, [by_id[table_id] for table_id in group["tables"]]


def telling(group):
    """The round and the event of each move that the truth names."""
    for table_id, move in group["moves"]:
        record = simulated(TOWN)[0][table_id]
        events = [(n, event) for n, events in enumerate(record["rounds"], 1) for event in events]
        round, event = events[move - 1]
        seat, verb, *_ = event.split()
        assert record["seats"][int(seat)]["account"] in group["accounts"]
        yield record["rules"].rounds - round, verb


@pytest.mark.slow
def test_a_town_replays_and_has_every_shape():
    by_id, truth = simulated(TOWN)
    for record in by_id.values():
        table = replay(len(record["seats"]), record["rules"], record["rounds"])
        assert table.places() == list(ranks(record).values())
    assert [group["family"] for group in truth["cheats"]] == list(TOWN_FAMILIES)
    assert all(group["proof"] > 10 for group in truth["cheats"] + truth["loners"])
    tags = {tag for kind in truth["accounts"].values() for tag in kind.split("+")}
    assert tags > {"couple", "club", "ladder", "makeover"}
    assert truth["habits"].keys() == truth["accounts"].keys()


@pytest.mark.slow
@pytest.mark.parametrize("house", [{"variant": "two-card"}, {"cash": True}], ids=str)
def test_lifelike_players_write_sound_logs(house):
    by_id, _ = simulated(replace(TOWN, tables=130, cheats=0, **house))
    assert [replayed(record).discrepancies for record in by_id.values()] == [[]] * 130


def test_a_service_has_few_feeders_who_lose_to_many_clients():
    group, records = family("service")
    clients = set(group["gainers"])
    assert len(set(group["accounts"]) - clients) <= 4 < len(clients)
    assert all(len(clients & ranks(record).keys()) == 1 for record in records)
    assert mean(min(places, key=places.get) in clients for places in map(ranks, records)) > 0.7


def test_everyone_in_a_rota_has_a_turn_to_gain():
    group, _ = family("rota")
    assert group["gainers"] == group["accounts"]
    assert group["beneficiary"] is None


def test_gifts_come_in_the_last_round_from_many_helpers():
    group, records = family("gifts")
    assert {rounds_left for rounds_left, _ in telling(group)} == {0}
    seated = Counter(account for record in records for account in ranks(record))
    helpers = [seated[account] for account in group["accounts"] if account != group["beneficiary"]]
    assert len(helpers) >= 6
    assert max(helpers) < seated[group["beneficiary"]] == len(records)


def test_the_truth_names_the_cards_that_were_shown_as_signals():
    verbs = {verb for _, verb in telling(family("signal")[0])}
    assert "show" in verbs
    assert "deal" not in verbs


@pytest.mark.parametrize("code", CARD_CODES)
@pytest.mark.parametrize("hand", ["1G 10Y", "10Y 1G", "3T 8Y", "8Y 3T", "2T 9T"])
def test_a_signal_tells_whether_the_hand_is_good(code, hand):
    cards = parse_cards(hand)
    assert code.says_good(code.card_to_show(*cards)) == starts_well(*cards)


@pytest.mark.parametrize(
    "options", ["town-clean", "town-club", "town --cheats 0 --accounts 60 --tables 2000"]
)
def test_a_town_without_cheats_has_nobody_guilty(options, tmp_path, monkeypatch):
    # Who is guilty is settled before any table is played.
    monkeypatch.setattr("fairplay.simulator.world.World.records", lambda self: iter(()))
    assert run(tmp_path, "--preset", *options.split()).exit_code == 0
    truth = json.loads((tmp_path / "truth.json").read_bytes())
    assert (truth["cheats"], truth.get("loners")) == ([], None)
    assert truth["simulated"]["plan"]["lifelike"]


def test_two_card_has_no_shown_card_to_signal_with(tmp_path):
    result = run(tmp_path, "--preset", "two-card", "--family", "signal")
    assert "needs a shown card" in str(result.exception)
