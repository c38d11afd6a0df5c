"""A pool of worker processes, any of which may be killed at any moment.

The standard pool and loky share one pipe among their workers, and wait for ever on one that dies
halfway through an answer. Here each has a pipe of its own, which closes when it dies.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from queue import SimpleQueue
from typing import Any, TypeVar

_Result = TypeVar("_Result")

# A forked worker would inherit the scan lock, open connections and other threads' locks.
_SPAWN = multiprocessing.get_context("spawn")


class Processes(ThreadPoolExecutor):
    """Each thread hands a call to an idle worker. Shutting down kills them, busy or not."""

    def __init__(self, count: int, prepare: Callable[[], object]) -> None:
        super().__init__(count)
        self._count, self._prepare = count, prepare
        self._workers: list[BaseProcess] = []
        self._idle: SimpleQueue[Connection] = SimpleQueue()

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        with _deaf_to_ctrl_c():
            if len(self._workers) < self._count:
                self._add_worker()
            return super().submit(self._relay, partial(fn, *args, **kwargs))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        for worker in self._workers:
            worker.kill()
        super().shutdown(wait, cancel_futures=cancel_futures)
        for worker in self._workers:
            worker.join()

    def _add_worker(self) -> None:
        ours, theirs = _SPAWN.Pipe()
        worker = _SPAWN.Process(target=_serve, args=(theirs, self._prepare), daemon=True)
        with theirs:
            worker.start()
        self._workers.append(worker)
        self._idle.put(ours)

    def _relay(self, call: Callable[[], _Result]) -> _Result:
        pipe = self._idle.get()
        result: _Result
        try:
            pipe.send(call)
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise BrokenExecutor from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return result


@contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    """Workers inherit the mask, so Ctrl-C cannot catch one while it loads."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # Or the first worker starts it, and that lifts the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve(pipe: Connection, prepare: Callable[[], object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    prepare()
    with suppress(EOFError, OSError):  # The parent has gone.
        while True:
            pipe.send(_outcome(pipe.recv()))


def _outcome(call: Callable[[], object]) -> tuple[object, Exception | None]:
    try:
        return call(), None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return None, error


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
