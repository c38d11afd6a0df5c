"""This module finds the pairs of players that have met, and how often."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import xlogy

from fairplay.detection import priors
from fairplay.detection.data.site import Pair, SiteArrays
from fairplay.detection.stats.arrays import Bools, Floats, Ints, ranges

# A larger table is a tournament's standings, and says nothing about any two of its players.
MAX_PAIRED_SEATS = 12
_DEVOTED_SHARE = 0.5  # An account is devoted to a rival at more than this share of its tables.


class Meetings:
    """Every pair that shared one of the given tables.

    ``a`` and ``b`` are each pair's players, with ``a`` < ``b``. ``met`` counts their shared tables,
    and ``duels`` counts those that had only two seats. A pair is ``regular`` if it meets more often
    than chance explains, and ``acquainted`` if it meets far more often. ``share`` is the share of
    the less active player's tables at which they met, and the pair is ``devoted`` if that is over
    half. It is ``inseparable`` if it is both acquainted and devoted. None of these facts is ever a
    case by itself.
    """

    def __init__(
        self,
        site: SiteArrays,
        tables: Ints,
        *,
        apply_decisions: bool = True,
        superusers: Collection[int] = (),
    ) -> None:
        """Find the pairs at these tables.

        The ``superusers`` are paired only with the accounts that play most of their tables with
        them. Everybody loses to a superuser, but it may have throwaways too.
        """
        self.site, self.tables, self.superusers = site, tables, [*superusers]
        count = max(len(site.accounts), 1)
        # An *entry* is one pair's two seats at one table. Entries are in order of pair and time.
        seats = site.seats_at(tables)
        self.played: Ints = np.bincount(site.player[seats], minlength=count)
        row_a, row_b = _pairs_among(site, seats)
        if superusers:
            kept = self._may_be_partners(site.player[row_a], site.player[row_b])
            row_a, row_b = row_a[kept], row_b[kept]
        key = site.player[row_a].astype(np.int64) * count + site.player[row_b]
        order = np.argsort(key, kind="stable")
        key, self.row_a, self.row_b = key[order], row_a[order], row_b[order]
        self.table: Ints = site.table[self.row_a]
        self.starts: Ints = np.flatnonzero(np.diff(key, prepend=-1, append=-1))
        keys = key[self.starts[:-1]]
        del key, order, row_a, row_b  # These are among a large site's largest arrays.
        self.a, self.b = (side.astype(np.int32) for side in np.divmod(keys, count))
        self.met: Ints = np.diff(self.starts).astype(np.int32)
        self.pair: Ints = np.repeat(np.arange(len(keys), dtype=np.int32), self.met)

        is_duel = (site.size == 2)[self.table]
        self.duels: Ints = np.bincount(self.pair[is_duel], minlength=len(keys)).astype(np.int32)

        # An entry is open unless a moderator's decision on both players covers its table.
        self.open: Bools = np.ones(len(self.pair), np.bool_)
        if apply_decisions and site.settled_seats:
            settled = [_pairs_among(site, seats) for seats in site.settled_seats]
            codes = [one.astype(np.int64) * len(site.player) + other for one, other in settled]
            own_codes = self.row_a.astype(np.int64) * len(site.player) + self.row_b
            self.open = ~pd.Index(own_codes).isin(np.concatenate(codes))

        self.share: Floats = self.met / np.minimum(self.played[self.a], self.played[self.b])
        self.devoted: Bools = self.share > _DEVOTED_SHARE
        surprise, in_duels = (self._surprise(met, count) for met in (self.met, self.duels))
        self.regular: Bools = np.maximum(surprise, in_duels) > priors.REGULAR_NATS
        self.acquainted: Bools = (surprise > priors.ACQUAINTED_NATS) & (self.met > 2)
        self.inseparable: Bools = self.acquainted & self.devoted

    def players(self, pair: int) -> Pair:
        """Return the pair's two players, with the lower number first."""
        return int(self.a[pair]), int(self.b[pair])

    def entries(self, pair: int) -> slice:
        """Return the positions of the pair's entries, which are in order of time."""
        return slice(self.starts[pair], self.starts[pair + 1])

    def tables_of(self, pair: int) -> Ints:
        """Return the tables that the pair shared."""
        return self.table[self.entries(pair)]

    def _may_be_partners(self, one: Ints, other: Ints) -> Bools:
        """Tell for each meeting whether it has no superuser, or one with a devoted rival."""
        kept = np.ones(len(one), np.bool_)
        for superuser in self.superusers:
            own = np.flatnonzero((one == superuser) | (other == superuser))
            rival = one[own] + other[own] - superuser
            kept[own] &= np.bincount(rival)[rival] > _DEVOTED_SHARE * self.played[rival]
        return kept

    def _surprise(self, times: Ints, players: int) -> Floats:
        """Return each pair's Poisson log-likelihood ratio for meeting more often than expected."""
        # The counts are capped. Otherwise one very busy pair would lower the expected meetings of
        # everyone else.
        usual = np.minimum(times, max(np.quantile(np.append(times, 0), 0.99), priors.MOST_TABLES))
        reach = np.bincount(self.a, usual, players) + np.bincount(self.b, usual, players)
        often = times > 1
        met = times[often]
        chance = reach[self.a[often]] * reach[self.b[often]] / max(reach.sum(), 1)
        expected = priors.SAME_HOURS * chance
        surprise = np.zeros(len(often), np.float32)
        surprise[often] = (met > expected) * (xlogy(met, met / expected) - met + expected)
        return surprise


def _pairs_among(site: SiteArrays, seats: Ints) -> tuple[Ints, Ints]:
    """Return every two of these seats that are at one table, with the lower player's seat first.

    The seats must be in order of table, and the result keeps that order.
    """
    seats = seats[site.size[site.table[seats]] <= MAX_PAIRED_SEATS].astype(np.int32)
    tables = site.table[seats]
    starts, ends = np.arange(1, len(seats) + 1), tables.searchsorted(tables, "right")
    one, other = np.repeat(seats, ends - starts), seats[ranges(starts, ends)]
    flip = site.player[one] > site.player[other]
    return np.where(flip, other, one), np.where(flip, one, other)
