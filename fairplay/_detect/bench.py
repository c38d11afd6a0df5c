"""Handing work out, and remembering its results.

Each piece of work reads a few sittings and nothing else, so a *stamp* of those sittings tells
whether an earlier result still holds. That is all that makes a night's scan cheap: it gives the
same results as a scan that remembers nothing.
"""

import hashlib
from collections.abc import Callable, Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import msgspec
import numpy as np

from fairplay._detect.history import mixed
from fairplay._detect.norms import Lab
from fairplay._detect.site import Site
from fairplay._detect.spots import Ints

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")

# Applies a function to each item, perhaps in other processes, and gives the results in order.
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
# Told what is being done, and the share of that done, or None if that is unknown.
Progress = Callable[[str, float | None], None]

# A player's habits come from this many of its latest tables, at most: it bounds the work for
# each pair however old the site is, and habits drift.
HABIT_TABLES = 120
_TASKS_AT_ONCE = 40


def stamp_of(*parts: object) -> int:
    """A 64-bit hash of anything that msgspec can write."""
    written = msgspec.msgpack.encode(parts, enc_hook=lambda array: array.tolist())
    return int.from_bytes(hashlib.blake2b(written, digest_size=8).digest())


@dataclass(frozen=True)
class Bench:
    """``places`` tells where on the shelf each seat of the site is.

    ``memory`` must be emptied whenever anything in ``lab`` but the shelf changes.
    """

    site: Site
    lab: Lab
    places: Ints
    mapper: Mapper = map
    memory: MutableMapping[int, bytes] = field(default_factory=dict)
    progress: Progress = lambda caption, share: None

    def with_lab(self, lab: Lab, memory: MutableMapping[int, bytes] | None = None) -> "Bench":
        return replace(self, lab=lab, memory=self.memory if memory is None else memory)

    def sittings(self, player: int, before: int | None = None) -> Ints:
        """The player's seats that have moves, at the tables before that row."""
        return self.site.history.sittings(player, before)

    def run(
        self,
        work: Callable[[Lab, _Task], _Result],
        tasks: Iterable[_Task],
        count: int,
        caption: str,
    ) -> Iterator[_Result]:
        tasks = iter(tasks)
        starts = range(0, count, _TASKS_AT_ONCE)
        chunks = ([next(tasks) for _ in range(min(_TASKS_AT_ONCE, count - s))] for s in starts)
        for start, results in zip(
            starts, self.mapper(partial(_each, work, self.lab), chunks), strict=True
        ):
            self.progress(caption, start / count)
            yield from results

    def recall(
        self,
        kind: type[_Result],
        stamps: Ints | Sequence[int],
        find: Callable[[list[int]], Iterable[_Result]],
    ) -> list[_Result]:
        """The result for each stamp. ``find`` is given the positions of those not remembered."""
        keys = mixed(stamp_of(kind.__name__), np.asarray(stamps, np.uint64)).tolist()
        missing = [i for i, key in enumerate(keys) if key not in self.memory]
        for i, result in zip(missing, find(missing), strict=True):
            self.memory[keys[i]] = msgspec.msgpack.encode(result, enc_hook=np.generic.item)
        decode = msgspec.msgpack.Decoder(kind).decode
        return [decode(self.memory[key]) for key in keys]


def _each(work: Callable[[Lab, _Task], _Result], lab: Lab, tasks: list[_Task]) -> list[_Result]:
    return [work(lab, task) for task in tasks]
