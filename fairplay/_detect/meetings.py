"""Who has met whom."""

import numpy as np
from scipy.special import xlogy

from fairplay._detect.site import Pair, Site, ranges
from fairplay._detect.spots import Bools, Ints

# A larger table is a tournament's standings, and says nothing about any two of its players.
MAX_PAIRED_SEATS = 12
# People who keep the same hours meet this much more often than their activity alone suggests.
_SAME_HOURS = 2.0
_ACQUAINTED_NATS = 6.0


class Meetings:
    """Every pair that shared one of the given tables.

    For each: its players ``a`` < ``b``; at how many tables they ``met``; whether they are
    ``acquainted``, having met more often than chance explains; and whether one is ``devoted``,
    having played most of its tables with the other. None of that is ever a case on its own.
    """

    def __init__(self, site: Site, tables: Ints, *, heed_verdicts: bool = True) -> None:
        self.site, self.tables = site, tables
        count = max(len(site.accounts), 1)
        # An *entry* is one pair at one table: the two seats, in order of pair and time.
        row_a, row_b = _seat_pairs(site, tables)
        key = site.player[row_a].astype(np.int64) * count + site.player[row_b]
        order = np.argsort(key, kind="stable")
        key, self.row_a, self.row_b = key[order], row_a[order], row_b[order]
        self.table: Ints = site.table[self.row_a]
        self.starts: Ints = np.flatnonzero(np.diff(key, prepend=-1, append=-1))
        keys = key[self.starts[:-1]]
        self.a, self.b = (side.astype(np.int32) for side in np.divmod(keys, count))
        self.met: Ints = np.diff(self.starts).astype(np.int32)
        self.pair: Ints = np.repeat(np.arange(len(keys), dtype=np.int32), self.met)

        self.open: Bools = np.ones(len(key), np.bool_)  # The entry may still count as evidence.
        for (a, b), judged in site.settled.items() if heed_verdicts else ():
            entries = slice(*np.searchsorted(key, [a * count + b, a * count + b + 1]))
            self.open[entries] = ~np.isin(self.table[entries], list(judged))

        self.played: Ints = np.bincount(site.player[site.seats_at(tables)], minlength=count)
        self.devoted: Bools = 2 * self.met > np.minimum(self.played[self.a], self.played[self.b])
        self.acquainted: Bools = self._beyond_chance(count)

    def players(self, pair: int) -> Pair:
        return int(self.a[pair]), int(self.b[pair])

    def entries(self, pair: int) -> slice:
        return slice(self.starts[pair], self.starts[pair + 1])

    def _beyond_chance(self, players: int) -> Bools:
        reach = np.bincount(self.a, self.met, players) + np.bincount(self.b, self.met, players)
        often = self.met >= 3
        met = self.met[often]
        expected = _SAME_HOURS * reach[self.a[often]] * reach[self.b[often]] / max(reach.sum(), 1)
        # Poisson's log-likelihood ratio for meeting more often than expected.
        surprise = xlogy(met, met / expected) - met + expected
        often[often] = (met > expected) & (surprise > _ACQUAINTED_NATS)
        return often


def _seat_pairs(site: Site, tables: Ints) -> tuple[Ints, Ints]:
    """Every two seats at a table, in order of time, the lower player's seat first."""
    seats = site.seats_at(tables[site.size[tables] <= MAX_PAIRED_SEATS])
    ends = site.first_seat[site.table[seats] + 1]
    one = np.repeat(seats.astype(np.int32), ends - seats - 1)
    other = ranges(seats + 1, ends).astype(np.int32)
    flip = site.player[one] > site.player[other]
    return np.where(flip, other, one), np.where(flip, one, other)
