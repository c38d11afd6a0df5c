"""This module defines the twenty cards. A card is its index in the deck, so a set of cards fits in
a bit mask.
"""

from collections.abc import Iterable
from typing import TypeAlias

from seotda._errors import NotationError

Card: TypeAlias = int

DECK = (
    *("1G", "1T", "2Y", "2T", "3G", "3T", "4Y", "4T", "5Y", "5T"),
    *("6Y", "6T", "7Y", "7T", "8G", "8Y", "9Y", "9T", "10Y", "10T"),
)
_CARD_BY_TEXT = {text: card for card, text in enumerate(DECK)}


def parse_cards(text: str) -> tuple[Card, ...]:
    """Read cards written as month and kind, with single spaces between them.

    >>> parse_cards("1G 10T")
    (0, 19)
    """
    try:
        return tuple(_CARD_BY_TEXT[word] for word in text.split(" "))
    except KeyError as error:
        word = error.args[0][:20]
        reason = f"{word!r} is not one of the 20 cards, such as '3G' or '10Y'"
        raise NotationError(reason, code="unknown_card") from None


def format_cards(cards: Iterable[Card]) -> str:
    """Write cards the way `parse_cards` reads them."""
    return " ".join(DECK[card] for card in cards)


def month_of(card: Card) -> int:
    return card // 2 + 1


def cards_in(mask: int) -> tuple[Card, ...]:
    """Return the cards of a bit mask, in the order of the deck."""
    return tuple(card for card in range(len(DECK)) if mask >> card & 1)


def mask_of(cards: Iterable[Card]) -> int:
    """Return the bit mask of some cards."""
    mask = 0
    for card in cards:
        mask |= 1 << card
    return mask
