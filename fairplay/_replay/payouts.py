"""What a seat takes from the pot: what it won, and apart from that its own uncalled bet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import seotda


@dataclass(frozen=True, slots=True)
class Payout:
    """A log does not say which pot a seat takes, so only the rule book has a ``side_pot``."""

    seat: int
    chips: int
    kind: Literal["pot", "side_pot", "uncalled"]


class Taking(NamedTuple):
    """An award, with its move and with the bet that stood uncalled then."""

    move: int
    award: seotda.Award
    uncalled: seotda.Award | None


def payouts_by_move(takings: Sequence[Taking], *, logged: bool) -> dict[int, list[Payout]]:
    """Split all of one round's awards.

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
    """How much of each award is the winner's own uncalled bet."""
    to_bettor: dict[seotda.Award, list[int]] = defaultdict(list)
    for at, (_, award, uncalled) in enumerate(takings):
        if uncalled and uncalled.winner == award.winner:
            to_bettor[uncalled].append(at)
    returned = [0] * len(takings)
    for uncalled, own in to_bettor.items():
        # It lies in the last pot, unless the site hands it back by itself, early or late.
        by_itself = [at for at in own if logged and takings[at].award == uncalled]
        due = uncalled.chips
        for at in reversed(by_itself or own):
            returned[at] = min(due, takings[at].award.chips)
            due -= returned[at]
    return returned
