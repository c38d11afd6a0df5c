"""Elo for tables of any size: one fold over the tables and the standing decisions."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairplay._rating.ledger import Ints, Ledger, ledger_of
from fairplay._rating.loop import run_loop
from fairplay._settings import RatingSettings

Floats = NDArray[np.float64]


class Reset(NamedTuple):
    """Sets an account to the start rating in every game, or in those of ``lower`` to less."""

    at: int  # Microseconds.
    account: str
    case_id: int
    lower: tuple[tuple[str, float], ...] = ()


class Annulment(NamedTuple):
    tables: frozenset[str]
    sanctioned: frozenset[str]


class Adjustments(NamedTuple):
    """What decisions do to ratings."""

    resets: frozenset[Reset] = frozenset()
    annulments: frozenset[Annulment] = frozenset()
    removed: frozenset[str] = frozenset()


NO_ADJUSTMENTS = Adjustments()


class AppliedReset(NamedTuple):
    reset: Reset
    player: int
    table: int  # The first that counts on from it.
    before: float
    rating: float


@dataclass(frozen=True, eq=False)
class Ratings:
    """The outcome of a fold. ``earned`` is what ``change`` would be but for an annulment."""

    ledger: Ledger
    removed: frozenset[str]
    rating: Floats  # By player, as is the next.
    finished: Ints
    before: Floats  # By seat, as are the next three.
    k: Floats
    earned: Floats
    change: Floats
    resets: list[AppliedReset]

    @cached_property
    def final(self) -> pd.DataFrame:
        """Game, account, rating and tables, best first in each game, without removed accounts."""
        players = {"game": self.ledger.games, "account": self.ledger.accounts}
        final = pd.DataFrame(players | {"rating": self.rating, "tables": self.finished})
        final = final[~final["account"].isin(self.removed)]
        return final.sort_values(["game", "rating", "account"], ascending=[True, False, True])

    @property
    def lines(self) -> pd.DataFrame:
        """The ``before``, ``k`` and ``change`` of the rated seats, under their own index."""
        columns = {"before": self.before, "k": self.k, "change": self.change}
        return pd.DataFrame(columns, index=self.ledger.seat_labels, copy=False)


def rate(
    tables: pd.DataFrame,
    seats: pd.DataFrame,
    settings: RatingSettings,
    adjustments: Adjustments = NO_ADJUSTMENTS,
) -> Ratings:
    """Fold the rated tables in the order given. ``seats`` must be in order of table."""
    return fold(ledger_of(tables, seats), settings, adjustments)


def fold(ledger: Ledger, settings: RatingSettings, adjustments: Adjustments) -> Ratings:
    start, sizes = float(settings.start), np.diff(ledger.first_seat)
    resets = [(r, p) for r in sorted(adjustments.resets) for p in ledger.players_of(r.account)]
    reset_table = np.searchsorted(ledger.ended_at, np.array([r.at for r, _ in resets], np.int64))
    reset_to = np.array([dict(r.lower).get(ledger.games[p], start) for r, p in resets], float)
    reset_from = np.zeros(len(resets))
    rating, finished = np.full(len(ledger.games), start), np.zeros(len(ledger.games), np.int64)
    before, k, earned, change = (np.zeros(len(ledger.player)) for _ in range(4))
    given = (
        np.minimum(sizes, settings.weight_seats) / 2 / (sizes - 1),
        ledger.player,
        ledger.rank,
        _keeps(ledger, adjustments.annulments),
        np.array([tables for tables, _ in settings.k], np.int64),
        np.array([step for _, step in settings.k], float),
        reset_table,
        np.array([player for _, player in resets], np.int64),
        reset_to,
    )
    run_loop(ledger.first_seat, given, (rating, finished, before, k, earned, change, reset_from))
    outcomes = zip(
        resets, reset_table.tolist(), reset_from.tolist(), reset_to.tolist(), strict=True
    )
    applied = [AppliedReset(*which, table, old, new) for which, table, old, new in outcomes]
    return Ratings(
        ledger, adjustments.removed, rating, finished, before, k, earned, change, applied
    )


def _keeps(ledger: Ledger, annulments: frozenset[Annulment]) -> NDArray[np.int8]:
    """At an annulled table, whoever any case sanctioned keeps only a loss; others only a gain."""
    keeps = np.zeros(len(ledger.player), np.int8)
    for tables, sanctioned in annulments:
        seats = np.array([seat for table in tables for seat in ledger.seats_at(table)], np.int64)
        guilty = ledger.accounts.take(ledger.player[seats]).isin(sanctioned)
        keeps[seats] = np.where(guilty | (keeps[seats] < 0), -1, 1)
    return keeps
