"""This module computes ratings again for a decision that is made between two scans."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypeVar

from sqlalchemy import Connection

from fairplay.core.settings import RatingSettings
from fairplay.moderation.seating import has_tables_since
from fairplay.rating.elo import Adjustments, Floats, Ratings, rate_ledger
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

# Decisions in one process take turns. Otherwise each of many simultaneous decisions would compute
# ratings that the first to commit makes stale.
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
    """Rates one list of tables (a ledger) under any adjustments, and remembers the results."""

    def __init__(self, ledger: Ledger, settings: RatingSettings) -> None:
        self.ledger, self._settings = ledger, settings
        self._ratings: dict[Adjustments, Ratings] = {}
        self._without: dict[tuple[Adjustments, frozenset[str]], Floats] = {}

    def __call__(self, adjustments: Adjustments) -> Ratings:
        if adjustments not in self._ratings:
            self._ratings[adjustments] = rate_ledger(self.ledger, self._settings, adjustments)
        return self._ratings[adjustments]

    def today(self, now: datetime) -> int:
        """Return the time for a new rating change: now, or just after the last table if that is
        later.
        """
        return max(to_microseconds(now), int(self.ledger.ended_at.max(initial=0)) + 1)

    def without(self, tables: frozenset[str], adjustments: Adjustments) -> Floats:
        """Return each player's rating as it would be had these tables not counted."""
        if (adjustments, tables) not in self._without:
            rated = rate_ledger(self.ledger.without(tables), self._settings, adjustments)
            self._without[adjustments, tables] = rated.rating
        return self._without[adjustments, tables]

    def changes(
        self, before: Adjustments, after: Adjustments, players: Iterable[int]
    ) -> list[RatingChange]:
        """Return these players' ratings under two sets of adjustments, sorted by game and
        account."""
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


class Rerater:
    """Creates and keeps raters, so that planning a decision a second time costs little."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._raters: dict[tuple[ScanInputs, bool, int], Rater] = {}

    def scan_inputs(self, tx: Connection) -> ScanInputs:
        """Return the inputs of the published scan. Before the first scan, they include no table."""
        settings = self._workspace.settings.rating
        return published_inputs(tx) or ScanInputs(0, "", 0, settings)

    def rater(
        self, tx: Connection, tables: Sequence[str] = (), accounts: Collection[str] = ()
    ) -> Rater:
        """Return a rater of the published scan's tables.

        If that scan has not seen one of these ``tables``, or a table of one of these ``accounts``,
        the rater has all the stored tables instead. The game server's own ratings include those.
        """
        inputs = self.scan_inputs(tx)
        stored = has_tables_since(tx, inputs.last_row, tables, accounts)
        key = inputs, stored, last_void_change(tx)
        if key not in self._raters:
            home = self._workspace.home
            ledger = ledger_of(*read_frames(tx)) if stored else read_ledger(tx, home, inputs)
            self._raters[key] = Rater(ledger, inputs.rating)
        return self._raters[key]


def rating_rows(ratings: Ratings) -> Iterator[RatingRow]:
    columns = (ratings.final[name].tolist() for name in RatingRow._fields)
    return map(RatingRow._make, zip(*columns, strict=True))


def commit_decision(
    workspace: Workspace,
    plan: Callable[[Connection, Rerater], _Plan | None],
    carry_out: Callable[[Connection, _Plan], None],
) -> None:
    """Plan a decision without the write lock, then plan it again under the lock and carry it out.

    The second plan reuses the ratings of the first, unless a scan or another decision was committed
    in between. If the plan is None, nothing is carried out.
    """
    rerater = Rerater(workspace)
    with _TURN:
        with reading(workspace.db) as tx:
            plan(tx, rerater)
        with writing(workspace.db) as tx:
            if (planned := plan(tx, rerater)) is not None:
                carry_out(tx, planned)
