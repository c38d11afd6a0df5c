import os
import signal

import psutil
import pytest

from fairplay.pipeline.importing.importer import import_files
from fairplay.store.scans import STOPPED, latest_scan
from tests.durability.trials import (
    SWITCHING,
    WORKERS_BUSY,
    drafts,
    ended,
    forget,
    paused,
    scanned,
    shown,
    workers_of,
    workspace_of,
)
from tests.support import wait_until


def kill_at(fairplay, step, *args, count=1) -> int:
    """Kill the command but not its workers, see them end too, and tell how many they were."""
    with paused(fairplay, step, *args, count=count) as process:
        workers = workers_of(process)
        process.kill()
        assert ended(process).returncode == -signal.SIGKILL
    return len(workers)


def test_an_import_that_is_killed_again_and_again_loses_nothing(fairplay, site, database_url):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    command = "import", *site.files
    kill_at(fairplay, "CREATE TABLE seats", *command)
    assert kill_at(fairplay, r"^INSERT INTO quarantine \(", *command) == 2
    kill_at(fairplay, r"^rename .*/moves/", "import", *site.files[:2])  # Too few for workers.
    assert drafts(fairplay.home)
    assert kill_at(fairplay, "^COMMIT", *command, count=4) == 2

    with workspace_of(fairplay) as workspace:
        report = import_files(workspace, site.files)
        assert (report.unchanged, report.stored) == (448, 652)  # Three files were committed.
        site.lend_cache(fairplay.home, without="moves")
        assert scanned(workspace) == site.results
    assert not drafts(fairplay.home)


def test_a_scan_that_is_killed_while_it_fills_caches_loses_nothing(
    fairplay, site, sqlite_workspace
):
    import_files(sqlite_workspace, site.files)
    site.lend_cache(fairplay.home, without="results")
    forget(fairplay.home, "decisions")
    forget(fairplay.home, "null")
    kill_at(fairplay, "^rename .*/ledgers/", "scan")
    assert kill_at(fairplay, WORKERS_BUSY, "scan") == 2
    kill_at(fairplay, "^rename .*/results$", "scan")
    assert [draft.parent.parent.name for draft in drafts(fairplay.home / "cache")] == ["models"]
    assert shown(sqlite_workspace) is None
    assert scanned(sqlite_workspace) == site.results
    assert not drafts(fairplay.home)


def test_a_scan_that_is_killed_while_it_publishes_shows_all_or_nothing(fairplay, site, workspace):
    import_files(workspace, site.files)
    site.lend_cache(fairplay.home)
    fairplay.configure("[scan]\nworkers = 1")
    kill_at(fairplay, SWITCHING, "scan")
    assert shown(workspace) is None
    kill_at(fairplay, "^DELETE FROM flags", "scan")  # What the first had written out of sight.
    assert shown(workspace) == site.results

    fairplay.configure("[scan]\nworkers = 1\n[rating]\nstart = 1000")
    kill_at(fairplay, "^COMMIT", "scan", count=4)  # Some of its other results are written.
    assert shown(workspace) == site.results
    assert scanned(workspace) == site.results


@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["ctrl-c", "sigterm"],
)
def test_a_stopped_scan_says_so_and_waits_for_no_worker(
    fairplay, site, sqlite_workspace, send, number
):
    site.settle(sqlite_workspace)
    forget(fairplay.home, "results")
    with paused(fairplay, WORKERS_BUSY, "scan") as process:
        first, second = workers_of(process)
        first.suspend()  # It would never finish its task.
        send(process.pid, number)
        process.wait(timeout=300)
        assert "Interrupted. The last finished scan" in ended(process, "").stderr
    assert process.returncode == 128 + number
    assert not first.is_running() and not second.is_running()
    assert latest_scan(sqlite_workspace.db).reason == STOPPED
    assert shown(sqlite_workspace) == site.results


def test_an_import_whose_workers_are_killed_halfway_through_an_answer_fails_clearly(
    fairplay, site, sqlite_workspace
):
    with paused(fairplay, "^SELECT tables.digest", "import", *site.files, count=5) as process:
        workers = workers_of(process)
        # With nobody to read them, answers fill their pipes.
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: all(worker.status() == psutil.STATUS_SLEEPING for worker in workers))
        for worker in workers:
            worker.kill()
        process.send_signal(signal.SIGCONT)
        assert "error: a worker process died" in ended(process).stderr
    assert process.returncode == 1
    site.import_and_scan(sqlite_workspace)
    assert shown(sqlite_workspace) == site.results
