"""This module finds the plain hand and the specials that two or three cards make.

A *special* is a pair of cards that can override the ranking at a showdown. Ttaengjabi and
amhaengeosa beat certain high hands, and a gusa forces a rematch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from seotda._cards import DECK, Card, cards_in, mask_of, month_of, parse_cards
from seotda._errors import SeotdaError
from seotda._rules import Variant

_BY_MONTHS = (
    ("seryuk", "세륙", (4, 6)),
    ("jangsa", "장사", (4, 10)),
    ("jangping", "장삥", (1, 10)),
    ("guping", "구삥", (1, 9)),
    ("doksa", "독사", (1, 4)),
    ("ali", "알리", (1, 2)),
)
_BY_CARDS = (
    ("13-gwangttaeng", "13광땡", "1G 3G"),
    ("18-gwangttaeng", "18광땡", "1G 8G"),
    ("38-gwangttaeng", "38광땡", "3G 8G"),
    ("chodan", "초단", "4T 5T 7T"),
    ("cheongdan", "청단", "6T 9T 10T"),
    ("hongdan", "홍단", "1T 2T 3T"),
    ("godori", "고도리", "2Y 4Y 8Y"),
    ("gwangbong", "광봉", "1G 3G 8G"),
)
# The hands are listed from worst to best. The order within ttaeng and gwangttaeng is a house rule.
_HANDS_BY_RANK = (
    *((f"{points}-kkeut", f"{points}끗") for points in range(10)),
    *((name, korean) for name, korean, _ in _BY_MONTHS),
    *((f"{month}-ttaeng", "장땡" if month == 10 else f"{month}땡") for month in range(1, 11)),
    *((name, korean) for name, korean, _ in _BY_CARDS),
)
RANK = {name: rank for rank, (name, _) in enumerate(_HANDS_BY_RANK)}
_NAME_BY_MONTHS = {months: name for name, _, months in _BY_MONTHS}
_NAME_BY_MASK = {mask_of(parse_cards(cards)): name for name, _, cards in _BY_CARDS}

GUSA, MEONGTEONGGURI, TTAENGJABI, AMHAENGEOSA = 1, 2, 4, 8
_SPECIALS = (
    (GUSA, "gusa", ("4Y 9Y", "4Y 9T", "4T 9Y", "4T 9T")),
    (MEONGTEONGGURI, "meongteongguri-gusa", ("4Y 9Y",)),
    (TTAENGJABI, "ttaengjabi", ("3G 7Y",)),
    (AMHAENGEOSA, "amhaengeosa", ("4Y 7Y",)),
)
_SPECIAL_BY_MASK = [
    (mask_of(parse_cards(pair)), special) for special, _, pairs in _SPECIALS for pair in pairs
]
SPECIAL_BITS = 4
SPECIALS = (1 << SPECIAL_BITS) - 1


@dataclass(frozen=True, slots=True)
class Hand:
    """A seat's best plain hand. A higher ``rank`` wins, unless a special takes effect."""

    name: str
    korean: str
    rank: int
    specials: tuple[str, ...]


def _pair_name(low: Card, high: Card) -> str:
    months = month_of(low), month_of(high)
    if months[0] == months[1]:
        return f"{months[0]}-ttaeng"
    return (
        _NAME_BY_MASK.get(mask_of((low, high)))
        or _NAME_BY_MONTHS.get(months)
        or f"{sum(months) % 10}-kkeut"
    )


def _strength(cards: tuple[Card, ...]) -> int:
    """Return the strength of two or three cards, all of which may play."""
    mask = mask_of(cards)
    # House rule: the seat plays its best hand, which need not include the card that it showed.
    name = _NAME_BY_MASK.get(mask)
    rank = RANK[name] if name else max(RANK[_pair_name(*pair)] for pair in combinations(cards, 2))
    specials = sum({special for pair, special in _SPECIAL_BY_MASK if pair & mask == pair})
    return rank << SPECIAL_BITS | specials


# A strength is one integer that holds all that a showdown needs to know about a hand. Its high bits
# are the hand's rank, and its low bits are the hand's specials.
STRENGTH_BY_MASK = {
    mask_of(cards): _strength(cards)
    for size in (2, 3)
    for cards in combinations(range(len(DECK)), size)
}
# When only two cards of three play, three-card hands such as godori do not count, and only those
# two cards can make a special.
_BEST_PAIR_BY_MASK = {
    mask: max(STRENGTH_BY_MASK[mask_of(pair)] for pair in combinations(cards_in(mask), 2))
    for mask in STRENGTH_BY_MASK
}
STRENGTHS = {
    "three-card": STRENGTH_BY_MASK,
    "two-card": {mask: each for mask, each in STRENGTH_BY_MASK.items() if mask.bit_count() == 2},
    "three-card-pick": _BEST_PAIR_BY_MASK,
}


def strengths_in(variant: Variant) -> dict[int, int]:
    """Return the strength of every hand in a variant, by the bit mask of its cards."""
    if variant not in STRENGTHS:
        raise SeotdaError(f"hands are known only in {', '.join(STRENGTHS)}, not {variant!r:.40}")
    return STRENGTHS[variant]


def strength_of(cards: Sequence[Card], variant: Variant) -> int:
    """Return a hand's strength, or raise `SeotdaError` if the cards are not a hand in this
    variant."""
    strengths = strengths_in(variant)
    if all(0 <= card < len(DECK) for card in cards):
        mask = mask_of(cards)
        if mask in strengths and mask.bit_count() == len(cards):
            return strengths[mask]
    size = "two" if variant == "two-card" else "two or three"
    raise SeotdaError(f"a hand is {size} different cards, not {list(cards)}")


def hand_with_strength(strength: int) -> Hand:
    """Return the hand that a strength stands for."""
    rank = strength >> SPECIAL_BITS
    specials = tuple(name for special, name, _ in _SPECIALS if strength & special)
    return Hand(*_HANDS_BY_RANK[rank], rank, specials)


def hand_of(cards: Sequence[Card], variant: Variant = "three-card") -> Hand:
    """Name the hand that two or three cards make. In three-card-pick, the best two play.

    >>> hand_of(parse_cards("3G 7Y 7T"))
    Hand(name='7-ttaeng', korean='7땡', rank=22, specials=('ttaengjabi',))
    >>> hand_of(parse_cards("1T 2T 3T"), "three-card-pick").name
    'ali'
    """
    return hand_with_strength(strength_of(cards, variant))
