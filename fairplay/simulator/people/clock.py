"""This module keeps simulated time, in seconds since the site's first midnight, UTC."""

from dataclasses import dataclass
from datetime import UTC, datetime
from random import Random
from time import gmtime, strftime

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY
_OPENING = int(datetime(2026, 1, 5, tzinfo=UTC).timestamp())  # The site opens on a Monday.

# Each triple is a share of people, their favourite hour in UTC, and its standard deviation. The
# three groups play in the Korean evening, at lunchtime and at night.
_HOURS = ((0.62, 12.5, 1.8), (0.23, 4.5, 2.0), (0.15, 16.5, 2.0))
PERSONAL_SPREAD = 2.2 * HOUR  # The standard deviation of the time at which one person sits down.


@dataclass(slots=True, eq=False)
class Clock:
    """The time at which a person is next free. Accounts that cannot play at once share one
    clock."""

    free_at: float = 0.0


def favourite_time(rng: Random) -> float:
    """Draw the time of day around which a new person plays."""
    _, hour, spread = rng.choices(_HOURS, [share for share, _, _ in _HOURS])[0]
    return rng.gauss(hour, spread) * HOUR % DAY


def time_near(favourite: float, rng: Random) -> float:
    """Draw a time of day at which someone with this favourite time sits down."""
    return rng.gauss(favourite, PERSONAL_SPREAD) % DAY


def timestamp(time: float) -> str:
    """Write a time as records hold it.

    >>> timestamp(DAY + 90)
    '2026-01-06T00:01:30Z'
    """
    return strftime("%Y-%m-%dT%H:%M:%SZ", gmtime(_OPENING + int(time)))
