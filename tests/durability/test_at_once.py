import json

from fairplay.pipeline.scan.stages import run_scan
from tests.durability.trials import (
    WORKERS_BUSY,
    drafts,
    ended,
    forget,
    paused,
    scanned,
    shown,
)
from tests.support import results_table, write_records


def test_two_imports_that_both_found_the_tables_new_store_each_once(fairplay, site, workspace):
    fairplay.configure("[scan]\nworkers = 1")
    first_write = "BEGIN IMMEDIATE|pg_advisory_xact_lock"
    command = "import", *site.files, "--format", "json"
    with (
        paused(fairplay, first_write, *command) as one,
        paused(fairplay, first_write, *command) as other,
    ):
        print(file=one.stdin, flush=True)
        outcomes = ended(other), ended(one, "")
    assert [outcome.returncode for outcome in outcomes] == [3, 3]
    assert sum(json.loads(each.stdout)[0]["stored"] for each in outcomes) == len(site.records)
    site.lend_cache(fairplay.home, without="moves")
    assert scanned(workspace) == site.results


def test_a_scan_keeps_out_only_another_scan(fairplay, site, workspace, tmp_path):
    site.settle(workspace)
    forget(fairplay.home, "results")
    fairplay.configure("[scan]\nworkers = 1")
    late = write_records(tmp_path / "late.jsonl", [results_table("late", ended_at="2026-12-01")])

    with paused(fairplay, WORKERS_BUSY, "scan") as process:
        refused = fairplay("scan", late, status=1).stderr
        assert "1 stored" in refused and "another scan is running" in refused
        assert {each["status"] for each in fairplay.json("explain", site.honest)} == {"clear"}
        assert ended(process).returncode == 0
    assert shown(workspace) == site.results
    assert run_scan(workspace).tables == len(site.records) + 1


def test_an_inquiry_outlasts_a_scan_that_tidies_its_draft_away(fairplay, site, sqlite_workspace):
    site.settle(sqlite_workspace)
    forget(fairplay.home, "decisions")
    with paused(
        fairplay, "^rename .*/decisions/", "explain", site.honest, "--format", "json"
    ) as process:
        assert drafts(fairplay.home)
        assert scanned(sqlite_workspace) == site.results
        assert not drafts(fairplay.home)
        forget(fairplay.home, "decisions")
        assert '"status": "clear"' in ended(process).stdout
    assert process.returncode == 0
