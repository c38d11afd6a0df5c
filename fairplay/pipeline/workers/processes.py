"""This module starts child processes, and provides a pool whose workers may be killed at any time.

The standard pool and loky share one pipe among their workers, and wait for ever if a worker dies
halfway through an answer. Here each worker has a pipe of its own, which closes when it dies.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker, spawn
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from fairplay.core.errors import WorkerError

_Result = TypeVar("_Result")

# A forked worker would inherit the scan lock, open connections and other threads' locks.
_SPAWN = multiprocessing.get_context("spawn")
_STARTING = threading.Lock()
_EXIT_SECONDS = 5  # How long to wait for the exit status of a worker whose pipe has closed.
_KILLED = -9  # The exit status after SIGKILL, which the kernel sends when memory runs out.


class WorkerDiedError(WorkerError):
    def __init__(self, exit_status: int | None) -> None:
        if exit_status == _KILLED:
            super().__init__(
                "a worker process died: it was killed, perhaps for lack of memory; run the"
                " command again, or lower the setting scan.workers"
            )
        else:
            super().__init__(
                f"a worker process died with exit status {exit_status}; any message of its own is"
                " on standard error. With the setting scan.workers = 1, no workers are started"
            )


def start_process(main: Callable[..., None], *args: object, daemon: bool = False) -> BaseProcess:
    """Start a new Python process that calls ``main``, whatever the current directory is."""
    process = _SPAWN.Process(target=main, args=args, daemon=daemon)
    with _STARTING, _inheriting_current_directory():
        process.start()
    return process


def exit_with_parent() -> None:
    """Make this child process exit as soon as its parent has died."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _inheriting_current_directory() -> Iterator[None]:
    """Keep multiprocessing from making a child enter the current directory again by its name.

    A child inherits the directory anyway. Entering it by name kills the child if the user may not
    enter it or one of its parents, as under ``sudo -u fairplay``. There is no option for this.
    """
    try:
        Path.cwd()
    except FileNotFoundError:  # The directory was deleted, and multiprocessing would raise this.
        os.chdir(os.sep)
    original = spawn.get_preparation_data

    def without_directory(name: str) -> dict[str, Any]:
        return {key: value for key, value in original(name).items() if key != "dir"}

    spawn.get_preparation_data = without_directory
    try:
        yield
    finally:
        spawn.get_preparation_data = original


class ProcessPool(ThreadPoolExecutor):
    """Each thread hands a call to an idle worker. Shutting down kills the workers, busy or not."""

    def __init__(self, count: int, prepare: Callable[[], object]) -> None:
        super().__init__(count)
        self._count, self._prepare = count, prepare
        self._workers: dict[Connection, BaseProcess] = {}
        self._idle: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        with _blocking_ctrl_c():
            if len(self._workers) < self._count:
                self._add_worker()
            return super().submit(self._call_in_worker, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for worker in self._workers.values():
            worker.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)
        for worker in self._workers.values():
            worker.join()

    def _add_worker(self) -> None:
        our_end, worker_end = _SPAWN.Pipe()
        with worker_end:
            self._workers[our_end] = start_process(_serve, worker_end, self._prepare, daemon=True)
        self._idle.put(our_end)

    def _call_in_worker(self, call: Callable[[], _Result]) -> _Result:
        pipe = self._idle.get()
        result: _Result
        try:
            pipe.send(call)
            result, error = pipe.recv()
        except (EOFError, OSError):
            worker = self._workers[pipe]
            worker.join(_EXIT_SECONDS)
            raise WorkerDiedError(worker.exitcode) from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return result


@contextmanager
def _blocking_ctrl_c() -> Iterator[None]:
    """Block SIGINT. Workers inherit the signal mask, so Ctrl-C cannot interrupt one as it loads."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    # Otherwise the first worker would start the resource tracker, which unblocks the signal.
    resource_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, prepare: Callable[[], object]) -> None:
    """Answer the calls that arrive on the pipe. This is the main function of a worker."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl-C for all its workers.
    exit_with_parent()
    prepare()
    with suppress(EOFError, OSError):  # These errors mean that the parent has gone.
        while True:
            pipe.send(_result_or_error(pipe.recv()))


def _result_or_error(call: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error
