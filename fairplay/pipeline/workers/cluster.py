"""Running detection's work on a Dask cluster.

Dask runs a task again elsewhere if its worker dies, so every task must bear being run twice.
"""

import logging
import pickle
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from fairplay.core.errors import FairplayError
from fairplay.store.cache.files import DRAFT
from fairplay.store.cache.keys import CODE_VERSION

_LOOK_UP_SECONDS = 1  # How often a wait for a result checks that there is a worker left.


@dataclass(frozen=True, slots=True)
class Cluster:
    address: str
    client: Any
    patience: float  # Seconds to wait for a worker.

    def start(self, call: Callable[[], Any]) -> Callable[[], Any]:
        """Send off a call. What is returned waits for its result."""
        # As bytes, it passes through a scheduler that has no Fairplay.
        with self._in_touch():
            future = self.client.submit(_guarded(), CODE_VERSION, pickle.dumps(call), pure=False)
        return partial(self._result, future)

    def check_workers(self, home: Path) -> int:
        """Refuse workers that are unfit, before any work is done. Gives the count of threads."""
        mark = home / "cache" / f"{secrets.token_hex(8)}{DRAFT}"
        mark.parent.mkdir(exist_ok=True)
        mark.touch(0o600)  # Like every file that a worker must read.
        look = pickle.dumps(partial(_can_read, mark))
        try:
            with self._in_touch():
                self._wait_for_worker()
                self._check_pythons()
                answers = self.client.run(_guarded(), CODE_VERSION, look, on_error="ignore")
                threads = sum(self.client.nthreads().values())
        finally:
            mark.unlink(missing_ok=True)
        for worker, answer in answers.items():
            if not _opened(answer, f"the Dask worker at {worker}"):
                raise FairplayError(
                    f"the Dask worker at {worker} does not share the home folder: it must be able"
                    f" to read and write {home} under that path, as the same user"
                )
        return int(threads)

    def _check_pythons(self) -> None:
        """Dask sends functions as bytecode, which kills a process of another minor version."""
        versions = self.client.get_versions()
        ours = _python_of(versions["client"])
        others = {f"worker at {at}": each for at, each in versions["workers"].items()}
        for who, each in {f"scheduler at {self.address}": versions["scheduler"], **others}.items():
            if (theirs := _python_of(each)) != ours:
                raise FairplayError(
                    f"the Dask {who} runs Python {theirs}, and this scan {ours};"
                    f" start it under Python {ours}"
                )

    def _result(self, future: Any) -> Any:
        with self._in_touch():
            while True:
                # A result that is done lies on its worker, and may yet be lost with it.
                seconds = self.patience if future.done() else _LOOK_UP_SECONDS
                with suppress(TimeoutError):
                    answer = future.result(timeout=seconds)
                    break
                self._wait_for_worker()  # With none, Dask would keep the task for ever.
        return _opened(answer, "a Dask worker that joined during the scan")

    def _wait_for_worker(self) -> None:
        try:
            self.client.wait_for_workers(1, timeout=self.patience)
        except TimeoutError:
            raise FairplayError(f"the Dask scheduler at {self.address} has no workers") from None

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise FairplayError(
                "one task kept killing Dask's workers, perhaps for lack of memory, or because"
                " they joined during the scan and run another version of Python"
            ) from None
        except Exception as error:
            # A client that is reconnecting or closed fails in many ways, few of them OSError.
            if isinstance(error, CancelledError | OSError) or self.client.status != "running":
                raise FairplayError(
                    f"lost touch with the Dask cluster at {self.address}; scan again when it is up"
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
    # It logs a traceback for each failure, also for those that it overcomes or that we explain.
    for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    patience = parse_timedelta(get("distributed.comm.timeouts.connect"))
    try:
        client = Client(address, timeout=patience, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FairplayError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    # So does its own event loop, for each wait that timed out.
    client.loop.asyncio_loop.set_exception_handler(lambda loop, context: None)
    try:
        yield Cluster(address, client, patience)
    finally:
        with suppress(OSError):
            client.close()


def _python_of(versions: dict[str, Any]) -> str:
    return ".".join(versions["host"]["python"].split(".")[:2])


def _guarded() -> Callable[[str, bytes], bytes | None]:
    """A nested function is sent whole, so it runs whatever Fairplay a worker has, or none."""

    def fairplay_task(version: str, call: bytes) -> bytes | None:
        try:
            from fairplay.store.cache.keys import CODE_VERSION as own
        except ImportError:
            return None
        if own != version:
            return None
        # The work's own errors come back as results, and are never taken for the cluster's.
        try:
            return pickle.dumps((pickle.loads(call)(), None))
        except Exception as error:
            return pickle.dumps((None, error))

    return fairplay_task


def _opened(answer: bytes | None, worker: str) -> Any:
    if answer is None:
        raise FairplayError(
            f"{worker} has another version of Fairplay or of its libraries, or none;"
            " install the same as here, and restart it"
        )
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
