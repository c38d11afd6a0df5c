import gzip
import json
import unicodedata

import pytest

from fairplay.moderation.cases.cited_moves import read_reported_move, study_stored_move
from fairplay.store.frames import read_site
from fairplay.store.tables import read_table
from tests.records.reading import replay_one
from tests.support import import_records, minute, played_table, write_records

EVENTS = [
    "0 ante 5",
    "1 ante 5",
    "0 deal 9T 9Y",
    "1 deal 5Y 7T",
    "0 하프 5",
    "1 콜",
    "0 win 19",
    "rake 1",
]
ROUND = {"variant": "two-card", "stacks": [300, 200, None], "events": EVENTS}


def logged(each=(), seats=({}, {}, {}), **fields):
    seated = [{"account": f"p{at}"} | seat for at, seat in enumerate(seats)]
    rounds = [ROUND | dict(each)]
    return {"table_id": "c1", "ended_at": minute(0), "seats": seated, "rounds": rounds} | fields


def ruled(*seats, **fields):
    return played_table(
        accounts=[{"account": f"p{at}"} | s for at, s in enumerate(seats)], **fields
    )


def test_logged_rounds_give_chips_net_and_places():
    record, outcome, _ = replay_one(logged(game="room 7"))
    assert (outcome.chips, outcome.net) == ([309, 190, None], [9, -10, 0])
    assert (record.game, [seat.rank for seat in record.seats]) == ("room 7", [1, 3, 2])


def test_a_logs_own_ranks_are_believed():
    record = replay_one(logged(seats=[{"rank": 5}, {"rank": 2}, {"rank": 5}])).record
    assert [seat.rank for seat in record.seats] == [2, 1, 2]


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (logged({"variant": None}), "round 1: variant is missing"),
        (logged({"variant": "holdem"}), "round 1: variant must be one of"),
        (logged({"stacks": {"0": 5}}), "round 1: stacks must be a list"),
        (logged({"stacks": [300, 200]}), "round 1 has 2 stacks for 3 seats"),
        *(
            (logged({"stacks": [300, stack, None]}), "round 1: a stack must be a whole number")
            for stack in (-1, 2.5, "200", True, 10**15 + 1, float("nan"), [])
        ),
        (logged({"opening_bet": "5"}), "round 1: opening_bet must be a whole number"),
        (logged({"events": "0 die"}), "round 1: events must be a list"),
        (logged({"events": ["0 check"] * 100_001}), "at most 100,000 events"),
        (logged(rounds=[ROUND, EVENTS]), "round 2 must be an object"),
        (logged(rules={"chips": 5, "ante": 1, "rounds": 1}), "logged rounds take no rules"),
        (logged(cash="yes"), "cash must be true or false"),
        (logged(seats=[{}] * 11), "2 to 10 seats, not 11"),
        (logged(seats=[{"rank": 2}, {}, {}]), "seat 0 has rank 2, but the moves give place 1"),
        (logged(seats=[{}, {"final_chips": 200}, {}]), "final_chips 200, but the moves give 190"),
        (ruled({"final_chips": 44}, {"final_chips": 55}), "final_chips 55, but the moves give 56"),
        (ruled({"final_chips": "44"}, {}), "seat 0: final_chips must be a whole number"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_record_is_refused_with_its_cause(record, reason):
    text = json.dumps(record, separators=(",", ":"))
    assert reason in replay_one(text).error.reason


@pytest.mark.parametrize(
    ("record", "says"),
    [
        (ruled({}, {}, rules={"chips": 50, "ante": 1, "rounds": 1, "rake": 5}), "rules has 'rake'"),
        (ruled({"chips": 80}, {"chips": 20}), "chips on a seat is ignored"),
    ],
)
def test_what_the_rule_book_ignores_earns_a_warning_that_points_to_logged_rounds(record, says):
    [(_, warning)] = replay_one(record).record.warnings
    assert says in warning
    assert "docs/reference/logged-rounds.md" in warning


def test_right_final_chips_pass_in_silence():
    record, _, error = replay_one(ruled({"final_chips": 44}, {"final_chips": 56.0}, game="spring"))
    assert (error, record.warnings) == (None, ())


def test_a_stored_log_comes_back_whole_and_is_unchanged_however_it_is_written(workspace):
    first = logged(cash=True, rated=False)
    assert import_records(workspace, [first]).stored == 1
    stored = read_table(workspace.db, "c1")
    assert (stored.play, stored.cash) == (replay_one(first).record.play, True)
    tables, seats = read_site(workspace.db)
    assert tables.loc[0, ["cash", "variants", "rounds"]].tolist() == [True, "two-card", 1]
    assert seats["net"].tolist() == [9, -10, 0]

    decomposed = [unicodedata.normalize("NFD", event) for event in EVENTS]
    same = {"events": decomposed, "stacks": [300.0, 200.0, None], "opening_bet": 0}
    again = [first, logged(same, cash=True, rated=False), logged(rated=False)]
    report = import_records(workspace, again)
    assert (report.unchanged, report.quarantined) == (2, 1)


@pytest.mark.slow
@pytest.mark.parametrize("results_fallback", [False, True])
def test_wrong_final_chips_are_not_taken_for_the_table_that_is_stored(workspace, results_fallback):
    import_records(workspace, [ruled({"rank": 2}, {"rank": 1})])
    raked = ruled({"rank": 2, "final_chips": 44}, {"rank": 1, "final_chips": 55})
    report = import_records(workspace, [raked], results_fallback=results_fallback)
    assert (report.unchanged, report.quarantined) == (0, 1)


def test_the_moves_of_a_table_kept_for_its_results_are_not_priced(workspace):
    raked = ruled({"rank": 2, "final_chips": 44}, {"rank": 1, "final_chips": 55})
    import_records(workspace, [raked, played_table("t2")], results_fallback=True)
    for read in read_reported_move, study_stored_move:
        assert (read(workspace, "t1", 5), bool(read(workspace, "t2", 5))) == (None, True)


@pytest.mark.slow
def test_a_table_kept_for_its_results_replays_from_the_store_as_from_its_file(fairplay, tmp_path):
    raked = ruled({"rank": 2, "final_chips": 44}, {"rank": 1, "final_chips": 55})
    fairplay("import", write_records(tmp_path / "raked", [raked]), "--results-fallback")
    said = fairplay("replay", "--table", "t1", status=3).stdout
    assert "Invalid record: seat 1 has final_chips 55, but the moves give 56" in said


def test_another_servers_tables_replay_to_its_own_counts(fairplay, shared):
    folder = shared / "data" / "outside"
    with gzip.open(folder / "expected.jsonl.gz") as file:
        expected = list(map(json.loads, file))
    rows = fairplay.json("replay", folder / "tables.jsonl.gz")
    assert len(expected) == 9021
    assert [{key: row[key] for key in expected[0]} for row in rows] == expected
