"""This module holds a site's tables and seats as the arrays that detection works on."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import cast

import numpy as np
import pandas as pd

from fairplay.detection.data.coverage import Coverage
from fairplay.detection.data.history import History, hash_of
from fairplay.detection.data.seotda_game import room_for
from fairplay.detection.stats.arrays import Bools, Floats, Ints, ranges
from fairplay.records.moves import Moves

Pair = tuple[int, int]  # Two players, with the lower number first.
# A loader gives the moves of some rows of `SiteArrays.tables`, one batch at a time.
MovesLoader = Callable[[pd.DataFrame], Iterable[Moves]]


@dataclass(frozen=True, slots=True)
class Exclusions:
    """What moderators have already decided, and detection must respect."""

    # Each item is some accounts, and the ids of the tables that are no longer evidence against
    # them.
    settled: Sequence[tuple[Collection[str], Collection[str]]] = ()
    different_people: Collection[tuple[str, str]] = ()
    house: Collection[str] = ()  # Nobody is suspected for losing to these accounts.


NO_EXCLUSIONS = Exclusions()


class SiteArrays:
    """Tables in order of time, and their seats in order of table and seat number.

    Accounts become ``player`` numbers in order of first appearance, so that no result can depend on
    how an id is spelt. ``change`` is the rating that each rated seat gained.
    """

    def __init__(
        self,
        tables: pd.DataFrame,
        seats: pd.DataFrame,
        change: "pd.Series[float]",
        exclusions: Exclusions = NO_EXCLUSIONS,
    ) -> None:
        player, accounts = pd.factorize(seats["account"])
        self._exclusions = exclusions
        self.accounts: list[str] = accounts.tolist()
        self.tables = tables.assign(seats=np.bincount(seats["table"], minlength=len(tables)))
        # A list of a million ids would take another 80 MB.
        self.table_ids = cast(Sequence[str], tables["table_id"].array)
        self.first_seat: Ints = np.searchsorted(seats["table"], np.arange(len(tables) + 1))
        self.size: Ints = np.diff(self.first_seat)
        self.rated: Bools = tables["rated"].to_numpy(np.bool_)
        self.cash: Bools = tables["cash"].to_numpy(np.bool_)
        self.at_stake: Bools = self.rated | self.cash
        # A table of two with nothing at stake harms nobody, so it is not examined.
        matters = self.at_stake | (self.size > 2)
        # Where the cards of most rounds are unknown, results tell more than moves.
        readable = tables["batch"].notna() & (2 * tables["unjudged"] <= tables["rounds"])
        self.with_moves: Ints = np.flatnonzero(readable.to_numpy() & matters)
        # These tables may train the null model. A scan uses fewer of them, so that the model seldom
        # changes.
        self.training_pool: Ints = self.with_moves
        self.width = room_for(self.size[self.with_moves].max(initial=0))

        # The remaining arrays have an element for each seat. An address or a device is a number, or
        # -1 if unknown.
        self.player: Ints = player.astype(np.int32)
        self.table: Ints = seats["table"].to_numpy(np.int32)
        self.rank: Ints = seats["rank"].to_numpy(np.int32)
        self.change: Floats = change.reindex(seats.index, fill_value=0.0).to_numpy(float)
        self.net: Ints = seats["net"].to_numpy(np.int64, na_value=0)
        self.address: Ints = pd.factorize(seats["address"])[0].astype(np.int32)
        self.device: Ints = pd.factorize(seats["device"])[0].astype(np.int32)
        identities = seats.reindex(columns=["identity"])["identity"]  # The column is optional.
        self.identity: Ints = pd.factorize(identities)[0].astype(np.int32)
        self.coverage = Coverage(self.player, len(self.accounts))  # The tests write it.

    @property
    def trained_before(self) -> int:
        """The row that follows the last table of the training pool."""
        return int(self.training_pool[-1]) + 1 if len(self.training_pool) else 0

    @cached_property
    def key(self) -> Ints:
        """For each player, a number that stays the same when a late table renumbers the players."""
        return np.asarray(pd.util.hash_array(np.array(self.accounts, object)))

    @cached_property
    def played(self) -> Ints:
        """The number of tables of each player."""
        return np.bincount(self.player)

    @cached_property
    def kind(self) -> Ints:
        """For each table, a number for its variants and for whether it is a cash table."""
        return np.asarray(2 * pd.factorize(self.tables["variants"])[0] + self.cash)

    @cached_property
    def digest(self) -> Ints:
        """For each table, 64 bits of the digest of its content."""
        digits = "".join(self.tables["digest"].str.slice(0, 16).tolist())
        return np.frombuffer(bytes.fromhex(digits), "<u8")

    @cached_property
    def history(self) -> History:
        """Each player's sittings at the tables that have moves."""
        return self.history_at(self.with_moves)

    def history_at(self, tables: Ints) -> History:
        """Return each player's sittings at these tables."""
        played = np.zeros(len(self.tables), np.bool_)
        played[tables] = True
        rows = self.by_player[played[self.table[self.by_player]]]
        digests = self.seat_digests(rows)
        return History(rows, self.player[rows], self.table[rows], digests, len(self.tables))

    def seat_digests(self, rows: Ints) -> Ints:
        """Return a digest of each of these seats, which covers the content of its table."""
        return hash_of(self.digest[self.table[rows]], self.seat_number(rows))

    def seat_number(self, rows: Ints) -> Ints:
        """Return the position of each of these seats at its table."""
        return (rows - self.first_seat[self.table[rows]]).astype(np.int16)

    def players_at(self, table: int) -> Ints:
        """Return the players at a table, in order of seat."""
        return self.player[self.first_seat[table] : self.first_seat[table + 1]]

    def seats_at(self, tables: Ints) -> Ints:
        """Return the seats at these tables."""
        return ranges(self.first_seat[tables], self.first_seat[tables + 1])

    def seats_of(self, player: int) -> Ints:
        """Return a player's seats, in order of time."""
        return self.by_player[self._starts[player] : self._starts[player + 1]]

    def tables_played(self, player: int) -> Ints:
        return self.table[self.seats_of(player)]

    @cached_property
    def settled_seats(self) -> list[Ints]:
        """For each decision of a moderator, its suspects' seats at the tables that it covered."""
        found = []
        for accounts, table_ids in self._exclusions.settled:
            players = [self.player_of[name] for name in accounts if name in self.player_of]
            tables = [self.row_of[name] for name in table_ids if name in self.row_of]
            seats = self.seats_at(np.unique(np.array(tables, np.intp)))
            found.append(seats[np.isin(self.player[seats], players)])
        return found

    @cached_property
    def different_people(self) -> set[tuple[int, ...]]:
        """The pairs of players that moderators have found to be two people."""
        return {
            pair for both in self._exclusions.different_people for pair in self._groups(both, 2)
        }

    @cached_property
    def house(self) -> list[int]:
        """The players that are labelled as the site's own."""
        return [player for (player,) in self._groups(self._exclusions.house, 1)]

    def _groups(self, accounts: Collection[str], size: int) -> Iterable[tuple[int, ...]]:
        players = {self.player_of[account] for account in accounts if account in self.player_of}
        return combinations(sorted(players), size)

    @cached_property
    def player_of(self) -> dict[str, int]:
        return {account: player for player, account in enumerate(self.accounts)}

    @cached_property
    def by_player(self) -> Ints:
        """Every seat, in order of player and time."""
        return np.argsort(self.player, kind="stable")

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(np.append(0, self.played))

    @cached_property
    def row_of(self) -> dict[str, int]:
        """The row of each table id."""
        return {table_id: row for row, table_id in enumerate(self.tables["table_id"].tolist())}

    def tables_of(self, moves: Moves) -> pd.DataFrame:
        """Return the rows of `tables` for the tables of ``moves``, in the same order."""
        return self.tables.iloc[[self.row_of[table_id] for table_id in moves.table_ids]]
