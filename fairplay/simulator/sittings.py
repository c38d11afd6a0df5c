"""Arranged play: accounts that agree to sit down together for a few tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from fairplay.simulator.people.clock import DAY, time_near
from fairplay.simulator.people.network import Location
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.plots import Plot

_ANOTHER_TABLE = 0.6  # The same for cheats and honest circles, so that timing marks neither.


@dataclass(slots=True, eq=False)
class Sitting:
    """Tables in a row with the same hosts. A public table is a sitting with no hosts."""

    start: float
    hosts: Sequence[SimulatedAccount] = ()
    tables: int = 1
    closed: bool = False  # Whether outsiders are kept out.
    venue: Location | None = None
    plot: Plot | None = None


def arrange(
    rng: Random,
    tables: int,
    stretch: tuple[float, float],
    hosts: Callable[[], Sequence[SimulatedAccount]],
    *,
    closed: float,
    venue: Location | None = None,
    plot: Plot | None = None,
) -> list[Sitting]:
    """Spread tables over a stretch of time. ``closed`` is the share without outsiders."""
    since, until = stretch
    sittings = []
    while tables:
        length = 1
        while length < tables and rng.random() < _ANOTHER_TABLE:
            length += 1
        tables -= length
        present = hosts()
        start = rng.uniform(since, until) // DAY * DAY + time_near(present[0].favourite_time, rng)
        for account in present:
            account.stay(start, start)
        sittings.append(Sitting(start, present, length, rng.random() < closed, venue, plot))
    return sittings


def draw_stretch(rng: Random, span: float, shortest: float, longest: float) -> tuple[float, float]:
    """A stretch of the site's life, between two lengths as far as the site's age allows."""
    length = min(span, rng.uniform(shortest, longest))
    since = rng.uniform(0, span - length)
    return since, since + length
