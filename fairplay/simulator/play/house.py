"""This module holds the rules of a simulated house: the order of play, and who takes each pot.

The engine leaves both to whoever writes a log. At this house a tie splits the pot, and a gusa leads
to a rematch.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from seotda import (
    Card,
    LegalActions,
    LoggedRound,
    LoggedTable,
    Rules,
    Variant,
    cut_pots,
    hand_of,
    showdown,
)


class HouseTable(LoggedTable):
    """A logged table that also has stakes and a ``lead``, which is the seat that acts first."""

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
        """Yield the turns of one street. Apply each seat's move before taking the next turn."""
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


# The cards that play, for each live seat in order from the lead.
Hands: TypeAlias = Mapping[int, Sequence[Card]]


class PotSplit(NamedTuple):
    rake: int
    wins: dict[int, int]  # The chips that each seat takes. The main pot's winners come first.


def needs_rematch(hands: Hands, variant: Variant) -> bool:
    """Return whether a gusa forces a rematch.

    Only a gusa leaves hands of unequal rank in the pot after a showdown.
    """
    left = _left_in(hands, variant)
    return len(left) > 1 and len({hand_of(hands[seat], variant).rank for seat in left}) > 1


def winners(hands: Hands, variant: Variant) -> list[int]:
    """Return the seats that share a pot. A gusa cannot force a rematch for a side pot alone."""
    left = _left_in(hands, variant)
    if len(left) == 1:
        return left
    ranks = {seat: hand_of(hands[seat], variant).rank for seat in left}
    return [seat for seat in left if ranks[seat] == max(ranks.values())]


def divide(
    paid: Sequence[int], hands: Hands, variant: Variant, rake_percent: int = 0, most_rake: int = 0
) -> PotSplit:
    """Share out the main pot and the side pots. A bet that nobody matched goes back unraked."""
    most_matched = sorted(paid)[-2]
    matched = [min(chips, most_matched) for chips in paid]
    raked, wins = 0, Counter[int]()
    for chips, seats in cut_pots(matched, [0] * len(paid), list(hands), solvent=0):
        rake = min(chips * rake_percent // 100, most_rake - raked)
        raked += rake
        takers = winners({seat: hands[seat] for seat in seats}, variant)
        share, odd = divmod(chips - rake, len(takers))
        for turn, seat in enumerate(takers):
            wins[seat] += share + (turn < odd)
    wins[paid.index(max(paid))] += max(paid) - most_matched
    return PotSplit(raked, dict(+wins))


def _left_in(hands: Hands, variant: Variant) -> list[int]:
    seats = list(hands)
    if len(seats) == 1:  # The last seat may have won before its hand was complete.
        return seats
    return [seats[at] for at in showdown(list(hands.values()), variant)]
