"""Sites that are written as logged rounds: two-card, three-card-pick, and cash."""

import json
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import pairwise
from math import exp
from random import Random
from statistics import mean

import pytest

from fairplay.core.errors import FairplayError
from fairplay.simulator.families import CASH_FAMILIES, DEFAULT_FAMILIES, UNSEEN_FAMILIES
from fairplay.simulator.people.odds import odds
from fairplay.simulator.plan import PRESETS, SitePlan
from fairplay.simulator.play import tactics
from fairplay.simulator.play.cash_dealer import CashDealer
from fairplay.simulator.play.house import HouseTable
from fairplay.simulator.play.logged_dealer import LoggedDealer
from fairplay.simulator.play.plots import Plot
from fairplay.simulator.world import World
from seotda import (
    DECK,
    LoggedRound,
    LoggedTable,
    Rules,
    hand_of,
    parse_cards,
    parse_logged_event,
    replay_logged,
    win_chance,
)
from tests.simulator.test_command import run
from tests.simulator.test_play import UnfollowedPlot, mask, regulars

SIZE = {"seed": 1, "tables": 800, "accounts": 200}
PLANS = {
    "two-card": replace(PRESETS["two-card"], **SIZE, cheats=15),
    "cash": replace(PRESETS["cash"], **SIZE, cheats=10),
    "pick": replace(PRESETS["cash"], tables=200, accounts=60, cheats=2, variant="three-card-pick"),
}
RULES = Rules(chips=5000, ante=100, rounds=8)
every_site = pytest.mark.parametrize("name", PLANS)


@cache
def simulated(plan):
    world = World(plan)
    return {record["table_id"]: record for record in world.records()}, world.truth()


def records(name):
    return simulated(PLANS[name])[0].values()


def rounds(name):
    return [logged for record in records(name) for logged in record["rounds"]]


def events(logged):
    return [parse_logged_event(text) for text in logged["events"]]


def verbs(logged):
    return [event.verb for event in events(logged)]


def replayed(record):
    return replay_logged(len(record["seats"]), [LoggedRound(**r) for r in record["rounds"]])


def ended_rounds(record):
    """Each round, with the table as that round leaves it."""
    table = LoggedTable(len(record["seats"]))
    for logged in record["rounds"]:
        table.start_round(LoggedRound(**logged))
        table.play(logged["events"])
        table.end_round()
        yield logged, table


def stack_changes(name):
    """What a seat had after one round and before the next, where it played both."""
    for record in records(name):
        after = [table.chips.copy() for _, table in ended_rounds(record)]
        for chips, (last, logged) in zip(after, pairwise(record["rounds"]), strict=False):
            for had, was_there, has in zip(chips, last["stacks"], logged["stacks"], strict=True):
                if was_there and has:
                    yield had, has


@pytest.mark.slow
@pytest.mark.parametrize(
    "plan",
    [
        *PLANS.values(),
        SitePlan(tables=150, accounts=20, days=1, cheats=1, wildness=4, variant="two-card"),
        SitePlan(tables=100, cheats=1, variant="three-card"),
        SitePlan(tables=150, cheats=1, cash=True, stakes=(Rules(1, 1, 1), Rules(5, 9, 6))),
        replace(PLANS["two-card"], tables=350, cheats=6, families=(*UNSEEN_FAMILIES,), cash=True),
    ],
    ids=[*PLANS, "crowded", "three-card", "odd stakes", "unseen"],
)
def test_every_table_replays_with_no_discrepancy(plan):
    by_id, truth = simulated(plan)
    assert len(by_id) == plan.tables
    assert all(group["tables"] for group in truth["cheats"])
    for record in by_id.values():
        table = replayed(record)
        assert (table.discrepancies, table.unjudged) == ([], 0)
        assert "rules" not in record
        assert all(map(any, zip(*(logged["stacks"] for logged in record["rounds"]), strict=True)))
        assert all("win" in verbs(logged) for logged in record["rounds"])


@pytest.mark.slow
def test_only_two_card_tables_seat_more_than_six():
    assert {len(record["seats"]) for record in records("two-card")} == set(range(2, 9))
    assert {len(record["seats"]) for record in records("cash")} == set(range(2, 7))


@pytest.mark.slow
@every_site
def test_the_lead_passes_to_the_next_seat_that_plays(name):
    for record in records(name):
        for last, logged in pairwise(record["rounds"]):
            old, stacks = events(last)[0].seat, logged["stacks"]
            onward = [*range(old + 1, len(stacks)), *range(old + 1)]
            assert events(logged)[0].seat == next(seat for seat in onward if stacks[seat])


