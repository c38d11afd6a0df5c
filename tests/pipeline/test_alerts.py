"""How messages reach a webhook or a chat, and what happens when they do not."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email.utils import format_datetime
from urllib.parse import urlsplit

import pytest
from sqlalchemy import func, select

from fairplay.core.errors import SettingsError
from fairplay.core.settings import Environment
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.pipeline.alerts import webhook
from fairplay.pipeline.alerts.announcements import announce, begin_announcing
from fairplay.pipeline.alerts.delivery import deliver_due_message
from fairplay.store import schema
from fairplay.store.backups import back_up, restore_backup
from fairplay.store.database import reading, writing
from fairplay.store.outbox import add_message
from fairplay.store.workspace import open_workspace
from tests.pipeline.alerting import (
    bad,
    changed,
    good,
    hooked,
    later,
    post_due_message,
    problems,
    publish,
    send,
    tell,
)
from tests.pipeline.receiver import receiving
from tests.support import (
    results_table,
    wait_until,
)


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
