"""A small honest site, to which a test adds tables that the simulator's players play."""

from random import Random

import msgspec

from fairplay.simulator.people.clock import DAY, timestamp
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.plan import small_site
from fairplay.simulator.play.dealer import Dealer
from fairplay.simulator.play.plots import Plot, Tactic
from fairplay.simulator.world import World


class Scene:
    """The ``records`` of a site with no cheats, followed by those of each call of `play`."""

    def __init__(self, tables: int = 300, seed: int = 0) -> None:
        self._world = World(small_site(others=tables, lifelike=False, seed=seed))
        self.records = [*map(msgspec.to_builtins, self._world.records())]
        self.regulars = [each for each in self._world.population.accounts if each.last_seen > 0]
        self.random = Random(seed)

    def account(self, name: str, kind: str = "regular") -> SimulatedAccount:
        """Return a new account, whose honest play is of this type."""
        style = draw_style(self.random, 1, kind)
        return SimulatedAccount(name, None, style, 0, 0, 0, 0, 0, [])

    def play(self, hosts, tables=1, tactic: Tactic | None = None, rate=0.9, outsiders=0) -> None:
        """Add tables at which the hosts follow the tactic for the first of them, or are honest."""
        plan, random = self._world.plan, self.random
        for _ in range(tables):
            players = [*hosts, *random.sample(self.regulars, outsiders)]
            random.shuffle(players)
            dealer = Dealer(players, random.choice(plan.stakes), 1, random)
            if tactic:
                plot = Plot("scene", "boosting", hosts, hosts[0], tactic, rate)
                dealer.assign_plot(plot, hosts, plot.begin_table("", hosts))
            dealer.play()
            places, number = zip(players, dealer.places(), strict=True), len(self.records)
            record = {
                "table_id": f"added{number}",
                "game": "seotda",
                "rated": True,
                "ended_at": timestamp((plan.days + 1) * DAY + 3000 * number),
                "seats": [{"account": player.id, "rank": rank} for player, rank in places],
            }
            self.records.append(msgspec.to_builtins(record | dealer.log()))
