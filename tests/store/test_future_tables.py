"""Tables that claim to end in the future."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from fairplay.core.settings import Environment
from fairplay.core.settings_loading import load_settings
from fairplay.moderation.access import users
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.cases import casework, reports
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.importing.importer import import_sql
from fairplay.pipeline.scan.stages import run_scan
from fairplay.records.sql.source import SqlSource
from fairplay.records.urls import read_url
from fairplay.store.quarantine import read_quarantine
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from tests.support import import_records, json_lines, played_table, results_table, store_long_ago
from tests.web.console.harness import PASSWORD


def ahead(table_id: str, hours: int):
    return results_table(table_id, ended_at=str(datetime.now(UTC) + timedelta(hours=hours)))


def test_files_requests_and_databases_all_set_them_aside(workspace, tmp_path):
    for _ in range(2):
        report = import_records(
            workspace,
            [ahead("near", 23), results_table("file", ended_at="2962-03-01")],
            replace=True,
        )
        assert (report.records, report.quarantined) == (2, 1)
    body = json_lines([ahead("sent", 25)]).encode()
    assert deliver_tables(workspace, body, by=OPERATOR, now=datetime.now(UTC)).quarantined == 1
    with closing(sqlite3.connect(tmp_path / "site.db")) as site:
        site.executescript(
            "CREATE TABLE seats (table_id, ended_at, account, rank);"
            "INSERT INTO seats VALUES ('sql', '9999-12-31', 'a', 1), ('sql', '9999-12-31', 'b', 2)"
        )
    url = read_url(f"sqlite:///{tmp_path / 'site.db'}", "--sql")
    assert import_sql(workspace, SqlSource(url, "SELECT * FROM seats", None)).quarantined == 1
    found = [(each.table_id, each.cause) for each in read_quarantine(workspace.db)]
    assert found == [("file", "future"), ("sent", "future"), ("sql", "future")]
    assert import_records(workspace, [results_table("file")]).released == 1


@pytest.mark.slow
def test_one_that_is_stored_breaks_no_page_or_command_and_defeats_no_reset(fairplay):
    fairplay.configure('site.time_zone = "Asia/Seoul"\nnightly.enabled = false')
    settings = load_settings(Path(fairplay.env["FAIRPLAY_CONFIG"]))
    last = dict.fromkeys(("started_at", "ended_at"), "9999-12-31T23:59:59Z")
    farm = [results_table(f"t{n}", ["ann", f"alt{n % 3}"], **last) for n in range(30)]
    with open_workspace(Environment(fairplay.home, None, settings)) as workspace:
        store_long_ago(workspace, [*farm, played_table("far", **last)])
        assert import_records(workspace, farm).unchanged == len(farm)
        run_scan(workspace)
        db = workspace.db
        acting = {"by": OPERATOR, "now": datetime.now(UTC)}
        reports.file_report(workspace, "cy", ["ann", "bo"], "other", "far", 7, "odd", **acting)
        case = casework.open_case_by_hand(workspace, ["ann", "bo"], "Hm.", tables=["far"], **acting)
        users.add_user(db, "mina", Role.ADMIN, PASSWORD, **acting)
        cookies = {"fairplay": sign_in(db, "mina", PASSWORD, "", acting["now"])}
        token = {"Authorization": f"Bearer {create_token(db, 'ours', Role.ADMIN, **acting)}"}
        both = ["cases/1", f"cases/{case}", f"cases/{case}/export", "reports", "week", "audit"]
        pages = ["", "account?id=ann", "table?id=far&move=7", "table?id=t1", "leaderboard"]
        routes = ["tables/far", "accounts/ann", "rating-history/ann", "flags", "cases", "actions"]
        paths = [f"/console/{p}" for p in both + pages] + [f"/api/v1/{p}" for p in both + routes]
        with TestClient(create_app(workspace), "http://localhost", cookies=cookies) as client:
            for decided in False, True:
                if decided:
                    reset = DecisionRequest("reset", "Boosted.", accounts=["ann"], primary="ann")
                    decide_case(workspace, case, reset, **acting)
                for path in paths:
                    assert client.get(path, headers=token).status_code == 200, path
            actions = client.get("/api/v1/actions", headers=token).json()["items"]
    assert 1500 in [each.get("rating") for each in actions]
    assert "9999-12-31" in fairplay("replay", "--table", "far").stdout
