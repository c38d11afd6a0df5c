"""This module plays a cash table, where people come, go and buy chips, and the house takes a
rake."""

from collections.abc import Sequence
from random import Random

from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.house import Hands, winners
from fairplay.simulator.play.logged_dealer import LoggedDealer
from seotda import Rules, Variant, hand_of, parse_cards

# How common each buy-in is, by its multiple of the usual one.
_BUY_INS = {0.4: 15, 0.6: 15, 1.0: 45, 1.5: 13, 2.0: 12}
_LATE_SHARE = 0.15  # The share of players who come after the first round.
_LEAVES = 0.015  # The chance that a player leaves between two rounds.
_SITS_OUT = 0.02  # The chance that a player sits the next round out.
_STAYS_OUT = 0.5  # The chance that a player who is sitting out misses another round.
_REBUYS = 0.7  # The chance that a player without chips buys more, and does not leave.
_TOPS_UP = 0.3  # The chance that a player with a short stack buys more chips before a round.
_SHORT = 0.25  # A stack is short below this share of the usual buy-in.
# This maps the lowest hand rank that earns a bounty to the size of that bounty, in antes.
_BOUNTIES = {
    hand_of(parse_cards(cards)).rank: antes
    for cards, antes in (("1G 1T", 1), ("10Y 10T", 2), ("1G 3G", 3))
}


class CashDealer(LoggedDealer):
    """Plays a cash table. ``rules.chips`` is the usual buy-in.

    Cheats come, go and buy chips as anyone else does.
    """

    _rake_percent = 4
    _most_rake_in_antes = 3
    _for_places = False  # Nobody protects a lead or gambles for a finishing place.

    def __init__(
        self,
        players: Sequence[SimulatedAccount],
        rules: Rules,
        variant: Variant,
        age: float,
        rng: Random,
        *,
        think_times: bool = False,
    ) -> None:
        super().__init__(players, rules, variant, age, rng, think_times=think_times)
        self._chips = [self._buy_in() for _ in players]
        # For each seat that has not yet played, how many rounds it means to miss.
        self._due = {
            seat: rng.randint(0, rules.rounds // 2) if rng.random() < _LATE_SHARE else 0
            for seat in range(len(players))
        }
        self._resting: set[int] = set()

    def places(self) -> list[int]:
        """Return the places by net chips, because leaving a cash table is no forfeit."""
        return self.table.places()

    def _buy_in(self) -> int:
        (multiple,) = self._rng.choices(list(_BUY_INS), list(_BUY_INS.values()))
        return max(1, round(multiple * self.table.rules.chips))

    def _go_broke(self, seat: int) -> None:
        if self._rng.random() < _REBUYS:
            self._chips[seat] = self._buy_in()
        else:
            super()._go_broke(seat)

    def _take_seats(self) -> list[int]:
        for seat in super()._take_seats():
            if seat not in self._due:
                self._between_rounds(seat)
        here = super()._take_seats()
        ready = [
            seat
            for seat in here
            if seat not in self._resting and self._due.get(seat, 0) <= self.table.round
        ]
        # If fewer than two players are ready, the late and resting players are seated too.
        seated = ready if len(ready) > 1 else here
        self._resting.difference_update(seated)
        self._due = {seat: due for seat, due in self._due.items() if seat not in seated}
        return seated

    def _between_rounds(self, seat: int) -> None:
        """Let the player leave, sit the next round out, or buy more chips."""
        random = self._rng.random
        # Nobody leaves while a player is still to come, or the latecomer might find the table gone.
        if not self._due and random() < _LEAVES:
            self._leave(seat)
        elif random() < (_STAYS_OUT if seat in self._resting else _SITS_OUT):
            self._resting.add(seat)
        else:
            self._resting.discard(seat)
            if self._chips[seat] < _SHORT * self.table.rules.chips and random() < _TOPS_UP:
                self._chips[seat] += self._buy_in()

    def _settle(self, hands: Hands) -> None:
        super()._settle(hands)
        if len(hands) > 1:
            self._pay_bounty(hands)

    def _pay_bounty(self, hands: Hands) -> None:
        """Make folded seats pay a bounty (땡값) to a sole winner with a ttaeng or better."""
        table = self.table
        winner, *tied = winners(hands, self._variant)
        rank = hand_of(hands[winner], self._variant).rank
        antes = max((antes for least, antes in _BOUNTIES.items() if rank >= least), default=0)
        for seat in range(table.seats):
            chips = min(antes * table.rules.ante, table.chips[seat])
            if chips and not tied and table.presence(seat) == "died":
                self._apply([f"{seat} pay {winner} {chips}"])
