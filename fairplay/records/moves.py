"""This module collects the rows that a replay produces: one for each betting decision, and one for
each hand.
"""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import seotda
from fairplay.records.play import LoggedPlay, Play, ReplayResult


@dataclass(frozen=True, slots=True)
class Moves:
    """The moves of some tables. Every column holds integers, of any width.

    ``decisions`` and ``hands`` have the columns of `seotda.Trace`, and a column ``table`` that is
    an index into ``table_ids``. The rows are sorted by table, and then in order of play.
    """

    table_ids: tuple[str, ...]
    decisions: pd.DataFrame
    hands: pd.DataFrame

    def only(self, keep: NDArray[np.bool_]) -> "Moves":
        """Return the moves of the tables for which ``keep`` is true."""
        position = (np.cumsum(keep) - 1).astype(np.int32)

        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            table = rows["table"].to_numpy()
            chosen = np.flatnonzero(keep[table])
            return rows.take(chosen).reset_index(drop=True).assign(table=position[table[chosen]])

        table_ids = tuple(self.table_ids[i] for i in np.flatnonzero(keep))
        return Moves(table_ids, kept(self.decisions), kept(self.hands))


class MovesRecorder:
    """This class replays tables, and keeps the rows of those that the caller accepts."""

    def __init__(self) -> None:
        self._trace = seotda.Trace()  # It holds the rows of the latest table only.
        self._table_ids: list[str] = []
        self._decisions: list[
            bytes
        ] = []  # Each item has one table's rows, as `_packed` gives them.
        self._hands: list[bytes] = []
        self._think_ms: list[int] = []
        self._latest_think_ms: list[int] = []

    def replay(self, play: Play, seats: int) -> ReplayResult:
        """Replay a table, or raise `seotda.SeotdaError`. Its rows are dropped unless `keep` is
        called next.
        """
        self._trace = seotda.Trace()
        result = play.replay(seats, self._trace)
        # The first column is the number of the move.
        moves = self._trace.decisions[:: len(seotda.Trace.DECISION_COLUMNS)]
        self._latest_think_ms = _think_ms(play, moves)
        return result

    def keep(self, table_id: str) -> None:
        """Keep the rows of the table that was replayed last."""
        self._table_ids.append(table_id)
        self._think_ms += self._latest_think_ms
        self._decisions.append(_packed(self._trace.decisions))
        self._hands.append(_packed(self._trace.hands))

    def moves(self) -> Moves:
        """Return the rows of all the tables that were kept."""
        decisions = _frame(self._decisions, seotda.Trace.DECISION_COLUMNS)
        return Moves(
            tuple(self._table_ids),
            decisions.assign(think_ms=_narrowed(np.array(self._think_ms, np.int64))),
            _frame(self._hands, seotda.Trace.HAND_COLUMNS),
        )


def _packed(numbers: list[int]) -> bytes:
    """Return the numbers as 64-bit integers. NumPy takes more than twice as long to read a list."""
    return struct.pack(f"{len(numbers)}q", *numbers)


def _think_ms(play: Play, moves: list[int]) -> list[int]:
    """Return the milliseconds that each of these moves took, or -1 where that is unknown.

    The play must be valid. Only logged rounds can include times.
    """
    if not isinstance(play, LoggedPlay):
        return [-1] * len(moves)
    events = list(chain.from_iterable(play.events))
    seconds = (events[move - 1].partition(" @")[2] for move in moves)
    return [round(1000 * float(given)) if given else -1 for given in seconds]


def _frame(by_table: list[bytes], names: Sequence[str]) -> pd.DataFrame:
    """Return the packed rows of some tables as a frame."""
    rows = np.frombuffer(b"".join(by_table), np.int64).reshape(-1, len(names))
    lengths = np.array([len(packed) // (rows.itemsize * len(names)) for packed in by_table], int)
    table = np.repeat(np.arange(len(by_table), dtype=np.int32), lengths)
    columns = {name: _narrowed(rows[:, i].copy()) for i, name in enumerate(names)}
    return pd.DataFrame({"table": table, **columns})


def _narrowed(column: NDArray[np.int64]) -> NDArray[np.signedinteger]:
    """Return the column in the smallest signed integer type that holds it."""
    return column.astype(np.min_scalar_type(-1 - column.max(initial=0)))
