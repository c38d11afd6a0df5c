"""This module derives an account's rating history, and the points that came from each opponent.

In each game, the starting rating plus every change equals the current rating. The change at a table
is a sum over the opponents, so it can be split among them exactly.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple

import numpy as np

from fairplay.rating.elo import AppliedAdjustment, Floats, Ratings, Reset
from fairplay.rating.loop import TANH_SLOPE
from fairplay.records.times import from_microseconds


@dataclass(frozen=True, slots=True)
class HistoryLine:
    """One change of a rating. ``ended_at`` is the end of the table, or the time of the decision."""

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


def history_of(ratings: Ratings, account: str) -> list[HistoryLine]:
    """Return an account's rating changes by game, and then in the order in which they count."""
    ledger = ratings.ledger
    players = sorted(ledger.players_of(account), key=lambda player: ledger.games[player])
    return [line for player in players for line in _lines(ratings, player)]


def _lines(ratings: Ratings, player: int) -> Iterator[HistoryLine]:
    ledger = ratings.ledger
    who = ledger.games[player], ledger.accounts[player]
    seats = np.flatnonzero(ledger.player == player)
    steps = [step for step in ratings.steps if step.player == player]
    for seat, table in zip(seats, ledger.first_seat.searchsorted(seats, "right") - 1, strict=True):
        while steps and steps[0].table <= table:
            yield _step_line(*who, steps.pop(0))
        at, table_id = from_microseconds(int(ledger.ended_at[table])), ledger.table_ids[table]
        before, change = float(ratings.before[seat]), float(ratings.change[seat])
        rank, k = int(ledger.rank[seat]), float(ratings.k[seat])
        yield HistoryLine("table", *who, at, before, change, before + change, table_id, rank, k)
    yield from (_step_line(*who, step) for step in steps)


def _step_line(game: str, account: str, step: AppliedAdjustment) -> HistoryLine:
    cause, _, _, before, rating = step
    at, change = from_microseconds(cause.at), rating - before
    return HistoryLine(cause.kind, game, account, at, before, change, rating, case_id=cause.case_id)


class Source(NamedTuple):
    """The net rating points that a player won from one opponent, and their tables together."""

    opponent: str
    points: float
    tables: int


def sources_of(ratings: Ratings, player: int, weight_seats: int) -> list[Source]:
    """Return a player's net gain from each opponent since its last reset, largest first.

    Changes that moderators' decisions made come from no opponent, and are left out.
    """
    ledger = ratings.ledger
    resets = (s for s in ratings.steps if s.player == player and isinstance(s.cause, Reset))
    since = max((reset.table for reset in resets), default=0)
    seats = np.flatnonzero(ledger.player == player)
    points: dict[int, float] = defaultdict(float)
    met: Counter[int] = Counter()
    for seat, table in zip(seats, ledger.first_seat.searchsorted(seats, "right") - 1, strict=True):
        if table < since:
            continue
        others = range(ledger.first_seat[table], ledger.first_seat[table + 1])
        won = _points_from(ratings, int(seat), others, weight_seats)
        for opponent, gain in zip(ledger.player[others].tolist(), won.tolist(), strict=True):
            points[opponent] += gain
            met[opponent] += 1
    del met[player]
    found = (Source(ledger.accounts[other], points[other], met[other]) for other in met)
    return sorted(found, key=lambda source: -source.points)


def exchanges_at(
    ratings: Ratings, table_id: str, weight_seats: int
) -> Iterator[tuple[str, str, float]]:
    """Yield the rating points that passed between each two seats of a table.

    Each item is the account that lost the points, the account that gained them, and their number.
    """
    ledger = ratings.ledger
    seats = ledger.seats_at(table_id)
    accounts = ledger.accounts.take(ledger.player[seats]).tolist()
    for seat, taker in zip(seats, accounts, strict=True):
        won = _points_from(ratings, seat, seats, weight_seats).tolist()
        yield from ((giver, taker, p) for giver, p in zip(accounts, won, strict=True) if p > 0)


def _points_from(ratings: Ratings, seat: int, seats: range, weight_seats: int) -> Floats:
    """Return the points that one seat gained from each seat of its table, by the Elo formula."""
    rank, before = ratings.ledger.rank, ratings.before
    expected = np.tanh((before[seat] - before[seats]) * TANH_SLOPE)
    surprise = np.sign(rank[seats] - rank[seat]) - expected
    weight = min(len(seats), weight_seats) / 2 / (len(seats) - 1)
    points: Floats = ratings.k[seat] * weight * surprise / 2
    return points
