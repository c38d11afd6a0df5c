"""What a replay writes down for analysis: plain integers, ready to become arrays."""

from typing import ClassVar


class Trace:
    """Rows of integers, laid end to end. Tables replayed into one trace follow each other.

    ``decisions`` has a row for each betting decision, as things stood just before it, and
    ``hands`` a row for each seat in each round. A set of seats or cards is a bit mask.
    Later releases may add columns, so find them by name. A replay that fails adds no rows.
    """

    DECISION_COLUMNS: ClassVar[tuple[str, ...]] = (
        "move",
        "round",  # From 0.
        "street",  # 0 or 1.
        "seat",
        "action",  # 0 die, 1 check, 2 call, 3 raise, 4 quit.
        "spent",  # The chips that the action paid.
        "owed",
        "pot",
        "stack",
        "paid",  # By this seat in this round.
        "live",  # Seats.
        "funded",  # The live seats that have chips.
        "acted",  # The seats that have acted on this street.
        "raisers",  # The seats that have raised in this round.
        "raises",  # On this street.
        "bettor",  # The last seat to raise on this street, or -1.
    )
    HAND_COLUMNS: ClassVar[tuple[str, ...]] = (
        "round",
        "seat",
        "cards",  # The first two; 0 for a seat that sat out.
        "shown",
        "third",  # 0 if it got none.
        "before",  # Chips before the ante.
        "after",
    )

    __slots__ = ("decisions", "hands")

    def __init__(self) -> None:
        self.decisions: list[int] = []
        self.hands: list[int] = []
