"""Input on both sides of each stated limit."""

import gzip
import json

import pytest

from fairplay.records import limits
from fairplay.records.record import SourceError
from tests.records.reading import replay_bytes, replay_one, results_of
from tests.support import played_table, results_table


@pytest.mark.slow
@pytest.mark.parametrize("excess", [0, 1])
def test_seats(excess):
    accounts = range(limits.MAX_SEATS + excess)
    text = "table_id,ended_at,account,rank\n" + "".join(f"t,2026-03-01,{a},1\n" for a in accounts)
    for result in (replay_one(results_table(accounts=accounts)), *replay_bytes(text)):
        assert ("at most 2,000 seats" in str(result.error)) if excess else result.record


@pytest.mark.parametrize("excess", [0, 1])
def test_events(excess):
    error = replay_one(played_table(rounds=[["0 die"] * (limits.MAX_EVENTS + excess)])).error
    assert error.move == (None if excess else 1)
    assert ("at most 100,000 events" in error.reason) == bool(excess)


@pytest.mark.parametrize("excess", [0, 1])
def test_nesting_counts_brackets_outside_of_text(excess):
    depth = limits.MAX_NESTING - 1 + excess
    record = results_table(deep=json.loads("[" * depth + "]" * depth), note='"' + "[" * 500)
    result = replay_one(record)
    assert ("nested too deeply" in str(result.error)) if excess else result.record


@pytest.mark.parametrize("filling", [b"\n", b"\r", b" ", b"\0", b"[", b",\n", b"{},"])
@pytest.mark.parametrize("start", [b"{}\n", b"[{},", b"date,winner,loser\n"])
def test_a_gzip_bomb_is_refused(monkeypatch, start, filling):
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "GZIP_FREE_SKIPPED_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "GZIP_FREE_LINES", 1000)
    monkeypatch.setattr(limits, "GZIP_LINES_PER_BYTE", 0.1)
    bomb = gzip.compress(start) + gzip.compress(filling * (4 << 20)) * 1000
    with pytest.raises(SourceError, match=r"gzip bomb|far too large"):
        replay_bytes(bomb)


@pytest.mark.slow
def test_a_long_line_in_a_gzip_costs_only_itself():
    line = gzip.compress(b"x" * (1 << 20)) * 60 + gzip.compress(b"\n")
    long, good = results_of(line + gzip.compress(json.dumps(results_table()).encode()))
    assert (long, good[1]) == ("the record is over 1 MiB", {"ann": 1, "bo": 2})


@pytest.mark.parametrize("excess", [0, 1])
def test_lines_in_one_quoted_cell(excess):
    note = "x\n" * (limits.MAX_LINES_OF_A_ROW - 1 + excess)
    first = results_of(f'date,winner,loser,note\n2026-03-01,a,b,"{note}"\n')[0]
    assert ("never closed" in first) == bool(excess)
