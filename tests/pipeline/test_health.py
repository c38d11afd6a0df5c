"""Which problems the service finds in itself, and where it shows them."""

import logging
import re
from datetime import timedelta
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import select

from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.access.users import add_user
from fairplay.moderation.operations.health import ProblemKind
from fairplay.pipeline.alerts.problem_log import ProblemLog
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.scan.stages import run_scan
from fairplay.pipeline.schedule.due_scan import run_due_scan
from fairplay.pipeline.schedule.nights import begin_schedule, take_night
from fairplay.store import scans, schema
from fairplay.store.database import reading, writing
from fairplay.store.quarantine import remove
from fairplay.web.app import create_app
from tests.pipeline.alerting import (
    bad,
    changed,
    good,
    hooked,
    later,
    problems,
    publish,
    send,
    tell,
)
from tests.support import (
    broken_table,
    import_records,
    json_lines,
    results_table,
    write_records,
)

ROOT = Path(__file__).parents[2]


def watching(workspace, folder):
    folder.mkdir()
    workspace = changed(workspace, {"nightly.folder": str(folder)})
    begin_schedule(workspace.db, workspace.settings, later(days=-1))
    return workspace


def samples(text):
    return {
        (sample.name.removeprefix("fairplay_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }


@pytest.mark.slow
def test_a_night_that_read_nothing_is_reported_everywhere(workspace, tmp_path, receiver, caplog):
    caplog.set_level(logging.INFO, "fairplay")
    folder = tmp_path / "private-drop"
    workspace = hooked(watching(workspace, folder), receiver)
    write_records(folder / "private.jsonl", [broken_table(f"private{n}") for n in range(3)])
    (folder / "private.gz").write_bytes(b"\x1f\x8b\x08")
    run_due_scan(workspace, later())
    log = ProblemLog(workspace)
    for _ in range(2):
        log.look(later())
        tell(workspace, later())

    add_user(workspace.db, "mina", Role.ANALYST, "a long password", by=OPERATOR, now=later())
    cookies = {"fairplay": sign_in(workspace.db, "mina", "a long password", "", later())}
    token = create_token(workspace.db, "prometheus", Role.ANALYST, by=OPERATOR, now=later())
    client = TestClient(create_app(workspace), "http://localhost", cookies=cookies)
    health = client.get("/healthz")
    told = health.json()["problems"]
    assert (health.status_code, client.head("/healthz").status_code) == (200, 200)
    assert (health.json()["stale"], health.json()["last_scan_failed"]) == (False, False)
    levels = [("source_failed", "error"), ("many_quarantined", "warning")]
    assert [(each["kind"], each["level"]) for each in told] == levels
    assert "3 of the last 3" in told[1]["text"]

    for page in ("/console/", "/console/scans"):
        banners = re.findall(r'"banner (\w+)">\s*(.+)', client.get(page).text.partition("<h1")[0])
        assert banners == [("bad", told[0]["text"]), ("warn", told[1]["text"])]

    lines = [(each.msg, each.levelname.lower(), each.fields) for each in caplog.records]
    assert [(x["kind"], level) for event, level, x in lines if event == "problem"] == levels
    assert [level for event, level, _ in lines if event == "scan done"] == ["error"]

    metrics = client.get("/api/v1/metrics", headers={"Authorization": f"Bearer {token}"})
    values = samples(metrics.text)
    assert {key[1:] for key, value in values.items() if key[0] == "problem" and value} == {*levels}
    assert values["recent_records", "night", "quarantined"] == values["quarantined_records",] == 3
    assert ("last_table_timestamp_seconds",) not in values

    [night] = receiver.got
    assert (night["type"], night["data"]["problems"]) == ("night.ended", told)
    assert all(each["text"] in night["text"] for each in told)
    assert "private" not in health.text + metrics.text + str(night)

    run_scan(workspace)  # It reads no source, so it proves nothing of them.
    assert list(problems(workspace)) == ["source_failed", "many_quarantined"]
    (folder / "private.gz").unlink()
    write_records(folder / "private.jsonl", [results_table(f"private{n}") for n in range(3)])
    run_due_scan(workspace, later(days=1))
    log.look(later(days=1))
    tell(workspace, later(days=1))
    assert list(problems(workspace, days=1)) == receiver.got[1]["data"]["problems"] == []
    assert [each.msg for each in caplog.records].count("problem ended") == 2


def test_a_night_that_fails_or_is_killed_is_told(sqlite_workspace, tmp_path, receiver):
    workspace = hooked(watching(sqlite_workspace, tmp_path / "drop"), receiver)
    (tmp_path / "drop").rmdir()
    (workspace.home / "cache").write_text("in the way")
    with pytest.raises(NotADirectoryError):
        run_due_scan(workspace, later())
    tell(workspace, later())
    [night] = receiver.got
    kinds = [each["kind"] for each in night["data"]["problems"]]
    assert kinds == ["scan_failed", "source_failed", "never_scanned"]
    assert (night["data"]["status"], str(tmp_path) in str(night)) == ("failed", False)

    with writing(workspace.db) as tx:
        take_night(tx, later(days=1).date(), scans.begin_scan(tx, later()))
    publish(workspace)  # It finds the night's scan abandoned.
    tell(workspace, later())
    [problem] = receiver.got[1]["data"]["problems"]
    assert "before it had read its sources" in problem["text"]


def test_time_alone_makes_a_scan_stale_and_a_site_silent(workspace):
    assert list(problems(workspace, days=9)) == ["never_scanned"]
    publish(workspace, example="\0")
    assert problems(workspace, hours=35) == {}
    assert list(problems(workspace, hours=37)) == ["scan_stale", "no_new_tables"]
    send(workspace, good(1), hours=2)
    send(workspace, good(1), hours=36)  # The same again is nothing new.
    assert list(problems(workspace, hours=37)) == ["scan_stale"]
    assert "no_new_tables" in problems(workspace, hours=39)
    quiet = changed(workspace, {"service.no_tables_after_hours": 0})
    assert list(problems(quiet, hours=39)) == ["scan_stale"]


def test_a_failed_detector_is_a_problem_that_does_not_name_it(workspace):
    publish(workspace, detector_errors={"private_rule": "KeyError", "other": "OSError"})
    [(kind, text)] = problems(workspace).items()
    assert (kind, ": 2." in text, "private" in text) == ("detector_failed", True, False)
    publish(workspace, detector_errors={})
    assert problems(workspace) == {}


def test_good_records_elsewhere_or_earlier_hide_no_bad_ones(workspace):
    publish(workspace)
    send(workspace, good(400), hours=-5)
    send(workspace, bad(19), minutes=-2)
    assert problems(workspace) == {}
    send(workspace, bad(1, 19))
    import_records(workspace, [*good(300, 400), *bad(30, 20)])
    [text] = problems(workspace).values()
    assert "game server are in quarantine: 20 of the last 20." in text
    assert "many_quarantined" not in problems(workspace, hours=37)

    with writing(workspace.db) as tx:
        remove(tx, tx.scalars(select(schema.quarantine.c.id).order_by("id").limit(20)).all())
    assert problems(workspace) == {}
    import_records(workspace, [*good(300, 400), *bad(32, 20)])  # The file has grown.
    assert (
        "by command are in quarantine: 2 of the last 2." in problems(workspace)["many_quarantined"]
    )


def test_counts_are_kept_by_the_minute_and_not_for_good(sqlite_workspace):
    now = later()
    for at, table in zip([now - timedelta(2), now, now, now], good(4), strict=True):
        deliver_tables(sqlite_workspace, json_lines([table]).encode(), by=OPERATOR, now=at)
    with reading(sqlite_workspace.db) as tx:
        assert tx.scalars(select(schema.influxes.c.stored)).all() == [3]


def test_the_manual_and_the_example_rules_agree_with_the_metrics(service):
    answer = service.request("analyst", "GET", "/metrics")
    assert answer.headers["content-type"].startswith("text/plain; version=")
    names = {family.name for family in text_string_to_metric_families(answer.text)}
    rules = (ROOT / "config/prometheus-alerts.yml").read_text()
    assert set() < set(re.findall(r"fairplay_\w+", rules)) <= names
    manual = (ROOT / "docs/reference/monitoring.md").read_text("utf-8")
    words = [*ProblemKind, *(name.removeprefix("fairplay_") for name in names)]
    assert [word for word in words if f"`{word}`" not in manual] == []
