import os
import signal
import subprocess
import sys

import pytest

from fairplay.core.errors import FairplayError
from fairplay.pipeline.workers.executors import open_executor, working_through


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


def test_a_worker_that_dies_is_a_failure_with_a_message():
    with pytest.raises(FairplayError, match="a worker process died"), open_executor(2) as executor:
        executor.submit(os._exit, 1).result()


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
