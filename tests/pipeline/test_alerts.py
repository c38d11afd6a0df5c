import logging
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import func, select

from fairplay.core.errors import SettingsError
from fairplay.core.settings import Environment, changed_settings
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.access.users import add_user
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.health import ProblemKind, read_health
from fairplay.pipeline.alerts import webhook
from fairplay.pipeline.alerts.announcements import announce, begin_announcing
from fairplay.pipeline.alerts.delivery import deliver_due_message
from fairplay.pipeline.alerts.problem_log import ProblemLog
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.scan.stages import run_scan
from fairplay.pipeline.schedule.due_scan import run_due_scan
from fairplay.pipeline.schedule.nights import begin_schedule, take_night
from fairplay.store import scans, schema
from fairplay.store.backups import back_up, restore_backup
from fairplay.store.database import reading, writing
from fairplay.store.outbox import add_message
from fairplay.store.quarantine import remove
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from tests.pipeline.receiver import SECRET, receiving
from tests.support import (
    broken_table,
    import_records,
    json_lines,
    results_table,
    wait_until,
    write_records,
)

ROOT = Path(__file__).parents[2]


def later(**span):
    return datetime.now(UTC) + timedelta(**span)


def changed(workspace, changes):
    return replace(workspace, settings=changed_settings(workspace.settings, changes))


def hooked(workspace, receiver):
    workspace = changed(workspace, {"webhook.url": receiver.url, "webhook.secret": SECRET})
    begin_announcing(workspace)
    return workspace


def post_due_message(workspace, now):
    deliver_due_message(workspace.db, webhook.webhook_destination(workspace.settings.webhook), now)


def watching(workspace, folder):
    folder.mkdir()
    workspace = changed(workspace, {"nightly.folder": str(folder)})
    begin_schedule(workspace.db, workspace.settings, later(days=-1))
    return workspace


def tell(workspace, now):
    announce(workspace, now)
    for _ in range(3):
        post_due_message(workspace, now)


def problems(workspace, **span):
    found = read_health(workspace, later(**span)).problems
    return {problem.kind: problem.told().text for problem in found}


def publish(workspace, **report):
    scan = scans.start_scan(workspace.db, later())
    inputs = ScanInputs(scan, "", 0, workspace.settings.rating).as_json()
    results = {"ratings": [], "flags": [], "notices": [], "report": report}
    scans.publish_scan(workspace.db, scan, **results, inputs=inputs, now=later())


def send(workspace, records, **span):
    deliver_tables(workspace, json_lines(records).encode(), by=OPERATOR, now=later(**span))


def good(count, start=0):
    return [results_table(f"good{start + n}") for n in range(count)]


def bad(count, start=0):
    return [broken_table(f"bad{start + n}") for n in range(count)]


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


def test_a_problem_is_told_at_once_and_its_end_after_a_calm(sqlite_workspace, receiver):
    workspace = changed(hooked(sqlite_workspace, receiver), {"site.language": "ko"})
    publish(workspace)
    tell(workspace, later())
    assert receiver.got == []
    send(workspace, bad(2))
    tell(workspace, later())
    [message] = receiver.of("problems.changed")
    assert "새 기록 2건 중 2건이 격리" in message["text"]
    send(workspace, good(30))
    tell(workspace, later(minutes=9))
    assert len(receiver.got) == 1
    tell(workspace, later(minutes=11))
    assert receiver.got[1]["data"]["problems"] == []


def warn(workspace, account):
    acting = {"by": OPERATOR, "now": later()}
    send(workspace, [results_table(account, [account, "bo"])])
    case = open_case_by_hand(workspace, [account], "a hunch", **acting)
    decide_case(workspace, case, DecisionRequest("warn", "why", accounts=[account]), **acting)


@pytest.mark.slow
def test_a_receiver_that_hangs_holds_up_nothing_and_gets_one_copy(workspace, receiver):
    publish(workspace)
    warn(workspace, "before")
    workspace, released = hooked(workspace, receiver), threading.Event()
    receiver.answer = lambda: released.wait(120) and 200
    warn(workspace, "ann")
    now = later()
    with ThreadPoolExecutor(4) as services:
        list(services.map(lambda _: announce(workspace, now), range(4)))
        posts = [services.submit(post_due_message, workspace, now) for _ in range(4)]
        wait_until(lambda: receiver.got and sum(post.done() for post in posts) >= 3)
        warn(workspace, "cy")
        publish(workspace)
        assert not all(post.done() for post in posts)
        released.set()
    tell(workspace, later(hours=1))
    assert [(each["type"], each["data"]) for each in receiver.got] == [
        ("actions.waiting", {"count": 1, "last_action_id": id}) for id in (2, 3)
    ]


def test_an_answer_is_waited_for_only_so_long(sqlite_workspace, receiver, monkeypatch, caplog):
    monkeypatch.setattr(webhook, "_ANSWER_SECONDS", 0.05)
    workspace, released = hooked(sqlite_workspace, receiver), threading.Event()
    receiver.answer = lambda: released.wait(120) and 200
    tell(workspace, later())
    released.set()
    assert [each.fields["reason"] for each in caplog.records] == ["TimeoutError"]


