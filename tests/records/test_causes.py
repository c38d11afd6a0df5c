import gzip
import json
from importlib import import_module
from itertools import chain
from typing import get_args

import pytest

from fairplay.core.messages.catalog import read_words, render
from fairplay.records.causes import HOUSE_RULES, RefusalCode, WarningCode
from fairplay.records.checking import fallback_cause
from fairplay.records.summary import Summary, house_rules_hint, merged, title_of_discrepancy
from seotda._discrepancies import _kind_of_hand
from seotda._hands import STRENGTHS
from tests.records.reading import replay_bytes, replay_one
from tests.support import ROUND, json_lines, minute, played_table, results_table

NAMED = {key.removeprefix("cause.") for key in read_words("causes_en") if key.startswith("cause.")}
MIGRATION = import_module("fairplay.store.migrations.versions.0012_cause_codes")
DEALT = "0 ante 5", "1 ante 5", "0 deal 1G 2Y", "1 deal 3G 4Y"
SHEET = "table_id,ended_at,account,rank\n"
LONG = "x" * 70


def ruled(at, *events):
    return played_table(rounds=[[*ROUND[:at], *events]])


def logged(*events, **fields):
    round = {"variant": "two-card", "stacks": [50, 50], "events": events} | fields
    return played_table(rules=None, rounds=[round])


def seated(**fields):
    return played_table(accounts=[{"account": "ann"} | fields, "bo"])


REFUSED = {
    "out_of_turn": [ruled(4, "1 check"), ruled(5, "0 die")],
    "card_count": [ruled(0, "0 deal 2Y"), ruled(7, "0 check"), ruled(7)],
    "showing": [ruled(2, "0 check"), ruled(2, "0 deal 5Y"), ruled(4, "0 show 6T")],
    "out_of_place": [ruled(5, "0 deal 5Y"), ruled(11, "0 check")],
    "passing": [ruled(4, "0 call"), ruled(5, "1 check")],
    "raise_size": [ruled(6, "0 raise 2"), ruled(4, "0 raise 99")],
    "unknown_verb": [ruled(4, text) for text in ("0 하프 3", "", f"0 {LONG}", 'it\'s "so"')],
    "seat_count": [played_table(accounts="abcdefg")],
    "round_count": [played_table(rounds=[ROUND, ROUND]), played_table(rounds=[])],
    "cut_short": [ruled(5)],
    "rank": [seated(rank=1), seated(rank=10**70)],
    "final_chips": [seated(final_chips=1)],
    "rules": [played_table(rules={"chips": 50, "ante": 0}), played_table(rules=None)],
    "card_twice": [ruled(1, "1 deal 2Y 9T"), ruled(0, "0 deal 2Y 2Y"), logged(*DEALT[2:3] * 2)],
    "card_not_held": [ruled(2, "0 show 1G"), logged(*DEALT, "0 pick 5Y 6Y")],
    "unknown_card": [ruled(0, "0 deal 11G 2Y"), logged("0 deal '")],
    "logged_verb": [logged("0 fold"), logged(f"0 {LONG}")],
    "logged_event": [logged(""), logged("0 bet"), logged("check"), logged(7), ruled(0, [LONG])],
    "too_many_cards": [logged(*DEALT, "0 deal 5Y")],
    "no_stack": [logged("2 ante 5"), logged("0 pay 2 5")],
    "not_in_round": [logged(*DEALT, "0 die", "0 bet 5")],
    "overspent": [logged("0 ante 51")],
    "low_raise": [logged(*DEALT, "0 bet 5", "1 raise 5")],
    "overdrawn": [logged(*DEALT, "0 win 11"), logged(*DEALT, "rake 11")],
    "stacks": [logged(stacks=[1]), logged(stacks=[1, -1]), logged(stacks=None)],
    "variant": [logged(variant="poker"), logged(variant=None)],
    "mixed_forms": [logged() | {"rules": {}}, logged() | {"rounds": [*logged()["rounds"], []]}],
    "too_large": [
        results_table("x" * 600),
        results_table(accounts=map(str, range(2001))),
        logged() | {"seats": [{"account": n} for n in range(11)]},
        '{"a": ' + "[" * 300,
        '{"a": ' + "1" * 5000 + "}",
        '{"a": [' + "1," * (1 << 20) + "1]}",
    ],
    "encoding": [results_table("\0")],
    "not_json": ['{"table_id": ', "[1]"],
    "bad_row": [f"{SHEET}t,2026-03-01,a,1,more", f'{SHEET}t,2026-03-01,"a,1'],
    "rows_disagree": [f"{SHEET}t,2026-03-01,a,1\nt,2026-03-02,b,2"],
    "seated_twice": [results_table(accounts=[LONG, LONG])],
    "too_few_seats": [results_table(accounts=["ann"])],
    "time": [results_table(ended_at=at) for at in ("soon", 7, "2026-02-30", "01/03/2026")],
    "no_result": [
        results_table(accounts=[{"account": "ann", "rank": None}, "bo"]),
        "date,player1,score1,player2,score2\n2026-03-01,a,many,b,1",
        "date,player1,score1,player2,score2\n2026-03-01,a,,b,1",
    ],
    "missing_field": [results_table(None), results_table(ended_at=None), played_table(rounds=None)],
    "wrong_value": [
        *(seated(rank=0), seated(final_chips=-1), played_table(rules=7)),
        *(results_table(rated="so"), results_table(seats=[7]), played_table(rounds=[7])),
        *(logged(opening_bet=-1), logged() | {"cash": 7}),
    ],
}


def causes_of(record):
    is_sheet = isinstance(record, str) and record[0].isalpha()
    text = record if is_sheet else json_lines([results_table(), record])
    return [each.error.cause for each in replay_bytes(text) if each.error]


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_has_its_cause(cause):
    assert [causes_of(record) for record in REFUSED[cause]] == [[cause]] * len(REFUSED[cause])


