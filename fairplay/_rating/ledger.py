"""Rated tables as the arrays that the Elo fold walks."""

from collections.abc import Iterable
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
    ended_at: Ints  # By table, in microseconds.
    first_seat: Ints  # By table, with the number of seats at the end.
    seat_labels: Ints  # By seat: its label in the frame that it came from.
    player: Ints  # By seat.
    rank: Ints  # By seat.
    games: "pd.Index[Any]"  # By player.
    accounts: "pd.Index[Any]"  # By player.

    def players_of(self, account: str) -> list[int]:
        return np.flatnonzero(self.accounts == account).tolist()

    def seats_at(self, table_id: str) -> range:
        """Empty for a table that is unrated or is not here."""
        if table_id not in self._table_of:
            return range(0)
        table = self._table_of[table_id]
        return range(self.first_seat[table], self.first_seat[table + 1])

    def players_at(self, table_ids: Iterable[str]) -> set[int]:
        return {int(self.player[seat]) for each in table_ids for seat in self.seats_at(each)}

    def without(self, table_ids: Iterable[str]) -> "Ledger":
        """As if these tables had not been played. Players keep their numbers."""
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

    def numbers(self, players: list[tuple[str, str]]) -> list[int]:
        """Of each game and account; -1 for one that has no table here."""
        named = np.flatnonzero(self.accounts.isin([account for _, account in players]))
        keys = zip(self.games[named], self.accounts[named], strict=True)
        number = dict(zip(keys, named.tolist(), strict=True))
        return [number.get(player, -1) for player in players]

    @cached_property
    def _table_of(self) -> dict[str, int]:
        return {table_id: table for table, table_id in enumerate(self.table_ids.tolist())}


def ledger_of(tables: pd.DataFrame, seats: pd.DataFrame) -> Ledger:
    """Take the rated tables in the order given. ``seats`` must be in order of table."""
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
