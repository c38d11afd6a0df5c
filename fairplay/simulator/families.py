"""The families of cheats: who is in a group, when it meets, and how boldly it plays."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from random import Random
from typing import Literal, TypeAlias

from fairplay.simulator.circles import Circle, befriend, meet
from fairplay.simulator.people.characters import Character
from fairplay.simulator.people.clock import DAY, WEEK
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.network import Outlet
from fairplay.simulator.people.population import Population, SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.play import tactics, unseen
from fairplay.simulator.play.plots import Kind, Plot, Signal, Tactic
from fairplay.simulator.play.signals import CODES, bet_large_when_good, bet_small_when_good
from fairplay.simulator.sittings import Sitting, arrange, draw_stretch

Cast: TypeAlias = Literal[
    "secondaries", "throwaways", "partners", "old friends", "strangers", "clients", "rota",
    "one device", "chain", "loner", "marathon bot", "steady bot", "returner",
]  # fmt: skip

_MOST_THROWAWAY_TABLES = 3
_MOST_FEEDERS = 4  # In a boosting service. Its other accounts are clients.
_FRIENDS_SHARE = 0.4  # Partners who also have friends' innocent habits.
_NEIGHBOUR_SHARE = 0.25  # Partners who often play from one home.
_BOT_PACE_SPREAD = 0.02  # A steady bot's think times differ by about this share.


@dataclass(frozen=True, slots=True)
class Family:
    """The ranges from which each group of a family is drawn."""

    kind: Kind
    tactics: tuple[Tactic, ...]
    rate: tuple[float, float]
    tables: tuple[int, int]  # Not for throwaways, each of which brings its own few.
    accounts: tuple[int, int] = (2, 2)
    cast: Cast = "partners"
    one_way: float = 1.0  # Share of groups that have a beneficiary.
    careful: float = 0.0  # Share of owners who keep their other accounts' devices apart.
    cover: float = 0.0  # The most lobby activity that a secondary has.
    closed: float | None = None  # The share of tables without outsiders. None: as its kind has.


_THROWS = (tactics.throw, tactics.give_up)
DEFAULT_FAMILIES = {
    "blatant": Family(
        "boosting", _THROWS, (0.85, 0.99), (8, 30), (2, 4), "secondaries", careful=0.2
    ),
    "dump": Family("kingmaking", (tactics.dump,), (0.15, 0.8), (12, 45)),
    "subtle": Family(
        "boosting", (tactics.throw_carefully,), (0.25, 0.75), (10, 40), (2, 4), "secondaries",
        careful=0.65, cover=0.5,
    ),
    "soft": Family(
        "kingmaking", (tactics.play_softly, tactics.check_down), (0.7, 0.98), (25, 65), one_way=0
    ),
    "sharing": Family("kingmaking", (tactics.share_cards,), (0.6, 0.98), (18, 55), one_way=0),
    "farm": Family("boosting", _THROWS, (0.6, 0.98), (0, 0), (6, 14), "throwaways", careful=0.4),
    "squeeze": Family("kingmaking", (tactics.squeeze,), (0.15, 0.8), (12, 45), one_way=0),
    "quit": Family(
        "boosting", (tactics.forfeit,), (0.15, 0.8), (6, 25), (2, 4), "secondaries",
        careful=0.4, cover=0.15,
    ),
    "handover": Family("kingmaking", (tactics.hand_over,), (0.5, 0.98), (14, 45)),
    "ring": Family("kingmaking", (tactics.dump,), (0.25, 0.8), (25, 70), (3, 5), one_way=0.6),
    "episode": Family("kingmaking", (tactics.dump,), (0.6, 0.95), (10, 25), cast="old friends"),
    "trading": Family("boosting", _THROWS, (0.5, 0.95), (8, 30), one_way=0),
    "magpie": Family("kingmaking", (tactics.shill,), (0.15, 0.75), (15, 55)),
    "heron": Family("kingmaking", (tactics.attack_rival,), (0.25, 0.9), (15, 55)),
    "cuckoo": Family("kingmaking", (tactics.prop_up,), (0.25, 0.9), (15, 55), one_way=0),
}  # fmt: skip
UNSEEN_FAMILIES = {
    "avocet": Family("kingmaking", (unseen.avocet,), (0.5, 0.85), (20, 55), one_way=0),
    "dunlin": Family("kingmaking", (unseen.dunlin,), (0.18, 0.42), (10, 28)),
    "linnet": Family("kingmaking", (unseen.linnet,), (0.28, 0.58), (10, 28), one_way=0),
    "pipit": Family("boosting", (unseen.pipit,), (0.18, 0.42), (6, 18)),
    "siskin": Family("kingmaking", (unseen.siskin,), (0.28, 0.62), (12, 32), one_way=0),
    "wren": Family("kingmaking", (unseen.wren,), (0.42, 0.75), (13, 36)),
}
TOWN_FAMILIES = {
    "service": Family("boosting", _THROWS, (0.5, 0.95), (50, 110), (10, 18), "clients", one_way=0),
    "rota": Family(
        "kingmaking", (tactics.dump,), (0.4, 0.85), (50, 110), (5, 8), "rota", one_way=0
    ),
    "gifts": Family(
        "kingmaking", (tactics.give_at_the_end,), (0.8, 0.98), (30, 70), (7, 12), "strangers"
    ),
    "signal": Family(
        "kingmaking", tuple(code.heed for code in CODES), (0.75, 0.98), (25, 70), one_way=0
    ),
    "plain": Family(
        "boosting", (tactics.give_up,), (0.9, 1), (20, 200), cast="secondaries", careful=0.5
    ),
}  # fmt: skip
_HONESTLY = (tactics.play_honestly,)
SCHEME_FAMILIES = {
    "dedicated": Family(
        "boosting", (tactics.lose_to_main,), (0.75, 0.95), (8, 30), cast="one device", closed=0.2
    ),
    "stack-dump": Family("kingmaking", (tactics.dump_stack,), (0.9, 0.99), (10, 40), closed=0.7),
    "pot-builder": Family("kingmaking", (tactics.build_pot_and_fold,), (0.6, 0.95), (12, 45)),
    "timeout": Family(
        "boosting", (tactics.throw_by_timeout,), (0.8, 0.99), (10, 40), cast="secondaries",
        careful=0.6,
    ),
    "large-farm": Family(
        "boosting", _THROWS, (0.7, 0.98), (0, 0), (61, 90), "throwaways", careful=0.7
    ),
    "turn-ring": Family(
        "kingmaking", (tactics.dump,), (0.7, 0.95), (35, 60), (7, 10), "strangers", one_way=0
    ),
    "chain": Family("kingmaking", (tactics.dump,), (0.7, 0.95), (30, 60), (5, 8), "chain"),
    "size-signal": Family(
        "kingmaking", (bet_small_when_good, bet_large_when_good), (0.8, 0.98), (25, 70), one_way=0
    ),
    "greedy-superuser": Family(
        "superuser", (tactics.peek_greedily,), (0.9, 0.99), (40, 150), (1, 1), "loner"
    ),
    "careful-superuser": Family(
        "superuser", (tactics.peek_carefully,), (0.7, 0.99), (80, 150), (1, 1), "loner"
    ),
    "tireless-bot": Family("automation", _HONESTLY, (0, 0), (300, 340), (1, 1), "marathon bot"),
    "steady-bot": Family("automation", _HONESTLY, (0, 0), (30, 80), (1, 1), "steady bot"),
    "returner": Family("returned", _HONESTLY, (0, 0), (20, 50), cast="returner", one_way=0),
}  # fmt: skip
MORE_UNSEEN_FAMILIES = {
    "alder": Family("kingmaking", (unseen.alder,), (0.7, 0.95), (30, 70)),
    "birch": Family("kingmaking", (unseen.birch,), (0.7, 0.95), (30, 70), one_way=0),
    "elm": Family("kingmaking", (unseen.elm,), (0.7, 0.95), (25, 60)),
    "hazel": Family("kingmaking", (unseen.hazel,), (0.8, 0.98), (50, 90)),
    "rowan": Family("kingmaking", (unseen.rowan,), (0.7, 0.95), (25, 60)),
    "willow": Family("kingmaking", (unseen.willow,), (0.7, 0.95), (25, 60)),
}
FAMILIES = (
    DEFAULT_FAMILIES | UNSEEN_FAMILIES | TOWN_FAMILIES | SCHEME_FAMILIES | MORE_UNSEEN_FAMILIES
)
_SIGNALS: dict[Tactic, Signal] = {code.heed: code.card_to_show for code in CODES}

# Cash has no places to play for. Nor is a lead ever enough, and dying at once moves only antes.
_FOR_PLACES = (
    *("quit", "handover", "trading", "heron", "cuckoo", "service", "gifts", "plain"),
    *("birch", "elm", "hazel"),
)
_CASH_TACTICS = {
    "blatant": (tactics.throw,),
    "farm": (tactics.throw,),
    "large-farm": (tactics.throw,),
    "subtle": (tactics.leak,),
}
CASH_FAMILIES = {
    name: replace(family, tactics=_CASH_TACTICS.get(name, family.tactics))
    for name, family in FAMILIES.items()
    if name not in _FOR_PLACES
}


def hatch(population: Population, name: str, *, cash: bool = False) -> tuple[Plot, list[Sitting]]:
    """Recruit one group of a family, and arrange all its tables."""
    return _hatch(population, name, (CASH_FAMILIES if cash else FAMILIES)[name])


def hatch_booster(population: Population, tables: int, dies: float) -> tuple[Plot, list[Sitting]]:
    """A plain booster with just so many tables, whose second account dies at this rate."""
    family = replace(FAMILIES["plain"], rate=(dies, dies), tables=(tables, tables))
    return _hatch(population, "plain", family)


def hatch_sandbagger(population: Population, tables: int) -> tuple[Plot, list[Sitting]]:
    """Someone who loses on purpose for a while, to whoever sits down."""
    rng, alone = population.rng, population.recruit(1)
    tactic = rng.choice((tactics.lie_down, tactics.spill))
    plot = Plot("sandbag", "sandbagging", alone, None, tactic, rng.uniform(0.6, 1))
    stretch = draw_stretch(rng, population.span, WEEK, 10 * WEEK)
    return plot, arrange(rng, tables, stretch, lambda: alone, closed=0, plot=plot)


def _hatch(population: Population, name: str, family: Family) -> tuple[Plot, list[Sitting]]:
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
            # `arrange` widens this to the account's own tables.
            secondary.joins, secondary.leaves = stretch if family.cover else (inf, -inf)

    if family.cast == "one device":
        _keep_to_one_device(population, members)

    if family.cast == "throwaways":
        for throwaway in others:
            sittings += _use_once(population, plot, throwaway, stretch)
        return plot, sittings

    def present() -> list[SimulatedAccount]:
        count = 2 if family.kind == "boosting" else rng.randint(2, min(3, len(members)))
        return (
            [first, *rng.sample(others, count - 1)] if beneficiary else rng.sample(members, count)
        )

    closed = float(family.kind == "boosting") if family.closed is None else family.closed
    return plot, sittings + arrange(rng, tables, stretch, present, closed=closed, plot=plot)


def _serve_clients(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """One operator's accounts lose to each client in turn, so that no pair meets often."""
    rng = population.rng
    count = rng.randint(1, _MOST_FEEDERS)
    feeders, clients = plot.members[:count], plot.members[count:]
    population.make_one_person(feeders[0], feeders[1:], careful=True)
    for feeder in feeders:
        feeder.activity *= 0.2
    return _take_turns(
        rng, plot, clients, tables, stretch, lambda client: [client, rng.choice(feeders)]
    )


