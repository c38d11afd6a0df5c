"""This module plays a table at a house with its own rules, and writes it down as logged rounds."""

from collections.abc import Sequence
from itertools import combinations
from random import Random
from typing import Any

from fairplay.simulator.people.population import SimulatedAccount
from fairplay.simulator.play.dealer import BaseDealer
from fairplay.simulator.play.house import Hands, HouseTable, divide, needs_rematch
from seotda import Card, LegalActions, LoggedRound, Rules, Variant, format_cards, hand_of

# An honest timeout depends neither on the cards nor on cheating, so it adds nothing to
# `Plot.proof`.
_DISTRACTED = 0.002  # The chance that an attentive player times out at one decision.
_STILL_AWAY = 0.3  # The chance that a player who has just timed out does so again.
_TIMEOUTS_PER_DROP = 2  # A poor connection stalls more often than it breaks.
_SECONDS_TO_TIME_OUT = 15  # The house's time limit for one decision.
_QUIT, _BROKE, _STAYED = range(3)  # The ways in which a seat's table can end, from worst to best.


class LoggedDealer(BaseDealer):
    """Plays a table for finishing places, with equal starting stacks, no rebuys and no rake."""

    table: HouseTable
    _rake_percent = _most_rake_in_antes = 0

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
        super().__init__(players, age, rng)
        self._logs_think_times = think_times
        self.table = HouseTable(len(players), rules)
        self.rounds: list[dict[str, Any]] = []
        self._variant = variant
        self._chips = [rules.chips] * len(players)  # Each seat's chips between rounds.
        self._exits: dict[int, tuple[int, int]] = {}  # How and when seats left.
        self._away: set[int] = set()  # The seats whose last turn timed out.

    def play(self) -> None:
        while self.table.round < self.table.rules.rounds:
            seated = self._take_seats()
            if len(seated) < 2:
                return
            self.play_round(seated, self._shuffled())

    def log(self) -> dict[str, Any]:
        return {"rounds": self.rounds}

    def places(self) -> list[int]:
        """Return the places as the rule book gives them, so that nobody locks in a lead by
        quitting.
        """
        merit = [self._exits.get(seat, (_STAYED, chips)) for seat, chips in enumerate(self._chips)]
        return [1 + sum(other > own for other in merit) for own in merit]

    def play_round(self, seated: Sequence[int], deck: list[Card]) -> None:
        """Play one round among the seats in ``seated``, dealing from the end of ``deck``."""
        table, ante = self.table, self.table.rules.ante
        stacks = [chips if seat in seated else None for seat, chips in enumerate(self._chips)]
        table.start_round(LoggedRound(self._variant, stacks, ()))
        self._begin_round(table.chips.copy())
        self._apply([f"{seat} ante {min(ante, table.chips[seat])}" for seat in table.in_order])
        self._play_streets(deck)
        while needs_rematch(hands := self._reveal(), self._variant):
            self._play_rematch()
        self._settle(hands)
        table.end_round()
        self.rounds.append({"variant": self._variant, "stacks": stacks, "events": self._events})
        self._end_round()
        for seat in seated:
            self._chips[seat] = table.chips[seat]
            if not table.chips[seat]:
                self._go_broke(seat)

    def _take_seats(self) -> list[int]:
        """Return the seats that play the next round."""
        return [seat for seat in range(self.table.seats) if seat not in self._exits]

    def _leave(self, seat: int) -> None:
        self._exits[seat] = _QUIT, self.table.move

    def _go_broke(self, seat: int) -> None:
        self._exits[seat] = _BROKE, self.table.round

    def _play_streets(self, deck: list[Card]) -> None:
        table = self.table
        if self._variant == "two-card":
            self._deal_one(table.in_order, deck)
        else:
            self._deal_two(table.in_order, deck, show=True)
        self._bet()
        if len(table.live) > 1:
            self._deal_one(table.in_order, deck)
            self._bet()

    def _play_rematch(self) -> None:
        seats = self.table.in_order
        self._apply(["rematch"])
        self._gather_cards()
        self._deal_two(seats, self._shuffled(), show=False)
        self._bet()

    def _bet(self) -> None:
        for legal in self.table.turns():
            move = "timeout" if self._times_out(legal.seat) else self._ask(legal)
            event = f"{legal.seat} {self._as_logged(move, legal)}"
            if self._logs_think_times:
                event += f" @{self._think_time(legal.seat, move):.1f}"
            self._apply([event])
            if move == "quit":
                self._leave(legal.seat)

    def _think_time(self, seat: int, move: str) -> float:
        """Draw the seconds that the seat took over this move."""
        if move == "timeout":
            return _SECONDS_TO_TIME_OUT
        style = self._styles[seat]
        seconds = style.pace * self._rng.lognormvariate(0, style.pace_spread)
        return min(seconds, _SECONDS_TO_TIME_OUT)

    def _times_out(self, seat: int) -> bool:
        """Draw whether the seat times out at this turn, for an innocent reason."""
        usual = _DISTRACTED + _TIMEOUTS_PER_DROP * self._styles[seat].drop
        absent = seat in self._moods and self._moods[seat].away
        if not absent and self._rng.random() >= (_STILL_AWAY if seat in self._away else usual):
            self._away.discard(seat)
            return False
        self._away.add(seat)
        self.seconds += _SECONDS_TO_TIME_OUT
        return True

    def _as_logged(self, move: str, legal: LegalActions) -> str:
        """Return the move as a log writes it, with the chips of a call, and `bet` for a first
        bet."""
        if move == "call":
            return f"call {min(legal.owed, self.table.chips[legal.seat])}"
        return move if self.table.bet else move.replace("raise", "bet")

    def _reveal(self) -> Hands:
        """Return the cards that play. Where two of three play, each seat picks its best two."""
        table = self.table
        hands: dict[int, Sequence[Card]] = {
            seat: [card for card in table.holding(seat) if card is not None]
            for seat in table.in_order
        }
        if self._variant == "three-card-pick" and len(hands) > 1 and not table.rematches:
            hands = {seat: _best_pair(cards) for seat, cards in hands.items()}
            self._apply([f"{seat} pick {format_cards(pair)}" for seat, pair in hands.items()])
        return hands

    def _settle(self, hands: Hands) -> None:
        most_rake = self._most_rake_in_antes * self.table.rules.ante
        rake, wins = divide(self.table.paid, hands, self._variant, self._rake_percent, most_rake)
        if rake:
            self._apply([f"rake {rake}"])
        self._apply([f"{seat} win {chips}" for seat, chips in wins.items()])


def _best_pair(cards: Sequence[Card]) -> Sequence[Card]:
    def worth(pair: Sequence[Card]) -> tuple[int, int]:
        hand = hand_of(pair)
        return hand.rank, len(hand.specials)

    return max(combinations(cards, 2), key=worth)
