"""An account's rating, line by line. In each game, the start plus every change is the rating."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np

from fairplay._rating.elo import Ratings, Step
from fairplay._records.times import from_microseconds


@dataclass(frozen=True, slots=True)
class Line:
    """``ended_at`` is the table's end, or the time of a decision or its reversal."""

    kind: Literal["table", "annulment", "reset", "reversal"]
    game: str
    account: str
    ended_at: datetime
    before: float
    change: float
    rating: float
    table_id: str | None = None
    rank: int | None = None
    k: float | None = None
    case_id: int | None = None


def history_of(ratings: Ratings, account: str) -> list[Line]:
    """By game, and then in the order in which they count."""
    ledger = ratings.ledger
    players = sorted(ledger.players_of(account), key=lambda player: ledger.games[player])
    return [line for player in players for line in _lines(ratings, player)]


def _lines(ratings: Ratings, player: int) -> Iterator[Line]:
    ledger = ratings.ledger
    who = ledger.games[player], ledger.accounts[player]
    seats = np.flatnonzero(ledger.player == player)
    steps = [step for step in ratings.steps if step.player == player]
    for seat, table in zip(seats, ledger.first_seat.searchsorted(seats, "right") - 1, strict=True):
        while steps and steps[0].table <= table:
            yield _step_line(*who, steps.pop(0))
        at, table_id = from_microseconds(int(ledger.ended_at[table])), ledger.table_ids[table]
        before, earned = float(ratings.before[seat]), float(ratings.earned[seat])
        rank, k = int(ledger.rank[seat]), float(ratings.k[seat])
        yield Line("table", *who, at, before, earned, before + earned, table_id, rank, k)
        if ratings.change[seat] != earned:
            yield Line("annulment", *who, at, before + earned, -earned, before, table_id)
    yield from (_step_line(*who, step) for step in steps)


def _step_line(game: str, account: str, step: Step) -> Line:
    cause, _, _, before, rating = step
    at, change = from_microseconds(cause.at), rating - before
    return Line(cause.kind, game, account, at, before, change, rating, case_id=cause.case_id)
