"""Whatever a scan remembers, it finds what a scan that remembers nothing would."""

import os
import shutil
import sys
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock

import pytest

import fairplay as package
from fairplay.core.errors import FairplayError
from fairplay.core.settings import DetectSettings, RatingSettings
from fairplay.detection import priors
from fairplay.detection.collusion import side_tests
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.move_cache import load_batches
from fairplay.pipeline.scan.stages import run_scan
from fairplay.records.moves import MovesRecorder
from fairplay.store.cache import decision_store
from fairplay.store.frames import read_site
from fairplay.store.intake import read_batch_names
from fairplay.store.small_batches import join_small_batches
from tests.durability.trials import Site, forget, opened, scanned, shown
from tests.support import import_records, played_table, results_table, write_records

FEW = 200  # Tables: enough for a model, which is soon fitted.


def cached(home: Path) -> dict[Path, bytes]:
    """The files that one scan leaves for another. Each writes a ledger of its own."""
    files = (path for path in sorted((home / "cache").rglob("*")) if path.is_file())
    return {path: path.read_bytes() for path in files if path.parent.name != "ledgers"}


def flipped(data: bytes) -> bytes:
    """Its second half: a file's head may be all that is checked before it is used."""
    half = len(data) // 2
    return data[:half] + bytes(byte ^ 1 for byte in data[half:])


@pytest.fixture(scope="module")
def small_site(site, tmp_path_factory) -> Site:
    with opened(tmp_path_factory.mktemp("small") / "home") as workspace:
        files = [write_records(workspace.home / "records.jsonl", site.records[:FEW])]
        import_files(workspace, files)
        return Site(site.records[:FEW], files, workspace.home, scanned(workspace))


