"""This module recruits the accounts of each cheating group, and arranges the group's tables."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf
from random import Random

from fairplay.simulator.circles import Circle, befriend, meet
from fairplay.simulator.families import CASH_FAMILIES, FAMILIES, Cast, Family
from fairplay.simulator.lobby import Period, Sitting, arrange, draw_stretch
from fairplay.simulator.people.characters import Character
from fairplay.simulator.people.clock import DAY, WEEK
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.network import Outlet
from fairplay.simulator.people.population import Population, SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.play import tactics
from fairplay.simulator.play.plots import Plot, Signal, Tactic
from fairplay.simulator.play.tactics import CARD_CODES

_MOST_THROWAWAY_TABLES = 3  # A farm's throwaway account plays at most this many tables.
_MOST_FEEDERS = 4  # A boosting service has at most this many accounts that lose to its clients.
_FRIENDS_SHARE = 0.4  # The share of partners who also have the innocent habits of friends.
_NEIGHBOUR_SHARE = 0.25  # The share of partners who often play from one home.
_BOT_PACE_SPREAD = 0.02  # A steady bot's think times differ by about this share.
# A tactic that responds to a shown card comes with the code that chooses that card.
_SIGNALS: dict[Tactic, Signal] = {code.respond: code.card_to_show for code in CARD_CODES}


def recruit_group(
    population: Population, name: str, *, cash: bool = False
) -> tuple[Plot, list[Sitting]]:
    """Recruit one group of a family, and arrange all its tables."""
    return _recruit(population, name, (CASH_FAMILIES if cash else FAMILIES)[name])


def recruit_booster(
    population: Population, tables: int, fold_rate: float
) -> tuple[Plot, list[Sitting]]:
    """Recruit a plain booster with this many tables, whose second account folds at this rate."""
    family = replace(FAMILIES["plain"], rate=(fold_rate, fold_rate), tables=(tables, tables))
    return _recruit(population, "plain", family)


def recruit_sandbagger(population: Population, tables: int) -> tuple[Plot, list[Sitting]]:
    """Recruit an account that loses on purpose for a while, to whoever sits down."""
    rng, alone = population.rng, population.recruit(1)
    tactic = rng.choice((tactics.fold_to_everyone, tactics.misplay_on_purpose))
    plot = Plot("sandbag", "sandbagging", alone, None, tactic, rng.uniform(0.6, 1))
    stretch = draw_stretch(rng, population.span, WEEK, 10 * WEEK)
    return plot, arrange(rng, tables, stretch, lambda: alone, closed=0, plot=plot)


def _recruit(population: Population, name: str, family: Family) -> tuple[Plot, list[Sitting]]:
    """Draw one group from the family's ranges. Return its plot and its sittings."""
    rng = population.rng
    first, *others = members = population.recruit(rng.randint(*family.accounts))
    beneficiary = first if rng.random() < family.one_way and others else None
    tactic, rate = rng.choice(family.tactics), rng.uniform(*family.rate)
    plot = Plot(name, family.kind, members, beneficiary, tactic, rate, _SIGNALS.get(tactic))
    fewest, most = family.tables
    tables = round(rng.triangular(fewest, most, fewest))  # Short careers are the commonest.
    stretch = draw_stretch(rng, population.span, WEEK, 10 * WEEK)
    sittings = []

    if arrange_tables := _OWN_SCHEDULES.get(family.cast):
        return plot, arrange_tables(population, plot, tables, stretch)

    if family.cast == "old friends":
        befriend(population, members)
        stretch = draw_stretch(rng, population.span, WEEK - DAY, WEEK - DAY)
        circle = Circle(members, appetite=1, closed=0.2)
        sittings += meet(population, circle, 3 * tables, (0, population.span))
    elif family.cast == "partners":
        if rng.random() < _FRIENDS_SHARE:
            befriend(population, members)
        if rng.random() < _NEIGHBOUR_SHARE:
            phone = others[0].outlets[-1]
            others[0].outlets.append(phone.moved(first.home).scaled(4))
    elif family.cast != "strangers":
        population.make_one_person(first, others, careful=rng.random() < family.careful)
        for secondary in others:
            secondary.activity = rng.uniform(0.3, 1) * family.cover
            # `arrange` later widens this period to cover the account's own tables.
            secondary.joins, secondary.leaves = stretch if family.cover else (inf, -inf)

    if family.cast == "one device":
        _keep_to_one_device(population, members)

    if family.cast == "throwaways":
        for throwaway in others:
            sittings += _seat_throwaway(population, plot, throwaway, stretch)
        return plot, sittings

    def present() -> list[SimulatedAccount]:
        count = 2 if family.kind == "boosting" else rng.randint(2, min(3, len(members)))
        return (
            [first, *rng.sample(others, count - 1)] if beneficiary else rng.sample(members, count)
        )

    closed = float(family.kind == "boosting") if family.closed is None else family.closed
    return plot, sittings + arrange(rng, tables, stretch, present, closed=closed, plot=plot)


def _serve_clients(
    population: Population, plot: Plot, tables: int, stretch: Period
) -> list[Sitting]:
    """Arrange for one operator's accounts to lose to each client in turn. No pair meets often."""
    rng = population.rng
    count = rng.randint(1, _MOST_FEEDERS)
    feeders, clients = plot.members[:count], plot.members[count:]
    population.make_one_person(feeders[0], feeders[1:], careful=True)
    for feeder in feeders:
        feeder.activity *= 0.2
    return _take_turns(
        rng, plot, clients, tables, stretch, lambda client: [client, rng.choice(feeders)]
    )


