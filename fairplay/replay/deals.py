"""The rows of `Moves` by deal: who held what at each decision, and which can be judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import seotda

Ints: TypeAlias = NDArray[np.integer[Any]]
Rows: TypeAlias = Mapping[str, Ints]  # Columns of `Moves.decisions` or `Moves.hands`.

ACTIONS = ("die", "check", "call", "raise", "quit", "timeout")  # As `seotda.Trace` numbers them.
_CHECK, _CALL, _TIMEOUT = map(ACTIONS.index, ("check", "call", "timeout"))
_KEY_BITS = 20  # More than a table can have rounds, or a round rematches.


@dataclass(frozen=True, slots=True)
class Deals:
    """A row for each round, and for each rematch that was bet on. See `seotda.Trace`."""

    table: Ints
    round: Ints
    rematch: Ints
    variant: Ints
    known: Ints
    # With a column for each seat.
    cards: Ints  # All that it was dealt.
    before: Ints
    after: Ints
    sunk: Ints

    @property
    def opening(self) -> Ints:
        """For each deal, the row of the one that its round began with."""
        return np.maximum.accumulate(np.arange(len(self.rematch)) * (self.rematch == 0))

    def row_of(self, decisions: Rows) -> Ints:
        own = _key(self.table, self.round, self.rematch)
        return own.searchsorted(_key(*(decisions[name] for name in ("table", "round", "rematch"))))


def columns_of(rows: pd.DataFrame, table: int | None = None) -> Rows:
    """All the rows, or those of the table at this position."""
    part = slice(None)
    if table is not None:
        part = slice(*np.searchsorted(rows["table"].to_numpy(), [table, table + 1]))
    return {str(name): rows[name].to_numpy()[part].astype(np.int64) for name in rows}


def read_deals(hands: Rows, seats: int = seotda.MAX_LOGGED_SEATS) -> Deals:
    first = hands["seat"] == 0
    places = (np.cumsum(first) - 1) * seats + hands["seat"]

    def by_seat(column: Ints) -> Ints:
        wide = np.zeros((np.count_nonzero(first), seats), np.int64)
        wide.ravel()[places] = column
        return wide

    return Deals(
        **{name: hands[name][first] for name in ("table", "round", "rematch", "variant", "known")},
        **{name: by_seat(hands[name]) for name in ("before", "after", "sunk")},
        cards=by_seat(hands["cards"] | hands["third"]),
    )


def can_be_weighed(decisions: Rows, deals: Deals, deal: Ints) -> NDArray[np.bool_]:
    """Whether the cards are known, and the seat had a rival and something to decide."""
    seat, action = decisions["seat"], decisions["action"]
    others = ~(1 << seat)
    has_cards = deals.cards[deal, seat] & decisions["dealt"] != 0
    for_nothing = (decisions["spent"] == 0) & ((action == _CHECK) | (action == _CALL))
    nobody_to_bet_against = decisions["funded"] & others == 0
    forced = for_nothing & (nobody_to_bet_against | (action == _CALL) & (decisions["owed"] > 0))
    contested = (decisions["live"] & others != 0) & (decisions["stack"] > 0)
    return np.asarray((deals.known[deal] == 1) & has_cards & contested & ~forced)


def are_judged(decisions: Rows, deals: Deals, deal: Ints) -> NDArray[np.bool_]:
    """Whether each decision is one that the player chose, and that can be weighed."""
    return np.asarray(can_be_weighed(decisions, deals, deal) & (decisions["action"] != _TIMEOUT))


def cards_of(mask: int) -> tuple[seotda.Card, ...]:
    return tuple(card for card in range(len(seotda.DECK)) if mask >> card & 1)


def _key(table: Ints, round_: Ints, rematch: Ints) -> Ints:
    return np.asarray((table << _KEY_BITS | round_) << _KEY_BITS | rematch)
