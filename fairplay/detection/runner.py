"""This module hands work to the workers, and caches the results.

Each piece of work reads the decisions of a few seats and nothing else, so a digest of those seats'
tables tells whether an earlier result still holds. This makes a nightly scan cheap, and gives it
the same results as a scan with no cache.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import msgspec
import numpy as np

from fairplay.detection.data.history import hash_of
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Ints

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# A mapper applies a function to each item, perhaps in other processes, and keeps the order.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
# A progress callback is given a caption and the share that is done, or None if that is unknown.
Progress = Callable[[str, float | None], None]

_TASKS_AT_ONCE = 40  # A larger chunk would leave workers idle at the end of a list.
_FEWEST_CHUNKS = 8  # With this many chunks, even a short list is shared among the workers.


def cache_key(*parts: object) -> int:
    """Return a 64-bit hash of anything that msgspec can encode."""
    written = msgspec.msgpack.encode(parts, enc_hook=lambda array: array.tolist())
    return int.from_bytes(hashlib.blake2b(written, digest_size=8).digest())


@dataclass(frozen=True)
class Runner:
    """A site and its fitted model, with the means to run tests on them.

    For each seat of the site, ``places`` says where its decisions are in the store, and ``folds``
    has its `folds_by_sitting`. ``cache`` must be emptied whenever anything in ``fitted`` changes,
    other than the store.
    """

    site: SiteArrays
    fitted: FittedModel
    places: Ints
    folds: Ints
    mapper: Mapper = map
    cache: MutableMapping[int, bytes] = field(default_factory=dict)
    progress: Progress = lambda caption, share: None

    def sittings(self, player: int, before: int | None = None) -> Ints:
        """Return the player's seats that have moves, at the tables before row ``before``."""
        return self.site.history.sittings(player, before)

    def results(
        self,
        kind: type[_Result],
        work: Callable[[FittedModel, _Task], _Result],
        digests: Ints | Sequence[int],
        task: Callable[[int], _Task],
        caption: str,
    ) -> list[_Result]:
        """Return the result of the work for each digest.

        For a digest that is not in the cache, ``task`` is called with its position and makes the
        input.
        """
        do, tell = partial(work, self.fitted), partial(self.progress, caption)
        return self.recall(
            kind, digests, lambda new: in_chunks(self.mapper, do, map(task, new), len(new), tell)
        )

    def results_in_bulk(
        self,
        kind: type[_Result],
        work: Callable[[FittedModel, list[_Task]], list[_Result]],
        digests: Ints | Sequence[int],
        task: Callable[[int], _Task],
        caption: str,
    ) -> list[_Result]:
        """Return `results` for work that takes several tasks, and judges each by itself."""
        do, tell = partial(work, self.fitted), partial(self.progress, caption)
        return self.recall(
            kind, digests, lambda new: _by_chunk(self.mapper, do, map(task, new), len(new), tell)
        )

    def recall(
        self,
        kind: type[_Result],
        digests: Ints | Sequence[int],
        find: Callable[[list[int]], Iterable[_Result]],
    ) -> list[_Result]:
        """Return the result for each digest.

        ``find`` is given the positions of the digests that are not in the cache, and returns their
        results.
        """
        keys = hash_of(cache_key(kind.__name__), np.asarray(digests, np.uint64)).tolist()
        # A digest may be asked for twice, as when one pair belongs to several parties.
        missing = [*{key: i for i, key in enumerate(keys) if key not in self.cache}.values()]
        for i, result in zip(missing, find(missing), strict=True):
            self.cache[keys[i]] = msgspec.msgpack.encode(result, enc_hook=np.generic.item)
        decode = msgspec.msgpack.Decoder(kind).decode
        return [decode(self.cache[key]) for key in keys]


def in_chunks(
    mapper: Mapper,
    work: Callable[[_Task], _Result],
    tasks: Iterable[_Task],
    count: int,
    progress: Callable[[float], None],
) -> Iterator[_Result]:
    """Do the work for each of ``count`` tasks, several to a worker's call, and keep their order."""
    return _by_chunk(mapper, partial(_each, work), tasks, count, progress)


def _by_chunk(
    mapper: Mapper,
    work: Callable[[list[_Task]], list[_Result]],
    tasks: Iterable[_Task],
    count: int,
    progress: Callable[[float], None],
) -> Iterator[_Result]:
    size = min(_TASKS_AT_ONCE, count // _FEWEST_CHUNKS + 1)
    tasks, starts = iter(tasks), range(0, count, size)
    chunks = (list(islice(tasks, size)) for _ in starts)
    for start, results in zip(starts, mapper(work, chunks), strict=True):
        progress(start / count)
        yield from results


def _each(work: Callable[[_Task], _Result], tasks: list[_Task]) -> list[_Result]:
    return [work(task) for task in tasks]
