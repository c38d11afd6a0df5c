"""This module replays tables with a compiled copy of the engine, where the install made one.

The copy is made from the same source by mypyc (see `hatch_build.py`), and is about twice as fast.
Without it, the functions here are `seotda.replay` and `seotda.replay_logged`. A table that the copy
returns can be read like any other, but is not an instance of `seotda.Table`, and cannot be copied
or pickled. That is why the public functions stay plain Python.
"""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from seotda._logged import LoggedTable
from seotda._logged_round import LoggedRound
from seotda._replay import replay as plain_replay
from seotda._replay import replay_logged as plain_replay_logged
from seotda._rules import Rules
from seotda._table import Table
from seotda._trace import Trace


def source_digest() -> str:
    """Return a digest of the engine's source, as it is now."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


@cache
def compiled_engine() -> ModuleType | None:
    """Return the compiled copy, or None if there is none that was made from today's source."""
    try:
        native = import_module("seotda._native")
    except (ImportError, AttributeError):  # An old copy may ask for names that no longer exist.
        return None
    return native if source_digest() == native.SOURCE_DIGEST else None


def replay(
    seats: int, rules: Rules, rounds: Sequence[Iterable[str]], trace: Trace | None = None
) -> Table:
    """Do what `seotda.replay` does."""
    table: Table = _run(plain_replay, seats, rules, rounds, trace=trace)
    return table


def replay_logged(
    seats: int, rounds: Sequence[LoggedRound], trace: Trace | None = None
) -> LoggedTable:
    """Do what `seotda.replay_logged` does."""
    table: LoggedTable = _run(plain_replay_logged, seats, rounds, trace=trace)
    return table


def _run(plain: Callable[..., Any], *arguments: object, trace: Trace | None) -> Any:
    if native := compiled_engine():
        decisions, hands = (len(trace.decisions), len(trace.hands)) if trace else (0, 0)
        try:
            return getattr(native, plain.__name__)(*arguments, trace)
        except TypeError:
            # Compiled code checks declared types, so it stops at an event that is not text. The
            # plain code says which event that was.
            if trace:
                del trace.decisions[decisions:], trace.hands[hands:]
    return plain(*arguments, trace)
