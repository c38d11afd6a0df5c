"""Odd shapes of honest site: a few accounts that meet each other far more than most do."""

from fairplay.simulator.circles import Circle, befriend, meet, move_in
from fairplay.simulator.people.characters import Character, draw_character
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.population import Population, SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.sittings import Sitting, arrange

_REGULARS, _CONTENDERS = 14, 8
_CLUB_NIGHT_SEATS = (3, 5)
_TABLES_AFTER_A_MAKEOVER = 30
_BUSY = 6.0  # Lobby activity.


def seat_couple(population: Population, tables: int) -> list[Sitting]:
    """Two who live together, and never play anyone else."""
    members = population.recruit(2, "couple")
    befriend(population, members)
    for member in members:
        member.activity = 0
    circle = Circle(members, appetite=1, closed=1, venue=move_in(members))
    return meet(population, circle, tables, (0, population.span))


def seat_club(population: Population, tables: int) -> list[Sitting]:
    """Regulars who keep to themselves. Some come far more often than others."""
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
    """The top of the ladder: strong and busy players, who seek each other out."""
    rng = population.rng
    members = population.recruit(_share_of(population, _CONTENDERS), "ladder")
    for member in members:
        member.style, member.activity = draw_style(rng, population.wildness, "expert"), _BUSY
        member.stay(0, population.span)

    def present() -> list[SimulatedAccount]:
        return rng.sample(members, rng.choice((2, 2, 3)))

    return arrange(rng, tables, (0, population.span), present, closed=0.7)


def seat_makeover(population: Population, *, lifelike: bool) -> list[Sitting]:
    """A busy player who turns from tight to maniac midway, or back, and then finds a regular
    rival. Beside the player's whole history, play with that rival looks like no other.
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
    """A small site has a smaller club and ladder."""
    return min(most, 3 + len(population.accounts) // 50)
