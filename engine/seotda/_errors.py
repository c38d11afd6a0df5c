"""This module defines the engine's exceptions and the codes that they carry."""

from typing import Literal, TypeAlias

ErrorCode: TypeAlias = Literal[
    # The rule book refuses these, although another house's rules may allow them.
    "out_of_turn", "card_count", "showing", "out_of_place", "passing", "raise_size",
    "unknown_verb", "seat_count", "round_count", "cut_short", "rules",
    # No house allows these.
    "card_twice", "card_not_held", "unknown_card", "too_large", "wrong_value",
    # Only logged rounds can have these faults.
    "logged_verb", "logged_event", "too_many_cards", "no_stack", "not_in_round", "overspent",
    "low_raise", "overdrawn", "stacks", "variant",
]  # fmt: skip


class SeotdaError(ValueError):
    """The rules do not allow an event or an argument.

    ``reason`` explains the fault to a person, and ``code`` names its kind for a program.
    ``move`` is the number of the faulty event, or None if the fault is not in an event.
    """

    def __init__(
        self, reason: str, move: int | None = None, code: ErrorCode = "wrong_value"
    ) -> None:
        super().__init__(reason, move, code)
        self.reason = reason
        self.move = move
        self.code = code

    def __str__(self) -> str:
        return self.reason if self.move is None else f"move {self.move}: {self.reason}"


class NotationError(SeotdaError):
    """The text is not a card or an event."""


class IllegalMoveError(SeotdaError):
    """A well-formed event is not allowed at this point, or a required event is missing."""
