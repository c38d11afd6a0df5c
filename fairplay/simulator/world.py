"""This module plays out a site's life, from its plan to its records in order of time."""

from collections.abc import Iterator
from heapq import heappop, heappush, merge
from itertools import count, cycle, islice
from math import exp
from operator import attrgetter
from random import Random
from typing import Any, TypeAlias

from fairplay.core.errors import FairplayError
from fairplay.simulator.circles import (
    form_circles,
    make_lifelike,
    open_pc_bangs,
    open_second_accounts,
    seat_club,
    seat_couple,
    seat_ladder,
    seat_makeover,
)
from fairplay.simulator.lobby import ConnectionChooser, Matchmaker, Sitting
from fairplay.simulator.people.clock import DAY, HOUR, MINUTE, favourite_time, time_near, timestamp
from fairplay.simulator.people.network import Location
from fairplay.simulator.people.population import Population, SimulatedAccount
from fairplay.simulator.plan import SitePlan
from fairplay.simulator.play.cash_dealer import CashDealer
from fairplay.simulator.play.dealer import BaseDealer, Dealer
from fairplay.simulator.play.logged_dealer import LoggedDealer
from fairplay.simulator.play.plots import GROUP_KINDS, LONE_KINDS, Plot
from fairplay.simulator.recruiting import recruit_booster, recruit_group, recruit_sandbagger

Record: TypeAlias = dict[str, Any]

_CIRCLE_SHARE = 0.2  # Honest circles play this share of the tables that are not otherwise arranged.
_MOST_CHEATING_SHARE = 0.6  # A plan is refused if cheats would play a larger share of the tables.
# How common each size of table is. The deck has three cards each for at most six seats.
_SEAT_WEIGHTS = {2: 24, 3: 26, 4: 28, 5: 15, 6: 7}
_TWO_CARD_SEAT_WEIGHTS = {2: 19, 3: 21, 4: 22, 5: 17, 6: 10, 7: 6, 8: 5}
_WEEKDAY_WEIGHTS = (10, 10, 10, 10, 12, 14, 13)  # How busy each day is, from Monday.
_UNRATED_SHARE = 0.03  # The share of honest tables that are not rated.
_NO_ADDRESS_SHARE = 0.02  # The share of seats whose address is not recorded.
_NO_DEVICE_SHARE = 0.06  # The share of seats whose device is not recorded.
_BREAK = (10, 2 * MINUTE)  # The shortest and the longest pause between a sitting's tables.
_TILT_FADES = 3 * HOUR  # Away from the tables, tilt falls by a factor of e in this time.
_TILT_AT_LAST_PLACE = 0.3  # Last place moves a player this share of the way to full tilt.
# For these kinds of lone cheat, the truth file's `family` holds the value here, and its `scheme`
# holds the name of the simulated family.
_LONE_FAMILIES = {"superuser": "superuser", "automation": "bot"}


