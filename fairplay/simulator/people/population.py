"""This module makes the site's accounts, before there are any ties between them."""

from dataclasses import dataclass, field
from math import inf
from random import Random

from fairplay.core.errors import FairplayError
from fairplay.simulator.people.clock import DAY, Clock, favourite_time
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.network import Location, Network, Outlet
from fairplay.simulator.people.styles import Style, draw_style

_FOUNDER_SHARE = 0.55  # The share of accounts that are there on the first day.
_VISITOR_SHARE = 0.12  # The share of accounts that try the site for only a few days.
_LEAVER_SHARE = 0.2  # The share of accounts that stop playing at some point.
_ACTIVITY_SPREAD = 1.0  # The standard deviation of the logarithm of an account's activity.
_MOST_ACTIVITY = 15.0  # A multiple of the median account's activity.
_NAMED_SHARE = 0.6  # The share of accounts that have a nickname.
_FAMILY_NAMES = "김이박최정강조윤장임한오서신권황"
_GIVEN_SYLLABLES = "민서지현준우영수하은도윤재진아연호성"
_NICKNAMES = ("타짜", "광땡", "달빛", "호랑이", "고수", "매화", "단풍", "초보")
_HANDLES = ("ace", "moon", "Tiger", "lucky", "crane", "Maple", "river", "José", "neo", "Zoë")


@dataclass(frozen=True, slots=True, eq=False)
class Rapport:
    """How a circle's members play when another member is in the pot. It does not depend on
    cards."""

    loosened: float
    heated: float


@dataclass(slots=True, eq=False)
class SimulatedAccount:
    id: str
    name: str | None
    style: Style
    # The account's weight in the public lobby. It is 0 if the account never goes there.
    activity: float
    stamina: float  # The chance of wanting another table.
    favourite_time: float
    joins: float
    leaves: float
    outlets: list[Outlet]
    clock: Clock = field(default_factory=Clock)
    rapport: Rapport | None = None
    mind: Mind | None = None  # This is None for a player who is not lifelike.
    tags: list[str] = field(default_factory=list)
    tilt: float = 0.0
    last_seen: float = -inf

    @property
    def home(self) -> Location:
        return self.outlets[0].place

    @property
    def type(self) -> str:
        return "+".join((self.style.type, *self.tags))

    def stay(self, since: float, until: float) -> None:
        """Keep the account on the site for at least this period."""
        self.joins, self.leaves = min(self.joins, since), max(self.leaves, until)


class Population:
    """Every account of the site.

    Circles and cheats are recruited from these accounts, so an id does not reveal who cheats.
    """

    def __init__(self, rng: Random, size: int, span: float, wildness: float) -> None:
        self.rng = rng
        self.span = span
        self.wildness = wildness
        self.network = Network(rng, size, span)
        digits = len(str(size)) + 2
        numbers = rng.sample(range(10 ** (digits - 1), 10**digits), size)
        self.accounts = [self._account(f"p{number}") for number in numbers]
        self.people: list[list[SimulatedAccount]] = []  # Each list has the accounts of one person.
        self._unattached = self.accounts.copy()

    @property
    def unattached(self) -> int:
        """The number of accounts that are in no circle or scheme."""
        return len(self._unattached)

    def _account(self, account_id: str) -> SimulatedAccount:
        rng, span = self.rng, self.span
        joins = 0.0 if rng.random() < _FOUNDER_SHARE else rng.uniform(0, span)
        leaves = rng.uniform(joins, span) + DAY if rng.random() < _LEAVER_SHARE else inf
        if rng.random() < _VISITOR_SHARE:
            joins = rng.uniform(0, span)
            leaves = joins + rng.uniform(1, 10) * DAY
        return SimulatedAccount(
            id=account_id,
            name=_name(rng) if rng.random() < _NAMED_SHARE else None,
            style=draw_style(rng, self.wildness),
            activity=min(_MOST_ACTIVITY, rng.lognormvariate(0, _ACTIVITY_SPREAD)),
            stamina=rng.uniform(0.3, 0.8),
            favourite_time=favourite_time(rng),
            joins=joins,
            leaves=leaves,
            outlets=self.network.outlets(self.network.home()),
        )

    def recruit(self, count: int, tag: str | None = None) -> list[SimulatedAccount]:
        """Take accounts that are in no circle or scheme yet."""
        if count > len(self._unattached):
            raise FairplayError(
                f"{len(self.accounts)} accounts are too few for this many cheating groups; "
                "ask for more accounts or fewer groups"
            )
        recruits = [self._unattached.pop() for _ in range(count)]
        if tag:
            for account in recruits:
                account.tags.append(tag)
        return recruits

    def make_one_person(
        self, owner: SimulatedAccount, others: list[SimulatedAccount], *, careful: bool
    ) -> None:
        """Give the other accounts to ``owner``, who plays them all in the same style."""
        for account in others:
            account.style, account.clock = owner.style, owner.clock
            account.favourite_time, account.stamina = owner.favourite_time, owner.stamina
            if careful:  # The account has its own connections, but may use the owner's by mistake.
                slips = self.rng.choice((0.0, 0.0, 0.05, 0.15))
                account.outlets += [o.scaled(slips) for o in owner.outlets if slips]
            else:
                account.outlets = owner.outlets.copy()
        self.people.append([owner, *others])


def _name(rng: Random) -> str:
    sort = rng.random()
    if sort < 0.4:
        return rng.choice(_FAMILY_NAMES) + "".join(rng.sample(_GIVEN_SYLLABLES, 2))
    return f"{rng.choice(_NICKNAMES if sort < 0.65 else _HANDLES)}{rng.randrange(1000)}"
