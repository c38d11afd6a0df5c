"""The index of look-alike names covers the accounts that were stored before it existed."""

from fairplay.core.settings import Environment, Settings
from fairplay.store.workspace import open_workspace
from tests.store.test_upgrade import write_old_database
from tests.support import import_records, results_table


def test_an_upgraded_database_knows_its_names(tmp_path, database_url):
    stored = (
        "INSERT INTO tables (id, table_id, game, rated, ended_at, digest, ante, rounds,"
        " imported_at) VALUES (1, 't1', 'Go', TRUE, 1, 'd', 0, 0, 2)",
        "INSERT INTO seats (table_row, seat, account, rank)"
        " VALUES (1, 0, 'Bo and Ann', 1), (1, 1, 'Straße', 2)",
    )
    write_old_database(database_url, "0006", stored)
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as workspace:
        report = import_records(workspace, [results_table("t2", ["ann/bo", "STRASSE"], game="go")])
    earlier = [each.reason.split("'")[1] for each in report.summary.warnings]
    assert earlier == ["Bo and Ann", "Straße", "Go"]
