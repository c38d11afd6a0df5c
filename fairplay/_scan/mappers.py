"""Where detection's work runs: in this process, in others on this machine, or on a cluster."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from fairplay._detect.bench import Mapper
from fairplay._errors import FairplayError
from fairplay._scan.workers import in_order, open_executor
from fairplay._settings import ScanSettings

_FEW_TABLES = 1000  # For these, starting workers takes longer than the work.
_CONNECT_SECONDS = 20


@contextmanager
def open_mapper(settings: ScanSettings, tables: int) -> Iterator[Mapper]:
    if settings.cluster:
        with _cluster(settings.cluster) as (executor, threads):
            yield partial(_map, executor, threads)
    elif tables <= _FEW_TABLES or settings.processes < 2:
        yield map
    else:
        with open_executor(settings.processes) as executor:
            for _ in range(settings.processes):
                executor.submit(_warm_up)  # They load their libraries while the model is fitted.
            yield partial(_map, executor, settings.processes)


def _map(
    executor: Executor, workers: int, work: Callable[[Any], Any], tasks: Iterable[Any]
) -> Iterator[Any]:
    started = ((None, executor.submit(_on_one_thread, work, task)) for task in tasks)
    return (result for _, result in in_order(started, ahead=2 * workers))


def _on_one_thread(work: Callable[[Any], Any], task: Any) -> Any:
    _one_thread()
    return work(task)


@cache
def _one_thread() -> None:
    ThreadpoolController().limit(limits=1)


def _warm_up() -> None:
    import fairplay._detect.detector
    import fairplay._scan.shelves  # noqa: F401


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    """Dask runs a task again elsewhere if its worker dies, and every task may be run twice."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise FairplayError("a cluster needs Dask: install Fairplay's `cluster` extra") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairplayError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise FairplayError(f"the Dask scheduler at {address} has no workers") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except KilledWorker as error:
            raise FairplayError(f"one task kept killing Dask's workers: {error}") from None
