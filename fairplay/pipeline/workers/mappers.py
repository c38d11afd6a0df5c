"""This module decides where detection runs: in this process, in workers, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from fairplay.core.settings import ScanSettings
from fairplay.detection.runner import Mapper
from fairplay.pipeline.workers.cluster import open_cluster
from fairplay.pipeline.workers.executors import in_order, open_executor

_FEW_TABLES = 1000  # Up to this size, starting workers takes longer than the work.

# This kind of function submits a call, and returns a function that waits for its result.
_Start = Callable[[Callable[[], Any]], Callable[[], Any]]


@contextmanager
def open_mapper(settings: ScanSettings, home: Path, tables: int) -> Iterator[Mapper]:
    """Open a function like `map` that suits the settings and this number of tables with moves."""
    if settings.cluster:
        with open_cluster(settings.cluster) as cluster:
            yield partial(_map, cluster.start, cluster.check_workers(home))
    elif tables <= _FEW_TABLES or settings.processes < 2:
        yield map
    else:
        with open_executor(settings.processes, is_last=True) as executor:
            for _ in range(settings.processes):
                executor.submit(_warm_up)  # Workers load libraries while this process is busy.
            yield partial(_map, lambda call: executor.submit(call).result, settings.processes)


def _map(
    start: _Start, workers: int, work: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    started = ((None, start(partial(_on_one_thread, work, task))) for task in tasks)
    # The first tasks start now, so that the caller can do other work before it asks for results.
    first = list(islice(started, workers))
    return (result for _, result in in_order(chain(first, started), ahead=2 * workers))


def _on_one_thread(work: Callable[[Any], Any], task: Any) -> Any:
    _libraries().limit(limits=1)  # OpenMP keeps a limit for each thread, so set it each time.
    return work(task)


@cache
def _libraries() -> ThreadpoolController:
    """Load detection's libraries, and return a controller of their thread pools.

    A controller knows only the libraries that were loaded before it was created.
    """
    for module in ("fairplay.detection.fitting", "fairplay.detection.stages"):
        import_module(module)
    return ThreadpoolController()


def _warm_up() -> None:
    _libraries()
