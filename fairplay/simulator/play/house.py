"""The order of play at a simulated house. The engine leaves that to whoever writes a log."""

from collections.abc import Iterator

from seotda import Card, LegalActions, LoggedRound, LoggedTable, Rules


class HouseTable(LoggedTable):
    """A logged table that also has what players read from the rule book's: stakes and a lead."""

    __slots__ = ("lead", "rules")

    def __init__(self, seats: int, rules: Rules) -> None:
        super().__init__(seats)
        self.rules = rules
        self.lead = -1

    def start_round(self, logged: LoggedRound) -> None:
        """Put out the stacks, and pass the lead to the next seat that has one."""
        super().start_round(logged)
        self.lead = self._live_from(self.lead + 1)[0]

    @property
    def in_order(self) -> list[int]:
        """The live seats, going round from the lead."""
        return self._live_from(self.lead)

    def shown(self, seat: int) -> Card | None:
        return next(iter(self.face_up(seat)), None)

    def turns(self) -> Iterator[LegalActions]:
        """One street's betting. Apply each seat's move before taking the next turn."""
        chips, paid_before, waiting = self.chips, self.paid.copy(), self.in_order
        while waiting and len(self.live) > 1:
            seat, bet = waiting.pop(0), self.bet
            put = self.paid[seat] - paid_before[seat]
            can_be_called = any(chips[rival] for rival in self.live if rival != seat)
            if not chips[seat] or (put == bet and not can_be_called):
                continue
            raise_to = range(bet + 1, put + chips[seat] + 1 if can_be_called else 0)
            verbs = ("die", "call" if put < bet else "check", *["raise"] * bool(raise_to), "quit")
            yield LegalActions(seat, verbs, bet - put, raise_to)
            if self.bet > bet:
                waiting = self._live_from(seat)[1:]

    def _live_from(self, first: int) -> list[int]:
        return sorted(self.live, key=lambda seat: (seat - first) % self.seats)
