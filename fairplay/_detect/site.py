"""A site's tables as detection sees them, and who has met whom."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import xlogy

from fairplay._detect.spots import Bools, Ints
from fairplay._records.moves import Moves

Pair = tuple[int, int]  # Players, the lower first.
# Gives the moves of some rows of `Site.tables`, a batch at a time.
MovesLoader = Callable[[pd.DataFrame], Iterable[Moves]]

# A larger table is a tournament's standings, and says nothing about any two of its players.
MAX_PAIRED_SEATS = 12
# People who keep the same hours meet this much more often than their activity alone suggests.
_SAME_HOURS = 2.0
_ACQUAINTED_NATS = 6.0


def evenly(items: Ints, most: int) -> Ints:
    """A sample that needs no seed."""
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).astype(np.intp)]


def ranges(starts: Ints, ends: Ints) -> Ints:
    """Every range from a start to its end, joined.

    >>> ranges(np.array([5, 0]), np.array([7, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    lengths = ends - starts
    return np.asarray(np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum()))


@dataclass(frozen=True, slots=True)
class Verdicts:
    """What moderators have already decided, and detection must respect."""

    # Accounts, and the ids of tables that are no longer evidence against any two of them.
    settled: Sequence[tuple[Collection[str], Collection[str]]] = ()
    different_people: Collection[tuple[str, str]] = ()


NO_VERDICTS = Verdicts()


class Site:
    """Tables in order of time, and their seats in order of table and seat.

    Accounts become ``player`` numbers in order of first appearance, so that no result can
    depend on how an id is spelt. ``change`` is the rating that each rated seat gained.
    """

    def __init__(
        self,
        tables: pd.DataFrame,
        seats: pd.DataFrame,
        change: "pd.Series[float]",
        verdicts: Verdicts = NO_VERDICTS,
    ) -> None:
        player, accounts = pd.factorize(seats["account"])
        self._verdicts = verdicts
        self.accounts: list[str] = list(accounts)
        self.seats = seats.assign(player=player, change=change.reindex(seats.index, fill_value=0.0))
        self.tables = tables.assign(seats=np.bincount(seats["table"], minlength=len(tables)))
        self.table_ids: list[str] = tables["table_id"].tolist()
        self.first_seat: Ints = np.searchsorted(seats["table"], np.arange(len(tables) + 1))
        self.player: Ints = player  # By seat.
        self.table: Ints = seats["table"].to_numpy()
        self.rated: Bools = tables["rated"].to_numpy(np.bool_)
        # An unrated table of two wins no rating and has no outsider, so it is nobody's business.
        matters = self.rated | (self.tables["seats"].to_numpy() > 2)
        self.with_moves: Ints = np.flatnonzero(tables["batch"].notna().to_numpy() & matters)

    def players_at(self, table: int) -> Ints:
        return self.player[self.first_seat[table] : self.first_seat[table + 1]]

    def seats_at(self, tables: Ints) -> Ints:
        """The rows of ``seats`` for these tables."""
        return ranges(self.first_seat[tables], self.first_seat[tables + 1])

    def seats_of(self, player: int) -> Ints:
        order, starts = self._by_player
        return order[starts[player] : starts[player + 1]]

    def tables_played(self, player: int) -> Ints:
        return self.table[self.seats_of(player)]

    @cached_property
    def settled(self) -> dict[Pair, set[int]]:
        """For each pair, the tables that have been judged already."""
        settled: dict[Pair, set[int]] = defaultdict(set)
        for accounts, table_ids in self._verdicts.settled:
            rows = {self.row_of[table_id] for table_id in table_ids if table_id in self.row_of}
            for pair in self._pairs_among(accounts):
                settled[pair] |= rows
        return dict(settled)

    @cached_property
    def different_people(self) -> set[Pair]:
        return {
            pair for both in self._verdicts.different_people for pair in self._pairs_among(both)
        }

    def _pairs_among(self, accounts: Collection[str]) -> Iterable[Pair]:
        return combinations(sorted({self.player_of[a] for a in accounts if a in self.player_of}), 2)

    @cached_property
    def player_of(self) -> dict[str, int]:
        return {account: player for player, account in enumerate(self.accounts)}

    @cached_property
    def _by_player(self) -> tuple[Ints, Ints]:
        starts = np.cumsum(np.bincount(self.player + 1))
        return np.argsort(self.player, kind="stable"), starts

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {table_id: row for row, table_id in enumerate(self.table_ids)}

    def tables_of(self, moves: Moves) -> pd.DataFrame:
        return self.tables.iloc[[self.row_of[table_id] for table_id in moves.table_ids]]


class Meetings:
    """Every pair that shared one of the given tables.

    For each: its players ``a`` < ``b``; at how many tables they ``met``; whether they are
    ``acquainted``, having met more often than chance explains; and whether one is ``devoted``,
    having played most of its tables with the other. None of that is ever a case on its own.
    """

    def __init__(self, site: Site, tables: Ints) -> None:
        sizes = site.tables["seats"].to_numpy()[tables]
        parts = [np.empty((3, 0), np.int64)]
        for size in np.unique(sizes[sizes <= MAX_PAIRED_SEATS]):
            alike = tables[sizes == size]
            first = site.first_seat[alike]
            for i, j in zip(*np.triu_indices(size, 1), strict=True):
                parts.append(np.stack([alike, first + i, first + j]))
        table, one, other = np.concatenate(parts, axis=1)
        flip = site.player[one] > site.player[other]
        row_a, row_b = np.where(flip, other, one), np.where(flip, one, other)
        count = len(site.accounts)
        key = site.player[row_a] * count + site.player[row_b]
        order = np.lexsort((table, key))
        keys, met = np.unique(key[order], return_counts=True)

        # One entry for each pair and table: the table, and the two rows of `Site.seats`.
        self.table, self.row_a, self.row_b = table[order], row_a[order], row_b[order]
        self.pair: Ints = np.repeat(np.arange(len(keys)), met)
        # Whether the entry may still count as evidence.
        self.open: Bools = np.ones(len(order), np.bool_)
        self._starts = np.concatenate([[0], np.cumsum(met)])
        for (one_player, other_player), judged in site.settled.items():
            for pair in np.flatnonzero(keys == one_player * count + other_player).tolist():
                entries = self.entries(pair)
                self.open[entries] = ~np.isin(self.table[entries], list(judged))
        at_tables = np.isin(site.seats["table"], tables)
        self.played: Ints = np.bincount(site.player[at_tables], minlength=count)

        a, b = np.divmod(keys, max(count, 1))
        reach = np.bincount(a, met, count) + np.bincount(b, met, count)
        expected = _SAME_HOURS * reach[a] * reach[b] / max(reach.sum(), 1)
        # Poisson's log-likelihood ratio for meeting more often than expected.
        surprise = np.where(met > expected, xlogy(met, met / expected) - met + expected, 0)
        self.tables, self.a, self.b, self.met = tables, a, b, met
        self.acquainted: Bools = (met >= 3) & (surprise > _ACQUAINTED_NATS)
        self.devoted: Bools = 2 * met > np.minimum(self.played[a], self.played[b])

    def entries(self, pair: int) -> slice:
        return slice(self._starts[pair], self._starts[pair + 1])

    def among_acquaintances(self) -> Ints:
        """The tables at which two acquaintances sat."""
        return np.unique(self.table[self.acquainted[self.pair]])
