"""Elo for tables of any size: one fold over the tables and the standing decisions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairplay.core.settings import RatingSettings
from fairplay.rating.ledger import Ints, Ledger, ledger_of
from fairplay.rating.loop import run_loop

Floats = NDArray[np.float64]


class Reset(NamedTuple):
    """Sets an account to the start rating in every game, or in those of ``lower`` to less."""

    at: int  # Microseconds.
    account: str
    case_id: int
    lower: tuple[tuple[str, float], ...] = ()

    @property
    def kind(self) -> Literal["reset"]:
        return "reset"


class DatedLine(NamedTuple):
    """Adds to one rating. A reset that was reversed is one too, so that late tables pass it."""

    at: int
    kind: Literal["annulment", "reset", "reversal"]
    game: str
    account: str
    delta: float
    case_id: int
    decision_id: int


class Annulment(NamedTuple):
    """Of a decision that was stored without dated lines. It acts at the tables themselves."""

    tables: frozenset[str]
    sanctioned: frozenset[str]
    spared: frozenset[str] = frozenset()


class Adjustments(NamedTuple):
    """What decisions do to ratings."""

    resets: frozenset[Reset] = frozenset()
    annulments: frozenset[Annulment] = frozenset()
    removed: frozenset[str] = frozenset()
    lines: tuple[DatedLine, ...] = ()


NO_ADJUSTMENTS = Adjustments()


class Resumption(NamedTuple):
    """How the first players of a ledger stood at a time, after all that came before it."""

    at: int
    rating: Floats
    finished: Ints


class AppliedAdjustment(NamedTuple):
    """A reset or a dated line, as the fold applied it."""

    cause: Reset | DatedLine
    player: int
    table: int  # The first that counts on from it.
    before: float
    rating: float


@dataclass(frozen=True, eq=False)
class Ratings:
    """The outcome of a fold. ``earned`` is what ``change`` would be but for an `Annulment`."""

    ledger: Ledger
    removed: frozenset[str]
    rating: Floats  # By player, as is the next.
    finished: Ints
    before: Floats  # By seat, as are the next three.
    k: Floats
    earned: Floats
    change: Floats
    steps: list[AppliedAdjustment]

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


def fold(
    ledger: Ledger,
    settings: RatingSettings,
    adjustments: Adjustments,
    resumed: Resumption | None = None,
    until: int | None = None,
) -> Ratings:
    """Resets and lines from ``until`` on are left to a fold that resumes there."""
    start, sizes = float(settings.start), np.diff(ledger.first_seat)
    due = [(c, p) for c, p in _in_order(ledger, adjustments) if until is None or c.at < until]
    rating, finished = np.full(len(ledger.games), start), np.zeros(len(ledger.games), np.int64)
    if resumed:
        known = len(resumed.rating)
        rating[:known], finished[:known] = resumed.rating, resumed.finished
        due = [
            (cause, player) for cause, player in due if cause.at >= resumed.at or player >= known
        ]
    step_table = np.searchsorted(ledger.ended_at, np.array([c.at for c, _ in due], np.int64))
    adds = np.array([isinstance(cause, DatedLine) for cause, _ in due], np.bool_)
    amounts = [
        c.delta if isinstance(c, DatedLine) else dict(c.lower).get(ledger.games[p], start)
        for c, p in due
    ]
    step_amount, step_from = np.array(amounts, float), np.zeros(len(due))
    before, k, earned, change = (np.zeros(len(ledger.player)) for _ in range(4))
    given = (
        np.minimum(sizes, settings.weight_seats) / 2 / (sizes - 1),
        ledger.player,
        ledger.rank,
        _keeps(ledger, adjustments.annulments),
        np.array([tables for tables, _ in settings.k], np.int64),
        np.array([step for _, step in settings.k], float),
        step_table,
        np.array([player for _, player in due], np.int64),
        adds,
        step_amount,
    )
    run_loop(ledger.first_seat, given, (rating, finished, before, k, earned, change, step_from))
    columns = step_table, step_from, step_amount + step_from * adds
    outcomes = zip(due, *(column.tolist() for column in columns), strict=True)
    steps = [
        AppliedAdjustment(cause, player, table, old, new)
        for (cause, player), table, old, new in outcomes
    ]
    return Ratings(ledger, adjustments.removed, rating, finished, before, k, earned, change, steps)


def _in_order(ledger: Ledger, adjustments: Adjustments) -> list[tuple[Reset | DatedLine, int]]:
    """Each with its player."""
    resets = [(r, p) for r in sorted(adjustments.resets) for p in ledger.players_of(r.account)]
    players = ledger.numbers([(line.game, line.account) for line in adjustments.lines])
    lines = [(line, p) for line, p in zip(adjustments.lines, players, strict=True) if p >= 0]
    due: list[tuple[Reset | DatedLine, int]] = [*resets, *lines]
    return sorted(due, key=lambda each: each[0].at)


def _keeps(ledger: Ledger, annulments: frozenset[Annulment]) -> NDArray[np.int8]:
    """At an annulled table, whoever any case sanctioned keeps only a loss; others only a gain."""
    keeps = np.zeros(len(ledger.player), np.int8)
    for tables, sanctioned, spared in annulments:
        seats = np.array([seat for table in tables for seat in ledger.seats_at(table)], np.int64)
        seats = seats[~ledger.accounts.take(ledger.player[seats]).isin(spared)]
        guilty = ledger.accounts.take(ledger.player[seats]).isin(sanctioned)
        keeps[seats] = np.where(guilty | (keeps[seats] < 0), -1, 1)
    return keeps
