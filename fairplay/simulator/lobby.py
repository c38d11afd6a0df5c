"""Finding strangers for a table, and the address and device that each player comes from."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import exp
from random import Random
from typing import NamedTuple

from fairplay.simulator.people.clock import DAY, MINUTE, PERSONAL_SPREAD
from fairplay.simulator.people.network import Device, Location
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.sittings import Sitting

_PATIENCE = 20 * MINUTE  # How long a player who wants another table waits for one.
_JOINS_NEXT = 0.35  # Chance that a waiting player takes any one table that opens.
_ODD_HOURS = 0.03  # How likely play is at the worst time of day, beside the favourite.
_DRAWS = 300
_SESSION_GAP = 30 * MINUTE


class Matchmaker:
    """The accounts that play with strangers, and those of them waiting for another table."""

    def __init__(self, accounts: Sequence[SimulatedAccount], rng: Random) -> None:
        self._rng = rng
        self._accounts = [account for account in accounts if account.activity]
        self._weights = list(accumulate(account.activity for account in self._accounts))
        self._waiting: dict[SimulatedAccount, None] = {}  # An ordered set.

    def release(self, account: SimulatedAccount) -> None:
        """A player has left a table, and may stay for another."""
        if account.activity and self._rng.random() < account.stamina:
            self._waiting[account] = None

    def fill(self, sitting: Sitting, seats: int) -> list[SimulatedAccount]:
        """The hosts and free strangers: as many as ``seats``, or as can be found."""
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


class Connections:
    """Each account keeps its address and device for a session."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._last: dict[SimulatedAccount, Connection] = {}

    def connect(
        self, account: SimulatedAccount, start: float, end: float, venue: Location | None
    ) -> Connection:
        """Connect for one table, from the ``venue`` if the account ever plays there."""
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
    return device.free_at <= time or device.user is account.clock
