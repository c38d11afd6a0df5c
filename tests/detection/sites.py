"""Scanning records in a scratch home."""

import gzip
import json
import re
from pathlib import Path

import pandas as pd

from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.detection.data.site import NO_EXCLUSIONS, Exclusions, SiteArrays
from fairplay.pipeline.scan.detection import run_trial
from fairplay.pipeline.scan.report import flag_of
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.frames import read_site
from fairplay.store.scans import published
from fairplay.store.workspace import open_workspace
from tests.migrated import migrated_home
from tests.support import import_records, minute, results_table

ONE_PROCESS = Settings(scan=ScanSettings(workers=1))


def read_records(path: Path) -> list[dict]:
    with gzip.open(path) as file:
        return [json.loads(line) for line in file]


def opened(folder: Path):
    return open_workspace(Environment(migrated_home(folder / "home"), None, ONE_PROCESS))


def flags_of(folder: Path, records, *, leads: bool = False) -> list[dict]:
    with opened(folder) as workspace:
        assert not import_records(workspace, records).quarantined
        run_scan(workspace)
        with published(workspace.db) as last:
            return [flag_of(row).in_words() for row in last.flags(leads=leads)]


def trial(folder: Path, exclusions: Exclusions = NO_EXCLUSIONS, without=()) -> list[dict]:
    """What a home that `flags_of` made would queue with these exclusions, or without some tests."""
    with opened(folder) as workspace:
        site = SiteArrays(*read_site(workspace.db), pd.Series(dtype=float), exclusions)
        detection = run_trial(workspace, site, without=without)
    return [flag.in_words() for flag in detection.flags if flag.queued]


def farm(booster="boss", throwaways=3, each=8, **fields) -> list[dict]:
    """Results-only tables that new accounts lose to one account."""
    return [
        results_table(f"farm{i}", (booster, f"alt{i % throwaways}"), ended_at=minute(5000 + i))
        | fields
        for i in range(throwaways * each)
    ]


def walkovers() -> list[dict]:
    """A pupil who always loses to one ace, and holds its own against others."""
    pairs = [("ace", "pupil")] * 12
    pairs += [(own, f"r{i // 2}")[:: i % 2 or -1] for own in ("ace", "pupil") for i in range(30)]
    return [results_table(f"walk{i}", pair, ended_at=minute(i)) for i, pair in enumerate(pairs)]


def manuals_detector(folder: Path) -> str:
    """Save the example of the manual, and give its name for the settings."""
    page = (Path(__file__).parents[2] / "docs/how-to/own-detectors.md").read_text("utf-8")
    (folder / "walkovers.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    return f"{folder / 'walkovers.py'}:Walkovers"
