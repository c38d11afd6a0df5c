"""Honest ties that look like cheating, and people who play honestly on several accounts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

from fairplay.simulator.people.clock import HOUR
from fairplay.simulator.people.network import Location, Outlet
from fairplay.simulator.people.population import Population, Rapport, SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.sittings import Sitting, arrange, draw_stretch
from seotda import MAX_SEATS

_ACCOUNTS_PER_PC_BANG = 400
_PC_BANG_SHARE = 0.12  # Accounts that sometimes play from one.
_ACCOUNTS_PER_MULTI = 150
_LUNCH_BREAK = 3.5 * HOUR  # In UTC.


@dataclass(frozen=True, slots=True)
class Circle:
    members: list[SimulatedAccount]
    appetite: float  # How much they play together, beside other circles.
    closed: float  # Share of their sittings without outsiders.
    venue: Location | None = None


def move_in(members: list[SimulatedAccount]) -> Location:
    home = members[0].home
    for member in members[1:]:
        old = member.home
        member.outlets = [o.moved(home) if o.place is old else o for o in member.outlets]
    return home


def befriend(population: Population, members: list[SimulatedAccount]) -> None:
    """Make accounts play differently with each other: mostly looser and wilder."""
    rng, wildness = population.rng, population.wildness
    rapport = Rapport(rng.gauss(0.08, 0.06 * wildness), rng.gauss(0.05, 0.07 * wildness))
    for member in members:
        member.rapport = rapport
        member.favourite_time = rng.gauss(members[0].favourite_time, HOUR)


def _household(population: Population) -> Circle:
    rng = population.rng
    members = population.recruit(rng.choice((2, 2, 2, 3, 3, 4)), "household")
    home = move_in(members)
    if rng.random() < 0.5:
        befriend(population, members)
    sharing = rng.random()
    if sharing < 0.3:  # A family computer.
        shared = Outlet(home, [population.network.device()], rng.uniform(0.3, 1.5))
        for member in members:
            member.outlets.append(shared)
    elif sharing < 0.45:  # An old machine, handed down.
        old, handed = [population.network.device()], rng.uniform(0.2, 0.8) * population.span
        members[0].outlets.append(Outlet(home, old, 3, until=handed))
        members[1].outlets.append(Outlet(home, old, 3, since=handed))
    return Circle(members, 1.0, rng.uniform(0.1, 0.7), home)


def _siblings(population: Population) -> Circle:
    elder, younger = members = population.recruit(2, "sibling")
    younger.clock = elder.clock  # They take turns on one machine, so they never meet.
    for member in members:
        member.outlets = [Outlet(elder.home, elder.outlets[0].devices, 1)]
        member.stay(0, inf)
    return Circle(members, 0, 0)


def _friends(population: Population) -> Circle:
    members = population.recruit(population.rng.choice((2, 2, 3, 3, 4, 5)), "friends")
    befriend(population, members)
    return Circle(members, 1.3, population.rng.uniform(0, 0.5))


def _rivals(population: Population) -> Circle:
    members = population.recruit(2, "rivals")
    befriend(population, members)
    for member in members:
        member.activity *= 0.15
    return Circle(members, 1.3, 0.95)


def _lessons(population: Population) -> Circle:
    rng = population.rng
    (expert,), (pupil,) = population.recruit(1, "teacher"), population.recruit(1, "pupil")
    expert.style = draw_style(rng, population.wildness, "expert")
    # The pupil is timid, and the expert has learnt to bet at every chance.
    pupil.style = replace(
        draw_style(rng, population.wildness, "beginner"),
        looseness=rng.uniform(-0.65, -0.4),
        aggression=rng.uniform(-0.9, -0.7),
        sharpness=rng.uniform(7, 12),
        respect=rng.uniform(1, 2.5),
        bluff=0.01,
        free_die=rng.uniform(0.4, 0.9),
        lapse=rng.uniform(0.02, 0.08),
    )
    expert.rapport = pupil.rapport = Rapport(loosened=-0.05, heated=rng.uniform(0.3, 0.5))
    pupil.activity = rng.uniform(0, 0.08)
    home = move_in([expert, pupil]) if rng.random() < 0.4 else None
    return Circle([expert, pupil], 0.8, 0.9, home)


def _school(population: Population) -> Circle:
    rng = population.rng
    size = min(rng.randint(12, 35), 3 + len(population.accounts) // 30)
    members = population.recruit(size, "school")
    school = population.network.venue(machines=size // 2)
    befriend(population, members)
    for member in members:
        phone = member.outlets[-1].devices
        member.outlets += [Outlet(school, school.machines, 0.3), Outlet(school, phone, 0.5)]
        member.favourite_time = rng.gauss(_LUNCH_BREAK, HOUR)
    return Circle(members, size / 5, 0.6, school)


# Each sort of circle, and how many accounts a site has for each circle of that sort.
_CIRCLES: tuple[tuple[Callable[[Population], Circle], int], ...] = (
    (_lessons, 250),
    (_rivals, 150),
    (_siblings, 200),
    (_school, 800),
    (_household, 35),
    (_friends, 40),
)


def form_circles(population: Population, tables: int) -> list[Sitting]:
    """Form every sort of circle, as far as accounts are left, and share out their tables."""
    rng, size, span = population.rng, len(population.accounts), population.span
    reserve = MAX_SEATS + size // 10  # Room for the largest circle, and some loners.
    circles = [
        form(population)
        for form, accounts in _CIRCLES
        for _ in range(max(1, round(size / accounts)))
        if population.unattached > reserve
    ]
    appetites = [circle.appetite * rng.lognormvariate(0, 0.6) for circle in circles]
    total = sum(appetites)
    sittings = []
    for circle, appetite in zip(circles, appetites, strict=True):
        stretch = draw_stretch(rng, span, span / 4, 2 * span)
        sittings += meet(population, circle, int(tables * appetite / total), stretch)
    return sittings


def meet(
    population: Population, circle: Circle, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """Arrange a circle's honest tables."""
    rng, members = population.rng, circle.members

    def present() -> list[SimulatedAccount]:
        return rng.sample(members, rng.randint(2, min(len(members), MAX_SEATS - 1)))

    return arrange(rng, tables, stretch, present, closed=circle.closed, venue=circle.venue)


