from datetime import UTC, datetime, timedelta

from fastapi.testclient import TestClient

from fairplay.moderation.access import token_uses
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.tokens import create_token, list_tokens
from fairplay.store.database import writing
from fairplay.web.app import create_app


def read_with(client, token):
    return client.get("/api/v1/ratings", headers={"Authorization": f"Bearer {token.strip()}"})


def test_a_token_works_until_its_end(fairplay, sqlite_workspace):
    fairplay.env["FAIRPLAY_SITE_TIME_ZONE"] = "Asia/Seoul"
    create = "token", "create", "kim", "--role", "analyst", "--until"
    live = fairplay(*create, "2099-01-01").stdout
    assert "in the future" in fairplay(*create, "2020-01-01", status=1).stderr
    assert "--until" in fairplay(*create, "soon", status=2).stderr
    [listed] = fairplay.json("token", "list")
    assert (listed["expires_at"], listed["last_used_at"]) == ("2098-12-31T15:00:00+00:00", None)
    now, db = datetime.now(UTC), sqlite_workspace.db
    ended = create_token(db, "jo", Role.ANALYST, now, by=OPERATOR, now=now - timedelta(days=1))
    client = TestClient(create_app(sqlite_workspace))
    assert read_with(client, live).status_code == 200
    refusal = read_with(client, ended).json()
    assert (refusal["status"], refusal["code"]) == (401, "token_expired")


def test_a_use_waits_for_no_writer_and_is_saved_later(workspace, monkeypatch):
    monkeypatch.setattr(token_uses, "_WAIT_SECONDS", 0.01)
    db, began = workspace.db, datetime.now(UTC)
    used, _ = (create_token(db, name, Role.ANALYST, by=OPERATOR, now=began) for name in "ab")
    client = TestClient(create_app(workspace))
    with writing(db):
        assert read_with(client, used).status_code == 200
        client.app.state.token_uses.save()
    assert [token.last_used_at for token in list_tokens(db, by=OPERATOR)] == [None, None]
    client.app.state.token_uses.save()
    first, second = list_tokens(db, by=OPERATOR)
    assert first.last_used_at >= began and second.last_used_at is None


def test_a_token_that_ends_with_the_calendar_is_listed(fairplay):
    fairplay.env["FAIRPLAY_SITE_TIME_ZONE"] = "Asia/Seoul"
    fairplay("token", "create", "kim", "--role", "analyst", "--until", "9999-12-31T23:00:00Z")
    assert "9999-12-31T23:00:00+00:00" in fairplay("token", "list").stdout
