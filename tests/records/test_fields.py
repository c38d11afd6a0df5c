import json
import pickle
import unicodedata

import pytest

from fairplay.records.record import InvalidRecordError
from tests.records.reading import replay_one
from tests.support import ROUND, broken_table, minute, played_table, results_table


def seated(**fields):
    return results_table(accounts=[{"account": "ann"} | fields, "bo"])


def test_null_is_absent_and_unknown_fields_are_ignored():
    noisy = results_table(game=None, rated=None, started_at=None, rules=None, lobby={"x": 1})
    record = replay_one(noisy).record
    assert record == replay_one(results_table()).record
    assert (record.game, record.rated, record.started_at) == ("seotda", True, None)


def test_ids_are_text_in_nfc():
    accounts = [7, "007", "NA", "null", unicodedata.normalize("NFD", "민준"), 10**30]
    record = replay_one(results_table(12, accounts)).record
    assert record.table_id == "12"
    assert [seat.account for seat in record.seats] == [
        "7",
        "007",
        "NA",
        "null",
        "민준",
        str(10**30),
    ]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (results_table(None), "table_id is missing"),
        (results_table(""), "table_id must be text that is not empty"),
        (results_table(True), "not true"),
        (results_table(1.0), "not 1.0"),
        (results_table("t\0"), "NUL"),
        (results_table("t\ud83d"), "broken character"),
        (results_table("t" * 513), "longer than 512"),
        (results_table(ended_at=None), "ended_at is missing"),
        (results_table(ended_at=1772366400), "ended_at must be a time"),
        (results_table(started_at="soon"), "started_at 'soon' is not a time"),
        (results_table(rated="false"), "rated must be true or false"),
        (results_table(rated=0), "rated must be true or false"),
        (results_table(game=""), "game must be text"),
        (results_table(seats={}), "seats must be a list"),
        (results_table(seats=["ann", "bo"]), "seat 0: a seat must be a JSON object"),
        (results_table(accounts=["ann"]), "two or more seats, not 1"),
        (results_table(accounts=[7, "7"]), "seat 1: account '7' has two seats"),
        (results_table(accounts=["é", "e\u0301"]), "has two seats"),
        (seated(rank=None), "seat 0: rank is missing"),
        *((seated(rank=rank), "rank must be") for rank in (0, -1, 1.5, True, "1", float("inf"))),
        (played_table(rules=None), "rules is missing"),
        (played_table(rounds=None), "rounds is missing"),
        (played_table(rules=[50, 1, 1]), "rules must be an object"),
        (played_table(rules={"chips": 10**9 + 1, "ante": 1, "rounds": 1}), "rules.chips"),
        (played_table(rounds=list(ROUND)), "a list of events for each round"),
        (played_table(accounts="abcdefg"), "2 to 6 seats"),
        (broken_table(ended_at=None), "ended_at is missing"),
        ('{"table_id": "a", "table_id": "b"}', "two different values"),
        ('{"table_id": "a"', "not valid JSON"),
        ('{"table_id": ' + "[" * 100_000, "nested too deeply"),
        ('{"table_id": ' + "9" * 5000 + "}", "too many digits"),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, str) else "",
)
def test_a_wrong_shape_is_refused_with_its_reason_and_no_move(record, reason):
    error = replay_one(record).error
    assert reason in error.reason
    assert error.move is None


@pytest.mark.parametrize("event", ["1 check", "0  check", 7, None, ["0 check"]])
def test_a_bad_event_is_refused_with_its_move(event):
    error = replay_one(played_table(rounds=[[*ROUND[:4], event]])).error
    assert (error.table_id, error.move) == ("t1", 5)


def test_a_repeated_key_matters_only_where_it_is_read_and_differs():
    text = '{"x": 1, "x": 2, "table_id": "t1", ' + json.dumps(results_table())[1:]
    assert replay_one(text) == replay_one(results_table())


def test_without_moves_only_the_order_of_ranks_counts():
    seats = [
        {"account": name, "rank": rank}
        for name, rank in zip("abcd", (1, 1.0, 2, 10**40), strict=True)
    ]
    ranks = [seat.rank for seat in replay_one(results_table(seats=seats)).record.seats]
    assert ranks == [1, 1, 3, 4]


@pytest.mark.parametrize(("rank", "valid"), [(None, True), (2, True), (1, False), (3, False)])
def test_with_moves_a_given_rank_must_be_the_exact_place(rank, valid):
    result = replay_one(played_table(accounts=[{"account": "ann", "rank": rank}, "bo"]))
    assert (result.error is None) == valid
    assert (result.outcome and result.outcome.chips) == ([44, 56] if valid else None)


@pytest.mark.parametrize("ip", ["unknown", "198.51.100.0/24", "198.51.100", 3325256711, {}])
def test_an_unreadable_ip_is_absent_with_a_warning(ip):
    record = replay_one(seated(ip=ip)).record
    assert record.seats[0].ip is None
    assert record.warnings == (("unread_ip", "the ip of 'ann' cannot be read; counted as absent"),)


def test_whole_numbers_may_be_written_as_floats():
    floats = played_table(rules={"chips": 50.0, "ante": 1.0, "rounds": 1.0})
    assert replay_one(floats) == replay_one(played_table())
    assert type(replay_one(floats).record.play.rules.chips) is int
    assert replay_one(played_table(rules={"chips": 50.5, "ante": 1, "rounds": 1})).error


def test_a_player_cannot_spoil_a_record_by_the_choice_of_a_name():
    seat = replay_one(seated(name="a\0b\ud83d", device="")).record.seats[0]
    assert (seat.name, seat.device) == ("a\ufffdb\ufffd", None)


def test_a_start_after_the_end_is_kept_with_a_warning():
    [(_, warning)] = replay_one(results_table(started_at=minute(5))).record.warnings
    assert "started_at is later" in warning


@pytest.mark.parametrize("address", ["198.51.100.7", "2001:db8::9", "2001:db8:1:2:3:4:5:6"])
def test_a_reason_never_quotes_an_address(address):
    assert replay_one(seated(rank=address)).error.reason.endswith("not '[address]'")


def test_an_error_can_come_back_from_a_worker():
    error = pickle.loads(pickle.dumps(InvalidRecordError("time", "wrong", "t1", 5, 9)))
    assert (str(error), error.table_id, error.line) == ("move 5: wrong", "t1", 9)
