"""Side pots (house): a seat can win from each other seat at most what it paid itself."""

from collections.abc import Sequence
from typing import NamedTuple


class Award(NamedTuple):
    """A pot, and the seat that won it."""

    chips: int
    winner: int


def cut_pots(paid: Sequence[int], live: Sequence[int]) -> list[tuple[int, Sequence[int]]]:
    """Each pot's chips and contenders, the main pot first."""
    levels = sorted({paid[seat] for seat in live})
    if len(levels) == 1:
        return [(sum(paid), live)]
    pots: list[tuple[int, Sequence[int]]] = []
    taken = 0
    for level in levels:
        reached = sum(min(total, level) for total in paid)
        pots.append((reached - taken, [seat for seat in live if paid[seat] >= level]))
        taken = reached
    return pots
