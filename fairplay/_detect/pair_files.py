"""A pair's *file*: which sittings a worker must fetch to examine it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairplay._detect.bench import HABIT_TABLES, Bench
from fairplay._detect.history import mixed
from fairplay._detect.meetings import Meetings
from fairplay._detect.situations import Swap
from fairplay._detect.spots import Bools, Ints


@dataclass(frozen=True, slots=True)
class Excuse:
    """Play that a likelier partner accounts for: at which tables, from which seats, and in which
    situations (in all, if there are no swaps)."""

    tables: Ints
    partner_seats: Ints
    swaps: Sequence[Swap]


@dataclass(frozen=True, slots=True)
class Side:
    together: Ints  # Places on the shelf.
    elsewhere: Ints
    partner_seats: Ints
    excuses: Sequence[Excuse]  # Their tables are positions in ``together``.


@dataclass(frozen=True, slots=True)
class PairFile:
    sides: Sequence[Side]
    judged: Bools  # For each shared table.
    acquainted: bool


def _horizon(meetings: Meetings, learned: int) -> Ints:
    """A pair is judged by what was known when it last met, or when the norms were learned.

    So its result stands until it meets again, however much each of the two plays with others.
    """
    return np.maximum(meetings.table[meetings.starts[1:] - 1] + 1, learned)


class PairFiles:
    def __init__(self, bench: Bench, meetings: Meetings) -> None:
        self.bench, self.meetings = bench, meetings
        self._horizon = _horizon(meetings, bench.site.learned)

    def stamps(self, pairs: Ints) -> Ints:
        bench, meetings = self.bench, self.meetings
        settled = np.zeros(len(meetings.a), np.uint64)
        closed = ~meetings.open
        np.add.at(settled, meetings.pair[closed], bench.site.stamp[meetings.table[closed]])
        one, other = (
            bench.site.history.stamps(side[pairs], self._horizon[pairs])
            for side in (meetings.a, meetings.b)
        )
        return mixed(one, other, settled[pairs], meetings.acquainted[pairs].astype(np.uint8))

    def of(
        self,
        pair: int,
        skip: Ints | None = None,
        excuses: Mapping[int, Sequence[Excuse]] | None = None,
    ) -> PairFile:
        """``skip`` are tables not to judge, and ``excuses`` are by player."""
        site, meetings = self.bench.site, self.meetings
        entries = meetings.entries(pair)
        shared, rows = meetings.table[entries], (meetings.row_a[entries], meetings.row_b[entries])
        sides = []
        for player, own, partner in zip(meetings.players(pair), rows, rows[::-1], strict=True):
            excused = excuses.get(player, ()) if excuses else ()
            others = self.bench.sittings(player, self._horizon[pair])
            busy = np.concatenate([shared, *(excuse.tables for excuse in excused)])
            others = others[~np.isin(site.table[others], busy, kind="sort")][-HABIT_TABLES:]
            here = [_at(excuse, shared) for excuse in excused]
            places = self.bench.places
            sides.append(Side(places[own], places[others], site.seat_number(partner), here))
        judged = meetings.open[entries] & (True if skip is None else ~np.isin(shared, skip))
        return PairFile(sides, judged, bool(meetings.acquainted[pair]))


def _at(excuse: Excuse, shared: Ints) -> Excuse:
    _, positions, own = np.intersect1d(shared, excuse.tables, return_indices=True)
    return Excuse(positions, excuse.partner_seats[own], excuse.swaps)
