"""This module lists the variants of Seotda, which differ in the cards that make a hand."""

from typing import Final, Literal, TypeAlias, get_args

Variant: TypeAlias = Literal["three-card", "two-card", "three-card-pick", "other"]

# The `variant` column of a `Trace` is an index into this list.
VARIANTS: Final[tuple[Variant, ...]] = get_args(Variant)
THREE_CARD, TWO_CARD, THREE_CARD_PICK, OTHER = range(len(VARIANTS))
HAND_SIZE: Final = {"three-card": 3, "two-card": 2, "three-card-pick": 3}
