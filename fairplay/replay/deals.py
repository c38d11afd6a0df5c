"""This module groups the rows of `Moves` by deal, and finds the decisions that can be judged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import seotda

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Mapping[str, Ints]  # The columns of `Moves.decisions` or `Moves.hands`.

# The position of each action is its number in `seotda.Trace`.
ACTIONS = ("die", "check", "call", "raise", "quit", "timeout")
_CHECK, _CALL, _TIMEOUT = map(ACTIONS.index, ("check", "call", "timeout"))
_KEY_BITS = 20  # No table has 2^20 rounds, and no round has 2^20 rematches.


@dataclass(frozen=True, slots=True)
class ArrayRows:
    """The base of dataclasses whose fields are arrays with the same number of rows."""

    # A dataclass lists its fields' names here, which is quicker to read than `dataclasses.fields`.
    __match_args__: ClassVar[tuple[str, ...]]

    def __len__(self) -> int:
        return len(getattr(self, self.__match_args__[0]))

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Return the chosen rows."""
        return type(self)(*(getattr(self, name)[rows] for name in self.__match_args__))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all the parts, in order."""
        names = cls.__match_args__
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


@dataclass(frozen=True, slots=True)
class Deals:
    """One row for each round, and one for each rematch that was bet on.

    `seotda.Trace` describes the fields. The last four have a column for each seat.
    """

    table: Ints
    round: Ints
    rematch: Ints
    variant: Ints
    known: Ints
    cards: Ints  # Every card that the seat was dealt, including a third card.
    before: Ints
    after: Ints
    sunk: Ints

    @property
    def opening(self) -> Ints:
        """For each deal, the row of the first deal of the same round."""
        return np.maximum.accumulate(np.arange(len(self.rematch)) * (self.rematch == 0))

    def row_of(self, decisions: Rows) -> Ints:
        """Return the row of the deal in which each decision was made."""
        own = _key(self.table, self.round, self.rematch)
        return own.searchsorted(_key(*(decisions[name] for name in ("table", "round", "rematch"))))


def columns_of(rows: pd.DataFrame, table: int | None = None) -> Rows:
    """Return the columns as 64-bit arrays: of all rows, or of the table at this position."""
    if table is not None:
        rows = rows.iloc[slice(*np.searchsorted(rows["table"].to_numpy(), [table, table + 1]))]
    # One conversion of the whole frame avoids making a pandas Series of each column.
    columns = np.ascontiguousarray(rows.to_numpy(np.int64).T)
    return dict(zip(rows.columns.tolist(), columns, strict=True))


def read_deals(hands: Rows, seats: int = seotda.MAX_LOGGED_SEATS) -> Deals:
    """Turn one row for each seat and deal into one row for each deal, ``seats`` columns wide."""
    first = hands["seat"] == 0
    cells = (np.cumsum(first) - 1) * seats + hands["seat"]

    def by_seat(column: Ints) -> Ints:
        wide = np.zeros((np.count_nonzero(first), seats), np.int64)
        wide.ravel()[cells] = column
        return wide

    return Deals(
        **{name: hands[name][first] for name in ("table", "round", "rematch", "variant", "known")},
        **{name: by_seat(hands[name]) for name in ("before", "after", "sunk")},
        cards=by_seat(hands["cards"] | hands["third"]),
    )


def can_be_weighed(decisions: Rows, deals: Deals, deal: Ints) -> Bools:
    """Return whether each decision can be valued.

    That needs known cards, a rival in the pot, and a real choice for the seat.
    """
    seat, action = decisions["seat"], decisions["action"]
    others = ~(1 << seat)
    has_cards = deals.cards[deal, seat] & decisions["dealt"] != 0
    for_nothing = (decisions["spent"] == 0) & ((action == _CHECK) | (action == _CALL))
    nobody_to_bet_against = decisions["funded"] & others == 0
    forced = for_nothing & (nobody_to_bet_against | (action == _CALL) & (decisions["owed"] > 0))
    contested = (decisions["live"] & others != 0) & (decisions["stack"] > 0)
    return np.asarray((deals.known[deal] == 1) & has_cards & contested & ~forced)


def are_judged(decisions: Rows, deals: Deals, deal: Ints) -> Bools:
    """Return whether each decision can be valued and was the player's own, not a timeout."""
    return np.asarray(can_be_weighed(decisions, deals, deal) & (decisions["action"] != _TIMEOUT))


def cards_of(mask: int) -> tuple[seotda.Card, ...]:
    """Return the cards in a bit mask."""
    return tuple(card for card in range(len(seotda.DECK)) if mask >> card & 1)


def seats_in(masks: Ints, seats: int) -> Bools:
    """Unpack bit masks of seats into a column for each seat.

    >>> seats_in(np.array([0b101]), 3).tolist()
    [[True, False, True]]
    """
    return np.asarray(masks[:, None] >> np.arange(seats) & 1 == 1)


def earlier_sums(values: NDArray[Any], group: Ints) -> NDArray[Any]:
    """Return, for each row, the sum of the earlier rows of its group. A group's rows are adjacent.

    >>> earlier_sums(np.array([1, 2, 3, 4]), np.array([0, 0, 0, 1])).tolist()
    [0, 1, 3, 0]
    """
    sums = np.cumsum(values, 0) - values
    is_first = np.diff(group, prepend=-1) != 0
    return np.asarray(sums - sums[np.maximum.accumulate(np.arange(len(group)) * is_first)])


def _key(table: Ints, round_: Ints, rematch: Ints) -> Ints:
    return np.asarray((table << _KEY_BITS | round_) << _KEY_BITS | rematch)