def test_a_raise_reopens_the_betting_for_seats_that_have_chips():
    table = HouseTable(4, RULES)
    table.start_round(LoggedRound("two-card", [50, 5, None, 30], ()))
    turns = []
    moves = ["check", "bet 5", "raise 20", "raise 50", "call"]
    for legal, move in zip(table.turns(), moves, strict=True):
        turns.append((legal.seat, legal.owed, legal.raise_to))
        table.apply(f"{legal.seat} {move}")
    assert turns == [
        (0, 0, range(1, 51)),
        (1, 0, range(1, 6)),
        (3, 5, range(6, 31)),
        (0, 20, range(21, 51)),
        (3, 30, range(0)),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["two-card", "cash"])
def test_rematches_are_bet_on(name):
    rematches = [each for each in map(verbs, rounds(name)) if "rematch" in each]
    assert mean("bet" in each[each.index("rematch") :] for each in rematches) > 0.2


@pytest.mark.slow
def test_where_two_cards_of_three_play_every_seat_at_a_showdown_picks_its_best():
    picks = [
        (table.picked(seat), table.holding(seat))
        for record in records("pick")
        for _, table in ended_rounds(record)
        for seat in table.live
        if len(table.live) > 1 and not table.rematches
    ]
    assert picks
    assert all(hand_of(two).rank == hand_of(held, "three-card-pick").rank for two, held in picks)


@pytest.mark.slow
def test_honest_players_time_out_and_those_with_poor_connections_most():
    kinds, timeouts, antes = simulated(PLANS["two-card"])[1]["accounts"], Counter(), Counter()
    for record in records("two-card"):
        poor = [kinds[seat["account"]].startswith("disconnector") for seat in record["seats"]]
        for event in (event for logged in record["rounds"] for event in events(logged)):
            if event.verb in ("ante", "timeout"):
                (antes if event.verb == "ante" else timeouts)[poor[event.seat]] += 1
    assert timeouts[True] / antes[True] > 3 * timeouts[False] / antes[False] > 0


@pytest.mark.slow
def test_a_table_played_for_places_keeps_its_chips_and_puts_quitters_last():
    assert all(had == has for had, has in stack_changes("two-card"))
    quitters = 0
    for record in records("two-card"):
        table, ranks = replayed(record), [seat["rank"] for seat in record["seats"]]
        assert sum(table.net) == 0
        assert "cash" not in record
        if left := [e.seat for r in record["rounds"] for e in events(r) if e.verb == "quit"]:
            assert ranks[left[0]] == table.seats
            quitters += 1
        elif all(table.chips):
            assert ranks == table.places()
    assert quitters


@pytest.mark.slow
def test_a_cash_table_is_unrated_and_loses_only_its_rake():
    for record in records("cash"):
        table = replayed(record)
        rake = [e.amount for r in record["rounds"] for e in events(r) if e.verb == "rake"]
        assert (record["cash"], record["rated"]) == (True, False)
        assert -sum(table.net) == sum(rake) > 0
        assert [seat["rank"] for seat in record["seats"]] == table.places()


@pytest.mark.slow
def test_cash_players_buy_in_unequally_and_buy_more():
    first_stacks = [set(record["rounds"][0]["stacks"]) - {None} for record in records("cash")]
    assert mean(len(stacks) > 1 for stacks in first_stacks) > 0.5
    purchases = [(had, has) for had, has in stack_changes("cash") if had != has]
    assert all(has > had for had, has in purchases)
    assert {bool(had) for had, _ in purchases} == {False, True}


@pytest.mark.slow
def test_cash_players_come_late_sit_out_and_leave():
    attendance = [
        "".join("x" if stack else "." for stack in stacks)
        for record in records("cash")
        for stacks in zip(*(logged["stacks"] for logged in record["rounds"]), strict=True)
    ]
    assert 0.03 < mean(seat.startswith(".") for seat in attendance) < 0.2
    assert 0.03 < mean("." in seat.strip(".") for seat in attendance) < 0.3
    assert 0.03 < mean(seat.endswith(".") for seat in attendance) < 0.4


@pytest.mark.slow
def test_seats_that_died_pay_a_bounty_to_a_winning_ttaeng():
    least, bounties = hand_of(parse_cards("1G 1T")).rank, 0
    for record in records("cash"):
        for logged, table in ended_rounds(record):
            for event in (event for event in events(logged) if event.verb == "pay"):
                assert table.presence(event.seat) == "died"
                assert event.to == table.awards[0].winner
                assert hand_of(table.holding(event.to)).rank >= least
                bounties += 1
    assert bounties


@pytest.mark.slow
@every_site
def test_the_truth_names_moves_that_its_members_chose(name):
    by_id, truth = simulated(PLANS[name])
    for group in truth["cheats"]:
        assert group["moves"]
        for table_id, move in group["moves"]:
            record = by_id[table_id]
            event = [event for logged in record["rounds"] for event in events(logged)][move - 1]
            assert table_id in group["tables"]
            assert record["seats"][event.seat]["account"] in group["accounts"]
            assert event.verb in ("check", "call", "bet", "raise", "die", "quit")


