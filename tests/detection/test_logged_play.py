import json
import random
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seotda
from fairplay.core.messages.catalog import render
from fairplay.detection.data.decisions import FOLD
from fairplay.detection.data.seotda_game import read_decisions
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.explain.move_notes import move_note
from fairplay.detection.explain.reported import read_reported, study_move
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.null_model.store import pack
from fairplay.pipeline.scan.window import choose_training_pool
from fairplay.records.moves import MovesRecorder
from fairplay.records.play import LoggedPlay, RuledPlay
from fairplay.replay.readings import read_move
from fairplay.simulator.site import PRESETS, write_site
from tests.detection.sites import farm, flags_of, read_records
from tests.engine.playing import any_event

NAMES = list("abcdefghij")
DEALT = ["0 ante 5", "1 ante 5", "0 deal 9T 9Y", "1 deal 5Y 7T"]


def recorded(play, seats):
    recorder = MovesRecorder()
    recorder.replay(play, seats)
    recorder.keep("t1")
    return recorder.moves(), pd.DataFrame(
        [{"seats": seats, "cash": False, "rounds": len(play.rounds)}]
    )


def logged(*rounds, stacks=(100, 100), variant="two-card", opening_bet=0):
    each = (seotda.LoggedRound(variant, stacks, events, opening_bet) for events in rounds)
    return recorded(LoggedPlay(tuple(each)), len(stacks))


def last_move(table):
    return read_move(table[0], 0, int(table[0].decisions["move"].iloc[-1]))


def test_a_short_stack_gives_up_only_what_it_could_win():
    lost = ["0 deal 2Y 6T", "1 deal 9Y 9T", "0 show 2Y", "1 show 9T", "0 raise 44", "1 call"]
    lost += ["0 deal 7T", "1 deal 5T", "0 check", "1 call"]
    short = ["0 deal 3G 8G", "1 deal 5Y 6Y", "0 show 3G", "1 show 5Y", "1 raise 80", "0 die"]
    table = recorded(RuledPlay(seotda.Rules(50, 1, 2), (lost, short)), 2)
    report = read_reported(*table, NAMES, 16, None)
    assert (report.cost, report.gain) == (6, 6)  # It could call 4 to win 10.
    assert "cost about 6 chips" in render(report.note)


def test_a_side_pot_is_priced_and_credited_by_its_own_contenders():
    deals = ["0 deal 9T 9Y", "1 deal 5Y 7T", "2 deal 3G 8G"]
    reading = last_move(
        logged([*deals, "2 bet 10", "0 bet 40", "1 bet 70", "0 die"], stacks=(100, 100, 10))
    )
    # Seat 2 has the main pot. Calling 30 would have won the side pot of 120 from seat 1.
    assert (reading.chance.value, reading.cost, reading.shares()) == (0, 90, {1: 1, 2: 0})


def test_a_raise_risks_only_what_a_rival_can_call():
    table = logged([*DEALT, "1 bet 95"], stacks=(8, 100))
    assert last_move(table).cost == pytest.approx(3, abs=0.5)  # The rival nearly always calls.
    assert not read_reported(*table, NAMES, 5, None).thrown


def test_a_rematch_is_read_with_its_own_cards():
    first = ["0 ante 5", "1 ante 5", "0 deal 4T 9T 2Y", "1 deal 1G 2T 5Y", "0 check", "1 check"]
    again = ["rematch", "0 deal 9T 9Y", "1 deal 5Y 7T", "1 bet 10", "0 die"]
    reading = last_move(logged([*first, *again], variant="three-card"))
    assert (reading.hand(0).name, reading.cost) == ("9-ttaeng", 20)


@pytest.mark.parametrize(
    ("variant", "own", "rival"),
    [
        ("two-card", "4Y", "7Y"),
        ("two-card", "4Y 9T", "1G 2Y"),
        ("three-card-pick", "1T 2T", "5Y 7Y"),
        ("three-card", "1T 2T", "5Y 7Y"),
    ],
)
def test_the_looked_up_chances_are_those_of_the_variant(variant, own, rival):
    decisions, _ = read_decisions(
        *logged([f"0 deal {own}", f"1 deal {rival}", "0 die"], variant=variant)
    )
    hand, other = seotda.parse_cards(own), seotda.parse_cards(rival)
    seems, truly = (seotda.win_chance(hand, [known], (), variant) for known in ((), other))
    assert (decisions.strength[0], decisions.ahead[0, 1]) == pytest.approx((seems, truly), abs=1e-4)


@pytest.mark.parametrize(
    "table",
    [
        logged([*DEALT, "1 bet 5", "0 timeout"]),
        logged([*DEALT, "1 bet 5", "0 call 0"], stacks=(5, 100)),
        logged([*DEALT, "0 call 0"], stacks=(100, 5)),
        logged([*DEALT[:3], "1 deal ? ?", "1 bet 5", "0 die"]),
        logged([*DEALT, "1 bet 5", "0 die"], variant="other"),
    ],
    ids=["timeout", "all in", "nobody to bet against", "unknown cards", "other"],
)
def test_what_was_no_choice_or_cannot_be_weighed_is_not_judged(table):
    move = int(table[0].decisions["move"].iloc[-1])
    report = read_reported(*table, NAMES, move, None)
    assert (report.account, report.cost, report.thrown) == ("a", 0, False)
    assert "not judged" in render(report.note)
    assert study_move(*table, move, None) is None