def _follow_rota(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """Each member has a spell as the gainer, so that over time the chips go round."""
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
    stretch: tuple[float, float],
    present: Callable[[SimulatedAccount], list[SimulatedAccount]],
) -> list[Sitting]:
    plot.first_host_gains = True
    since, until = stretch
    spell, closed = (until - since) / len(gainers), float(plot.kind == "boosting")
    sittings = []
    for turn, gainer in enumerate(gainers):
        own = since + turn * spell, since + (turn + 1) * spell
        share, hosts = (tables + turn) // len(gainers), partial(present, gainer)
        sittings += arrange(rng, share, own, hosts, closed=closed, plot=plot)
    return sittings


def _use_once(
    population: Population, plot: Plot, throwaway: SimulatedAccount, stretch: tuple[float, float]
) -> list[Sitting]:
    rng, hosts = population.rng, [plot.members[0], throwaway]
    day = rng.uniform(*stretch)
    tables = rng.randint(1, _MOST_THROWAWAY_TABLES)
    return arrange(rng, tables, (day, day), lambda: hosts, closed=1, plot=plot)


def _pass_along_chain(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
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


def _play_alone(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """Seat a lone account with strangers. It plays no other tables."""
    plot.members[0].activity = 0
    return arrange(population.rng, tables, stretch, lambda: plot.members, closed=0, plot=plot)


def _run_marathon_bot(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """Seat a bot at all its tables in a row, which takes about a day."""
    _make_bot(population, plot.members[0])
    return [Sitting(stretch[0], plot.members, tables, plot=plot)]


def _run_steady_bot(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
) -> list[Sitting]:
    """Seat a bot that keeps a person's hours, but takes the same time over every move."""
    (bot,) = plot.members
    _make_bot(population, bot)
    bot.style = replace(bot.style, pace_spread=_BOT_PACE_SPREAD)
    return _play_alone(population, plot, tables, stretch)


def _make_bot(population: Population, account: SimulatedAccount) -> None:
    """Give the account an expert's style, no moods, and no place in the public lobby."""
    expert = draw_style(population.rng, population.wildness, "expert")
    account.style = replace(expert, temper=0, drift=0)
    account.mind, account.activity = Mind(Character()), 0


def _return_under_new_id(
    population: Population, plot: Plot, tables: int, stretch: tuple[float, float]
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


# These casts arrange their tables in a way of their own.
_OWN_SCHEDULES: dict[
    Cast, Callable[[Population, Plot, int, tuple[float, float]], list[Sitting]]
] = {
    "clients": _serve_clients,
    "rota": _follow_rota,
    "chain": _pass_along_chain,
    "loner": _play_alone,
    "marathon bot": _run_marathon_bot,
    "steady bot": _run_steady_bot,
    "returner": _return_under_new_id,
}
