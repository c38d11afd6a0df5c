"""This module spreads the chunks of an import over a Dask cluster, or else over local workers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from fairplay.core.errors import FairplayError
from fairplay.core.settings import ScanSettings
from fairplay.pipeline.workers.cluster import open_cluster
from fairplay.pipeline.workers.executors import FEW_TASKS, in_order, working_through

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")


@contextmanager
def spreading(
    work: Callable[[Any], _Result],
    tasks: Iterable[_Task],
    settings: ScanSettings,
    home: Path,
    sent: Callable[[_Task], object],
    warn: Callable[[str], object],
) -> Iterator[Iterator[tuple[_Task, _Result]]]:
    """Do what `working_through` does, but on the cluster if there is one and the tasks are many.

    If the cluster cannot be used, the work is done here, after a warning. A site may start its
    cluster only for scans, and storing tables should not have to wait for it.
    """
    tasks = iter(tasks)
    first = list(islice(tasks, FEW_TASKS + 1))
    tasks = chain(first, tasks)
    with ExitStack() as stack:
        if settings.cluster and len(first) > FEW_TASKS:
            try:
                cluster = stack.enter_context(open_cluster(settings.cluster))
                threads = cluster.check_workers(home)
            except FairplayError as error:
                warn(f"the tables are replayed on this machine instead of the cluster: {error}")
            else:
                started = ((task, cluster.start(partial(work, sent(task)))) for task in tasks)
                yield in_order(started, ahead=2 * threads)
                return
        yield stack.enter_context(working_through(work, tasks, settings.processes, sent))