def test_dying_to_an_opening_bet_blames_no_bettor():
    report = read_reported(*logged([*DEALT, "0 die"], opening_bet=5), NAMES, 5, None)
    assert render(report.note).startswith("a died with 9-ttaeng rather than pay the opening bet")


def test_a_timeout_is_a_fold_and_the_first_is_a_quit_and_an_unlearned_variant_is_left_out():
    table = logged([*DEALT, "0 timeout"], [*DEALT, "0 timeout"], [*DEALT, "0 die"])
    decisions, inputs = read_decisions(*table)
    width, setting = inputs.values.shape[1], inputs.setting
    layers = [np.zeros((width, 5))], [np.zeros(5)]
    model = ChoiceNetwork(np.zeros(width), np.ones(width), *layers, np.zeros(0), setting[:1])
    assert pack(decisions, inputs, model)[1]["choice"].tolist() == [FOLD] * 3
    assert decisions.leaves.tolist() == [True, False, False]
    unlearned = read_decisions(*logged([*DEALT, "0 die"], variant="three-card"))
    assert len(pack(*unlearned, model)[1]) == 0


@pytest.mark.slow
@given(st.integers(2, 10), st.sampled_from(seotda.VARIANTS), st.integers(0, 10**6))
def test_any_valid_log_gives_finite_figures_and_words(seats, variant, seed):
    chance, table, rounds = random.Random(seed), seotda.LoggedTable(seats), []
    for _ in range(3):
        stacks = [chance.choice([None, 0, 5, 60, 200, 10**15]) for _ in range(seats)]
        rounds.append(seotda.LoggedRound(variant, stacks, [], chance.choice([0, 0, 2])))
        table.start_round(rounds[-1])
        for event in (any_event(chance, seats) for _ in range(chance.randrange(60))):
            with suppress(seotda.SeotdaError):
                table.apply(event.replace("?", "1G"))
                rounds[-1].events.append(event.replace("?", "1G"))
        table.end_round()
    moves, terms = recorded(LoggedPlay(tuple(rounds)), seats)
    with np.errstate(all="raise", under="ignore"):
        decisions, inputs = read_decisions(moves, terms)
    assert np.isfinite(inputs.values).all()
    assert all(np.isfinite(getattr(decisions, field.name)).all() for field in fields(decisions))
    for move in decisions.move[-2:].tolist():
        reading = read_move(moves, 0, move)
        assert abs(reading.cost) <= reading.pot + 2 * max(reading.spent, reading.owed) + 1e-6
        assert render(move_note(reading, NAMES, reading.live[0], None))


def test_a_new_variant_is_learned_without_waiting_for_the_site_to_grow():
    def learned(old, new):
        count = old + new
        tables = pd.DataFrame(
            {"table_id": range(count), "variants": [None] * old + ["two-card"] * new}
        )
        tables = tables.assign(rated=True, cash=False, batch=1, rounds=1, unjudged=0)
        seats = pd.DataFrame({"account": range(2 * count), "address": None, "device": None})
        seats = seats.assign(table=seats.index // 2, rank=1, net=0)
        choose_training_pool(
            site := SiteArrays(tables.assign(row=tables.index + 1), seats, pd.Series(dtype=float))
        )
        return len(site.training_pool)

    assert [learned(10_000, new) for new in (20, 64, 127, 128)] == [10_000, 10_064, 10_064, 10_128]


@pytest.mark.slow
def test_hands_thrown_at_unrated_cash_tables_are_found_and_told_in_chips(tmp_path):
    plan = replace(PRESETS["club"], variant="two-card", cash=True, families=("blatant",), cheats=2)
    site = write_site(replace(plan, tables=600), tmp_path)
    records, truth = read_records(site.tables_path), json.loads(site.truth_path.read_bytes())
    assert max(len(record["seats"]) for record in records) > seotda.MAX_SEATS
    flags = [flag for flag in flags_of(tmp_path, records) if flag["kind"] != "multi_account"]
    assert sorted(sorted(flag["accounts"]) for flag in flags) == sorted(
        sorted(group["accounts"]) for group in truth["cheats"]
    )
    for flag in flags:
        net = {}
        for record in (record for record in records if record["table_id"] in flag["tables"]):
            rounds = [seotda.LoggedRound(**each) for each in record["rounds"]]
            table = seotda.replay_logged(len(record["seats"]), rounds)
            for seat, won in zip(record["seats"], table.net, strict=True):
                net[seat["account"]] = net.get(seat["account"], 0) + won
        assert flag["harm"]["chip_gains"] == {name: net[name] for name in flag["accounts"]}
        assert flag["harm"]["gains"] == {}
        assert flag["summary"].endswith(f"won {net[flag['beneficiary']]:,} chips there.")


def test_tables_whose_cards_are_unknown_are_judged_by_their_results(club, tmp_path):
    blind = {"variant": "other", "stacks": [9, 9], "events": ["1 ante 5", "1 die", "0 win 5"]}
    flags = flags_of(tmp_path, [*club.records[:300], *farm(each=10, rounds=[blind])])
    [flag] = [flag for flag in flags if flag["beneficiary"] == "boss"]
    assert not flag["moves_checked"]
