"""The ways of playing Seotda that differ in what a hand is."""

from typing import Final, Literal, TypeAlias, get_args

Variant: TypeAlias = Literal["three-card", "two-card", "three-card-pick", "other"]

# A position here is the `variant` of a row in a `Trace`.
VARIANTS: Final[tuple[Variant, ...]] = get_args(Variant)
THREE_CARD, TWO_CARD, THREE_CARD_PICK, OTHER = range(len(VARIANTS))
HAND_SIZE: Final = {"three-card": 3, "two-card": 2, "three-card-pick": 3}