def open_pc_bangs(population: Population) -> None:
    rng, accounts = population.rng, population.accounts
    bangs = [
        population.network.venue(machines=rng.randint(8, 30))
        for _ in range(1 + len(accounts) // _ACCOUNTS_PER_PC_BANG)
    ]
    for account in rng.sample(accounts, int(len(accounts) * _PC_BANG_SHARE)):
        bang = rng.choice(bangs)
        # Regulars have their favourite machines.
        machines = rng.sample(bang.machines, rng.randint(2, len(bang.machines)))
        account.outlets.append(Outlet(bang, machines, rng.uniform(0.2, 3)))
        account.tags.append("pcbang")


def open_second_accounts(population: Population) -> None:
    """Give some people more accounts, which they play honestly and never at once."""
    rng = population.rng
    for _ in range(1 + len(population.accounts) // _ACCOUNTS_PER_MULTI):
        count = rng.choice((2, 2, 2, 3))
        if population.unattached < count + MAX_SEATS:
            return
        owner, *others = accounts = population.recruit(count, "multi")
        population.make_one_person(owner, others, careful=rng.random() < 0.12)
        for account in accounts:
            account.activity = max(account.activity, 0.8)
            account.stay(rng.uniform(0, population.span / 2), inf)
        if rng.random() < 0.3:  # A fresh start: the old account is abandoned.
            owner.joins = 0
            owner.leaves = others[0].joins = rng.uniform(0.3, 0.7) * population.span
