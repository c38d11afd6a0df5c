"""This module runs a whole self-check on the tables of the last scan."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

import msgspec
import pandas as pd
from sqlalchemy import Connection, select

from fairplay.analysis.selfcheck.false_flags import model_fit, redrawn_cards, stand_ins
from fairplay.analysis.selfcheck.misses import PLANTED, plant_cheating
from fairplay.analysis.selfcheck.report import SelfCheck
from fairplay.analysis.selfcheck.trials import Trials
from fairplay.detection.data.site import Exclusions, MovesLoader
from fairplay.detection.flags import Flag
from fairplay.detection.runner import Progress, Runner
from fairplay.moderation.cases.decided import read_decisions
from fairplay.pipeline.scan.detection import with_runner
from fairplay.pipeline.scan.window import read_window
from fairplay.rating.elo import NO_ADJUSTMENTS
from fairplay.store.cache.models import ResultCache, model_folder, model_name
from fairplay.store.case_schema import decisions
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.labels import labelled
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.workspace import Workspace

_DECISION_COLUMNS: dict[str, Any] = {"kind": "str", "score": float, "upheld": bool}


def judged_flags(tx: Connection) -> pd.DataFrame:
    """Return a row for each queued flag of each case's latest decision.

    A flag counts as upheld while a sanction stands on one of its accounts.
    """
    rows = []
    for decision in {each.case_id: each for each in read_decisions(tx)}.values():
        stored = tx.scalar(select(decisions.c.flags).where(decisions.c.id == decision.id))
        sanctioned = set() if decision.reversed else set(decision.sanctions)
        rows += [
            (flag.kind, flag.score, not sanctioned.isdisjoint(flag.accounts))
            for flag in msgspec.convert(stored, list[Flag])
            if flag.queued
        ]
    return pd.DataFrame(rows, columns=[*_DECISION_COLUMNS]).astype(_DECISION_COLUMNS)


_TESTS = {"hidden cards drawn afresh": redrawn_cards, "strangers standing in": stand_ins}
_COLUMNS = ("test", "pairs", "queued", "promised")


def run_selfcheck(workspace: Workspace, progress: Progress) -> SelfCheck:
    """Run every check.

    Moderators' decisions are ignored, because cheats whose tables are settled would otherwise pass
    for honest pairs.
    """
    settings, share = workspace.settings, workspace.settings.detect.false_flag_share
    progress("reading the tables", None)
    with reading(workspace.db) as tx:
        inputs, judged = published_inputs(tx), judged_flags(tx)
        last_row = inputs.last_row if inputs else last_table_row(tx)
        known = Exclusions(house=tx.scalars(labelled("house", datetime.now(UTC))).all())
        site = read_window(tx, workspace.home, settings, last_row, NO_ADJUSTMENTS, known).site

    def check(runner: Runner | None, load: MovesLoader) -> SelfCheck:
        if runner is None:
            planted = pd.DataFrame(columns=[*PLANTED]).astype(PLANTED)
            return SelfCheck(0, pd.DataFrame(columns=_COLUMNS), planted, judged, None, None)
        results = ResultCache(model_folder(workspace.home, model_name(site)) / "results")
        trials = Trials(replace(runner, cache=results), share)
        queued = {name: test(trials) for name, test in _TESTS.items()}
        promised = share * max(trials.flags, 1)
        rows = [(name, len(each), sum(each), promised) for name, each in queued.items()]
        false_flags = pd.DataFrame(rows, columns=_COLUMNS)
        return SelfCheck(
            trials.flags, false_flags, plant_cheating(trials), judged, *model_fit(runner)
        )

    return with_runner(workspace, site, check, progress)
