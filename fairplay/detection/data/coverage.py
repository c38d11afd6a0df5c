"""This module records how much of each account's play each test examined.

Each test notes the seats that it really judged, so the record cannot disagree with the test. No
test reads the record. It lets an audit tell "nothing was found" from "nothing was tested".
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fairplay.detection.stats.arrays import Ints, distinct

CoveredTest: TypeAlias = Literal[
    "pairs",
    "sandbagging",
    "superuser",
    "automation_hours",
    "automation_pace",
    "results",
    "links",
    "handovers",
]


class Examined(NamedTuple):
    """The play of one account that one test examined."""

    tables: int
    opponents: int  # This is 0 unless the test judges pairs.


class AccountCoverage(NamedTuple):
    """What one scan tested of one account. It is stored as JSON, so a change needs a migration."""

    tables: int  # The account's tables within the detection window.
    with_moves: int  # Those of them whose moves can be judged.
    tests: dict[CoveredTest, Examined]  # A test that examined nothing is absent.


class Coverage:
    """The record of one scan. ``player`` gives the player of each seat of the site.

    A test that runs again replaces its earlier note.
    """

    def __init__(self, player: Ints, accounts: int) -> None:
        self._player, self._accounts = player, accounts
        self._tables: dict[CoveredTest, Ints] = {}
        self._opponents: dict[CoveredTest, Ints] = {}

    def note(self, test: CoveredTest, seats: Ints, fewest_tables: int = 1) -> None:
        """Record that a test examined these seats, for the players who have enough of them."""
        tables = self._count(seats)
        self._tables[test] = tables * (tables >= fewest_tables)

    def note_pairs(self, test: CoveredTest, one: Ints, other: Ints) -> None:
        """Record that a test examined each seat of ``one`` with that of ``other``.

        In each pair of seats, the seat of the lower player must be in ``one``.
        """
        is_examined = np.zeros(len(self._player), np.bool_)
        is_examined[one] = is_examined[other] = True
        self.note(test, np.flatnonzero(is_examined))
        pairs = distinct(self._player[one].astype(np.int64) * self._accounts + self._player[other])
        players = np.concatenate(np.divmod(pairs, max(self._accounts, 1)))
        self._opponents[test] = np.bincount(players, minlength=self._accounts)

    def by_player(self, seats_with_moves: Ints) -> Iterator[AccountCoverage]:
        """Yield the record of each player, in order."""
        nobody = np.zeros(self._accounts, np.intp)
        counts = {
            test: (tables.tolist(), self._opponents.get(test, nobody).tolist())
            for test, tables in self._tables.items()
        }
        played, with_moves = np.bincount(self._player).tolist(), self._count(seats_with_moves)
        for player, judged in enumerate(with_moves.tolist()):
            tests = {
                test: Examined(tables[player], opponents[player])
                for test, (tables, opponents) in counts.items()
                if tables[player]
            }
            yield AccountCoverage(played[player], judged, tests)

    def _count(self, seats: Ints) -> Ints:
        return np.bincount(self._player[seats], minlength=self._accounts)
