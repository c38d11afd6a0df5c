"""This module analyses one move of a stored table, with the models of the last scan.

It imports detection, which is slow to load, so import it only when a move is to be analysed.
"""

from typing import NamedTuple

import pandas as pd

from fairplay.detection.explain.reported import MoveStudy, read_reported, study_move
from fairplay.detection.flags import MoveReport
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.records.moves import Moves
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel
from fairplay.replay.readings import moves_of, planned_rounds
from fairplay.store.cache.models import stored_model
from fairplay.store.scans import published
from fairplay.store.tables import read_fallback_reason, read_table
from fairplay.store.workspace import Workspace


def read_reported_move(workspace: Workspace, table_id: str, move: int) -> MoveReport | None:
    """Analyse one betting move of a stored table, or return None if there is no such move.

    This works before the first scan, but it cannot then say how usual the move is.
    """
    if table := _replay(workspace, table_id):
        return read_reported(table.moves, table.terms, table.accounts, move, _network(workspace))
    return None


def study_stored_move(workspace: Workspace, table_id: str, move: int) -> MoveStudy | None:
    """Return the viewer's figures for one move, or None if the move cannot be analysed."""
    if table := _replay(workspace, table_id):
        return study_move(table.moves, table.terms, move, _network(workspace))
    return None


def site_call_model(workspace: Workspace) -> CallModel:
    """Return how the site's players answer bets, or the default until a scan has learned that."""
    network = _network(workspace)
    return network.calls if network else DEFAULT_CALL_MODEL


class _ReplayedTable(NamedTuple):
    moves: Moves
    terms: pd.DataFrame  # One row, with the columns that detection reads of a table.
    accounts: list[str]  # By seat.


def _replay(workspace: Workspace, table_id: str) -> _ReplayedTable | None:
    """Replay a stored table, or return None if it has no valid moves."""
    record = read_table(workspace.db, table_id)
    if record is None or record.play is None or read_fallback_reason(workspace.db, record.table_id):
        return None
    seats = len(record.seats)
    terms = {"seats": seats, "rounds": planned_rounds(record.play), "cash": record.cash}
    accounts = [seat.account for seat in record.seats]
    return _ReplayedTable(moves_of(record.play, seats), pd.DataFrame([terms]), accounts)


def _network(workspace: Workspace) -> ChoiceNetwork | None:
    """Return the model that the last published scan learned, if it learned one."""
    with published(workspace.db) as last:
        name = (last.scan.report or {}).get("model") if last else None
    return stored_model(workspace.home, name) if name else None
