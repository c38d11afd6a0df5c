"""Running work in other processes, or in this one when that is quicker."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, TypeVar

from fairplay._errors import FairplayError

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Starting a worker takes about as long as this many tasks of a batch's size.
_FEW_TASKS = 4
# Bulk work makes millions of small objects and few cycles. At Python's default of 700, looking
# for cycles takes a sixth of its time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


@contextmanager
def open_executor(processes: int, *, tasks: int | None = None) -> Iterator[Executor]:
    """An executor for about ``tasks`` pieces of work, if that is known.

    Leaving the block drops the work that has not started, and waits for the workers to end.
    """
    inline = processes < 2 or (tasks is not None and tasks <= _FEW_TASKS)
    executor = _Inline() if inline else _Processes(processes)
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield executor
    except BrokenExecutor:
        raise FairplayError(
            "a worker process died, perhaps for lack of memory; run the command again,"
            " or lower the setting scan.workers"
        ) from None
    finally:
        gc.set_threshold(*thresholds)
        executor.shutdown(cancel_futures=True)


@contextmanager
def working_through(
    work: Callable[[Any], _Result],
    tasks: Iterable[_Task],
    processes: int,
    sent: Callable[[_Task], object] = lambda task: task,
) -> Iterator[Iterator[tuple[_Task, _Result]]]:
    """Give each task with its result, in order. Only a few are in memory at once.

    ``sent`` picks the part of a task that ``work`` is given.
    """
    tasks = iter(tasks)
    first = list(islice(tasks, _FEW_TASKS + 1))
    with open_executor(processes, tasks=len(first)) as executor:
        started = ((task, executor.submit(work, sent(task))) for task in chain(first, tasks))
        yield in_order(started, ahead=0 if isinstance(executor, _Inline) else 2 * processes)


def in_order(
    started: Iterator[tuple[_Task, Future[_Result]]], ahead: int
) -> Iterator[tuple[_Task, _Result]]:
    """Wait for each task in turn, with this many more under way."""
    pending = deque(islice(started, ahead))
    while True:
        pending.extend(islice(started, 1))
        if not pending:
            return
        task, future = pending.popleft()
        yield task, future.result()


class _Inline(Executor):
    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class _Processes(ProcessPoolExecutor):
    def __init__(self, processes: int) -> None:
        # A forked worker would inherit the scan lock, open connections and other threads' locks.
        super().__init__(processes, multiprocessing.get_context("spawn"), _start_worker)

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        if not hasattr(signal, "pthread_sigmask"):
            return super().submit(fn, *args, **kwargs)
        # Workers start here and inherit the mask, so Ctrl-C cannot catch one while it loads.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return super().submit(fn, *args, **kwargs)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
