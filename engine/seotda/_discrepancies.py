"""This module describes logged rounds that are possible, but were not paid as our rules would pay
them.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from seotda._cards import cards_in, month_of
from seotda._hands import RANK, SPECIAL_BITS, hand_with_strength
from seotda._showdown import deciding_special, survivors

Kind: TypeAlias = Literal["unpaid", "undecided", "dead_seat", "showdown"]

# House rules differ on which of these hands have a special power, so the hands are named by their
# months.
_DISPUTED_MONTHS = ((4, 9), (3, 7), (4, 7))


class Discrepancy(NamedTuple):
    """A round that was not paid as expected. ``round`` counts from 1, and ``move`` is the round's
    last move.

    ``kind`` is ``unpaid`` if some ``chips`` were left in the pot. It is ``undecided`` if all were
    left, because the log names neither the winner nor the cards. It is ``dead_seat`` if only seats
    that were out of the round were paid. It is ``showdown`` if our ranking ``favoured`` one kind of
    hand and the site ``paid`` another.
    """

    round: int
    move: int
    kind: Kind
    chips: int
    favoured: str = ""
    paid: str = ""


def disputed_hands(
    hands: Sequence[int], strengths: Sequence[int], three_cards: bool, paid: Sequence[int]
) -> tuple[str, str] | None:
    """Return the kind of hand that our ranking favours, and the kind that the site paid.

    Return None if our ranking agrees with the payment. ``paid`` holds indexes into ``hands``.
    """
    left = survivors(strengths, three_cards)
    special = deciding_special(strengths, three_cards) if len(left) > 1 else None
    if special:  # A gusa favours nobody, so only a split among all the seats agrees.
        favoured = None if len(paid) == len(left) else special[0]
    else:
        favoured = left[0] if set(left).isdisjoint(paid) else None
    if favoured is None:
        return None
    taker = max(paid, key=strengths.__getitem__)
    return _kind_of_hand(hands[favoured], strengths[favoured]), _kind_of_hand(
        hands[taker], strengths[taker]
    )


def _kind_of_hand(hand: int, strength: int) -> str:
    """Return the name of a hand's kind. Hands that one house rule would affect share a name."""
    rank, months = strength >> SPECIAL_BITS, set(map(month_of, cards_in(hand)))
    for low, high in _DISPUTED_MONTHS:
        if rank < RANK["1-ttaeng"] and {low, high} <= months:
            return f"{low}+{high}"
    if rank <= RANK["9-kkeut"]:
        return "kkeut"
    return (
        "ttaeng"
        if RANK["1-ttaeng"] <= rank <= RANK["9-ttaeng"]
        else hand_with_strength(strength).name
    )
