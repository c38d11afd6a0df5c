"""Who takes what from the pot at a simulated house, where ties split and a gusa replays."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from seotda import Card, Variant, cut_pots, hand_of, showdown

# The cards that play, by live seat, going round from the lead.
Hands: TypeAlias = Mapping[int, Sequence[Card]]


class PotSplit(NamedTuple):
    rake: int
    wins: dict[int, int]  # Chips by seat, the main pot's winners first.


def needs_rematch(hands: Hands, variant: Variant) -> bool:
    """Whether a gusa stops the showdown: nothing else leaves unequal hands in the pot."""
    left = _left_in(hands, variant)
    return len(left) > 1 and len({hand_of(hands[seat], variant).rank for seat in left}) > 1


def winners(hands: Hands, variant: Variant) -> list[int]:
    """The seats that share a pot. A gusa that could not stop the main pot stops no side pot."""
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
    if len(seats) == 1:  # It may have won before its hand was whole.
        return seats
    return [seats[at] for at in showdown(list(hands.values()), variant)]