def test_damaged_files_are_made_again(small_site, sqlite_workspace):
    def scan_mends(damaged: dict[Path, bytes]) -> bool:
        for path, data in damaged.items():
            path.write_bytes(data)
        return scanned(sqlite_workspace) == small_site.results and cached(home) == whole

    small_site.settle(sqlite_workspace)
    home = sqlite_workspace.home
    whole = cached(home)
    assert {"model", "null", "results"} < {path.name for path in whole}
    assert scan_mends({path: flipped(data) for path, data in whole.items()})

    # The model and the null model are slow to learn, and are read just as the results are.
    quick = {path: data for path, data in whole.items() if path.name not in ("model", "null")}
    assert scan_mends({path: data[: len(data) // 2] for path, data in quick.items()})
    assert scan_mends(dict.fromkeys(quick, b""))
    [model] = (data for path, data in whole.items() if path.name == "model")
    assert scan_mends(dict.fromkeys(quick, model))


def test_the_cache_may_be_deleted_during_a_scan(small_site, sqlite_workspace):
    small_site.settle(sqlite_workspace)
    forget(sqlite_workspace.home, "results")
    cache, deleted = sqlite_workspace.home / "cache", []

    def delete_once(caption, share):
        if share is not None and not deleted:
            deleted.append(shutil.move(cache, cache.with_name("gone")))

    run_scan(sqlite_workspace, delete_once)
    assert deleted
    assert shown(sqlite_workspace) == small_site.results


def test_changed_settings_leave_nothing_stale(site, sqlite_workspace):
    site.settle(sqlite_workspace)
    changes = {"detect": DetectSettings(false_flag_share=0.4), "rating": RatingSettings(k=[(0, 9)])}
    changed = replace(
        sqlite_workspace, settings=sqlite_workspace.settings.model_copy(update=changes)
    )
    results = scanned(changed)
    assert results.flags != site.results.flags and results.ratings != site.results.ratings
    forget(changed.home, "results")
    assert scanned(changed) == results
    assert scanned(sqlite_workspace) == site.results


def test_a_new_version_reads_nothing_that_the_old_wrote_and_a_new_comment_reads_it_all(
    fairplay, small_site, sqlite_workspace, tmp_path
):
    small_site.settle(sqlite_workspace)
    old = cached(fairplay.home)
    other = shutil.copytree(package.__path__[0], tmp_path / "other" / "fairplay")
    fairplay.env["PYTHONPATH"] = os.pathsep.join([str(other.parent), *sys.path])
    with (other / "detection" / "priors.py").open("a") as source:
        source.write("# Another release.\n")
    fairplay("scan")
    assert cached(fairplay.home) == old
    keys = other / "store" / "cache" / "keys.py"
    keys.write_text(keys.read_text().replace("MOVES = ", "MOVES = 1000 + "))
    fairplay("scan")
    assert shown(sqlite_workspace) == small_site.results
    new = cached(fairplay.home)
    assert len(new) == len(old) and new.keys().isdisjoint(old)


def test_a_late_table_costs_no_new_model(site, sqlite_workspace, monkeypatch):
    monkeypatch.setattr(priors, "LEARNS_FROM_ALL", 230)
    late, *rest = site.records[:260]
    import_records(sqlite_workspace, rest)
    model = run_scan(sqlite_workspace).model
    accounts = [seat["account"] for seat in rest[-1]["seats"]]
    import_records(sqlite_workspace, [late, results_table("go", accounts, ended_at="2001-01-01")])
    assert run_scan(sqlite_workspace).model == model
    results = shown(sqlite_workspace)
    shutil.rmtree(sqlite_workspace.home / "cache")
    assert scanned(sqlite_workspace) == results
    import_records(sqlite_workspace, site.records[260:330])
    assert run_scan(sqlite_workspace).model != model


def test_a_site_scanned_in_pieces_and_then_table_by_table_is_the_same(
    site, small_site, sqlite_workspace
):
    records = site.records
    small_site.settle(sqlite_workspace)
    for record in records[-300:]:
        import_records(sqlite_workspace, [record])
    import_records(sqlite_workspace, records[:-300][::-1])
    assert scanned(sqlite_workspace)[:3] == site.results[:3]
    assert len(cached(sqlite_workspace.home)) < 15


def test_a_reader_whose_tables_were_regrouped_is_not_given_too_few(sqlite_workspace):
    for number in range(10):
        import_records(sqlite_workspace, [played_table(number)])
    tables, _ = read_site(sqlite_workspace.db)
    join_small_batches(sqlite_workspace.db)
    assert len(read_batch_names(sqlite_workspace.db)) == 1
    with pytest.raises(FairplayError, match="regrouped"):
        list(load_batches(sqlite_workspace, tables))


def test_a_night_does_little_and_finds_what_a_full_scan_does(site, sqlite_workspace, monkeypatch):
    monkeypatch.setattr(priors, "LEARNS_FROM_ALL", 900)
    monkeypatch.setattr(decision_store, "_TABLES_IN_A_FILE", 100)
    earlier, night = site.records[:-10], site.records[-10:]
    study, replay = Mock(wraps=side_tests.SideResult), MovesRecorder.replay
    replayed = Mock()
    monkeypatch.setattr(side_tests, "SideResult", study)
    monkeypatch.setattr(MovesRecorder, "replay", lambda *args: (replayed(), replay(*args))[1])
    for start in range(0, len(earlier), 200):
        import_records(sqlite_workspace, earlier[start : start + 200])
    model = run_scan(sqlite_workspace).model
    in_full, before = study.call_count, cached(sqlite_workspace.home).keys()

    study.reset_mock()
    replayed.reset_mock()
    import_records(sqlite_workspace, night)
    assert run_scan(sqlite_workspace).model == model
    assert 0 < study.call_count < in_full / 3
    assert len(cached(sqlite_workspace.home).keys() - before) == 1
    assert len(night) <= replayed.call_count < len(earlier) / 10
    results = shown(sqlite_workspace)
    forget(sqlite_workspace.home, "results")
    assert scanned(sqlite_workspace) == results

    # Under the same model, two seats change places at each of the latest tables.
    def swapped(record):
        one, other, *rest = record["seats"]
        seats = one | {"account": other["account"]}, other | {"account": one["account"]}
        return record | {"seats": [*seats, *rest]}

    import_records(sqlite_workspace, map(swapped, site.records[-100:]), replace=True)
    assert run_scan(sqlite_workspace).model == model
    replaced = shown(sqlite_workspace)
    assert replaced.flags != results.flags
    forget(sqlite_workspace.home, "results")
    forget(sqlite_workspace.home, "decisions")
    shutil.rmtree(sqlite_workspace.home / "cache" / "moves")
    assert scanned(sqlite_workspace) == replaced


def test_a_night_after_more_cheating_and_a_decision_finds_what_a_full_scan_does(
    site, sqlite_workspace, monkeypatch
):
    monkeypatch.setattr(priors, "LEARNS_FROM_ALL", 900)
    import_records(sqlite_workspace, site.records)
    before = scanned(sqlite_workspace)
    surest = next(flag for flag in before.flags if flag.body["moves_checked"])
    [thrown] = (r for r in site.records if r["table_id"] == surest.body["tables"][0])
    again = {"table_id": "again", "ended_at": site.records[-1]["ended_at"]}
    import_records(sqlite_workspace, [thrown | again])
    assert scanned(sqlite_workspace).flags != before.flags
    dismissal = DecisionRequest("dismiss", "friends")
    decide_case(sqlite_workspace, 1, dismissal, by=OPERATOR, now=datetime.now(UTC))
    results = scanned(sqlite_workspace)
    forget(sqlite_workspace.home, "results")
    assert scanned(sqlite_workspace) == results
