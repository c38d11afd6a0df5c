"""Playing one table to its end, by stepping the engine."""

from collections.abc import Sequence
from random import Random

from fairplay._simulate.odds import odds
from fairplay._simulate.plots import Plot, Turn
from fairplay._simulate.policy import ACTIONS, View, honest_choice, move_for, pick
from fairplay._simulate.population import Account
from seotda import DECK, Card, LegalActions, Rules, Table

_CARDS = range(len(DECK))
_LATE_ROUNDS = 3
_BIG_LOSS = 0.2  # Of the starting chips, in one round.
_TILT_RISE, _TILT_KEPT = 0.5, 0.85  # After a big loss; after any other round.
_SECONDS_TO_DEAL = 7


class Dealer:
    """Deals to the accounts in their seats, asks each for its moves, and writes the events down."""

    def __init__(self, players: Sequence[Account], rules: Rules, age: float, rng: Random) -> None:
        """``age`` runs from 0 on the site's first day to 1 on its last."""
        self.table = Table(len(players), rules)
        self.rounds: list[list[str]] = []
        self.seconds = 0.0
        self._players = players
        self._rng = rng
        self._against_shown = odds().against_shown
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

    def rig(self, plot: Plot, hosts: Sequence[Account], gainer: Account) -> None:
        """Let the hosts play this table by their plot."""
        self._plot = plot
        self._cheats = [self._players.index(host) for host in hosts]
        self._gainer = self._players.index(gainer)

    def play(self) -> None:
        while self.table.phase != "over":
            self.play_round(self._shuffled())

    def _shuffled(self) -> list[Card]:
        random = self._rng.random
        return sorted(_CARDS, key=lambda _: random())  # Twice as fast as `Random.shuffle`.

    def play_round(self, deck: list[Card]) -> None:
        """Play one round, dealing from the end of ``deck``."""
        table = self.table
        self._before = table.chips.copy()
        self._events: list[str] = []
        self._hands = [0] * table.seats
        self._shown = [0] * table.seats
        self._pressure = [0.0] * table.seats  # What each seat's raises have claimed.
        self._raises, self._bettor = 0, -1
        table.start_round()
        self._need = self._needs()
        self._deal_and_show(deck)
        while table.phase not in ("between", "over"):
            while legal := table.legal_actions():
                self._bet(legal)
            if table.phase == "third":
                self._deal_third(deck)
            elif table.phase == "rematch":
                self._deal_rematch()
        self.rounds.append(self._events)
        self.seconds += _SECONDS_TO_DEAL
        big_loss = _BIG_LOSS * table.rules.chips
        for player, before, after in zip(self._players, self._before, table.chips, strict=True):
            if before - after > big_loss:
                player.tilt += _TILT_RISE * (1 - player.tilt)
            else:
                player.tilt *= _TILT_KEPT

    def _needs(self) -> list[float]:
        """For each seat, how much the last rounds call for risk (above 0) or safety."""
        rules = self.table.rules
        lateness = 1 - (rules.rounds - self.table.round) / _LATE_ROUNDS
        if lateness <= 0:
            return [0.0] * len(self._before)
        second, best = sorted(self._before)[-2:]
        gaps = [(second if chips == best else best) - chips for chips in self._before]
        return [lateness * max(-1, min(1, 2 * gap / rules.chips)) for gap in gaps]

    def _apply(self, events: list[str]) -> None:
        self.table.play(events)
        self._events += events

    def _deal_and_show(self, deck: list[Card]) -> None:
        deals, shows = [], []
        for seat in self.table.waiting:
            first, second = deck.pop(), deck.pop()
            high = self._rng.random() < self._players[seat].style.shows_high
            self._shown[seat] = shown = first if (first > second) == high else second
            self._hands[seat] = 1 << first | 1 << second
            deals.append(f"{seat} deal {DECK[first]} {DECK[second]}")
            shows.append(f"{seat} show {DECK[shown]}")
        self._apply(deals + shows)

    def _deal_third(self, deck: list[Card]) -> None:
        deals = []
        for seat in self.table.waiting:
            card = deck.pop()
            self._hands[seat] |= 1 << card
            deals.append(f"{seat} deal {DECK[card]}")
        self._apply(deals)

    def _deal_rematch(self) -> None:
        deck = [DECK[card] for card in self._shuffled()]
        self._apply([f"{seat} deal {deck.pop()} {deck.pop()}" for seat in self.table.waiting])

    def _view(self, seat: int, owed: int) -> View:
        table, player, shown = self.table, self._players[seat], self._shown
        live = table.live
        by_shown = self._against_shown[self._hands[seat]]
        chance, pressure = 1.0, 0.0
        for rival in live:
            if rival != seat:
                chance *= by_shown[shown[rival]]
                pressure += self._pressure[rival]
        loosened, heated = self._drift[seat], 0.0
        if player.rapport and not self._friends[seat].isdisjoint(live):
            loosened += player.rapport.loosened
            heated = player.rapport.heated
        stack = table.chips[seat]
        return View(
            chance, len(live) - 1, owed if owed < stack else stack, table.pot, stack,
            self._before[seat] / table.rules.chips, self._raises, pressure, self._need[seat],
            loosened, heated, player.tilt,
        )  # fmt: skip

    def _bet(self, legal: LegalActions) -> None:
        table, seat = self.table, legal.seat
        style, pot, ante = self._players[seat].style, table.pot, table.rules.ante
        view = self._view(seat, legal.owed)
        honest = honest_choice(style, view)
        if self._plot and seat in self._cheats:
            partners = [other for other in table.live if other in self._cheats and other != seat]
            turn = Turn(
                table, seat, style, view, honest, partners, self._gainer, self._hands, self._bettor
            )
            moves = [move_for(action, style, legal, pot, ante) for action in ACTIONS]
            move = self._plot.decide(turn, moves, self._rng)
        else:
            move = move_for(pick(honest, self._rng.random()), style, legal, pot, ante)
        if move.startswith("raise"):
            step = int(move.removeprefix("raise ")) - table.bet
            self._pressure[seat] += 2 * step / (step + pot + legal.owed)  # 1 for a pot-sized raise.
            self._raises += 1
            self._bettor = seat
        event = f"{seat} {move}"
        table.apply(event)
        self._events.append(event)
        self.seconds += style.pace
