"""This module defines the rows that a replay records for analysis, as plain integers that can
become arrays.
"""

from typing import ClassVar


class Trace:
    """Two flat lists of integers, each of which holds rows end to end. Several tables may be
    replayed into one trace.

    ``decisions`` has a row for each betting decision, with the state just before it. ``hands`` has
    a row for each seat in each round, and in each rematch that was bet on. A set of seats or cards
    is a bit mask, and a variant is an index into `VARIANTS`. A replay that fails adds no rows.
    Later releases may add columns, so find each column by its name.
    """

    DECISION_COLUMNS: ClassVar[tuple[str, ...]] = (
        "move",
        "round",  # Rounds count from 0.
        "street",  # Streets count from 0, and start again in a rematch.
        "seat",
        "action",  # 0 die, 1 check, 2 call, 3 raise, 4 quit, 5 timeout.
        "spent",  # The chips that the action paid.
        "owed",
        "pot",
        "stack",
        "paid",  # The chips that this seat has paid in this round.
        "live",  # The seats that are still in the round.
        "funded",  # The live seats that have chips.
        "acted",  # The seats that have acted on this street.
        "raisers",  # The seats that have raised in this round.
        "raises",  # The number of raises on this street.
        "bettor",  # The last seat to raise on this street, or -1.
        "rematch",  # The number of rematches so far in this round.
        "variant",  # The variant whose odds apply: two-card in a rematch or after all have picked.
        "dealt",  # The cards in play so far. A seat holds those that are also in its hand row.
        "face_up",  # The cards shown so far.
    )
    HAND_COLUMNS: ClassVar[tuple[str, ...]] = (
        "round",
        "seat",
        "cards",  # The seat's cards without the third, or 0 if it sat out.
        "shown",
        "third",  # The card that was dealt after the first two, or 0.
        "before",  # The seat's chips before the ante.
        "after",
        "rematch",
        "variant",
        "sunk",  # The chips that the seat paid without betting them on these cards.
        "known",  # 1 if every card of the round is known and makes a hand, or else 0.
    )

    __slots__ = ("decisions", "hands")

    def __init__(self) -> None:
        self.decisions: list[int] = []
        self.hands: list[int] = []
