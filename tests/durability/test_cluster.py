import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from dask import config as dask_config
from distributed import Client

import fairplay as package
from fairplay.core.errors import FairplayError
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.workers.cluster import open_cluster
from tests.durability.disks import small_disk
from tests.durability.trials import WORKERS_BUSY, ended, forget, paused, shown
from tests.support import broken_table, played_table, wait_until, write_records

_LOOPBACK = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
_PATIENCE = "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT"


class Dask:
    """A scheduler on loopback, and its workers."""

    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self._stack, self._folder = stack, folder
        card = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={card}")
        wait_until(card.exists)
        self._client = Client(scheduler_file=str(card), set_as_default=False)
        stack.enter_context(self._client)
        self.address = self._client.scheduler.address

    def add_workers(self, count=1, **options) -> list[subprocess.Popen]:
        total = len(self._client.nthreads()) + count
        args = self.address, "--no-nanny", "--nthreads=1", f"--local-directory={self._folder}"
        workers = [self._start("worker", *args, **options) for _ in range(count)]
        self._client.wait_for_workers(total, timeout=120)
        return workers

    def kill(self, worker: subprocess.Popen) -> None:
        left = len(self._client.nthreads()) - 1
        worker.kill()
        wait_until(lambda: len(self._client.nthreads()) == left)

    def tasks_done(self) -> list[int]:
        done = self._client.run(lambda dask_worker: dask_worker.state.executed_count)
        return list(done.values())

    def lose_scheduler(self) -> None:
        self._client.close()
        self.scheduler.kill()

    def _start(self, role, *args, enter=(), env=None) -> subprocess.Popen:
        command = [*enter, sys.executable, "-m", "dask", role, *args, *_LOOPBACK]
        process = subprocess.Popen(command, cwd=self._folder, env=os.environ | (env or {}))
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def dask(tmp_path):
    with ExitStack() as stack:
        yield Dask(stack, tmp_path)


def test_a_cluster_gives_the_local_results_or_says_what_it_lost(
    fairplay, site, sqlite_workspace, dask
):
    command = "scan", "--cluster", dask.address
    import_files(sqlite_workspace, site.files)
    site.lend_cache(fairplay.home, without="results")
    forget(fairplay.home, "decisions")
    forget(fairplay.home, "null")
    one, _ = dask.add_workers(2)
    fairplay.configure("[scan]\ncluster = 'the option overrides this'")
    fairplay(*command)
    assert shown(sqlite_workspace) == site.results
    assert min(dask.tasks_done()) > 0

    forget(fairplay.home, "results")
    with paused(fairplay, WORKERS_BUSY, *command) as process:
        dask.kill(one)
        assert ended(process).returncode == 0
    assert shown(sqlite_workspace) == site.results

    forget(fairplay.home, "results")
    fairplay.env[_PATIENCE] = "5s"
    with paused(fairplay, WORKERS_BUSY, *command) as process:
        dask.lose_scheduler()
        assert "error: lost touch with the Dask cluster" in ended(process).stderr
    assert shown(sqlite_workspace) == site.results


def test_an_import_is_replayed_on_the_cluster_or_else_here(fairplay, dask, monkeypatch):
    monkeypatch.setattr("fairplay.pipeline.importing.importer.CHUNK_RECORDS", 2)
    records = [played_table(f"t{number}") for number in range(11)] + [broken_table("bad")]
    write_records(fairplay.folder / "t.jsonl", records)
    fairplay.configure(f"[scan]\ncluster = '{dask.address}'\nworkers = 1")
    [worker] = dask.add_workers()
    [counts] = fairplay.json("import", "t.jsonl", status=3)
    assert (counts["stored"], counts["quarantined"]) == (11, 1)
    assert dask.tasks_done() == [7]  # The last chunk is empty.

    dask.kill(worker)
    with dask_config.set({"distributed.comm.timeouts.connect": "1s"}):
        said = fairplay("import", "t.jsonl", status=3).stderr
    assert "replayed on this machine instead" in said
    assert "11 unchanged" in said


def test_workers_that_are_unfit_are_refused(dask, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    other_code = shutil.copytree(package.__path__[0], tmp_path / "other" / "fairplay")
    keys = other_code / "store" / "cache" / "keys.py"
    keys.write_text(keys.read_text().replace("\nDETECTION = ", "\nDETECTION = 1 + "))

    with open_cluster(dask.address) as cluster:
        with pytest.raises(FairplayError, match="has no workers"):
            replace(cluster, timeout_seconds=0.1).check_workers(home)

        [worker] = dask.add_workers(env={"PYTHONPATH": str(other_code.parent)})
        with pytest.raises(FairplayError, match=r"worker at tcp://\S+ has another version"):
            cluster.check_workers(home)
        with pytest.raises(FairplayError, match="joined during the work has another version"):
            cluster.start(os.getpid)()
        other_release = other_code.parent / "fairplay-9.9.dist-info"
        other_release.mkdir()
        (other_release / "METADATA").write_text("Name: fairplay\nVersion: 9.9\n")
        with pytest.raises(FairplayError, match=r"has Fairplay 9\.9, and this machine has 0\."):
            cluster.check_workers(home)
        # A machine need not have a second Python, so this worker only says that it is one.
        cluster.client.run(exec, "import sys; sys.version_info = (3, 99, 0, 'final', 0)", {})
        with pytest.raises(FairplayError, match=r"worker at tcp://\S+ runs Python 3\.99, and"):
            cluster.check_workers(home)
        dask.kill(worker)

        with small_disk(home) as disk:  # Under the same path, it sees another folder.
            [worker] = dask.add_workers(enter=disk.enter)
            with pytest.raises(FairplayError, match="does not share the home folder"):
                cluster.check_workers(home)

        # Nor is a result awaited for ever that was lost with the last worker.
        result = replace(cluster, timeout_seconds=0.1).start(os.getpid)
        wait_until(lambda: dask.tasks_done() == [1])
        dask.kill(worker)
        with pytest.raises(FairplayError, match="has no workers"):
            result()


def test_no_scheduler(fairplay):
    fairplay.env[_PATIENCE] = "0.2s"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # It is ours, and nothing listens on it.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        said = fairplay("scan", "--cluster", address, status=1).stderr
    assert said.startswith(f"error: cannot reach a Dask scheduler at {address}")
