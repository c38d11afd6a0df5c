"""This module divides a pot into side pots. A seat can win from each rival at most what it bet
itself.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Award(NamedTuple):
    """A pot, and the seat that won it."""

    chips: int
    winner: int


def cut_pots(
    paid: Sequence[int], sunk: Sequence[int], live: Sequence[int], solvent: int
) -> list[tuple[int, Sequence[int]]]:
    """Return each pot's chips and contenders, starting with the main pot.

    ``sunk`` is the part of ``paid`` that was not a bet on these cards, such as an ante. Any seat
    may win all of those chips, unless it went all in before it could bet. ``solvent`` is the bit
    mask of the seats that have chips left.

    >>> cut_pots(paid=[4, 96, 1], sunk=[1, 1, 1], live=[0, 1], solvent=0b100)
    [(9, [0, 1]), (92, [1])]
    """
    if len({(paid[seat], sunk[seat]) for seat in live}) == 1:
        return [(sum(paid), live)]
    bets = [total - forced for total, forced in zip(paid, sunk, strict=True)]
    reach = {
        seat: sum(sunk) + sum(min(bet, bets[seat]) for bet in bets)
        if bets[seat] or solvent >> seat & 1
        else sum(min(total, paid[seat]) for total in paid)
        for seat in live
    }
    levels = sorted(set(reach.values()))
    # Chips that folded seats bet beyond every live seat go into the last pot.
    ends = [*levels[:-1], sum(paid)]
    return [
        (end - start, [seat for seat in live if reach[seat] >= level])
        for level, start, end in zip(levels, [0, *ends], ends, strict=False)
    ]
