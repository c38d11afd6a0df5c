"""This module creates honest relationships between players that can look like cheating.

It forms circles such as households and friends, and gives some people several accounts. For the
"town" presets, it also arranges for a few accounts to meet far more often than most, and gives
every player personal habits.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf

from fairplay.simulator.lobby import Period, Sitting, arrange, draw_stretch
from fairplay.simulator.people.characters import Character, draw_character
from fairplay.simulator.people.clock import HOUR
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.network import Location, Outlet
from fairplay.simulator.people.population import Population, Rapport, SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from seotda import MAX_SEATS

_ACCOUNTS_PER_PC_BANG = 400
_PC_BANG_SHARE = 0.12  # The share of accounts that sometimes play from a PC bang.
# The site has one person with several accounts for each this many accounts.
_ACCOUNTS_PER_MULTI = 150
_LUNCH_BREAK = 3.5 * HOUR  # The time of a Korean school's lunch break, in UTC.


@dataclass(frozen=True, slots=True)
class Circle:
    """Honest accounts that arrange to play together."""

    members: list[SimulatedAccount]
    appetite: float  # How much the members play together, relative to other circles.
    closed: float  # The share of their sessions that have no outsiders.
    venue: Location | None = None


def move_in(members: list[SimulatedAccount]) -> Location:
    """Move every member into the first member's home, and return that home."""
    home = members[0].home
    for member in members[1:]:
        old = member.home
        member.outlets = [o.moved(home) if o.place is old else o for o in member.outlets]
    return home


def befriend(population: Population, members: list[SimulatedAccount]) -> None:
    """Make the accounts play differently with each other, mostly looser and more aggressively."""
    rng, wildness = population.rng, population.wildness
    rapport = Rapport(rng.gauss(0.08, 0.06 * wildness), rng.gauss(0.05, 0.07 * wildness))
    for member in members:
        member.rapport = rapport
        member.favourite_time = rng.gauss(members[0].favourite_time, HOUR)


def _household(population: Population) -> Circle:
    """Form a household, whose members share an address and sometimes a computer."""
    rng = population.rng
    members = population.recruit(rng.choice((2, 2, 2, 3, 3, 4)), "household")
    home = move_in(members)
    if rng.random() < 0.5:
        befriend(population, members)
    sharing = rng.random()
    if sharing < 0.3:  # The family shares a computer.
        shared = Outlet(home, [population.network.device()], rng.uniform(0.3, 1.5))
        for member in members:
            member.outlets.append(shared)
    elif sharing < 0.45:  # One member hands an old computer down to another.
        old, handed = [population.network.device()], rng.uniform(0.2, 0.8) * population.span
        members[0].outlets.append(Outlet(home, old, 3, until=handed))
        members[1].outlets.append(Outlet(home, old, 3, since=handed))
    return Circle(members, 1.0, rng.uniform(0.1, 0.7), home)


def _siblings(population: Population) -> Circle:
    """Form two siblings who share one computer."""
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
    """Form two rivals who mostly play each other, heads-up."""
    members = population.recruit(2, "rivals")
    befriend(population, members)
    for member in members:
        member.activity *= 0.15
    return Circle(members, 1.3, 0.95)


def _lessons(population: Population) -> Circle:
    """Form an expert and a timid pupil, who plays almost nobody else and nearly always loses."""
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
        free_fold=rng.uniform(0.4, 0.9),
        lapse=rng.uniform(0.02, 0.08),
    )
    expert.rapport = pupil.rapport = Rapport(loosened=-0.05, heated=rng.uniform(0.3, 0.5))
    pupil.activity = rng.uniform(0, 0.08)
    home = move_in([expert, pupil]) if rng.random() < 0.4 else None
    return Circle([expert, pupil], 0.8, 0.9, home)


def _school(population: Population) -> Circle:
    """Form a school, whose pupils share one address and its computers at lunchtime."""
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


# Each pair is a function that forms a circle, and a number N. The site gets one such circle for
# every N accounts.
_CIRCLES: tuple[tuple[Callable[[Population], Circle], int], ...] = (
    (_lessons, 250),
    (_rivals, 150),
    (_siblings, 200),
    (_school, 800),
    (_household, 35),
    (_friends, 40),
)


def form_circles(population: Population, tables: int) -> list[Sitting]:
    """Form every sort of circle while free accounts remain, and divide ``tables`` among them."""
    rng, size, span = population.rng, len(population.accounts), population.span
    # This many accounts must remain free, for the largest circle and for players with no circle.
    reserve = MAX_SEATS + size // 10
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


