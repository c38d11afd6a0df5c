"""The rows that replay leaves behind: one for each betting decision, and one for each hand."""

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

    ``decisions`` and ``hands`` have the columns of `seotda.Trace`, and ``table``: a position
    in ``table_ids``. A table's rows lie together and in order of play, and tables rise.
    ``decisions`` also has ``think_ms``: the milliseconds that the player took, or -1 if unknown.
    """

    table_ids: tuple[str, ...]
    decisions: pd.DataFrame
    hands: pd.DataFrame

    def only(self, keep: NDArray[np.bool_]) -> "Moves":
        """The tables for which ``keep`` is true."""
        position = (np.cumsum(keep) - 1).astype(np.int32)

        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            rows = rows[keep[rows["table"].to_numpy()]].reset_index(drop=True)
            return rows.assign(table=position[rows["table"].to_numpy()])

        table_ids = tuple(self.table_ids[i] for i in np.flatnonzero(keep))
        return Moves(table_ids, kept(self.decisions), kept(self.hands))


class MovesRecorder:
    """Replays tables, and keeps the rows of those that the caller accepts."""

    def __init__(self) -> None:
        self._trace = seotda.Trace()
        self._table_ids: list[str] = []
        self._ends = [(0, 0)]
        self._think_ms: list[int] = []
        self._latest_think_ms: list[int] = []

    def replay(self, play: Play, seats: int) -> ReplayResult:
        """Raises `seotda.SeotdaError`. Call `keep` to keep the rows."""
        self._drop_unkept()
        result = play.replay(seats, self._trace)
        # The first column is the number of the move.
        moves = self._trace.decisions[self._ends[-1][0] :: len(seotda.Trace.DECISION_COLUMNS)]
        self._latest_think_ms = _think_ms(play, moves)
        return result

    def keep(self, table_id: str) -> None:
        self._table_ids.append(table_id)
        self._think_ms += self._latest_think_ms
        self._ends.append((len(self._trace.decisions), len(self._trace.hands)))

    def moves(self) -> Moves:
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
    """Return the think time of each of these moves of a valid play. Only a log can give any."""
    if not isinstance(play, LoggedPlay):
        return [-1] * len(moves)
    events = list(chain.from_iterable(play.events))
    seconds = (events[move - 1].partition(" @")[2] for move in moves)
    return [round(1000 * float(given)) if given else -1 for given in seconds]


def _frame(flat: list[int], names: Sequence[str], lengths: NDArray[np.int64]) -> pd.DataFrame:
    rows = np.fromiter(flat, np.int64, len(flat)).reshape(-1, len(names))
    table = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths // len(names))
    columns = {name: _narrowed(rows[:, i]) for i, name in enumerate(names)}
    return pd.DataFrame({"table": table, **columns})


def _narrowed(column: NDArray[np.int64]) -> NDArray[np.signedinteger]:
    return column.astype(np.min_scalar_type(-1 - column.max(initial=0)))
