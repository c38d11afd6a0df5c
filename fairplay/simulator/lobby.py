"""This module brings players to tables.

It arranges the sittings of accounts that agree to play together, finds strangers for the other
seats, and chooses the address and device that each player connects from.
"""

from bisect import bisect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import exp
from random import Random
from typing import NamedTuple, TypeAlias

from fairplay.simulator.people.clock import DAY, MINUTE, PERSONAL_SPREAD, time_near
from fairplay.simulator.people.network import Device, Location
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.plots import Plot

Period: TypeAlias = tuple[float, float]  # A start and an end, in simulated seconds.

# The chance that a sitting goes on to another table. It is the same for cheats and for honest
# circles, so that timing gives neither away.
_ANOTHER_TABLE = 0.6


@dataclass(slots=True, eq=False)
class Sitting:
    """Tables in a row with the same *hosts*, who are the accounts that arranged to play.

    A public table is a sitting with no hosts.
    """

    start: float
    hosts: Sequence[SimulatedAccount] = ()
    tables: int = 1
    closed: bool = False  # Whether outsiders are kept out.
    venue: Location | None = None
    plot: Plot | None = None


def arrange(
    rng: Random,
    tables: int,
    stretch: Period,
    hosts: Callable[[], Sequence[SimulatedAccount]],
    *,
    closed: float,
    venue: Location | None = None,
    plot: Plot | None = None,
) -> list[Sitting]:
    """Spread tables over a period, in sittings.

    ``closed`` is the share of the sittings that have no outsiders.
    """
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


def draw_stretch(rng: Random, span: float, shortest: float, longest: float) -> Period:
    """Draw a random period within the site's ``span``.

    Its length is between the two limits, but never more than the span.
    """
    length = min(span, rng.uniform(shortest, longest))
    since = rng.uniform(0, span - length)
    return since, since + length


_PATIENCE = 20 * MINUTE  # How long a player who wants another table waits for one.
_JOINS_NEXT = 0.35  # The chance that a waiting player joins any one table that opens.
_ODD_HOURS = 0.03  # How likely play is at the worst time of day, relative to the favourite time.
_DRAWS = 300  # The lobby tries this many accounts before it ignores their hours of play.
_SESSION_GAP = 30 * MINUTE  # After a longer break, an account may connect in another way.


class Matchmaker:
    """Fills tables with strangers, preferring players who are waiting for another table."""

    def __init__(self, accounts: Sequence[SimulatedAccount], rng: Random) -> None:
        self._rng = rng
        self._accounts = [account for account in accounts if account.activity]
        self._weights = list(accumulate(account.activity for account in self._accounts))
        # This dictionary serves as an ordered set.
        self._waiting: dict[SimulatedAccount, None] = {}

    def release(self, account: SimulatedAccount) -> None:
        """Note that a player has left a table. The player may wait for another."""
        if account.activity and self._rng.random() < account.stamina:
            self._waiting[account] = None

    def fill(self, sitting: Sitting, seats: int) -> list[SimulatedAccount]:
        """Return the hosts and enough free strangers to fill the seats, or as many as can be
        found."""
        players, time = list(sitting.hosts), sitting.start
        insiders = sitting.plot.members if sitting.plot else ()
        candidates = self._candidates(time)
        while len(players) < seats and (account := next(candidates, None)):
            clock = account.clock
            if clock.free_at <= time and all(clock is not a.clock for a in (*players, *insiders)):
                players.append(account)
        for account in players:
            self._waiting.pop(account, None)
        return players

    def _candidates(self, time: float) -> Iterator[SimulatedAccount]:
        """Yield the waiting players, then accounts that like to play at this time, then any
        others."""
        random, weights = self._rng.random, self._weights
        for account in list(self._waiting):
            if account.last_seen + _PATIENCE < time:
                del self._waiting[account]
            elif random() < _JOINS_NEXT:
                yield account
        for _ in range(_DRAWS):
            account = self._accounts[bisect(weights, random() * weights[-1], hi=len(weights) - 1)]
            if account.joins <= time < account.leaves:
                apart = (time - account.favourite_time + DAY / 2) % DAY - DAY / 2
                if random() < _ODD_HOURS + exp(-0.5 * (apart / PERSONAL_SPREAD) ** 2):
                    yield account
        # On a very small or crowded site, anyone who is free will do.
        yield from self._rng.sample(self._accounts, min(_DRAWS, len(self._accounts)))


class Connection(NamedTuple):
    place: Location
    address: str
    device: Device


class ConnectionChooser:
    """Chooses how each account connects. An account keeps its address and device for a session."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._last: dict[SimulatedAccount, Connection] = {}

    def connect(
        self, account: SimulatedAccount, start: float, end: float, venue: Location | None
    ) -> Connection:
        """Return the connection for one table.

        An account in mid-session keeps its connection. A new one is from ``venue`` if the account
        can play there, and otherwise from one of its usual locations.
        """
        connection = self._last.get(account)
        if (
            connection is None
            or start - account.last_seen > _SESSION_GAP
            or not _is_free(connection.device, account, start)
        ):
            self._last[account] = connection = self._choose(account, start, venue)
        connection.device.user, connection.device.free_at = account.clock, end
        return connection

    def _choose(self, account: SimulatedAccount, time: float, venue: Location | None) -> Connection:
        rng = self._rng
        options = [
            (outlet, rng.choice(outlet.devices))
            for outlet in account.outlets
            if outlet.since <= time < outlet.until
        ]
        options = [option for option in options if _is_free(option[1], account, time)] or options
        options = [option for option in options if option[0].place is venue] or options
        outlet, device = rng.choices(options, [outlet.weight for outlet, _ in options])[0]
        return Connection(outlet.place, outlet.place.address(time, rng), device)


def _is_free(device: Device, account: SimulatedAccount, time: float) -> bool:
    """Return whether no other person is using the device at this time."""
    return device.free_at <= time or device.user is account.clock
