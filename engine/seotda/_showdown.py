"""This module decides who wins one pot."""

from collections.abc import Sequence

from seotda._cards import Card, mask_of
from seotda._errors import SeotdaError
from seotda._hands import (
    AMHAENGEOSA,
    GUSA,
    MEONGTEONGGURI,
    RANK,
    SPECIAL_BITS,
    SPECIALS,
    TTAENGJABI,
    hand_with_strength,
    strength_of,
)
from seotda._rules import Variant


def _specials_in_effect(top: int) -> int:
    """Return the bits of the specials that take effect when the best hand has the rank ``top``."""
    return (
        GUSA * (top < RANK["1-ttaeng"])
        | MEONGTEONGGURI * (top < RANK["10-ttaeng"])
        | TTAENGJABI * (RANK["1-ttaeng"] <= top <= RANK["9-ttaeng"])
        | AMHAENGEOSA * (top in (RANK["13-gwangttaeng"], RANK["18-gwangttaeng"]))
    )


# House rule: specials are judged against the top hand alone.
IN_EFFECT = [_specials_in_effect(top) for top in range(len(RANK))]


def specials_against(top_rank: int) -> tuple[str, ...]:
    """Return the names of the specials that take effect when the top hand has this `Hand.rank`."""
    return hand_with_strength(IN_EFFECT[top_rank]).specials


def survivors(strengths: Sequence[int], three_cards: bool) -> list[int]:
    """Return the indexes of the hands that remain after a showdown.

    If there is one, it wins the pot. If there are several, they play a rematch.
    """
    top = max(strengths) >> SPECIAL_BITS
    in_effect = IN_EFFECT[top]
    best, holders = [], []
    for position, strength in enumerate(strengths):
        if strength >> SPECIAL_BITS == top:
            best.append(position)
        if strength & in_effect:
            holders.append(position)
    if not holders:
        return best
    # House rule: a seat with three cards that alone has the top hand never uses its special.
    if three_cards and len(best) == 1 and best[0] in holders:
        holders.remove(best[0])
    # House rule: a gusa comes before the other specials, and every contender plays its rematch.
    if any(strengths[position] & in_effect & (GUSA | MEONGTEONGGURI) for position in holders):
        return list(range(len(strengths)))
    return holders or best


def deciding_special(strengths: Sequence[int], three_cards: bool) -> tuple[int, str] | None:
    """Return the index of the hand whose special decides a showdown, and the special's name. Return
    None if no special matters.
    """
    left = survivors(strengths, three_cards)
    plain = [strength & ~SPECIALS for strength in strengths]
    if left == survivors(plain, three_cards):
        return None
    in_effect = IN_EFFECT[max(strengths) >> SPECIAL_BITS]
    in_effect &= GUSA | MEONGTEONGGURI if len(left) > 1 else TTAENGJABI | AMHAENGEOSA
    holder = min((at for at in left if strengths[at] & in_effect), key=plain.__getitem__)
    return holder, hand_with_strength(strengths[holder] & in_effect).specials[-1]


def showdown(hands: Sequence[Sequence[Card]], variant: Variant = "three-card") -> list[int]:
    """Compare hands of equal size, and return the winner's index or the indexes of the hands that
    play a rematch.

    >>> from seotda import parse_cards
    >>> showdown([parse_cards("9Y 9T 2Y"), parse_cards("3G 7Y 5T")])
    [1]
    """
    strengths = [strength_of(hand, variant) for hand in hands]
    dealt = [card for hand in hands for card in hand]
    if len({len(hand) for hand in hands}) != 1 or mask_of(dealt).bit_count() != len(dealt):
        raise SeotdaError("a showdown needs hands of one size, with no card twice")
    return survivors(strengths, three_cards=variant == "three-card" and len(hands[0]) == 3)
