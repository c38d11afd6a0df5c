"""A scan with a window reads little, and its ratings are those of a full fold."""

import random
import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.adjustments import read_adjustments
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.decisions.reversals import reverse_decision
from fairplay.moderation.views.accounts import current_ratings
from fairplay.pipeline.scan import window
from fairplay.pipeline.scan.stages import run_scan
from fairplay.rating.elo import rate
from fairplay.store.database import reading
from fairplay.store.frames import read_frames
from fairplay.store.scans import published
from tests.detection.sites import farm
from tests.support import import_records, results_table

START = datetime(2026, 3, 1, tzinfo=UTC)


def with_settings(workspace, changes):
    return replace(workspace, settings=changed_settings(workspace.settings, changes))


def days(first, end):
    """Four tables a day, in two games, with newcomers all along."""
    for number in range(4 * first, 4 * end):
        dice, at = random.Random(number), START + timedelta(hours=6 * number)
        seated = [f"p{n}" for n in dice.sample(range(5 + number // 20), 3)]
        own = {"game": dice.choice(["go", "seotda"]), "rated": dice.random() < 0.9}
        yield results_table(f"t{number}", seated, ended_at=at.isoformat(), **own)


@pytest.fixture
def night(workspace, monkeypatch):
    """Imports and scans, checks the ratings, and gives how many tables the scan read."""
    reader = Mock(side_effect=lambda *given: read.append(read_frames(*given)) or read[-1])
    monkeypatch.setattr(window, "read_frames", reader)
    read = []

    def scan(records=(), **changes):
        own = with_settings(workspace, {"detect.window_days": 10} | changes)
        import_records(own, records, replace=True)
        run_scan(own)
        with reading(own.db) as tx:
            full = rate(*read_frames(tx), own.settings.rating, read_adjustments(tx)).final
        with published(own.db) as last:
            assert [list(row) for row in last.ratings()] == full.to_numpy().tolist()
        refolded = current_ratings(own, by=OPERATOR).final
        assert refolded.to_numpy().tolist() == full.to_numpy().tolist()
        return len(read[-1][0])

    return scan


@pytest.mark.slow
def test_a_night_reads_only_the_window_and_a_late_table_rolls_back(night):
    assert night(days(0, 40)) == 160
    assert [night(days(day, day + 1)) for day in (40, 41, 42)] == [48] * 3
    late = results_table("late", ["p1", "new"], ended_at=(START + timedelta(30.5)).isoformat())
    assert night([late]) == 53
    assert night([late | {"ended_at": (START + timedelta(42)).isoformat()}]) == 53
    assert night([late | {"table_id": "first", "ended_at": "2020-01-01"}]) == 174
    assert night() == 45


@pytest.mark.slow
def test_decisions_and_settings_roll_it_back_without_reading_more(night, workspace):
    acting = {"by": OPERATOR, "now": START + timedelta(20)}
    night(days(0, 20))
    case = open_case_by_hand(workspace, ["p0", "p1"], "why", **acting)
    tables = [t["table_id"] for t in days(0, 20) if t["seats"][0]["account"] == "p1"]
    decide_case(
        workspace,
        case,
        DecisionRequest("reset", "why", primary="p0", annul=True, tables=tables),
        **acting,
    )
    night(days(20, 25))
    night(days(25, 40))
    reverse_decision(workspace, case, "why", by=OPERATOR, now=START + timedelta(40))
    assert night() == night(**{"rating.start": 1000.0}) == 44


@pytest.mark.slow
def test_a_lost_or_damaged_segment_and_a_wider_window_cost_only_time(night, workspace):
    night(days(0, 30))
    [segment] = (workspace.home / "cache").rglob("*segment*")
    segment.write_bytes(segment.read_bytes()[:-1])
    night()
    assert night() == 120
    shutil.rmtree(workspace.home / "cache")
    assert night() == night(**{"detect.window_days": 20}) == 120


@pytest.mark.slow
def test_cheating_that_has_left_the_window_is_not_flagged(sqlite_workspace):
    workspace = with_settings(sqlite_workspace, {"detect.window_days": 10})
    import_records(workspace, farm())
    assert run_scan(workspace).queued == {"boosting": 1}
    import_records(workspace, days(30, 31))
    report = run_scan(workspace)
    assert (report.queued, report.tables, report.older_tables) == ({}, 4, 24)