def meet(population: Population, circle: Circle, tables: int, stretch: Period) -> list[Sitting]:
    """Arrange a circle's honest tables."""
    rng, members = population.rng, circle.members

    def present() -> list[SimulatedAccount]:
        return rng.sample(members, rng.randint(2, min(len(members), MAX_SEATS - 1)))

    return arrange(rng, tables, stretch, present, closed=circle.closed, venue=circle.venue)


def open_pc_bangs(population: Population) -> None:
    """Open some PC bangs (internet cafés), and make some accounts their customers."""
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
        if rng.random() < 0.3:  # This person makes a fresh start, and abandons the old account.
            owner.joins = 0
            owner.leaves = others[0].joins = rng.uniform(0.3, 0.7) * population.span


_REGULARS = 14  # The most members of a club.
_CONTENDERS = 8  # The most players at the top of the rating ladder.
_CLUB_NIGHT_SEATS = (3, 5)  # The fewest and the most members at one of the club's tables.
_TABLES_AFTER_A_MAKEOVER = 30
_BUSY = 6.0  # The lobby activity of a busy player, where the median player has 1.


def seat_couple(population: Population, tables: int) -> list[Sitting]:
    """Arrange the tables of two people who live together and never play anyone else."""
    members = population.recruit(2, "couple")
    befriend(population, members)
    for member in members:
        member.activity = 0
    circle = Circle(members, appetite=1, closed=1, venue=move_in(members))
    return meet(population, circle, tables, (0, population.span))


def seat_club(population: Population, tables: int) -> list[Sitting]:
    """Arrange the tables of regulars who keep to themselves. Some come far more often than
    others."""
    rng = population.rng
    members = population.recruit(_share_of(population, _REGULARS), "club")
    befriend(population, members)
    keenness = {member: rng.lognormvariate(0, 0.7) for member in members}
    for member in members:
        member.activity *= 0.1

    def present() -> list[SimulatedAccount]:
        by_turnout = sorted(members, key=lambda member: rng.expovariate(keenness[member]))
        return by_turnout[: rng.randint(*_CLUB_NIGHT_SEATS)]

    return arrange(rng, tables, (0, population.span), present, closed=0.9)


def seat_ladder(population: Population, tables: int) -> list[Sitting]:
    """Arrange the tables of the top of the ladder, where strong and busy players seek each other
    out.
    """
    rng = population.rng
    members = population.recruit(_share_of(population, _CONTENDERS), "ladder")
    for member in members:
        member.style, member.activity = draw_style(rng, population.wildness, "expert"), _BUSY
        member.stay(0, population.span)

    def present() -> list[SimulatedAccount]:
        return rng.sample(members, rng.choice((2, 2, 3)))

    return arrange(rng, tables, (0, population.span), present, closed=0.7)


def seat_makeover(population: Population, *, lifelike: bool) -> list[Sitting]:
    """Arrange the tables of a player who changes style midway and then finds a regular rival.

    The change is from tight to maniac, or back. Compared with the player's whole history, the play
    against that rival then looks unusual.
    """
    rng, span = population.rng, population.span
    (player,), (rival,) = population.recruit(1, "makeover"), population.recruit(1)
    player.style, later = (
        draw_style(rng, population.wildness, name) for name in rng.sample(("tight", "maniac"), 2)
    )
    player.mind = Mind(draw_character(rng) if lifelike else Character(), (span / 2, later))
    player.activity = _BUSY
    player.stay(0, span)
    circle = Circle([player, rival], appetite=1, closed=0.5)
    return meet(population, circle, _TABLES_AFTER_A_MAKEOVER, (span / 2, span))


def _share_of(population: Population, most: int) -> int:
    """Return the size of a club or a ladder, which is smaller on a small site."""
    return min(most, 3 + len(population.accounts) // 50)


_SHARE_WHO_CHANGE = 0.05  # The share of lifelike players who take up a new style at some point.
# The share of households and couples in which one member plays gently against the others.
_SHARE_WHO_SPARE = 0.4


def make_lifelike(population: Population) -> None:
    """Give each person habits and a memory. Make some play gently against their own household."""
    rng = population.rng
    homes: dict[Location, list[SimulatedAccount]] = defaultdict(list)
    for account in population.accounts:
        mind = account.mind = account.mind or Mind(draw_character(rng))
        if not mind.makeover and rng.random() < _SHARE_WHO_CHANGE:
            when = rng.uniform(0.2, 0.8) * population.span
            mind.makeover = when, draw_style(rng, 2 * population.wildness)
        if {"household", "couple"}.intersection(account.tags):
            homes[account.home].append(account)
    for owner, *others in population.people:
        for account in others:
            account.mind = owner.mind
    for elder, *others in homes.values():
        if elder.mind and rng.random() < _SHARE_WHO_SPARE:
            elder.mind.dear = {other.id: rng.uniform(0.2, 0.6) for other in others}
