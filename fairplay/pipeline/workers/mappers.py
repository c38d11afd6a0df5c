"""Where detection's work runs: in this process, in others on this machine, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from fairplay.core.settings import ScanSettings
from fairplay.detection.runner import Mapper
from fairplay.pipeline.workers.cluster import open_cluster
from fairplay.pipeline.workers.executors import in_order, open_executor

_FEW_TABLES = 1000  # For these, starting workers takes longer than the work.

# Sends off a call, and gives a function that waits for its result.
_Start = Callable[[Callable[[], Any]], Callable[[], Any]]


@contextmanager
def open_mapper(settings: ScanSettings, home: Path, tables: int) -> Iterator[Mapper]:
    if settings.cluster:
        with open_cluster(settings.cluster) as cluster:
            yield partial(_map, cluster.start, cluster.check_workers(home))
    elif tables <= _FEW_TABLES or settings.processes < 2:
        yield map
    else:
        with open_executor(settings.processes) as executor:
            for _ in range(settings.processes):
                executor.submit(_warm_up)  # They load their libraries while this process is busy.
            yield partial(_map, lambda call: executor.submit(call).result, settings.processes)


def _map(
    start: _Start, workers: int, work: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    started = ((None, start(partial(_on_one_thread, work, task))) for task in tasks)
    return (result for _, result in in_order(started, ahead=2 * workers))


def _on_one_thread(work: Callable[[Any], Any], task: Any) -> Any:
    _libraries().limit(limits=1)  # Each time, since OpenMP keeps a limit for each thread.
    return work(task)


@cache
def _libraries() -> ThreadpoolController:
    """A controller knows only the libraries that were loaded before it."""

    return ThreadpoolController()


def _warm_up() -> None:
    _libraries()
