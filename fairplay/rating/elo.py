"""This module computes Elo ratings for tables of any size.

Ratings come from one pass over the tables in order of time. Moderators' decisions enter that pass
as resets, and as *dated lines*, each of which adds an amount to one rating at one time. A *player*
is one account in one game. Times are in microseconds.
"""

from collections.abc import Callable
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
    """A decision that sets an account to the start rating in every game.

    ``lower`` lists the games in which the account gets a lower rating instead.
    """

    at: int
    account: str
    case_id: int
    lower: tuple[tuple[str, float], ...] = ()

    @property
    def kind(self) -> Literal["reset"]:
        return "reset"


class DatedLine(NamedTuple):
    """An amount that is added to one player's rating at one time.

    A reset that was reversed also becomes a line. A `Reset` would cancel the effect of an earlier
    table that is imported late, and a line does not.
    """

    at: int
    kind: Literal["annulment", "reset", "reversal"]
    game: str
    account: str
    delta: float
    case_id: int
    decision_id: int


class Adjustments(NamedTuple):
    """Everything that decisions do to ratings."""

    resets: frozenset[Reset] = frozenset()
    removed: frozenset[str] = frozenset()  # These accounts are rated, but are not listed.
    lines: tuple[DatedLine, ...] = ()


NO_ADJUSTMENTS = Adjustments()


class Resumption(NamedTuple):
    """The state of an earlier pass at the time ``at``, for the first players of a ledger."""

    at: int
    rating: Floats
    finished: Ints


class AppliedAdjustment(NamedTuple):
    """A reset or a dated line, with the player's rating before and after it."""

    cause: Reset | DatedLine
    player: int
    table: int  # The position in the ledger of the first table after the adjustment.
    before: float
    rating: float


@dataclass(frozen=True, eq=False)
class Ratings:
    """The result of rating a ledger."""

    ledger: Ledger
    removed: frozenset[str]
    # These two have one item for each player. ``finished`` counts its rated tables.
    rating: Floats
    finished: Ints
    # These three have one item for each seat.
    before: Floats
    k: Floats
    change: Floats
    steps: list[AppliedAdjustment]

    @cached_property
    def final(self) -> pd.DataFrame:
        """The game, account, rating and table count of each player that was not removed.

        The best rating comes first in each game.
        """
        players = {"game": self.ledger.games, "account": self.ledger.accounts}
        final = pd.DataFrame(players | {"rating": self.rating, "tables": self.finished})
        final = final[~final["account"].isin(self.removed)]
        return final.sort_values(["game", "rating", "account"], ascending=[True, False, True])

    @property
    def lines(self) -> pd.DataFrame:
        """The ``before``, ``k`` and ``change`` of each rated seat, indexed like the input seats."""
        columns = {"before": self.before, "k": self.k, "change": self.change}
        return pd.DataFrame(columns, index=self.ledger.seat_labels, copy=False)


def rate(
    tables: pd.DataFrame,
    seats: pd.DataFrame,
    settings: RatingSettings,
    adjustments: Adjustments = NO_ADJUSTMENTS,
) -> Ratings:
    """Rate the rated tables in the order given. ``seats`` must be sorted by table."""
    return rate_ledger(ledger_of(tables, seats), settings, adjustments)


def rate_ledger(
    ledger: Ledger,
    settings: RatingSettings,
    adjustments: Adjustments,
    resumed: Resumption | None = None,
    until: int | None = None,
    loop: Callable[..., None] = run_loop,
) -> Ratings:
    """Rate every table of a ledger, and apply each adjustment at its time.

    With ``resumed``, the pass continues an earlier one. Adjustments dated ``until`` or later are
    left for a pass that resumes there. ``loop`` lets a caller put a cache around `run_loop`.
    """
    start, sizes = float(settings.start), np.diff(ledger.first_seat)
    due = _adjustments_by_time(ledger, adjustments)
    if until is not None:
        due = [(cause, player) for cause, player in due if cause.at < until]
    rating, finished = np.full(len(ledger.games), start), np.zeros(len(ledger.games), np.int64)
    if resumed:
        known = len(resumed.rating)
        rating[:known], finished[:known] = resumed.rating, resumed.finished
        # The earlier pass could not apply an adjustment to a player that it did not know.
        due = [(cause, p) for cause, p in due if cause.at >= resumed.at or p >= known]

    def amount(cause: Reset | DatedLine, player: int) -> float:
        if isinstance(cause, DatedLine):
            return cause.delta
        return dict(cause.lower).get(ledger.games[player], start)

    step_times = np.array([cause.at for cause, _ in due], np.int64)
    step_table = np.searchsorted(ledger.ended_at, step_times)
    step_adds = np.array([isinstance(cause, DatedLine) for cause, _ in due], np.bool_)
    step_amount = np.array([amount(cause, player) for cause, player in due], float)
    before_step = np.zeros(len(due))
    before, k, change = (np.zeros(len(ledger.player)) for _ in range(3))
    table_weight = np.minimum(sizes, settings.weight_seats) / 2 / (sizes - 1)
    inputs = (
        table_weight,
        ledger.player,
        ledger.rank,
        np.array([from_tables for from_tables, _ in settings.k], np.int64),
        np.array([k_value for _, k_value in settings.k], float),
        step_table,
        np.array([player for _, player in due], np.int64),
        step_adds,
        step_amount,
    )
    loop(ledger.first_seat, inputs, (rating, finished, before, k, change, before_step))
    after_step = step_amount + before_step * step_adds
    outcomes = zip(due, step_table.tolist(), before_step.tolist(), after_step.tolist(), strict=True)
    steps = [
        AppliedAdjustment(cause, player, table, old, new)
        for (cause, player), table, old, new in outcomes
    ]
    return Ratings(ledger, adjustments.removed, rating, finished, before, k, change, steps)


def _adjustments_by_time(
    ledger: Ledger, adjustments: Adjustments
) -> list[tuple[Reset | DatedLine, int]]:
    """Return each reset and line with its player. At equal times, resets come first."""
    resets = [(r, p) for r in sorted(adjustments.resets) for p in ledger.players_of(r.account)]
    players = ledger.numbers([(line.game, line.account) for line in adjustments.lines])
    lines = [(line, p) for line, p in zip(adjustments.lines, players, strict=True) if p >= 0]
    due: list[tuple[Reset | DatedLine, int]] = [*resets, *lines]
    return sorted(due, key=lambda each: each[0].at)
