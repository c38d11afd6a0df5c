"""A database from before causes were stored gets them from its reasons."""

from fairplay.core.settings import Environment, Settings
from fairplay.store.quarantine import read_quarantine
from fairplay.store.workspace import open_workspace
from tests.store.test_upgrade import write_old_database


def test_old_quarantine_rows_get_their_causes(tmp_path, database_url):
    reasons = "seat 1: account is missing", "conflict: already stored", "seat 3 juggles"
    insert = "INSERT INTO quarantine (file, line, reason, quarantined_at) VALUES ('f', 1, '{}', 1)"
    write_old_database(database_url, "0006", map(insert.format, reasons))
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as workspace:
        causes = [row.cause for row in read_quarantine(workspace.db)]
    assert causes == ["missing_field", "conflict", "other"]