@pytest.mark.parametrize(
    ("reason", "cause"),
    [
        ("only 'seotda' has rules and rounds, not 'season-2'", "game"),
        ("the moves query, round 3, step 14: seat 2 pays 9, but has only 4", "overspent"),
        ("the moves query, round 'a: b', step 1.5: round must be a number, not 'a'", "wrong_value"),
        ("the moves query, round 3: 2 stacks for 3 seats", "stacks"),
        ("the moves query, round 1, step 2: the step is given twice, so the", "step_twice"),
        ("seat 3 juggles", "other"),
        ("seats must be numbered from 0 with no gap; 1 is due", "seat_numbers"),
    ],
)
def test_the_migration_finds_the_cause_of_a_stored_reason(reason, cause):
    assert MIGRATION.cause_of(reason) == cause


def test_what_a_record_says_cannot_choose_its_cause():
    for text in "conflict: ", "x' is not one of the 20 cards", "seat 0 has rank 1, but":
        assert causes_of(ruled(4, text)) == ["unknown_verb"]
        assert causes_of(results_table(accounts=[text, text])) == ["seated_twice"]


def test_the_conformance_refusals_come_to_a_few_named_causes(shared):
    data = gzip.decompress((shared / "data" / "conformance" / "tables.jsonl.gz").read_bytes())
    errors = [each.error for each in replay_bytes(data) if each.error]
    found = [error.cause for error in errors]
    assert found == [MIGRATION.cause_of(error.reason) for error in errors]
    assert (len(found), len(set(found)), set(found) - NAMED) == (877, 15, set())


def test_any_one_wrong_value_gives_a_named_cause():
    odd = [None, -1, 1.5, True, "", "a'\"\n", LONG, "0 die", "\ud800", "1.2.3.4", [], [7], {}]

    def changed(value):
        yield from odd
        if isinstance(value, dict):
            for key in value:
                yield from (value | {key: new} for new in changed(value[key]))
        elif isinstance(value, list):
            for at, old in enumerate(value):
                yield from ([*value[:at], new, *value[at + 1 :]] for new in changed(old))

    full = seated(rank=2, name="A", final_chips=44) | {"game": "g", "started_at": minute(0)}
    records = json.loads(json.dumps([full, logged(*DEALT, "0 bet 5", "1 die", opening_bet=0)]))
    text = json_lines(map(json.dumps, chain(records, *map(changed, records))))
    faults = {each.error.fault for each in replay_bytes(text) if each.error}
    assert len(faults) > 150
    assert [fault for fault in faults if fault.cause not in NAMED] == []


def test_every_cause_and_every_sort_of_hand_has_words():
    codes = {*get_args(RefusalCode), *get_args(WarningCode)}
    assert codes | {"source", "game", "other"} == NAMED > HOUSE_RULES
    sorts = {_kind_of_hand(*hand) for hands in STRENGTHS.values() for hand in hands.items()}
    assert {sort for sort in sorts if f"hand.{sort}" not in read_words("causes_ko")} == {
        *("3+7", "4+7", "4+9")
    }


def test_only_the_rule_books_refusals_point_to_logged_rounds():
    summary = Summary()
    for record in REFUSED["overspent"] + REFUSED["logged_verb"] + REFUSED["time"]:
        summary.refuse("f", 1, "t", None, replay_one(record).error.fault)
    assert house_rules_hint(summary.refusals) is None
    for record in REFUSED["out_of_turn"] + REFUSED["seat_count"]:
        summary.refuse("f", 1, "t", None, replay_one(record).error.fault)
    assert render(house_rules_hint(summary.refusals)).startswith("3 of these look like")


def test_a_rare_ignored_key_is_not_hidden_and_endless_ones_are_not_listed():
    summary = Summary()
    for line, key in enumerate(["note"] * 50 + ["rake", "198.51.100.7", *map(str, range(90))], 1):
        record = played_table(rules=played_table()["rules"] | {key: 1})
        summary.warn("f", line, "t", *replay_one(record).record.warnings)
    found = [(each.count, each.reason.split("'")[1]) for each in summary.warnings]
    assert found[:4] == [(84, "6"), (50, "note"), (1, "rake"), (1, "[address]")]
    assert len(found) == 10
    assert sum(each.count for each in merged(summary.warnings * 2)) == 284


def test_discrepancies_are_grouped_and_worded():
    summary = Summary()
    upset = logged("0 ante 5", "1 ante 5", "0 deal 4Y 9Y", "1 deal 1G 2Y", "1 win 10")
    lower = logged("0 ante 5", "1 ante 5", "0 deal 2Y 6Y", "1 deal 2T 5Y", "1 win 7")
    for number, record in enumerate([lower, upset, upset, lower, upset]):
        summary.note(f"t{number}", replay_one(record).outcome.discrepancies)
    found = [(render(title_of_discrepancy(d)), d.count, d.table_id) for d in summary.discrepancies]
    assert found == [
        ("4+9 against ali: paid the ali", 3, "t1"),
        ("kkeut against kkeut: paid the one that we rank lower", 2, "t0"),
        ("Chips were left in the pot: 6 in all", 2, "t0"),
    ]
    korean = render(title_of_discrepancy(summary.discrepancies[0]), "ko")
    assert korean == "4+9 대 알리: 알리 쪽에 지급"


def test_the_cause_of_a_results_only_fallback_is_found_by_replaying():
    assert fallback_cause(replay_one(ruled(4, "1 check")).record) == "out_of_turn"
    # A stored table has lost its final_chips, so its moves replay.
    assert fallback_cause(replay_one(played_table()).record) == "final_chips"
