"""Folding ratings again, for a decision that lands between two scans."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from fairplay.core.settings import RatingSettings
from fairplay.moderation.seating import has_tables_since
from fairplay.rating.elo import Adjustments, Floats, Ratings, fold
from fairplay.rating.ledger import Ledger, ledger_of
from fairplay.records.times import to_microseconds
from fairplay.store.cache.ledgers import read_ledger
from fairplay.store.database import reading, writing
from fairplay.store.frames import read_frames
from fairplay.store.scan_inputs import ScanInputs, published_inputs
from fairplay.store.scans import RatingRow
from fairplay.store.voids import last_void_change
from fairplay.store.workspace import Workspace

_Plan = TypeVar("_Plan")

# Decisions of one process take turns, so that twenty at once do not fold twenty times for nothing.
_TURN = threading.Lock()


@dataclass(frozen=True, slots=True)
class RatingChange:
    game: str
    account: str
    before: float
    after: float

    @property
    def delta(self) -> float:
        return self.after - self.before


class Rater:
    """Folds one ledger, and remembers the outcomes."""

    def __init__(self, ledger: Ledger, settings: RatingSettings) -> None:
        self.ledger, self._settings = ledger, settings
        self._folds: dict[Adjustments, Ratings] = {}
        self._without: dict[tuple[Adjustments, frozenset[str]], Floats] = {}

    def __call__(self, adjustments: Adjustments) -> Ratings:
        if adjustments not in self._folds:
            self._folds[adjustments] = fold(self.ledger, self._settings, adjustments)
        return self._folds[adjustments]

    def today(self, now: datetime) -> int:
        """The date for a line that is worked out from all of these tables."""
        return max(to_microseconds(now), int(self.ledger.ended_at.max(initial=0)) + 1)

    def without(self, tables: frozenset[str], adjustments: Adjustments) -> Floats:
        """By player: the rating, had these tables not counted."""
        if (adjustments, tables) not in self._without:
            folded = fold(self.ledger.without(tables), self._settings, adjustments)
            self._without[adjustments, tables] = folded.rating
        return self._without[adjustments, tables]

    def changes(
        self, before: Adjustments, after: Adjustments, players: Iterable[int]
    ) -> list[RatingChange]:
        ledger = self.ledger
        changes = [
            RatingChange(
                ledger.games[p],
                ledger.accounts[p],
                *(float(self(a).rating[p]) for a in (before, after)),
            )
            for p in players
        ]
        return sorted(changes, key=lambda change: (change.game, change.account))


class Refolder:
    """Keeps its raters, so that working a decision out a second time costs little."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._raters: dict[tuple[ScanInputs, bool, int], Rater] = {}

    def scan_inputs(self, tx: Connection) -> ScanInputs:
        """That of the published scan; before the first, one that has seen nothing."""
        settings = self._workspace.settings.rating
        return published_inputs(tx) or ScanInputs(0, "", 0, settings)

    def rater(
        self, tx: Connection, tables: Sequence[str] = (), accounts: Collection[str] = ()
    ) -> Rater:
        """Of the published tables; or of all that are stored, if the scan has yet to see one of
        these ``tables``, or one of these accounts'. The site's own ratings include those."""
        basis = self.scan_inputs(tx)
        stored = has_tables_since(tx, basis.last_row, tables, accounts)
        key = basis, stored, last_void_change(tx)
        if key not in self._raters:
            home = self._workspace.home
            ledger = ledger_of(*read_frames(tx)) if stored else read_ledger(tx, home, basis)
            self._raters[key] = Rater(ledger, basis.rating)
        return self._raters[key]


def rating_rows(ratings: Ratings) -> Iterator[RatingRow]:
    columns = (ratings.final[name].tolist() for name in RatingRow._fields)
    return map(RatingRow._make, zip(*columns, strict=True))


def commit_decision(
    workspace: Workspace,
    plan: Callable[[Connection, Refolder], _Plan | None],
    carry_out: Callable[[Connection, _Plan], None],
) -> None:
    """Plan without the write lock, then plan again under it and carry that out.

    The second plan finds its folds made, unless a scan or a decision has landed meanwhile.
    A plan of None leaves nothing to do.
    """
    refolder = Refolder(workspace)
    with _TURN:
        with reading(workspace.db) as tx:
            plan(tx, refolder)
        with writing(workspace.db) as tx:
            if (planned := plan(tx, refolder)) is not None:
                carry_out(tx, planned)
