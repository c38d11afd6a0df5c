"""Playing one table under the rule book, by stepping the engine."""

from collections.abc import Sequence
from random import Random
from typing import Any

from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.dealing import BaseDealer
from seotda import Card, Rules, Table


class Dealer(BaseDealer):
    """The engine says whose turn it is, and pays the pots."""

    table: Table

    def __init__(
        self, players: Sequence[SimulatedAccount], rules: Rules, age: float, rng: Random
    ) -> None:
        super().__init__(players, age, rng)
        self.table = Table(len(players), rules)
        self.rounds: list[list[str]] = []

    def play(self) -> None:
        while self.table.phase != "over":
            self.play_round(self._shuffled())

    def log(self) -> dict[str, Any]:
        return {"rules": self.table.rules, "rounds": self.rounds}

    def play_round(self, deck: list[Card]) -> None:
        """Play one round, dealing from the end of ``deck``."""
        table = self.table
        before = table.chips.copy()
        table.start_round()
        self._begin_round(before)
        self._deal_two(table.waiting, deck, show=True)
        while table.phase not in ("between", "over"):
            while legal := table.legal_actions():
                self._apply([f"{legal.seat} {self._ask(legal)}"])
            if table.phase == "third":
                self._deal_one(table.waiting, deck)
            elif table.phase == "rematch":
                self._deal_two(table.waiting, self._shuffled(), show=False)
        self.rounds.append(self._events)
        self._end_round()
