"""A self-check from end to end, on the tables of the last scan."""

from dataclasses import replace
from datetime import UTC, datetime

import pandas as pd

from fairplay._cache.models import ResultCache, model_folder, model_name
from fairplay._detect.data.site import Exclusions, MovesLoader
from fairplay._detect.runner import Progress, Runner
from fairplay._rating.elo import NO_ADJUSTMENTS
from fairplay._scan.detection import with_runner
from fairplay._scan.window import read_window
from fairplay._selfcheck.false_flags import model_fit, redrawn_cards, stand_ins
from fairplay._selfcheck.misses import PLANTED, plant_cheating
from fairplay._selfcheck.report import SelfCheck
from fairplay._selfcheck.trials import Trials
from fairplay._selfcheck.verdicts import judged_flags
from fairplay._store.basis import published_basis
from fairplay._store.database import reading
from fairplay._store.frames import last_table_row
from fairplay._store.labels import labelled
from fairplay._workspace import Workspace

_TESTS = {"hidden cards drawn afresh": redrawn_cards, "strangers standing in": stand_ins}
_COLUMNS = ("test", "pairs", "queued", "promised")


def run_selfcheck(workspace: Workspace, progress: Progress) -> SelfCheck:
    """Decisions are ignored, or settled cheats would pass for honest pairs."""
    settings, share = workspace.settings, workspace.settings.detect.false_flag_share
    progress("reading the tables", None)
    with reading(workspace.db) as tx:
        basis, judged = published_basis(tx, settings.rating), judged_flags(tx)
        last_row = basis.last_row if basis else last_table_row(tx)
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
