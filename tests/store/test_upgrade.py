import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.views.findings import list_ratings
from fairplay.records.urls import read_url
from fairplay.store.workspace import open_workspace
from tests.support import NOW

_ONE_SCANNED_TABLE = (
    "INSERT INTO tables (id, table_id, game, rated, ended_at, digest, ante, rounds, imported_at)"
    " VALUES (1, 't1', 'go', TRUE, 1, 'd', 0, 0, 2)",
    "INSERT INTO seats (table_row, seat, account, rank) VALUES (1, 0, 'ann', 1), (1, 1, 'bo', 2)",
    "INSERT INTO scans (status, started_at, finished_at, report) VALUES ('done', 3, 4, '{}')",
    "INSERT INTO ratings VALUES (1, 0, 'go', 'ann', 1530, 1), (1, 1, 'go', 'bo', 1470, 1)",
    "INSERT INTO flags VALUES (1, 0, 'boosting', 1, FALSE, '[\"cy\", \"dee\"]', 'null')",
    "UPDATE site SET published_scan = 1",
)


def write_old_database(database_url, revision, statements):
    config = Config()
    config.set_main_option("script_location", "fairplay.store:migrations")
    with create_engine(read_url(database_url, "url"), poolclass=NullPool).begin() as tx:
        config.attributes["connection"] = tx
        command.upgrade(config, revision)
        for statement in statements:
            tx.exec_driver_sql(statement)


@pytest.mark.slow
def test_a_source_that_failed_before_the_upgrade_is_a_problem(tmp_path, database_url):
    night = (
        """UPDATE scans SET report = '{"imported": {"failures": ["one", "two"]}}' """,
        "INSERT INTO nights VALUES ('2026-05-30', NULL), ('2026-05-31', 1)",
    )
    write_old_database(database_url, "0002", (_ONE_SCANNED_TABLE[2], *night))
    settings = Settings.model_validate({"nightly": {"folder": "drop"}})
    with open_workspace(Environment(tmp_path / "home", database_url, settings)) as workspace:
        problem = read_health(workspace, NOW).problems[0]
    assert (problem.kind, problem.said["values"]) == ("source_failed", {"count": 2})


@pytest.mark.slow
def test_a_database_of_the_first_schema_is_upgraded_and_takes_decisions(tmp_path, database_url):
    write_old_database(database_url, "0001", _ONE_SCANNED_TABLE)
    with open_workspace(Environment(tmp_path / "home", database_url, Settings())) as workspace:
        case = open_case_by_hand(workspace, ["ann"], "a hunch", by=OPERATOR, now=NOW)
        decide_case(
            workspace, case, DecisionRequest("reset", "why", primary="ann"), by=OPERATOR, now=NOW
        )
        assert [row.rating for row in list_ratings(workspace, by=OPERATOR).items] == [1500, 1470]
