"""This module measures detection on a simulated site. Only the scoring reads the site's truth."""

import json
from collections.abc import Collection
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from fairplay.core.errors import FairplayError
from fairplay.core.settings import Environment, Settings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.runner import Progress
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.scan.detection import run_trial
from fairplay.pipeline.scan.window import choose_training_pool
from fairplay.simulator.scoring import ScoreSheet, judge, judge_nights
from fairplay.store.frames import read_site
from fairplay.store.workspace import open_workspace

# Each key names some tests, and its value names the families of simulated cheats that those tests
# were designed for.
DESIGNED_FOR = {
    ("throwing",): ("blatant", "subtle", "farm", "trading", "plain", "service"),
    ("dumping", "handover"): ("dump", "ring", "episode", "handover", "rota", "gifts"),
    ("soft_play", "squeezing"): ("soft", "squeeze"),
    ("card_sharing",): ("sharing",),
    ("signalling",): ("signal",),
    ("quitting",): ("quit",),
}


def evaluate_site(
    folder: Path, settings: Settings, progress: Progress, *, blind: bool, nights: int = 1
) -> ScoreSheet:
    """Scan ``tables.jsonl.gz`` in a temporary home, and score the flags against ``truth.json``.

    With ``blind``, the measure ``blind:FAMILY`` is the recall for that family of cheats when the
    tests that were designed for it are switched off. Each of the ``nights`` adds an equal share of
    the tables, in order of time. The ``ever_`` measures cover all nights, and the other measures
    cover the last night.
    """
    truth = _read_truth(folder / "truth.json")
    with (
        TemporaryDirectory(prefix="fairplay-evaluate-") as home,
        open_workspace(Environment(Path(home), None, settings)) as workspace,
    ):
        progress("importing", None)
        imported = import_files(workspace, [folder / "tables.jsonl.gz"])
        if imported.failures:
            raise FairplayError(imported.failures[0])
        tables, seats = read_site(workspace.db)

        def scan(end: int, without: Collection[str] = ()) -> list[dict[str, Any]]:
            site = SiteArrays(
                tables[:end], seats[seats["table"] < end], change=pd.Series(dtype=float)
            )
            choose_training_pool(site)
            detection = run_trial(workspace, site, progress, without)
            return [flag.in_words() for flag in detection.flags]

        ends = {ceil(len(tables) * night / nights) for night in range(1, nights + 1)}
        nightly = [scan(end) for end in sorted(ends)]
        marks = judge(nightly[-1], truth)
        marks.add(judge_nights([flag for flags in nightly for flag in flags], truth))
        for tests, families in DESIGNED_FOR.items() if blind else ():
            if present := [family for family in families if marks.of[f"family:{family}"]]:
                left = judge(scan(len(tables), tests), truth)
                for family in present:
                    measure = f"family:{family}"
                    marks.count(f"blind:{family}", left.right[measure], left.of[measure])
    return marks


def _read_truth(path: Path) -> Any:
    try:
        truth = json.loads(path.read_bytes())
        judge([], truth)
    except OSError as error:
        raise FairplayError(f"{path}: {error.strerror}") from None
    except (ValueError, LookupError, TypeError) as error:
        raise FairplayError(f"{path} is not the truth of a simulated site: {error!r}") from None
    return truth
