import multiprocessing
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

from fairplay.core.errors import FairplayError
from fairplay.core.settings import ScanSettings
from fairplay.pipeline.workers.executors import keeping_workers, open_executor, working_through
from fairplay.pipeline.workers.mappers import open_mapper


@pytest.mark.parametrize("processes", [1, 2])
def test_results_come_in_order_and_tasks_are_read_only_a_little_ahead(processes):
    tasks = iter(range(-50, 0))
    with working_through(abs, tasks, processes) as results:
        assert [next(results) for _ in range(10)] == [(-n, n) for n in range(50, 40, -1)]
    assert next(tasks) <= -35


@pytest.mark.parametrize(
    ("processes", "tasks", "inline"), [(1, None, True), (2, 4, True), (2, 5, False)]
)
def test_little_work_stays_in_this_process(processes, tasks, inline):
    with open_executor(processes, tasks=tasks) as executor:
        assert (executor.submit(os.getpid).result() == os.getpid()) == inline
        assert isinstance(executor.submit(int, "x").exception(), ValueError)


@pytest.mark.parametrize(
    ("death", "says"),
    [
        ((os._exit, 3), "died with exit status 3; (?!.*memory)"),
        ((signal.raise_signal, signal.SIGKILL), "killed, perhaps for lack of memory"),
    ],
)
def test_memory_is_blamed_only_for_a_worker_that_was_killed(death, says):
    with pytest.raises(FairplayError, match=says), open_executor(2) as executor:
        executor.submit(*death).result()


_IN_A_BAD_DIRECTORY = """
import os, sys
from fairplay.pipeline.workers.executors import keeping_workers, open_executor
exec(sys.argv[1])
with open_executor(2) as executor:
    print(executor.submit(eval, sys.argv[2]).result())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux's permissions and setpriv")
@pytest.mark.parametrize(
    ("spoil", "work"),
    [
        ("os.chmod('.', 0)", "'alive'"),
        ("os.chmod('..', 0)", "open('note').read()"),
        ("os.remove('note'); os.rmdir(os.getcwd())", "'alive'"),
    ],
    ids=["closed", "parent closed", "deleted"],
)
def test_workers_start_whatever_the_current_directory_is(tmp_path, spoil, work):
    folder = tmp_path / "outer" / "inner"
    folder.mkdir(parents=True)
    (folder / "note").write_text("alive")
    # Without its capabilities, root is bound by permissions like any other user.
    as_user = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*as_user, sys.executable, "-c", _IN_A_BAD_DIRECTORY, spoil, work]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    for closed in filter(Path.exists, (folder.parent, folder)):
        closed.chmod(0o700)
    assert (done.stdout, done.stderr) == ("alive\n", "")


def thread_counts(_):
    import fairplay.detection.fitting
    import fairplay.detection.stages  # noqa: F401

    return {library["num_threads"] for library in threadpool_info()}


@pytest.mark.slow
def test_detection_runs_on_one_thread_in_each_worker(tmp_path, monkeypatch):
    """Sums that are split over threads would make the results vary with the machine."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "2")
    with open_mapper(ScanSettings(workers=2), tmp_path, tables=10**6) as mapper:
        assert list(mapper(thread_counts, [0])) == [{1}]


_PARENT = """
import itertools, sys, time
from fairplay.pipeline.workers.executors import working_through
try:
    with working_through(time.sleep, itertools.repeat(0.05), 2) as results:
        for _ in results:
            print("working", flush=True)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.slow
@pytest.mark.parametrize("how", ["ctrl-c", "kill"])
def test_no_worker_outlives_its_parent(how):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    parent = subprocess.Popen([sys.executable, "-c", _PARENT], start_new_session=True, **pipes)
    parent.stdout.readline()
    if how == "kill":
        parent.kill()
    else:
        os.killpg(parent.pid, signal.SIGINT)  # A terminal signals the whole group.
    # Workers share the pipes, which close only when the last of them has gone.
    _, errors = parent.communicate(timeout=120)
    assert parent.returncode == (-signal.SIGKILL if how == "kill" else 130)
    assert b"Traceback" not in errors


@pytest.mark.slow
@pytest.mark.parametrize("is_last", [False, True])
def test_kept_workers_serve_several_executors_until_the_last_or_the_end_of_the_block(is_last):
    before = set(multiprocessing.active_children())
    with keeping_workers(2):
        for _ in range(2):
            with open_executor(2) as executor:
                used = {executor.submit(os.getpid).result() for _ in range(4)}
            workers = set(multiprocessing.active_children()) - before
            assert len(workers) == 2
            assert used <= {worker.pid for worker in workers}
        with open_executor(2, is_last=is_last) as executor:
            assert executor.submit(os.getpid).result() in {worker.pid for worker in workers}
        assert workers.isdisjoint(multiprocessing.active_children()) == is_last
    assert set(multiprocessing.active_children()) == before
