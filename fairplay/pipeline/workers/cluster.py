"""This module runs the work of imports and scans on a Dask cluster.

Dask runs a task again on another worker if its worker dies, so every task must be safe to run
twice.
"""

import logging
import pickle
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fairplay.core.errors import FairplayError, WorkerError
from fairplay.store.cache.files import DRAFT
from fairplay.store.cache.keys import CODE_VERSION

_POLL_SECONDS = 1  # How often a wait for a result checks that there is a worker left.
# A worker must have the same release, and code and libraries that give the same results.
_OWN_VERSIONS = version("fairplay"), CODE_VERSION


@dataclass(frozen=True, slots=True)
class Cluster:
    address: str
    client: Any
    timeout_seconds: float  # This is how long to wait for a worker.

    def start(self, call: Callable[[], Any]) -> Callable[[], Any]:
        """Submit a call, and return a function that waits for its result."""
        # The call is sent as bytes, so that the scheduler does not need Fairplay.
        with self._explaining_errors():
            future = self.client.submit(
                _task_wrapper(), _OWN_VERSIONS, pickle.dumps(call), pure=False
            )
        return partial(self._result, future)

    def check_workers(self, home: Path) -> int:
        """Return the workers' total number of threads.

        Raises `WorkerError` if a worker runs other code or cannot read the home folder.
        """
        mark = home / "cache" / f"{secrets.token_hex(8)}{DRAFT}"
        mark.parent.mkdir(exist_ok=True)
        mark.touch(0o600)  # Every file that a worker must read has this mode.
        look = pickle.dumps(partial(_can_read, mark))
        try:
            with self._explaining_errors():
                self._wait_for_worker()
                self._check_python_versions()
                answers = self.client.run(_task_wrapper(), _OWN_VERSIONS, look, on_error="ignore")
                threads = sum(self.client.nthreads().values())
        finally:
            mark.unlink(missing_ok=True)
        for worker, answer in answers.items():
            if not _unwrap(answer, f"the Dask worker at {worker}"):
                raise WorkerError(
                    f"the Dask worker at {worker} does not share the home folder: it must be able"
                    f" to read and write {home} under that path, as the same user"
                )
        return int(threads)

    def _check_python_versions(self) -> None:
        """Refuse another minor version of Python, which would crash on the bytecode Dask sends."""
        versions = self.client.get_versions()
        ours = _python_of(versions["client"])
        others = {f"worker at {at}": each for at, each in versions["workers"].items()}
        for who, each in {f"scheduler at {self.address}": versions["scheduler"], **others}.items():
            if (theirs := _python_of(each)) != ours:
                raise WorkerError(
                    f"the Dask {who} runs Python {theirs}, and this machine {ours};"
                    f" start it under Python {ours}"
                )

    def _result(self, future: Any) -> Any:
        with self._explaining_errors():
            while True:
                # A finished result is still on its worker, and is lost if that worker dies.
                seconds = self.timeout_seconds if future.done() else _POLL_SECONDS
                with suppress(TimeoutError):
                    answer = future.result(timeout=seconds)
                    break
                self._wait_for_worker()  # Without a worker, Dask would keep the task for ever.
        return _unwrap(answer, "a Dask worker that joined during the work")

    def _wait_for_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=self.timeout_seconds)
        except TimeoutError:
            raise WorkerError(f"the Dask scheduler at {self.address} has no workers") from None

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        """Turn Dask's errors into messages that tell the operator what to do."""
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise WorkerError(
                "one task kept killing Dask's workers, perhaps for lack of memory, or because"
                " they joined during the scan and run another version of Python"
            ) from None
        except Exception as error:
            # A client that is reconnecting or closed fails in many ways, few of them OSError.
            if isinstance(error, CancelledError | OSError) or self.client.status != "running":
                raise FairplayError(
                    f"lost touch with the Dask cluster at {self.address}; try again when it is up"
                ) from None
            raise


@contextmanager
def open_cluster(address: str) -> Iterator[Cluster]:
    try:
        from dask.config import get
        from dask.utils import parse_timedelta
        from distributed import Client
    except ImportError:
        raise FairplayError("a cluster needs Dask: install Fairplay's `cluster` extra") from None
    # Dask logs a traceback for each failure, even one that it recovers from or that we explain.
    for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    timeout_seconds = parse_timedelta(get("distributed.comm.timeouts.connect"))
    try:
        client = Client(address, timeout=timeout_seconds, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairplayError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    # Dask's event loop would also log a traceback for each wait that timed out.
    client.loop.asyncio_loop.set_exception_handler(lambda loop, context: None)
    try:
        yield Cluster(address, client, timeout_seconds)
    finally:
        with suppress(OSError):
            client.close()


def _python_of(versions: dict[str, Any]) -> str:
    return ".".join(versions["host"]["python"].split(".")[:2])


def _task_wrapper() -> Callable[[tuple[str, str], bytes], bytes | str]:
    """Return the function that checks a worker's version of Fairplay, and then runs a call.

    The function is nested so that Dask sends its code instead of its name. It therefore runs on a
    worker that has any version of Fairplay, or none. On an unfit worker it returns text that says
    what the worker has.
    """

    def fairplay_task(wanted: tuple[str, str], call: bytes) -> bytes | str:
        from importlib.metadata import version

        try:
            if (release := version("fairplay")) != wanted[0]:
                return f"Fairplay {release}, and this machine has {wanted[0]}"
            from fairplay.store.cache.keys import CODE_VERSION as code
        except ImportError:
            return "no working Fairplay"
        if code != wanted[1]:
            return "another version of Fairplay's code or of its numerical libraries"
        # The work's own errors are returned, so that they are never mistaken for the cluster's.
        try:
            return pickle.dumps((pickle.loads(call)(), None))
        except Exception as error:
            return pickle.dumps((None, error))

    return fairplay_task


def _unwrap(answer: bytes | str | None, worker: str) -> Any:
    """Return the result in an answer from `_task_wrapper`, or raise the error in it."""
    if not isinstance(answer, bytes):
        has = answer or "no working Fairplay"
        raise WorkerError(f"{worker} has {has}; install the same as here, and restart it")
    result, error = pickle.loads(answer)
    if error:
        raise error
    return result


def _can_read(path: Path) -> bool:
    try:
        path.read_bytes()
    except OSError:
        return False
    return True
