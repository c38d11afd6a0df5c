"""This module runs work in worker processes, or in this process when that is quicker."""

import gc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from itertools import chain, islice
from typing import Any, TypeVar

from fairplay.pipeline.workers.processes import ProcessPool

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Starting a worker takes about as long as running this many typical tasks.
FEW_TASKS = 4
# Bulk work creates millions of small objects and few reference cycles. At Python's default
# threshold of 700, the search for cycles takes a sixth of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
# The C library of Linux returns large freed blocks to the kernel, so each new array costs page
# faults. It stops doing so for blocks up to the largest that it has freed, within a limit of 32 MB.
_REUSED_BLOCK_BYTES = 30 << 20


def _prepare_for_bulk_work() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    bytes(_REUSED_BLOCK_BYTES)  # This block is freed untouched, so it takes no memory.


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """Make the garbage collector run less often until the block ends."""
    thresholds = gc.get_threshold()
    _prepare_for_bulk_work()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


_KEPT_POOL = ContextVar[ProcessPool | None]("kept_pool", default=None)


@contextmanager
def keeping_workers(processes: int) -> Iterator[None]:
    """Let the executors that are opened in the block share their workers.

    A worker takes a second to start, so a command that imports and then scans starts each once.
    """
    pool = ProcessPool(processes, _prepare_for_bulk_work)  # It starts no worker until it is used.
    token = _KEPT_POOL.set(pool)
    try:
        yield
    finally:
        _KEPT_POOL.reset(token)
        pool.shutdown(cancel_futures=True)


@contextmanager
def open_executor(
    processes: int, *, tasks: int | None = None, is_last: bool = False
) -> Iterator[Executor]:
    """Open an executor. ``tasks`` is the approximate number of tasks, if it is known.

    Leaving the block drops the unfinished work and ends the workers. Within `keeping_workers`, that
    happens only if this executor ``is_last`` to need them.
    """
    with ExitStack() as stack:
        executor: Executor
        if processes < 2 or (tasks is not None and tasks <= FEW_TASKS):
            executor = _InlineExecutor()
        else:
            kept = _KEPT_POOL.get()
            executor = kept or ProcessPool(processes, _prepare_for_bulk_work)
            if is_last or not kept:
                _KEPT_POOL.set(None)
                stack.callback(executor.shutdown, cancel_futures=True)
        with collecting_seldom():
            yield executor


@contextmanager
def working_through(
    work: Callable[[Any], _Result],
    tasks: Iterable[_Task],
    processes: int,
    sent: Callable[[_Task], object] = lambda task: task,
) -> Iterator[Iterator[tuple[_Task, _Result]]]:
    """Yield an iterator of each task with its result, in order. Few are in memory at once.

    ``sent`` selects the part of a task that is passed to ``work``.
    """
    tasks = iter(tasks)
    first = list(islice(tasks, FEW_TASKS + 1))
    with open_executor(processes, tasks=len(first)) as executor:
        started = ((task, executor.submit(work, sent(task)).result) for task in chain(first, tasks))
        yield in_order(started, ahead=0 if isinstance(executor, _InlineExecutor) else 2 * processes)


def in_order(
    started: Iterator[tuple[_Task, Callable[[], _Result]]], ahead: int
) -> Iterator[tuple[_Task, _Result]]:
    """Yield each task with its result in turn, while keeping ``ahead`` more tasks running."""
    pending = deque(islice(started, ahead))
    while True:
        pending.extend(islice(started, 1))
        if not pending:
            return
        task, result = pending.popleft()
        yield task, result()


class _InlineExecutor(Executor):
    """Runs each call at once, in this process."""

    def submit(self, fn: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        future: Future[_Result] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future
