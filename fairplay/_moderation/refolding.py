"""Folding ratings again, for a verdict that lands between two scans."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from sqlalchemy import Connection

from fairplay._moderation.desk import Desk
from fairplay._moderation.seating import has_tables_since
from fairplay._moderation.verdicts import Terms
from fairplay._rating.elo import Adjustments, Ratings, fold
from fairplay._rating.ledger import Ledger, ledger_of
from fairplay._store.database import reading, writing
from fairplay._store.frames import read_frames
from fairplay._store.ledgers import Basis, published_basis, read_ledger
from fairplay._store.scans import RatingRow

_Plan = TypeVar("_Plan")

# Verdicts of one process take turns, so that twenty at once do not fold twenty times for nothing.
_TURN = threading.Lock()


@dataclass(frozen=True, slots=True)
class RatingChange:
    game: str
    account: str
    before: float
    after: float


class Refolder:
    """Remembers its folds, so that working a verdict out a second time costs little."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._ledgers: dict[tuple[Basis, bool], Ledger] = {}
        self._folds: dict[tuple[Ledger, Adjustments], Ratings] = {}

    def basis(self, tx: Connection) -> Basis:
        """That of the published scan; before the first, one that has seen nothing."""
        settings = self._desk.settings.rating
        return published_basis(tx, settings) or Basis(0, "", 0, settings)

    def ratings(self, tx: Connection, adjustments: Adjustments, *, stored: bool = False) -> Ratings:
        """Of the published tables, or with ``stored`` also of those that have come since."""
        basis = self.basis(tx)
        if (basis, stored) not in self._ledgers:
            self._ledgers[basis, stored] = (
                ledger_of(*read_frames(tx)) if stored else read_ledger(tx, self._desk.home, basis)
            )
        ledger = self._ledgers[basis, stored]
        if (ledger, adjustments) not in self._folds:
            self._folds[ledger, adjustments] = fold(ledger, basis.rating, adjustments)
        return self._folds[ledger, adjustments]

    def is_behind(self, tx: Connection, table_ids: list[str], account: str | None) -> bool:
        """Whether the scan has yet to see one of these tables, or one of this account's."""
        return has_tables_since(tx, self.basis(tx).last_row, table_ids, account)


def changes_under(terms: Terms, before: Ratings, after: Ratings) -> list[RatingChange]:
    """For the primary and whoever sat at an annulled table. Later opponents move a little too."""
    ledger = after.ledger
    seats = np.array([seat for table in terms.annulled for seat in ledger.seats_at(table)], int)
    players = set(ledger.player[seats].tolist())
    reset = ledger.players_of(terms.primary) if terms.primary else []
    changes = [
        RatingChange(
            ledger.games[p], ledger.accounts[p], float(before.rating[p]), float(after.rating[p])
        )
        for p in players.union(reset)
        if p in reset or before.rating[p] != after.rating[p]
    ]
    return sorted(changes, key=lambda change: (change.game, change.account))


def rating_rows(ratings: Ratings) -> Iterator[RatingRow]:
    columns = (ratings.final[name].tolist() for name in RatingRow._fields)
    return map(RatingRow._make, zip(*columns, strict=True))


def commit_verdict(
    desk: Desk,
    plan: Callable[[Connection, Refolder], _Plan],
    carry_out: Callable[[Connection, _Plan], None],
) -> None:
    """Plan without the write lock, then plan again under it and carry that out.

    The second plan finds its folds made, unless a scan or a verdict has landed meanwhile.
    """
    refolder = Refolder(desk)
    with _TURN:
        with reading(desk.db) as tx:
            plan(tx, refolder)
        with writing(desk.db) as tx:
            carry_out(tx, plan(tx, refolder))
