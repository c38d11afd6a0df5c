"""This module collects the rows that a replay produces: one for each betting decision, and one for
each hand.
"""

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
        self._trace = seotda.Trace()
        self._table_ids: list[str] = []
        self._ends = [(0, 0)]
        self._think_ms: list[int] = []
        self._latest_think_ms: list[int] = []

    def replay(self, play: Play, seats: int) -> ReplayResult:
        """Replay a table, or raise `seotda.SeotdaError`. Its rows are dropped unless `keep` is
        called next.
        """
        self._drop_unkept()
        result = play.replay(seats, self._trace)
        # The first column is the number of the move.
        moves = self._trace.decisions[self._ends[-1][0] :: len(seotda.Trace.DECISION_COLUMNS)]
        self._latest_think_ms = _think_ms(play, moves)
        return result

    def keep(self, table_id: str) -> None:
        """Keep the rows of the table that was replayed last."""
        self._table_ids.append(table_id)
        self._think_ms += self._latest_think_ms
        self._ends.append((len(self._trace.decisions), len(self._trace.hands)))

    def moves(self) -> Moves:
        """Return the rows of all the tables that were kept."""
        self._drop_unkept()
        lengths = np.diff(np.array(self._ends), axis=0)
        decisions = _frame(self._trace.decisions, seotda.Trace.DECISION_COLUMNS, lengths[:, 0])
        return Moves(
            tuple(self._table_ids),
            decisions.assign(think_ms=_narrowed(np.array(self._think_ms, np.int64))),
            _frame(self._trace.hands, seotda.Trace.HAND_COLUMNS, lengths[:, 1]),
        )

    def _drop_unkept(self) -> None:
        decisions, hands = self._ends[-1]
        del self._trace.decisions[decisions:], self._trace.hands[hands:]


def _think_ms(play: Play, moves: list[int]) -> list[int]:
    """Return the milliseconds that each of these moves took, or -1 where that is unknown.

    The play must be valid. Only logged rounds can include times.
    """
    if not isinstance(play, LoggedPlay):
        return [-1] * len(moves)
    events = list(chain.from_iterable(play.events))
    seconds = (events[move - 1].partition(" @")[2] for move in moves)
    return [round(1000 * float(given)) if given else -1 for given in seconds]


def _frame(flat: list[int], names: Sequence[str], lengths: NDArray[np.int64]) -> pd.DataFrame:
    """Return a trace's flat list as a frame. ``lengths`` says how many integers each table has."""
    rows = np.fromiter(flat, np.int64, len(flat)).reshape(-1, len(names))
    table = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths // len(names))
    columns = {name: _narrowed(rows[:, i]) for i, name in enumerate(names)}
    return pd.DataFrame({"table": table, **columns})


def _narrowed(column: NDArray[np.int64]) -> NDArray[np.signedinteger]:
    """Return the column in the smallest signed integer type that holds it."""
    return column.astype(np.min_scalar_type(-1 - column.max(initial=0)))
