import gzip
import json

import pytest

from tests.support import (
    ROUND,
    broken_table,
    json_lines,
    played_table,
    results_table,
    write_records,
)


def test_replay_agrees_with_the_conformance_records(fairplay, shared):
    folder = shared / "data" / "conformance"
    rows = fairplay.json("replay", folder / "tables.jsonl.gz", status=3)
    assert all(row["valid"] or row.pop("reason") for row in rows)
    with gzip.open(folder / "expected.jsonl.gz") as expected:
        assert rows == [json.loads(line) for line in expected]


def test_each_record_is_listed_and_nothing_is_stored(fairplay, tmp_path):
    path = write_records(tmp_path / "in", [played_table(), results_table(), broken_table(), "{"])
    rows = fairplay.json("replay", path, status=3)
    assert [bool(row.pop("reason", None)) for row in rows] == [False, False, True, True]
    assert rows == [
        {"table_id": "t1", "valid": True, "chips": [44, 56], "ranks": [2, 1]},
        {"table_id": "t1", "valid": True, "chips": None, "ranks": [1, 2]},
        {"table_id": "t1", "valid": False, "move": 5},
        {"table_id": None, "valid": False, "move": None},
    ]
    assert "44, 56" in fairplay("replay", path, status=3).stdout
    assert not fairplay.home.exists()


@pytest.mark.slow
def test_one_table_is_told_move_by_move_from_a_file_or_the_store(fairplay, tmp_path):
    record = played_table("t1", [{"account": "ann", "name": "민준"}, "bo"])
    told = fairplay("replay", "-", stdin=json.dumps(record, indent=2)).stdout
    lines = [" ".join(line.split()) for line in told.splitlines()]
    assert "10 ann (민준) raises to 2 2Y 6T 5Y 8-kkeut (8끗) 0% 1.9 10 44" in lines
    assert "11 bo calls 2 9Y 9T 8Y 9-ttaeng (9땡) 100% 12 44" in lines
    assert "bo takes the pot of 12." in lines
    assert lines[-2:] == ["1 1 bo 56", "2 0 ann (민준) 44"]
    path = write_records(tmp_path / "in", [results_table("t0"), record])
    assert fairplay("replay", path, "--table", "t1").stdout == told
    fairplay("import", path)
    assert fairplay("replay", "--table", "t1").stdout == told
    assert "Results only" in fairplay("replay", "--table", "t0").stdout


@pytest.mark.slow
def test_an_invalid_table_is_told_up_to_its_bad_move(fairplay):
    record = played_table(rounds=[[*ROUND[:6], "0 check", *ROUND[7:]]])
    *_, last_move, _, verdict = fairplay(
        "replay", "-", stdin=json_lines([record]), status=3
    ).stdout.splitlines()
    assert last_move.split()[:3] == ["6", "bo", "raises"]
    assert verdict.startswith("Invalid record: move 7: seat 0 may not check")


@pytest.mark.slow
def test_a_table_that_is_not_there_is_a_failure(fairplay, tmp_path):
    path = write_records(tmp_path / "in", [played_table()])
    assert "holds no table 'x'" in fairplay("replay", path, "--table", "x", status=1).stderr
    assert "holds no Fairplay database" in fairplay("replay", "--table", "x", status=1).stderr
    fairplay("import", path)
    assert "no table 'x' is stored" in fairplay("replay", "--table", "x", status=1).stderr
    assert fairplay("replay", "absent", "--format", "json", status=1).stdout == ""


def test_a_file_that_breaks_off_still_gives_valid_json(fairplay, tmp_path):
    text = json_lines(map(results_table, range(3)))
    (tmp_path / "in").write_bytes(gzip.compress(text.encode())[:-8])
    assert len(fairplay.json("replay", "in", status=1)) == 3
