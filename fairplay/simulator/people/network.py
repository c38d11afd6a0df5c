"""This module simulates the addresses and devices that players connect from, and who shares
them."""

from dataclasses import dataclass, field, replace
from ipaddress import IPv4Network, IPv6Address
from math import inf
from random import Random

from fairplay.simulator.people.clock import DAY, Clock

# These ranges are reserved for benchmarks and documentation, so no record names a real host.
_IPV4 = IPv4Network("198.18.0.0/15")
_IPV6_PREFIX = 0x2001_0DB8
_IPV6_HOME_SHARE = 0.2  # The share of homes that connect by IPv6.
_LEASE_DAYS = (12, 30, 60, 400, 400)  # A home keeps an address for one of these periods.
_CARRIERS = 3  # The number of mobile networks.
_ACCOUNTS_PER_CARRIER_ADDRESS = 150
_PHONE_MODELS = 12  # The number of common models.
_COMMON_PHONE_SHARE = 0.4  # The share of phones that report only their model.


@dataclass(slots=True, eq=False)
class Device:
    """One physical machine. Phones of a common model are different devices with the same
    ``text``."""

    text: str
    user: Clock | None = None
    free_at: float = 0.0


@dataclass(slots=True, eq=False)
class Location:
    """A network, such as a home or a mobile carrier.

    With a ``lease``, the network uses one address after another. Without one, each connection gets
    any address of the pool.
    """

    addresses: list[str]
    lease: float = 0.0
    leased_at: float = 0.0
    machines: list[Device] = field(default_factory=list)

    def address(self, time: float, rng: Random) -> str:
        if not self.lease:
            return rng.choice(self.addresses)
        address = self.addresses[int((time - self.leased_at) / self.lease) % len(self.addresses)]
        if ":" in address:  # An IPv6 host keeps changing its own half of the address.
            return str(IPv6Address(address) + rng.getrandbits(64))
        return address


@dataclass(frozen=True, slots=True)
class Outlet:
    """One way for an account to connect: from one location, on any free device of a list."""

    place: Location
    devices: list[Device]
    weight: float
    since: float = 0.0
    until: float = inf

    def moved(self, place: Location) -> "Outlet":
        return replace(self, place=place)

    def scaled(self, factor: float) -> "Outlet":
        return replace(self, weight=self.weight * factor)


class Network:
    """Hands out addresses and devices. Their text does not reveal what kind they are."""

    def __init__(self, rng: Random, accounts: int, span: float) -> None:
        self._rng = rng
        self._span = span
        self._unused: list[int] = []
        pool = 2 + accounts // _ACCOUNTS_PER_CARRIER_ADDRESS
        self.carriers = [Location([self._ipv4() for _ in range(pool)]) for _ in range(_CARRIERS)]
        self._models = [self.device().text for _ in range(_PHONE_MODELS)]

    def _ipv4(self) -> str:
        if not self._unused:  # On a very large site, addresses are leased again to strangers.
            self._unused = list(range(_IPV4.num_addresses))
        unused = self._unused
        position = self._rng.randrange(len(unused))
        unused[position], unused[-1] = unused[-1], unused[position]
        return str(_IPV4[unused.pop()])

    def _ipv6(self) -> str:
        return str(IPv6Address((_IPV6_PREFIX << 32 | self._rng.getrandbits(32)) << 64))

    def home(self) -> Location:
        lease = self._rng.choice(_LEASE_DAYS) * DAY
        leased_at = -self._rng.uniform(0, lease)
        address = self._ipv6 if self._rng.random() < _IPV6_HOME_SHARE else self._ipv4
        leases = int((self._span - leased_at) / lease) + 1
        return Location([address() for _ in range(leases)], lease, leased_at)

    def venue(self, machines: int) -> Location:
        """Return a school or a PC bang, which has one fixed address and machines that anyone may
        use.
        """
        return Location([self._ipv4()], machines=[self.device() for _ in range(machines)])

    def device(self) -> Device:
        return Device(f"{self._rng.getrandbits(48):012x}")

    def phone(self) -> Device:
        if self._rng.random() >= _COMMON_PHONE_SHARE:
            return self.device()
        popularity = [1 / rank for rank in range(1, _PHONE_MODELS + 1)]
        return Device(self._rng.choices(self._models, popularity)[0])

    def outlets(self, home: Location) -> list[Outlet]:
        """Return a new person's ways to connect. The first is at home."""
        rng = self._rng
        computer, phone = [self.device()], [self.phone()]
        mobile = rng.betavariate(0.6, 0.9)
        # About one computer in six is replaced during the site's life.
        replaced = rng.uniform(0, 6 * self._span)
        return [
            Outlet(home, computer, 1.01 - mobile, until=replaced),
            Outlet(home, [self.device()], 1.01 - mobile, since=replaced),
            Outlet(home, phone, 0.01 + mobile / 2),
            Outlet(rng.choice(self.carriers), phone, 0.01 + mobile / 2),
        ]