def test_retries_back_off_and_outlive_a_restore(sqlite_workspace, postgres_url, tmp_path, receiver):
    publish(sqlite_workspace)
    workspace = hooked(sqlite_workspace, receiver)
    warn(workspace, "ann")
    receiver.answer, start = iter([500, 307, 404, 200]).__next__, later()
    counts = []
    for seconds in (0, 4, 5, 64, 65, 364):
        tell(workspace, start + timedelta(seconds=seconds))
        counts.append(len(receiver.got))
    assert counts == [1, 1, 2, 2, 3, 3]
    send(workspace, bad(1))
    assert list(problems(workspace)) == ["many_quarantined", "webhook_failing"]

    back_up(workspace.db, tmp_path / "backup")
    with open_workspace(Environment(tmp_path / "new", postgres_url, workspace.settings)) as new:
        restore_backup(new.db, tmp_path / "backup", tmp_path)
        assert problems(new) == problems(workspace)
        post_due_message(new, start + timedelta(seconds=365))
        assert receiver.got == [receiver.got[0]] * 4
        send(new, good(30), minutes=1)
        assert problems(new) == {}
        tell(new, later(hours=1))
        assert len(receiver.got) == 4


@pytest.mark.slow
def test_a_message_is_given_up_in_the_end_and_the_log_says_so(sqlite_workspace, receiver, caplog):
    workspace, receiver.answer = hooked(sqlite_workspace, receiver), lambda: 503
    announce(workspace, later())
    for day in range(13):
        post_due_message(workspace, later(days=day))
    assert [each.levelname for each in caplog.records] == ["WARNING"] * 10 + ["ERROR"]
    assert "its-password" not in str([vars(each) for each in caplog.records])
    with reading(workspace.db) as tx:
        assert tx.scalar(select(func.count()).select_from(schema.outbox)) == 0
    assert "webhook_failing" in problems(workspace)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("header", "waits"),
    [
        ("3600", timedelta(hours=1)),
        (lambda: format_datetime(later(hours=2), usegmt=True), timedelta(hours=2)),
        ("9" * 5000, timedelta(hours=24)),
        ("Thu, 01 Jan 1970 00:00:00 GMT", timedelta()),
        ("-5", timedelta()),
        ("soon", timedelta()),
    ],
    ids=["seconds", "date", "too long", "past", "negative", "nonsense"],
)
def test_retry_after_holds_back_every_message(sqlite_workspace, receiver, header, waits):
    workspace, now = hooked(sqlite_workspace, receiver), later()
    receiver.answer = iter([429, 200, 200]).__next__
    receiver.headers["retry-after"] = header() if callable(header) else header
    with writing(workspace.db) as tx:
        for _ in range(2):
            add_message(tx, "test", "{}", now)
    post_due_message(workspace, now)
    if waits:
        post_due_message(workspace, now + waits - timedelta(minutes=1))
    assert len(receiver.got) == 1
    for _ in range(2):
        post_due_message(workspace, now + waits + timedelta(minutes=1))
    assert len(receiver.got) == 3


@pytest.mark.slow
def test_a_410_stops_the_webhook_visibly_until_a_restart(sqlite_workspace, receiver, caplog):
    workspace, receiver.answer = hooked(sqlite_workspace, receiver), lambda: 410
    warn(workspace, "ann")
    tell(workspace, later())
    warn(workspace, "cy")
    tell(workspace, later(hours=30))
    assert len(receiver.got) == 1
    assert [(each.levelname, each.msg) for each in caplog.records] == [("ERROR", "webhook gone")]
    assert "410" in problems(workspace)["webhook_gone"]

    workspace, receiver.answer = hooked(workspace, receiver), lambda: 200
    assert "webhook_gone" not in problems(workspace)
    warn(workspace, "dee")
    tell(workspace, later())
    assert receiver.got[-1]["data"] == {"count": 1, "last_action_id": 3}


@pytest.mark.slow
def test_a_chat_gets_the_text_and_fails_without_the_webhook_or_its_secret(
    sqlite_workspace, receiver, caplog
):
    caplog.set_level(logging.DEBUG)
    publish(sqlite_workspace)
    with receiving() as chat:
        url = f"mmost://{urlsplit(chat.url).netloc}/room-password"
        workspace = changed(hooked(sqlite_workspace, receiver), {"chat.urls": [url]})
        destinations = begin_announcing(workspace)
        warn(workspace, "@channel <b>ann</b>")
        chat.answer = iter([500, 500, 500, 200]).__next__
        for minutes in (0, 1, 5, 30):
            assert ("chat_failing" in problems(workspace)) == (minutes == 30)
            announce(workspace, later(minutes=minutes))
            for destination in destinations:
                deliver_due_message(workspace.db, destination, later(minutes=minutes))
    [signed] = receiver.got
    assert [each["text"] for each in chat.unsigned] == [signed["text"]] * 4
    assert "@channel" not in str(chat.unsigned)
    assert problems(workspace) == {}
    logged = [vars(each) for each in caplog.records if each.name != "httpx"]
    assert "chat failed" in str(logged)
    assert "room-password" not in str(logged)


def test_a_wrong_chat_url_is_refused_without_being_quoted(sqlite_workspace, caplog):
    workspace = changed(sqlite_workspace, {"chat.urls": ["nonsense://room-password"]})
    with pytest.raises(SettingsError, match="URL number 1") as refusal:
        begin_announcing(workspace)
    assert "room-password" not in f"{refusal.value} {caplog.text} {workspace.settings}"


def test_the_manual_and_the_example_rules_agree_with_the_metrics(service):
    answer = service.request("analyst", "GET", "/metrics")
    assert answer.headers["content-type"].startswith("text/plain; version=")
    names = {family.name for family in text_string_to_metric_families(answer.text)}
    rules = (ROOT / "config/prometheus-alerts.yml").read_text()
    assert set() < set(re.findall(r"fairplay_\w+", rules)) <= names
    manual = (ROOT / "docs/reference/monitoring.md").read_text("utf-8")
    words = [*ProblemKind, *(name.removeprefix("fairplay_") for name in names)]
    assert [word for word in words if f"`{word}`" not in manual] == []
