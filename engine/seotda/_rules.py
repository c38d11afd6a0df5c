"""This module defines the variants of Seotda, the terms of a table and its number of seats."""

from dataclasses import dataclass
from typing import Final, Literal, TypeAlias, get_args

from seotda._errors import SeotdaError

Variant: TypeAlias = Literal["three-card", "two-card", "three-card-pick", "other"]

# The `variant` column of a `Trace` is an index into this list.
VARIANTS: Final[tuple[Variant, ...]] = get_args(Variant)
THREE_CARD, TWO_CARD, THREE_CARD_PICK, OTHER = range(len(VARIANTS))
HAND_SIZE: Final = {"three-card": 3, "two-card": 2, "three-card-pick": 3}

MIN_SEATS = 2  # The fewest seats at any table.
MAX_SEATS = 6  # The most seats under the rule book.
MAX_LOGGED_SEATS = 10  # Ten seats with two cards each use the whole deck.
_MAX_RULE_VALUE = 10**9  # This bounds the chips, the ante and the number of rounds.

# This list gives the seats of each bit mask of seats, in rising order.
SEATS_IN = [
    tuple(seat for seat in range(MAX_LOGGED_SEATS) if mask >> seat & 1)
    for mask in range(1 << MAX_LOGGED_SEATS)
]


@dataclass(frozen=True, slots=True)
class Rules:
    """The terms of a table: each seat's starting chips, the ante, and the maximum number of
    rounds."""

    chips: int
    ante: int
    rounds: int

    def __post_init__(self) -> None:
        for name in self.__slots__:
            term = getattr(self, name)
            if type(term) is not int or not 1 <= term <= _MAX_RULE_VALUE:
                raise SeotdaError(
                    f"rules.{name} must be a whole number from 1 to {_MAX_RULE_VALUE},"
                    f" not {term!r:.40}",
                    code="rules",
                )
