"""This module deals a table and asks its players for their moves.

`BaseDealer` does what is the same at every house, and `Dealer` plays under the rule book.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from fairplay.simulator.people.characters import chance_of_first
from fairplay.simulator.people.odds import odds_at
from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.house import HouseTable
from fairplay.simulator.play.moods import Mood
from fairplay.simulator.play.plots import Plot, Turn
from fairplay.simulator.play.policy import ACTIONS, Choice, View, honest_choice, move_for, pick
from seotda import DECK, Card, LegalActions, Rules, Table

_CARDS = range(len(DECK))
# In this many last rounds, being ahead or behind changes a player's appetite for risk.
_LATE_ROUNDS = 3
_BIG_LOSS = 0.2  # A big loss is this share of the starting chips, lost in one round.
_TILT_RISE = 0.5  # A big loss moves the player this share of the way to full tilt.
_TILT_KEPT = 0.85  # This share of the tilt is left after any other round.
_SECONDS_TO_DEAL = 7  # The time that a round takes, apart from its decisions.


class BaseDealer(ABC):
    """Deals to the accounts in their seats, asks each for its moves, and writes the events down."""

    table: Table | HouseTable
    _for_places = True

    def __init__(self, players: Sequence[SimulatedAccount], age: float, rng: Random) -> None:
        """``age`` runs from 0 on the site's first day to 1 on its last."""
        self.seconds = 0.0
        self._players = players
        self._rng = rng
        self._styles = [player.style for player in players]
        self._moods: dict[int, Mood] = {}
        self._drift = [player.style.drift * (age - 0.5) for player in players]
        self._friends = [
            {
                seat
                for seat, other in enumerate(players)
                if player.rapport and other.rapport is player.rapport and other is not player
            }
            for player in players
        ]
        self._plot: Plot | None = None
        self._cheats: list[int] = []
        self._gainer = -1

    def start_moods(self, time: float) -> None:
        """Let the lifelike players bring their past to a table that starts at this time."""
        accounts = [player.id for player in self._players]
        for seat, player in enumerate(self._players):
            if player.mind:
                self._styles[seat] = player.mind.sit_down(player.style, time, self._rng)
                self._moods[seat] = Mood(player.mind, seat, accounts, self.table.rules, self._rng)

    def assign_plot(
        self, plot: Plot, hosts: Sequence[SimulatedAccount], gainer: SimulatedAccount
    ) -> None:
        """Make the hosts play this table by their plot, for the benefit of ``gainer``."""
        self._plot = plot
        self._cheats = [self._players.index(host) for host in hosts]
        self._gainer = self._players.index(gainer)

    @abstractmethod
    def play(self) -> None:
        """Play the table to its end."""

    @abstractmethod
    def log(self) -> dict[str, Any]:
        """Return the fields of the table's record that hold its moves."""

    def places(self) -> list[int]:
        return self.table.places()

    def _shuffled(self) -> list[Card]:
        random = self._rng.random
        return sorted(_CARDS, key=lambda _: random())  # This is twice as fast as `Random.shuffle`.

    def _begin_round(self, before: list[int]) -> None:
        """Reset the state of a round. ``before`` has each seat's chips before the ante."""
        self._before = before
        self._events: list[str] = []
        self._need = self._needs()
        self._gather_cards()
        for mood in self._moods.values():
            mood.begin_round(self.table.round, before, self.table.live, for_places=self._for_places)

    def _gather_cards(self) -> None:
        seats = self.table.seats
        self._odds = odds_at(self.table)
        self._hands = [0] * seats
        self._shown: list[Card | None] = [None] * seats
        self._pressure = [0.0] * seats  # How much strength each seat's raises have claimed.
        self._raises, self._bettor = 0, -1

    def _end_round(self) -> None:
        """Update each player's tilt and mood with the result of the round."""
        self.seconds += _SECONDS_TO_DEAL
        table = self.table
        big_loss = _BIG_LOSS * table.rules.chips
        for player, before, after in zip(self._players, self._before, table.chips, strict=True):
            if before - after > big_loss:
                player.tilt += _TILT_RISE * (1 - player.tilt)
            else:
                player.tilt *= _TILT_KEPT
        for mood in self._moods.values():
            mood.end_round(table.chips)

    def _needs(self) -> list[float]:
        """Return each seat's need to take risks, from -1 (protecting a lead) to 1 (far behind).

        The need is 0 before the last rounds, and at a cash table.
        """
        rules = self.table.rules
        lateness = 1 - (rules.rounds - self.table.round) / _LATE_ROUNDS
        if lateness <= 0 or not self._for_places:
            return [0.0] * len(self._before)
        second, best = sorted(self._before)[-2:]
        gaps = [(second if chips == best else best) - chips for chips in self._before]
        return [lateness * max(-1, min(1, 2 * gap / rules.chips)) for gap in gaps]

    def _apply(self, events: list[str]) -> None:
        self.table.play(events)
        self._events += events

    def _deal_two(self, seats: Sequence[int], deck: list[Card], *, show: bool) -> None:
        deals, shows = [], []
        for seat in seats:
            first, second = deck.pop(), deck.pop()
            self._hands[seat] = 1 << first | 1 << second
            deals.append(f"{seat} deal {DECK[first]} {DECK[second]}")
            if show:
                move = self.table.move + len(seats) + len(deals)  # The shows follow all the deals.
                self._shown[seat] = shown = self._show(seat, first, second, move)
                shows.append(f"{seat} show {DECK[shown]}")
        self._apply(deals + shows)

    def _show(self, seat: int, first: Card, second: Card, move: int) -> Card:
        """Return the card that the seat shows, by its habit or by its plot's signal."""
        mood = self._moods.get(seat)
        if mood and (habit := mood.mind.character.shows):
            liked, other, chance = first, second, chance_of_first(habit, first, second)
        else:
            other, liked = sorted((first, second))
            chance = self._styles[seat].shows_high
        shown, chance = (liked, chance) if self._rng.random() < chance else (other, 1 - chance)
        if self._plot and seat in self._cheats:
            return self._plot.show((first, second), shown, chance, move, self._rng)
        return shown

    def _deal_one(self, seats: Iterable[int], deck: list[Card]) -> None:
        deals = []
        for seat in seats:
            card = deck.pop()
            self._hands[seat] |= 1 << card
            deals.append(f"{seat} deal {DECK[card]}")
        self._apply(deals)

    def _view(self, seat: int, owed: int) -> View:
        """Return what the seat can see at its turn."""
        table, player = self.table, self._players[seat]
        live = table.live
        shown, pressure = [], 0.0
        for rival in live:
            if rival != seat:
                shown.append(self._shown[rival])
                pressure += self._pressure[rival]
        loosened, heated = self._drift[seat], 0.0
        if player.rapport and not self._friends[seat].isdisjoint(live):
            loosened += player.rapport.loosened
            heated = player.rapport.heated
        chance, stack = self._odds.against_rivals(self._hands[seat], shown), table.chips[seat]
        return View(
            chance, len(shown), owed if owed < stack else stack, table.pot, stack,
            self._before[seat] / table.rules.chips, self._raises, pressure, self._need[seat],
            loosened, heated, player.tilt,
        )  # fmt: skip

    def _think(self, seat: int, owed: int) -> tuple[View, Choice]:
        """Return what the seat sees at its turn, and the chance of each action in honest play."""
        style, view, mood = self._styles[seat], self._view(seat, owed), self._moods.get(seat)
        if mood is None:
            return view, honest_choice(style, view)
        rivals = [rival for rival in self.table.live if rival != seat]
        mood.adjust_view(view, self._hands[seat], rivals, self._bettor)
        return view, mood.adjust_choice(honest_choice(style, view), view, rivals)

    def _ask(self, legal: LegalActions) -> str:
        """Return the move of the seat to act. The caller must apply it as the table's next
        event."""
        table, seat = self.table, legal.seat
        style, pot, ante = self._styles[seat], table.pot, table.rules.ante
        view, honest = self._think(seat, legal.owed)
        if self._plot and seat in self._cheats:
            partners = [other for other in table.live if other in self._cheats and other != seat]
            turn = Turn(
                *(table, seat, style, view, honest, partners, self._gainer),
                *(self._hands, self._bettor, self._pressure),
            )
            moves = [move_for(action, style, legal, pot, ante) for action in ACTIONS]
            move = self._plot.decide(turn, moves, self._rng)
        else:
            move = move_for(pick(honest, self._rng.random()), style, legal, pot, ante)
        if move.startswith("raise"):
            step = int(move.removeprefix("raise ")) - table.bet
            # A pot-sized raise adds 1.
            self._pressure[seat] += 2 * step / (step + pot + legal.owed)
            self._raises += 1
            self._bettor = seat
        for mood in self._moods.values():
            mood.see(seat, move, facing_a_bet=legal.owed > 0)
        self.seconds += style.pace
        return move


class Dealer(BaseDealer):
    """Plays a table under the rule book. The engine says whose turn it is, and pays the pots."""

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
