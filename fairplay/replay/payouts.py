"""This module works out what each seat takes from a pot, and who paid whom over a whole table.

A seat's winnings are kept apart from its own uncalled bet, which is only returned to it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import seotda
from fairplay.records.play import Play


@dataclass(frozen=True, slots=True)
class Payout:
    """Chips that one seat takes.

    A log does not say which pot a seat takes, so only a rule-book table has a ``side_pot``.
    """

    seat: int
    chips: int
    kind: Literal["pot", "side_pot", "uncalled"]


class Taking(NamedTuple):
    """A payment from the pot to a seat, with its move and the bet that was uncalled at that
    move."""

    move: int
    award: seotda.Award
    uncalled: seotda.Award | None


def payouts_by_move(takings: Sequence[Taking], *, logged: bool) -> dict[int, list[Payout]]:
    """Split each of one round's awards into winnings and a returned bet, and group them by move.

    >>> bet = seotda.Award(92, 1)
    >>> payouts_by_move([Taking(6, seotda.Award(100, 1), bet)], logged=False)[6]
    [Payout(seat=1, chips=8, kind='pot'), Payout(seat=1, chips=92, kind='uncalled')]
    """
    returned, payouts = _returned(takings, logged), defaultdict(list)
    for at, (move, (chips, seat), _) in enumerate(takings):
        if won := chips - returned[at]:
            payouts[move].append(Payout(seat, won, "side_pot" if at and not logged else "pot"))
        if returned[at]:
            payouts[move].append(Payout(seat, returned[at], "uncalled"))
    return payouts


def _returned(takings: Sequence[Taking], logged: bool) -> list[int]:
    """Return how much of each award is the winner's own uncalled bet."""
    to_bettor: dict[seotda.Award, list[int]] = defaultdict(list)
    for at, (_, award, uncalled) in enumerate(takings):
        if uncalled and uncalled.winner == award.winner:
            to_bettor[uncalled].append(at)
    returned = [0] * len(takings)
    for uncalled, own in to_bettor.items():
        # An uncalled bet is part of the last pot, unless the site returns it in an award of its
        # own.
        by_itself = [at for at in own if logged and takings[at].award == uncalled]
        due = uncalled.chips
        for at in reversed(by_itself or own):
            returned[at] = min(due, takings[at].award.chips)
            due -= returned[at]
    return returned


def payments(play: Play, round_nets: list[list[int]]) -> Iterator[tuple[int, int, float]]:
    """Yield the giver's seat, the taker's seat and the chips of every payment at the table.

    ``round_nets`` comes from `net_by_round`. Each round's losers pay what its winners won, in
    proportion to what each lost. So the rake, and any chips left in the pot, go to nobody. A direct
    payment goes to its payee.
    """
    for given, events in zip(round_nets, play.events, strict=True):
        net = list(given)
        # Only the verb counts, because "pay" can also be the name of a card in another deck.
        direct = (text for text in events if " pay " in text and text.split(" ", 2)[1] == "pay")
        for pay in map(seotda.parse_logged_event, direct):
            assert pay.seat is not None and pay.to is not None and pay.amount is not None
            yield pay.seat, pay.to, pay.amount
            net[pay.seat] += pay.amount
            net[pay.to] -= pay.amount
        lost = {seat: -chips for seat, chips in enumerate(net) if chips < 0}
        for winner, won in enumerate(net):
            for loser, chips in lost.items() if won > 0 else ():
                yield loser, winner, won * chips / sum(lost.values())
