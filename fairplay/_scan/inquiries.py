"""Asking the last scan about accounts that it may not have flagged."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from fairplay._cache.models import stored_model
from fairplay._detect.explain.reported import MoveStudy, read_reported, study_move
from fairplay._detect.flags import Flag, MoveReport
from fairplay._detect.honest.network import OrdinaryPlay
from fairplay._detect.inquiry import inquire
from fairplay._errors import FairplayError
from fairplay._moderation.seating import has_played
from fairplay._rating.elo import NO_ADJUSTMENTS
from fairplay._records.moves import Moves, MovesRecorder
from fairplay._records.play import RuledPlay
from fairplay._scan.detection import with_runner
from fairplay._scan.report import ScanReport, report_of
from fairplay._scan.window import read_window
from fairplay._scan.workspace import Workspace
from fairplay._settings import ScanSettings
from fairplay._store.database import reading
from fairplay._store.frames import last_table_row
from fairplay._store.scans import published
from fairplay._store.tables import read_fallback_reason, read_table

_ONE_PROCESS = ScanSettings(workers=1)


def examine_accounts(
    workspace: Workspace, report: ScanReport, accounts: Sequence[str]
) -> list[Flag]:
    """`inquire` about one account or two. It is empty where the scan had no model."""
    with reading(workspace.db) as tx:
        for account in accounts:
            if not has_played(tx, account):
                raise FairplayError(f"no stored table has the account {account!r}")
        site = read_window(
            tx, workspace.home, workspace.settings, last_table_row(tx), NO_ADJUSTMENTS
        ).site
    if report.model is None or report.bar is None or not set(accounts) <= set(site.player_of):
        return []
    bar, players = report.bar, [site.player_of[account] for account in accounts]
    alone = replace(
        workspace, settings=workspace.settings.model_copy(update={"scan": _ONE_PROCESS})
    )
    return with_runner(
        alone, site, lambda runner, load: inquire(runner, load, bar, players) if runner else []
    )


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
) -> tuple[Moves, pd.DataFrame, list[str], OrdinaryPlay | None] | None:
    record = read_table(workspace.db, table_id)
    if record is None or record.play is None or read_fallback_reason(workspace.db, record.table_id):
        return None
    recorder = MovesRecorder()
    recorder.replay(record.play, len(record.seats))
    recorder.keep(record.table_id)
    with published(workspace.db) as last:
        name = report_of(last.scan).model if last else None
    play = record.play
    rounds = play.rules.rounds if isinstance(play, RuledPlay) else len(play.rounds)
    terms = {"seats": len(record.seats), "rounds": rounds, "cash": record.cash}
    names = [seat.account for seat in record.seats]
    model = stored_model(workspace.home, name) if name else None
    return recorder.moves(), pd.DataFrame([terms]), names, model