@pytest.mark.slow
def test_a_cash_site_has_only_the_families_that_gain_without_places():
    two_card, cash = (
        {group["family"] for group in simulated(PLANS[name])[1]["cheats"]}
        for name in ("two-card", "cash")
    )
    assert two_card == DEFAULT_FAMILIES.keys()
    assert two_card - cash == {"quit", "handover", "trading", "heron", "cuckoo"}


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["two-card", "three-card"])
@pytest.mark.parametrize("family", ["blatant", "subtle", "dump"])
def test_dumping_pays_the_gainer_in_cash(family, variant):
    def winnings(plot_type):
        rng, players = Random(3), regulars(3 if family == "dump" else 2)
        pair, (tactic,) = players[:2], CASH_FAMILIES[family].tactics
        plot, net = plot_type(family, "kingmaking", pair, pair[0], tactic, rate=0.9), []
        for number in range(150):
            dealer = CashDealer(players, RULES, variant, 0.5, rng)
            dealer.assign_plot(plot, pair, plot.begin_table(str(number), pair))
            dealer.play()
            net.append(dealer.table.net[0])
        return mean(net), plot.proof

    (fed, proof), (honest, no_proof) = winnings(Plot), winnings(UnfollowedPlot)
    assert fed > honest + RULES.ante
    assert proof > 0 > no_proof


@pytest.mark.slow
def test_proof_is_a_likelihood_ratio_on_two_cards():
    rng, players, ratios = Random(0), regulars(2), []
    for _ in range(3000):
        plot = UnfollowedPlot("test", "kingmaking", players, None, tactics.share_cards, rate=0.5)
        dealer = LoggedDealer(players, Rules(chips=4, ante=1, rounds=1), "two-card", 0.5, rng)
        dealer.assign_plot(plot, players, plot.begin_table("t", players))
        dealer.play()
        ratios.append(exp(plot.proof))
    assert mean(ratios) == pytest.approx(1, abs=0.06)
    assert len(set(ratios)) > 100


@pytest.mark.parametrize(
    ("variant", "size"),
    [("two-card", 1), ("two-card", 2), ("three-card-pick", 2), ("three-card-pick", 3)],
)
def test_looked_up_chances_are_the_engines_in_each_variant(variant, size):
    rng = Random(0)
    for _ in range(10):
        cards = rng.sample(range(len(DECK)), 2 * size)
        own, rival = cards[:size], cards[size:]
        shown = [] if variant == "two-card" else rival[:1]
        assert odds(variant).against_hand(mask(own), mask(rival)) == pytest.approx(
            win_chance(own, [rival], variant=variant)
        )
        assert odds(variant).against_rivals(mask(own), shown or [None]) == pytest.approx(
            win_chance(own, [shown], variant=variant)
        )


@pytest.mark.slow
def test_honest_two_card_play_follows_no_hidden_card():
    def first_moves(own, rival):
        dealt, moves = parse_cards(f"{own} {rival}"), []
        deck = [card for card in range(len(DECK)) if card not in dealt] + list(reversed(dealt))
        players = regulars(2)
        for seed in range(200):
            dealer = LoggedDealer(players, RULES, "two-card", 0.5, Random(seed))
            dealer.play_round([0, 1], deck.copy())
            moves.append(dealer.rounds[0]["events"][4])
        return moves

    assert first_moves("1G", "5T") == first_moves("1G", "10Y") != first_moves("5Y", "10Y")


@pytest.mark.slow
def test_the_options_reach_the_plan_and_give_the_same_bytes_again(tmp_path):
    options = ["--tables", 60, "--variant", "two-card", "--cash"]
    for folder in ("once", "again"):
        assert run(tmp_path / folder, *options).exit_code == 0
    once, again = ((tmp_path / folder / "truth.json").read_bytes() for folder in ("once", "again"))
    assert once == again
    plan = json.loads(once)["simulated"]["plan"]
    assert (plan["variant"], plan["cash"]) == ("two-card", True)


def test_a_rule_book_plan_is_written_with_no_house():
    assert {"variant", "cash"}.isdisjoint(PRESETS["demo"].as_record())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--variant other", "'other' is not a variant"),
        ("--cash --family quit", "'quit' cheats for places"),
        ("--preset cash --family dump --family heron", "'heron' cheats for places"),
    ],
)
def test_a_site_that_makes_no_sense_is_refused(options, message, tmp_path):
    error = run(tmp_path / "site", *options.split()).exception
    assert isinstance(error, FairplayError)
    assert message in str(error)
    assert not (tmp_path / "site").exists()
