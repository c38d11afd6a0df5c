"""Reading one move of a stored table. This loads detection, so import it only when needed."""

import pandas as pd

from fairplay.detection.explain.reported import MoveStudy, read_reported, study_move
from fairplay.detection.flags import MoveReport
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.records.play import RuledPlay
from fairplay.store.cache.models import stored_model
from fairplay.store.scans import published
from fairplay.store.tables import read_fallback_reason, read_table
from fairplay.store.workspace import Workspace


def read_reported_move(workspace: Workspace, table_id: str, move: int) -> MoveReport | None:
    """Read one betting move of a stored table, or return None if there is no such move.

    It needs no scan; without one it cannot say how usual the move is.
    """
    if replayed := _replay(workspace, table_id):
        moves, table, names, model = replayed
        return read_reported(moves, table, names, move, model)
    return None


def study_stored_move(workspace: Workspace, table_id: str, move: int) -> MoveStudy | None:
    """As `read_reported_move`, but with the figures that the replay viewer shows."""
    if replayed := _replay(workspace, table_id):
        moves, table, _, model = replayed
        return study_move(moves, table, move, model)
    return None


def _replay(
    workspace: Workspace, table_id: str
) -> tuple[Moves, pd.DataFrame, list[str], ChoiceNetwork | None] | None:
    record = read_table(workspace.db, table_id)
    if record is None or record.play is None or read_fallback_reason(workspace.db, record.table_id):
        return None
    recorder = MovesRecorder()
    recorder.replay(record.play, len(record.seats))
    recorder.keep(record.table_id)
    with published(workspace.db) as last:
        name = (last.scan.report or {}).get("model") if last else None
    play = record.play
    rounds = play.rules.rounds if isinstance(play, RuledPlay) else len(play.rounds)
    terms = {"seats": len(record.seats), "rounds": rounds, "cash": record.cash}
    names = [seat.account for seat in record.seats]
    model = stored_model(workspace.home, name) if name else None
    return recorder.moves(), pd.DataFrame([terms]), names, model
