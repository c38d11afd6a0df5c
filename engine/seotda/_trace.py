"""What a replay writes down for analysis: plain integers, ready to become arrays."""

from typing import ClassVar


class Trace:
    """Rows of integers, laid end to end. Tables replayed into one trace follow each other.

    ``decisions`` has a row for each betting decision, as things stood just before it, and
    ``hands`` a row for each seat in each round, and in each rematch that was bet on. A set of
    seats or cards is a bit mask. A variant is a position in `VARIANTS`.
    Later releases may add columns, so find them by name. A replay that fails adds no rows.
    """

    DECISION_COLUMNS: ClassVar[tuple[str, ...]] = (
        "move",
        "round",  # From 0.
        "street",  # From 0, and from 0 again in a rematch.
        "seat",
        "action",  # 0 die, 1 check, 2 call, 3 raise, 4 quit, 5 timeout.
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
        "rematch",  # How many the round has had.
        "variant",  # The one whose odds hold now: two-card in a rematch, and once all have picked.
        "dealt",  # The cards in play so far. A seat holds those of them that its hand row has.
        "face_up",  # The cards shown so far.
    )
    HAND_COLUMNS: ClassVar[tuple[str, ...]] = (
        "round",
        "seat",
        "cards",  # All but the third; 0 for a seat that sat out.
        "shown",
        "third",  # 0 unless it got one by itself, after two others.
        "before",  # Chips before the ante.
        "after",
        "rematch",
        "variant",
        "sunk",  # What it paid other than by betting on these cards.
        "known",  # 1 if every card of the round is known and makes a hand, or else 0.
    )

    __slots__ = ("decisions", "hands")

    def __init__(self) -> None:
        self.decisions: list[int] = []
        self.hands: list[int] = []