def _follow_rota(population: Population, plot: Plot, tables: int, stretch: Period) -> list[Sitting]:
    """Give each member a period as the gainer, so that over time the chips go round."""
    rng = population.rng

    def present(gainer: SimulatedAccount) -> list[SimulatedAccount]:
        donors = [member for member in plot.members if member is not gainer]
        return [gainer, *rng.sample(donors, rng.randint(1, 2))]

    return _take_turns(rng, plot, plot.members, tables, stretch, present)


def _take_turns(
    rng: Random,
    plot: Plot,
    gainers: list[SimulatedAccount],
    tables: int,
    stretch: Period,
    present: Callable[[SimulatedAccount], list[SimulatedAccount]],
) -> list[Sitting]:
    """Split the period and the tables evenly among the gainers.

    ``present`` returns the hosts of one of a gainer's sittings, with the gainer first.
    """
    plot.first_host_gains = True
    since, until = stretch
    spell, closed = (until - since) / len(gainers), float(plot.kind == "boosting")
    sittings = []
    for turn, gainer in enumerate(gainers):
        own = since + turn * spell, since + (turn + 1) * spell
        share, hosts = (tables + turn) // len(gainers), partial(present, gainer)
        sittings += arrange(rng, share, own, hosts, closed=closed, plot=plot)
    return sittings


def _seat_throwaway(
    population: Population, plot: Plot, throwaway: SimulatedAccount, stretch: Period
) -> list[Sitting]:
    """Arrange a throwaway account's few tables against the main account, all on one day."""
    rng, hosts = population.rng, [plot.members[0], throwaway]
    day = rng.uniform(*stretch)
    tables = rng.randint(1, _MOST_THROWAWAY_TABLES)
    return arrange(rng, tables, (day, day), lambda: hosts, closed=1, plot=plot)


def _pass_along_chain(
    population: Population, plot: Plot, tables: int, stretch: Period
) -> list[Sitting]:
    """Donors feed a middleman, who later feeds the beneficiary. No donor meets the beneficiary."""
    rng, (beneficiary, middleman, *donors) = population.rng, plot.members
    plot.first_host_gains = True
    since, until = stretch
    halfway, last_tables = (since + until) / 2, tables // 3

    def first_link() -> list[SimulatedAccount]:
        return [middleman, rng.choice(donors)]

    def last_link() -> list[SimulatedAccount]:
        return [beneficiary, middleman]

    return [
        *arrange(rng, tables - last_tables, (since, halfway), first_link, closed=0.3, plot=plot),
        *arrange(rng, last_tables, (halfway, until), last_link, closed=0.3, plot=plot),
    ]


def _play_alone(population: Population, plot: Plot, tables: int, stretch: Period) -> list[Sitting]:
    """Seat a lone account with strangers. It plays no other tables."""
    plot.members[0].activity = 0
    return arrange(population.rng, tables, stretch, lambda: plot.members, closed=0, plot=plot)


def _run_marathon_bot(
    population: Population, plot: Plot, tables: int, stretch: Period
) -> list[Sitting]:
    """Seat a bot at all its tables in a row, which takes about a day."""
    _make_bot(population, plot.members[0])
    return [Sitting(stretch[0], plot.members, tables, plot=plot)]


def _run_steady_bot(
    population: Population, plot: Plot, tables: int, stretch: Period
) -> list[Sitting]:
    """Seat a bot that keeps a person's hours, but takes the same time over every move."""
    (bot,) = plot.members
    _make_bot(population, bot)
    bot.style = replace(bot.style, pace_spread=_BOT_PACE_SPREAD)
    return _play_alone(population, plot, tables, stretch)


def _make_bot(population: Population, account: SimulatedAccount) -> None:
    """Give the account an expert's style and no moods, and keep it out of the public lobby."""
    expert = draw_style(population.rng, population.wildness, "expert")
    account.style = replace(expert, temper=0, drift=0)
    account.mind, account.activity = Mind(Character()), 0


def _return_under_new_id(
    population: Population, plot: Plot, tables: int, stretch: Period
) -> list[Sitting]:
    """One account stops for good. Another then appears with its device, address and nickname."""
    rng, (old, new) = population.rng, plot.members
    population.make_one_person(old, [new], careful=False)
    _keep_to_one_device(population, plot.members)
    old.activity = new.activity = 0
    old.name = new.name = old.name or new.name
    since, until = stretch
    halfway = (since + until) / 2
    # A sitting can fall anywhere in the day that is drawn for it, so whole days lie between.
    before = since, max(halfway - DAY, since)
    after = before[1] + 2 * DAY, max(until, before[1] + 2 * DAY)
    return [
        *arrange(rng, tables // 2, before, lambda: [old], closed=0, plot=plot),
        *arrange(rng, tables // 2, after, lambda: [new], closed=0, plot=plot),
    ]


def _keep_to_one_device(population: Population, accounts: list[SimulatedAccount]) -> None:
    """Make the accounts always play from one private computer, in the first account's home."""
    computer = Outlet(accounts[0].home, [population.network.device()], weight=1)
    for account in accounts:
        account.outlets = [computer]


# These types of group arrange their tables in a way of their own.
_OWN_SCHEDULES: dict[Cast, Callable[[Population, Plot, int, Period], list[Sitting]]] = {
    "clients": _serve_clients,
    "rota": _follow_rota,
    "chain": _pass_along_chain,
    "loner": _play_alone,
    "marathon bot": _run_marathon_bot,
    "steady bot": _run_steady_bot,
    "returner": _return_under_new_id,
}
