"""Making a site's people lifelike: each gets a mind, and some are fond of each other."""

from collections import defaultdict

from fairplay.simulator.people.characters import draw_character
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.network import Location
from fairplay.simulator.people.population import Population, SimulatedAccount
from fairplay.simulator.people.styles import draw_style

_SHARE_WHO_CHANGE = 0.05
_SHARE_WHO_SPARE = 0.4  # Of households and couples.


def bring_to_life(population: Population) -> None:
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
