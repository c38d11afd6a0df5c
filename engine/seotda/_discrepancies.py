"""Where a log is possible, and yet is not what our rules would give."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from seotda._cards import cards_in, month_of
from seotda._hands import RANK, SPECIAL_BITS, named
from seotda._showdown import special_at_work, survivors

Kind: TypeAlias = Literal["unpaid", "undecided", "dead_seat", "showdown"]

# Houses differ most on which of these are specials, so they go by their months.
_DISPUTED_MONTHS = ((4, 9), (3, 7), (4, 7))


class Discrepancy(NamedTuple):
    """``round`` counts from 1, and ``move`` is the round's last.

    ``kind`` is ``unpaid`` where ``chips`` were left in the pot; ``undecided`` where all were,
    since the log names neither the winner nor the cards; ``dead_seat`` where only seats that were
    out were paid; and ``showdown`` where our ranking ``favoured`` one sort of hand and the site
    ``paid`` another.
    """

    round: int
    move: int
    kind: Kind
    chips: int
    favoured: str = ""
    paid: str = ""


def upset(
    hands: Sequence[int], strengths: Sequence[int], three_cards: bool, paid: Sequence[int]
) -> tuple[str, str] | None:
    """The sorts of hand favoured and paid, unless the ``paid`` positions agree with our ranking."""
    left = survivors(strengths, three_cards)
    special = special_at_work(strengths, three_cards) if len(left) > 1 else None
    if special:  # A gusa favours nobody, so only a pot split among all agrees with it.
        favoured = None if len(paid) == len(left) else special[0]
    else:
        favoured = left[0] if set(left).isdisjoint(paid) else None
    if favoured is None:
        return None
    taker = max(paid, key=strengths.__getitem__)
    return _sort_of(hands[favoured], strengths[favoured]), _sort_of(hands[taker], strengths[taker])


def _sort_of(hand: int, strength: int) -> str:
    """A name that all the hands which one house rule would touch have in common."""
    rank, months = strength >> SPECIAL_BITS, set(map(month_of, cards_in(hand)))
    for low, high in _DISPUTED_MONTHS:
        if rank < RANK["1-ttaeng"] and {low, high} <= months:
            return f"{low}+{high}"
    if rank <= RANK["9-kkeut"]:
        return "kkeut"
    return "ttaeng" if RANK["1-ttaeng"] <= rank <= RANK["9-ttaeng"] else named(strength).name
