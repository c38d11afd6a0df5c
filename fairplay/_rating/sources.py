"""Where a rating came from. A table's change is a sum over opponents, so it splits exactly."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairplay._rating.elo import Floats, Ratings, Reset

_SLOPE = np.log(10) / 800


class Source(NamedTuple):
    opponent: str
    points: float
    tables: int


def sources_of(ratings: Ratings, player: int, weight_seats: int) -> list[Source]:
    """Best first, since the last reset that stands. Dated lines are no opponent's."""
    ledger = ratings.ledger
    resets = (s for s in ratings.steps if s.player == player and isinstance(s.cause, Reset))
    since = max((reset.table for reset in resets), default=0)
    seats = np.flatnonzero((ledger.player == player) & (ratings.change == ratings.earned))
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
    """Giver, taker and the points that the taker earned, for each such pair at a table."""
    ledger = ratings.ledger
    seats = ledger.seats_at(table_id)
    accounts = ledger.accounts.take(ledger.player[seats]).tolist()
    for seat, taker in zip(seats, accounts, strict=True):
        won = _points_from(ratings, seat, seats, weight_seats).tolist()
        yield from ((giver, taker, p) for giver, p in zip(accounts, won, strict=True) if p > 0)


def _points_from(ratings: Ratings, seat: int, seats: range, weight_seats: int) -> Floats:
    """What one seat earned from each seat of its table, as in the fold."""
    rank, before = ratings.ledger.rank, ratings.before
    surprise = np.sign(rank[seats] - rank[seat]) - np.tanh((before[seat] - before[seats]) * _SLOPE)
    weight = min(len(seats), weight_seats) / 2 / (len(seats) - 1)
    points: Floats = ratings.k[seat] * weight * surprise / 2
    return points
