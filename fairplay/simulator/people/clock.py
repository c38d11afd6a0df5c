"""Simulated time: seconds since the site's first midnight, UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from time import gmtime, strftime

MINUTE, HOUR, DAY = 60, 3600, 86400
WEEK = 7 * DAY
_OPENING = int(datetime(2026, 1, 5, tzinfo=UTC).timestamp())  # A Monday.

# Share of people, their favourite hour in UTC and its spread: Korean evenings, lunches, nights.
_HOURS = ((0.62, 12.5, 1.8), (0.23, 4.5, 2.0), (0.15, 16.5, 2.0))
PERSONAL_SPREAD = 2.2 * HOUR


@dataclass(slots=True, eq=False)
class Clock:
    """When someone is next free. Accounts that cannot be active at once share one."""

    free_at: float = 0.0


def favourite_time(rng: Random) -> float:
    """The time of day around which a new person plays."""
    _, hour, spread = rng.choices(_HOURS, [share for share, _, _ in _HOURS])[0]
    return rng.gauss(hour, spread) * HOUR % DAY


def time_near(favourite: float, rng: Random) -> float:
    """A time of day at which someone with this favourite time sits down."""
    return rng.gauss(favourite, PERSONAL_SPREAD) % DAY


def timestamp(time: float) -> str:
    """Write a time as records hold it.

    >>> timestamp(DAY + 90)
    '2026-01-06T00:01:30Z'
    """
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(_OPENING + int(time)))
