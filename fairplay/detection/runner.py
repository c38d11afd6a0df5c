"""Handing work out, and remembering its results.

Each piece of work reads a few sittings and nothing else, so a digest of those sittings tells
whether an earlier result still holds. That is all that makes a night's scan cheap: it gives the
same results as a scan that remembers nothing.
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

# Applies a function to each item, perhaps in other processes, and gives the results in order.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
# Told what is being done, and the share of that done, or None if that is unknown.
Progress = Callable[[str, float | None], None]

_TASKS_AT_ONCE = 40
_FEWEST_CHUNKS = 8  # So that a short list, too, is shared out.


def cache_key(*parts: object) -> int:
    """A 64-bit hash of anything that msgspec can write."""
    written = msgspec.msgpack.encode(parts, enc_hook=lambda array: array.tolist())
    return int.from_bytes(hashlib.blake2b(written, digest_size=8).digest())


@dataclass(frozen=True)
class Runner:
    """``places`` tells where in the decision store each seat of the site is, and ``folds`` has
    each one's `deaths_by_sitting`.

    ``cache`` must be emptied whenever anything in ``fitted`` but the store changes.
    """

    site: SiteArrays
    fitted: FittedModel
    places: Ints
    folds: Ints
    mapper: Mapper = map
    cache: MutableMapping[int, bytes] = field(default_factory=dict)
    progress: Progress = lambda caption, share: None

    def sittings(self, player: int, before: int | None = None) -> Ints:
        """The player's seats that have moves, at the tables before that row."""
        return self.site.history.sittings(player, before)

    def results(
        self,
        kind: type[_Result],
        work: Callable[[FittedModel, _Task], _Result],
        stamps: Ints | Sequence[int],
        task: Callable[[int], _Task],
        caption: str,
    ) -> list[_Result]:
        """The result of the work for each stamp. ``task`` is given the position of a new one."""
        do, tell = partial(work, self.fitted), partial(self.progress, caption)
        return self.recall(
            kind, stamps, lambda new: in_chunks(self.mapper, do, map(task, new), len(new), tell)
        )

    def recall(
        self,
        kind: type[_Result],
        stamps: Ints | Sequence[int],
        find: Callable[[list[int]], Iterable[_Result]],
    ) -> list[_Result]:
        """The result for each stamp. ``find`` is given the positions of those not remembered."""
        keys = hash_of(cache_key(kind.__name__), np.asarray(stamps, np.uint64)).tolist()
        missing = [i for i, key in enumerate(keys) if key not in self.cache]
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
    size = min(_TASKS_AT_ONCE, count // _FEWEST_CHUNKS + 1)
    tasks, starts = iter(tasks), range(0, count, size)
    chunks = (list(islice(tasks, size)) for _ in starts)
    for start, results in zip(starts, mapper(partial(_each, work), chunks), strict=True):
        progress(start / count)
        yield from results


def _each(work: Callable[[_Task], _Result], tasks: list[_Task]) -> list[_Result]:
    return [work(task) for task in tasks]
