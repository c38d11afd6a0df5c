"""A database from before causes were stored gets them from its reasons."""

from sqlalchemy import select

from fairplay.core.settings import Environment, Settings
from fairplay.store.database import reading
from fairplay.store.quarantine import read_quarantine
from fairplay.store.schema import scans, webhook
from fairplay.store.workspace import open_workspace
from tests.store.test_upgrade import write_old_database


def test_old_quarantine_rows_get_their_causes(tmp_path, database_url):
    reasons = "seat 1: account is missing", "conflict: already stored", "seat 3 juggles"
    insert = "INSERT INTO quarantine (file, line, reason, quarantined_at) VALUES ('f', 1, '{}', 1)"
    write_old_database(database_url, "0006", map(insert.format, reasons))
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as workspace:
        causes = [row.cause for row in read_quarantine(workspace.db)]
    assert causes == ["missing_field", "conflict", "other"]


def test_old_failed_scans_get_their_causes_and_announced_problems_keep_matching(
    tmp_path, database_url
):
    reasons = "it was stopped before it finished", "[Errno 28] No space left on device", "KeyError"
    insert = "INSERT INTO scans (status, started_at, reason) VALUES ('failed', 1, '{}')"
    announced = (
        "INSERT INTO webhook (id, scan, action, problems, problems_at, failures)"
        """ VALUES (1, 0, 0, '["console.health.failed"]', 0, 0)"""
    )
    write_old_database(database_url, "0006", [*map(insert.format, reasons), announced])
    environment = Environment(tmp_path / "home", database_url, Settings())
    with open_workspace(environment) as workspace, reading(workspace.db) as tx:
        causes = tx.scalars(select(scans.c.cause).order_by(scans.c.id)).all()
        assert causes == ["stopped", "disk", "other"]
        assert tx.scalar(select(webhook.c.problems)) == ["health.failed"]
