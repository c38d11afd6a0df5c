import shutil
from unittest.mock import Mock

import pytest

from fairplay.pipeline import move_cache as batches
from fairplay.pipeline.importing import importer
from fairplay.pipeline.move_cache import load_batches
from fairplay.store.frames import read_site
from tests.support import ROUND, broken_table, import_records, played_table, results_table

SHORT = [[*ROUND[:4], "0 die"]]  # One decision, where the whole round has five.


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(importer, "CHUNK_RECORDS", 4)
    monkeypatch.setattr(batches, "_FEW_TABLES", 1)


def decisions(workspace, tables=None):
    """How many decisions each table has, as (table_id, count) in order of id."""
    tables = read_site(workspace.db)[0] if tables is None else tables
    return sorted(
        (moves.table_ids[table], count)
        for moves in load_batches(workspace, tables)
        for table, count in moves.decisions["table"].value_counts().items()
    )


@pytest.mark.slow
def test_exactly_the_stored_tables_with_moves_are_loaded(workspace):
    records = [
        *(played_table("a"), played_table("a", rounds=SHORT), broken_table("b")),
        *(played_table("c", rounds=SHORT), results_table("d"), played_table("a")),
        *(played_table("e", [{"account": "ann", "rank": 1}, "bo"]), played_table("f")),
    ]
    import_records(workspace, records, results_fallback=True)
    assert decisions(workspace) == [("a", 5), ("c", 1), ("f", 5)]
    tables = read_site(workspace.db)[0]
    assert decisions(workspace, tables[tables["table_id"].isin(["c", "d"])]) == [("c", 1)]
    assert decisions(workspace, tables[:0]) == []


def test_a_replaced_table_has_its_new_moves_but_an_earlier_snapshot_keeps_the_old(workspace):
    import_records(workspace, [played_table("a"), played_table("b")])
    earlier = read_site(workspace.db)[0]
    twice = [played_table("a", rated=False), played_table("a", rounds=SHORT)]
    import_records(workspace, twice, replace=True)
    for _ in ("from the cache", "rebuilt"):
        assert decisions(workspace) == [("a", 1), ("b", 5)]
        assert decisions(workspace, earlier) == [("a", 5), ("b", 5)]
        shutil.rmtree(workspace.home / "cache")


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage",
    [
        lambda path, other: path.unlink(),
        lambda path, other: path.write_bytes(b""),
        lambda path, other: path.write_bytes(path.read_bytes()[:-100]),
        lambda path, other: path.write_bytes(path.read_bytes()[::-1]),
        lambda path, other: path.write_bytes(other.read_bytes()),
    ],
    ids=["missing", "empty", "cut", "garbled", "swapped"],
)
def test_a_damaged_cache_is_rebuilt_as_it_was(sqlite_workspace, damage):
    import_records(sqlite_workspace, [played_table(f"t{number}") for number in range(6)])
    expected = decisions(sqlite_workspace)
    path, other = (sqlite_workspace.home / "cache").glob("moves/*")
    whole = path.read_bytes()
    damage(path, other)
    assert decisions(sqlite_workspace) == expected
    assert path.read_bytes() == whole


def test_a_table_is_replayed_again_only_for_a_new_version_of_the_rows(
    sqlite_workspace, monkeypatch
):
    import_records(sqlite_workspace, [played_table("a")])
    replay = Mock(wraps=batches._replay)
    monkeypatch.setattr(batches, "_replay", replay)
    assert (decisions(sqlite_workspace), replay.call_count) == ([("a", 5)], 0)
    monkeypatch.setattr(batches.keys, "MOVES", batches.keys.MOVES + 1)
    assert (decisions(sqlite_workspace), replay.call_count) == ([("a", 5)], 1)
