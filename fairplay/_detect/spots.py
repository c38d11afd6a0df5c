"""Betting decisions in terms that no particular game owns."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

# A player's choices. A timeout counts as a quit. Raises are sized against the pot,
# so the stakes do not matter.
DIE, PASS, SMALL_RAISE, PLAIN_RAISE, BIG_RAISE, QUIT = range(6)
SIZE_CLASSES = 14  # Counting 0.
MOST_STANDING = 6


@dataclass(frozen=True, slots=True)
class Columns:
    """Arrays of one length. A frame would do, but rows are sliced out thousands of times."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def take(self, rows: Ints | Bools | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = [field.name for field in fields(cls)]
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, slots=True)
class Spots(Columns):
    """One row for each decision. Sets of seats are bit masks."""

    table: Ints  # A row of `Site.tables`; in a `Play`, a position among its tables.
    move: Ints
    seat: Ints
    choice: Ints
    size_class: Ints  # A finer size of raise, from 1; 0 for other choices and for going all in.
    can_raise: Bools
    seated: Ints  # How many seats the table has.
    rivals: Ints  # The other seats still in the round.
    raisers: Ints  # The seats that have raised in this round.
    acted: Ints  # The seats that have acted on this street.
    bettor: Ints  # The seat whose raise is to be answered, or -1.
    last_street: Bools
    progress: Floats  # The share of the table's rounds that have begun.
    rounds_left: Ints  # After this one, counting no further than 3.
    pot: Floats  # Over the chips that a seat began with.
    standings: Floats  # Each seat's starting chips and its winnings so far, over the former.
    leader: Ints  # The seat that alone had won most as the round began, or -1.
    strength: Floats  # Its chance against a typical rival, going by what it can see.
    # What the seat cannot see, with a column for each seat at the table.
    ahead: Floats  # Its true chance against that seat alone.
    surprise: Floats  # That, less the chance as it looks from the visible cards.
    hidden_strength: Floats  # How much better that seat's hand is than its visible part suggests.
    prospects: Floats  # That seat's chance against the shown cards of the other rivals.

    @property
    def standing(self) -> Floats:
        return self.standings[np.arange(len(self)), self.seat]

    def against_outsiders(self, partner: Ints) -> Floats:
        """The seat's chance against the shown cards of every rival but the partner."""
        rows = np.arange(len(self))
        seems = np.maximum(self.ahead[rows, partner] - self.surprise[rows, partner], 0.01)
        seems[~has_seat(self.rivals, partner)] = 1
        return np.asarray(np.minimum(self.prospects[rows, self.seat] / seems, 1))


def has_seat(seats: Ints, seat: Ints) -> Bools:
    return (seats >> seat & 1).astype(np.bool_)
