"""This module holds rated tables as the arrays that the Elo loop reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ints = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Ledger:
    """Rated tables in the order in which they count. A *player* is one account in one game."""

    table_ids: "pd.Index[Any]"
    ended_at: Ints  # For each table, its end in microseconds.
    first_seat: Ints  # For each table, its first seat. The last item is the total number of seats.
    seat_labels: Ints  # For each seat, its index label in the frame that it came from.
    player: Ints  # For each seat, its player.
    rank: Ints  # For each seat, its finishing place.
    games: "pd.Index[Any]"  # For each player, its game.
    accounts: "pd.Index[Any]"  # For each player, its account.

    def players_of(self, account: str) -> list[int]:
        """Return the account's player number in each game that it has played."""
        return np.flatnonzero(self.accounts == account).tolist()

    def seats_at(self, table_id: str) -> range:
        """Return a table's seats. The range is empty for a table that is not in the ledger."""
        if table_id not in self._table_of:
            return range(0)
        table = self._table_of[table_id]
        return range(self.first_seat[table], self.first_seat[table + 1])

    def players_at(self, table_ids: Iterable[str]) -> set[int]:
        return {int(self.player[seat]) for each in table_ids for seat in self.seats_at(each)}

    def without(self, table_ids: Iterable[str]) -> "Ledger":
        """Return the ledger without these tables. Players keep their numbers."""
        kept, sizes = ~self.table_ids.isin(list(table_ids)), np.diff(self.first_seat)
        seats = np.repeat(kept, sizes)
        return replace(
            self,
            table_ids=self.table_ids[kept],
            ended_at=self.ended_at[kept],
            first_seat=np.append(0, np.cumsum(sizes[kept])),
            seat_labels=self.seat_labels[seats],
            player=self.player[seats],
            rank=self.rank[seats],
        )

    def without_idle_players(self) -> "Ledger":
        """Drop the players that have no table, and number the others again."""
        player, kept = pd.factorize(self.player)
        return replace(self, player=player, games=self.games[kept], accounts=self.accounts[kept])

    def numbers(self, players: list[tuple[str, str]]) -> list[int]:
        """Return the player number of each game and account, or -1 if the ledger lacks that
        player."""
        named = np.flatnonzero(self.accounts.isin([account for _, account in players]))
        keys = zip(self.games[named], self.accounts[named], strict=True)
        number = dict(zip(keys, named.tolist(), strict=True))
        return [number.get(player, -1) for player in players]

    @cached_property
    def _table_of(self) -> dict[str, int]:
        return {table_id: table for table, table_id in enumerate(self.table_ids.tolist())}


def ledger_of(tables: pd.DataFrame, seats: pd.DataFrame) -> Ledger:
    """Build a ledger of the rated tables, in the order given. ``seats`` must be sorted by table."""
    rated = tables["rated"].to_numpy(np.bool_)
    seats = seats[rated[seats["table"].to_numpy(np.int64)]]
    table = seats["table"].to_numpy(np.int64)
    game, games = pd.factorize(tables["game"])
    account, accounts = pd.factorize(seats["account"])
    player, keys = pd.factorize(account * len(games) + game[table])
    key_account, key_game = np.divmod(keys, max(len(games), 1))
    return Ledger(
        table_ids=pd.Index(tables["table_id"][rated]),
        ended_at=tables["ended_at"][rated].to_numpy("datetime64[us]").astype(np.int64),
        first_seat=np.searchsorted(table, [*np.flatnonzero(rated), len(tables)]),
        seat_labels=seats.index.to_numpy(np.int64),
        player=player,
        rank=seats["rank"].to_numpy(np.int64),
        games=games.take(key_game),
        accounts=accounts.take(key_account),
    )


def without_tables(games: list[str], accounts: list[str]) -> Ledger:
    """Return a ledger that has players but no tables.

    Putting it first in `joined` makes these players keep their numbers.
    """
    none = np.zeros(0, np.int64)
    names = (pd.Index(each, dtype="str") for each in (games, accounts))
    return Ledger(pd.Index([], dtype="str"), none, np.zeros(1, np.int64), none, none, none, *names)


def joined(parts: Sequence[Ledger]) -> Ledger:
    """Concatenate ledgers. Players are numbered in order of first appearance."""
    parts = [part for part in parts if len(part.games)] or [without_tables([], [])]
    if len(parts) == 1:
        return parts[0]

    def indexes(name: str) -> "pd.Index[Any]":
        first, *rest = (getattr(part, name) for part in parts)
        whole: pd.Index[Any] = first.append(rest)
        return whole

    def arrays(name: str) -> Ints:
        return np.concatenate([getattr(part, name) for part in parts])

    (game, games), (account, accounts) = (pd.factorize(indexes(n)) for n in ("games", "accounts"))
    number, keys = pd.factorize(account * len(games) + game)
    firsts = np.cumsum([0, *(len(part.games) for part in parts)])
    sizes = np.concatenate([np.diff(part.first_seat) for part in parts])
    return Ledger(
        table_ids=indexes("table_ids"),
        ended_at=arrays("ended_at"),
        first_seat=np.append(0, np.cumsum(sizes)),
        seat_labels=arrays("seat_labels"),
        player=np.concatenate(
            [number[at + part.player] for at, part in zip(firsts, parts, strict=False)]
        ),
        rank=arrays("rank"),
        games=games.take(keys % len(games)),
        accounts=accounts.take(keys // len(games)),
    )