class World:
    """The people of a site and their arrangements. Call `records` once, and then `truth`."""

    def __init__(self, plan: SitePlan) -> None:
        self.plan = plan
        # The seed is given as text, so that -1 and 1 differ.
        self._rng = rng = Random(str(plan.seed))
        self.population = Population(rng, plan.account_count, plan.days * DAY, plan.wildness)
        self.plots: list[Plot] = []
        self._arranged: list[Sitting] = []
        for family in islice(cycle(plan.families_in_play), plan.group_count):
            plot, sittings = recruit_group(self.population, family, cash=plan.cash)
            self.plots.append(plot)
            self._arranged += sittings
        taken = self._tables_arranged()
        if taken > _MOST_CHEATING_SHARE * plan.tables:
            raise FairplayError(
                f"{plan.group_count} cheating groups would play {taken} of {plan.tables} tables; "
                "ask for more tables or fewer groups"
            )
        self._arrange_extras()
        left = plan.tables - self._tables_arranged()
        if left < 0:
            raise FairplayError(
                f"the plan arranges {plan.tables - left} of {plan.tables} tables; ask for more"
            )
        if plan.group_count:
            open_second_accounts(self.population)
        self._arranged += form_circles(self.population, int(_CIRCLE_SHARE * left))
        open_pc_bangs(self.population)
        if plan.lifelike:
            make_lifelike(self.population)
        self._lobby = Matchmaker(self.population.accounts, rng)
        self._connections = ConnectionChooser(rng)

    def _arrange_extras(self) -> None:
        """Arrange the plan's boosters, sandbaggers, and honest players who meet unusually often."""
        plan, population = self.plan, self.population
        recruited = [recruit_booster(population, *booster) for booster in plan.boosters]
        recruited += [recruit_sandbagger(population, tables) for tables in plan.sandbaggers]
        for plot, sittings in recruited:
            self.plots.append(plot)
            self._arranged += sittings
        shapes = (seat_couple, plan.couple), (seat_club, plan.club), (seat_ladder, plan.ladder)
        for seat, tables in shapes:
            self._arranged += seat(population, tables) if tables else []
        for _ in range(plan.makeovers):
            self._arranged += seat_makeover(population, lifelike=plan.lifelike)

    def _tables_arranged(self) -> int:
        return sum(sitting.tables for sitting in self._arranged)

    def records(self) -> Iterator[Record]:
        """Yield every table, in order of the time at which it ends.

        Only the tables that are in play are held in memory.
        """
        start_of = attrgetter("start")
        due = merge(sorted(self._arranged, key=start_of), self._public_tables(), key=start_of)
        upcoming = next(due, None)
        order = count()
        resuming: list[tuple[float, int, Sitting]] = []
        in_play: list[tuple[int, int, Record]] = []
        started = 0
        while upcoming or resuming:
            if upcoming and not (resuming and resuming[0][0] < upcoming.start):
                sitting, upcoming = upcoming, next(due, None)
            else:
                sitting = heappop(resuming)[2]
            while in_play and in_play[0][0] <= sitting.start:
                yield heappop(in_play)[2]
            if players := self._seat(sitting):
                started += 1
                end, record = self._play(sitting, players, started)
                heappush(in_play, (end, started, record))
                sitting.tables -= 1
                sitting.start = end
            if sitting.tables:
                free_at = max((host.clock.free_at for host in sitting.hosts), default=0)
                sitting.start = max(sitting.start, free_at) + self._rng.uniform(*_BREAK)
                heappush(resuming, (sitting.start, next(order), sitting))
        while in_play:
            yield heappop(in_play)[2]

    def _public_tables(self) -> Iterator[Sitting]:
        """Yield the tables that nobody arranged, in order of time."""
        rng = self._rng
        left = self.plan.tables - self._tables_arranged()
        weights = list(islice(cycle(_WEEKDAY_WEIGHTS), self.plan.days))
        weight_left = sum(weights)
        for day, weight in enumerate(weights):
            today = round(left * weight / weight_left)
            left, weight_left = left - today, weight_left - weight
            for time in sorted(time_near(favourite_time(rng), rng) for _ in range(today)):
                yield Sitting(day * DAY + time)

    def _seat(self, sitting: Sitting) -> list[SimulatedAccount]:
        """Return the players of the sitting's next table by seat, or an empty list if it must
        wait."""
        hosts = sitting.hosts
        if any(host.clock.free_at > sitting.start for host in hosts):
            return []
        if sitting.closed:
            fewest = seats = len(hosts)
        else:
            fewest = max(2, len(hosts) + 1)
            weights = _TWO_CARD_SEAT_WEIGHTS if self.plan.variant == "two-card" else _SEAT_WEIGHTS
            sizes = range(fewest, max(weights) + 1)
            seats = self._rng.choices(sizes, [weights[size] for size in sizes])[0]
        players = self._lobby.fill(sitting, seats)
        self._rng.shuffle(players)
        return players if len(players) >= fewest else []

    def _play(
        self, sitting: Sitting, players: list[SimulatedAccount], number: int
    ) -> tuple[int, Record]:
        """Play one table. Return the time at which it ends, and its record."""
        rng, plan, start = self._rng, self.plan, sitting.start
        table_id = f"t{number:0{len(str(plan.tables))}}"
        for player in players:
            player.tilt *= exp((player.last_seen - start) / _TILT_FADES)
        dealer = self._dealer(players, start / self.population.span)
        dealer.start_moods(start)
        if sitting.plot:
            gainer = sitting.plot.begin_table(table_id, sitting.hosts)
            dealer.assign_plot(sitting.plot, sitting.hosts, gainer)
        dealer.play()
        end = int(start + dealer.seconds * rng.uniform(0.85, 1.2))

        seats = []
        for player, rank in zip(players, dealer.places(), strict=True):
            venue = sitting.venue if player in sitting.hosts else None
            seats.append(self._seat_record(player, rank, start, end, venue))
            player.last_seen, player.clock.free_at = end, end + 1
            if rank == len(players):
                player.tilt += _TILT_AT_LAST_PLACE * (1 - player.tilt)
            if sitting.tables == 1 or player not in sitting.hosts:
                self._lobby.release(player)
        rated = not plan.cash and (sitting.plot is not None or rng.random() >= _UNRATED_SHARE)
        record: Record = {
            "table_id": table_id,
            "game": "seotda",
            "rated": rated,
            "started_at": timestamp(start),
            "ended_at": timestamp(end),
            "seats": seats,
        }
        if plan.cash:
            record["cash"] = True
        if not plan.results_only:
            record |= dealer.log()
        return end, record

    def _dealer(self, players: list[SimulatedAccount], age: float) -> BaseDealer:
        rng, plan = self._rng, self.plan
        rules = rng.choice(plan.stakes)
        if not plan.is_logged:
            return Dealer(players, rules, age, rng)
        dealer = CashDealer if plan.cash else LoggedDealer
        variant = plan.variant or "three-card"
        return dealer(players, rules, variant, age, rng, think_times=plan.think_times)

    def _seat_record(
        self, player: SimulatedAccount, rank: int, start: float, end: float, venue: Location | None
    ) -> Record:
        connection = self._connections.connect(player, start, end, venue)
        seat: Record = {"account": player.id, "rank": rank}
        if player.name:
            seat["name"] = player.name
        if self._rng.random() >= _NO_ADDRESS_SHARE:
            seat["ip"] = connection.address
        if self._rng.random() >= _NO_DEVICE_SHARE:
            seat["device"] = connection.device.text
        return seat

    def truth(self) -> Record:
        """Return who cheated, who is one person, and each account's type, among those who
        played."""
        played = {a.id: a.type for a in self.population.accounts if a.last_seen >= 0}

        def ids(accounts: list[SimulatedAccount]) -> list[str]:
            return sorted(account.id for account in accounts if account.id in played)

        cheats = [self._describe(plot) for plot in self.plots if plot.kind in GROUP_KINDS]
        people = [person for person in map(ids, self.population.people) if len(person) > 1]
        truth: Record = {
            "cheats": cheats,
            "people": people,
            "accounts": dict(sorted(played.items())),
        }
        if loners := [self._describe(plot) for plot in self.plots if plot.kind in LONE_KINDS]:
            truth["loners"] = loners
        if returns := [plot.members for plot in self.plots if plot.kind == "returned"]:
            truth["returns"] = [
                {"account": old.id, "left_at": timestamp(old.last_seen), "returns_as": new.id}
                for old, new in returns
            ]
        if minds := {a.id: a.mind for a in self.population.accounts if a.mind and a.id in played}:
            truth["habits"] = {account: minds[account].habits for account in sorted(minds)}
        return truth

    def _describe(self, plot: Plot) -> Record:
        """Return a plot as the truth file holds it."""
        group: Record = {
            "family": plot.family,
            "kind": plot.kind,
            "accounts": sorted(plot.took_part),
            "beneficiary": plot.beneficiary.id if plot.beneficiary else None,
            "tables": plot.tables,
            "moves": [] if self.plan.results_only else plot.moves,
            "proof": round(plot.proof, 2),
        }
        if plot.kind in _LONE_FAMILIES:
            group |= {"family": _LONE_FAMILIES[plot.kind], "scheme": plot.family}
        if plot.gainers:
            group["gainers"] = sorted(plot.gainers)
        return group
