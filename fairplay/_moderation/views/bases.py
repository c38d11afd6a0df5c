"""A flag's signals, grouped by what they rest on."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args

from fairplay._detect.flags import SignalBasis


class Group(NamedTuple):
    basis: str  # "other" for signals that have none.
    subtotal: float
    signals: list[Mapping[str, Any]]


def group_by_basis(signals: Sequence[Mapping[str, Any]]) -> list[Group]:
    """Group the signals of `Flag.in_words`, hidden cards first. Empty if none has a basis."""
    if not any(signal["basis"] for signal in signals):
        return []
    return [
        Group(basis or "other", math.fsum(signal["weight"] for signal in own), own)
        for basis in (*get_args(SignalBasis), None)
        if (own := [signal for signal in signals if signal["basis"] == basis])
    ]
