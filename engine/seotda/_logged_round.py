"""This module defines one round as a site logged it."""

from collections.abc import Sequence
from dataclasses import dataclass

from seotda._errors import ErrorCode, SeotdaError
from seotda._rules import VARIANTS, Variant

_MAX_CHIPS = 10**15  # Sums of many stacks then still fit in a 64-bit integer.


@dataclass(frozen=True, slots=True)
class LoggedRound:
    """One logged round. ``stacks`` holds each seat's chips before the round, or None if the seat is
    empty.

    ``opening_bet`` is what a seat must pay on each street before anyone has raised.
    """

    variant: Variant
    stacks: Sequence[int | None]
    events: Sequence[str]
    opening_bet: int = 0

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            choices = ", ".join(VARIANTS)
            raise SeotdaError(
                f"variant must be one of {choices}, not {self.variant!r:.40}", code="variant"
            )
        for stack in self.stacks:
            if stack is not None and (type(stack) is not int or not 0 <= stack <= _MAX_CHIPS):
                raise _not_chips("a stack", stack, "stacks")
        if type(self.opening_bet) is not int or not 0 <= self.opening_bet <= _MAX_CHIPS:
            raise _not_chips("opening_bet", self.opening_bet, "wrong_value")


def _not_chips(what: str, value: object, code: ErrorCode) -> SeotdaError:
    return SeotdaError(
        f"{what} must be a whole number from 0 to 10^15, not {value!r:.40}", code=code
    )
