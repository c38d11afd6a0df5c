"""The reports and inputs of scans that earlier releases stored are converted to today's fields."""

import json

from fairplay.core.settings import Environment, Settings
from fairplay.pipeline.scan.report import report_of
from fairplay.store.database import reading
from fairplay.store.scan_inputs import published_inputs
from fairplay.store.scans import latest_scan
from fairplay.store.workspace import open_workspace
from tests.store.test_upgrade import write_old_database

OLD_REPORT = {
    **{"tables": 9, "accounts": 4, "without_moves": 0, "notices": 0, "queued": {}, "leads": 0},
    **{"model": "m", "files": "1-ab", "failed_detectors": ["walkovers"]},
    "bar": {"score": 8.5, "pairs_tested": 6, "mean_weight": 2.0},
    "imported": {"stored": 9, "unchanged": 0, "quarantined": 0, "failures": []},
}
OLD_INPUTS = {"files": "1-ab", "last_row": 9, "rating": {"start": 1200}}


def test_an_old_scan_is_read_with_todays_fields(tmp_path, database_url):
    statements = [
        "INSERT INTO scans (status, started_at, finished_at, report, basis) VALUES"
        f" ('done', 3, 4, '{json.dumps(OLD_REPORT)}', '{json.dumps(OLD_INPUTS)}')",
        "UPDATE site SET published_scan = 1",
    ]
    write_old_database(database_url, "0003", statements)
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as workspace:
        scan = latest_scan(workspace.db)
        with reading(workspace.db) as tx:
            inputs = published_inputs(tx)
    report = report_of(scan)
    assert (report.threshold.score, report.imported.stored, report.rounds) == (8.5, 9, 0)
    assert list(report.detector_errors) == ["walkovers"]
    assert not {"bar", "failed_detectors"} & set(scan.report)
    assert (inputs.last_row, inputs.learned_row, inputs.rating.start) == (9, 0, 1200)
