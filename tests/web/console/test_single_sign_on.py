import logging
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
import uvicorn
from fastapi.testclient import TestClient
from playwright.sync_api import expect
from sqlalchemy import delete

from fairplay.core.settings import Environment, OidcSettings, Settings
from fairplay.moderation.access import users
from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.sign_ins import sign_in, signed_in_as
from fairplay.moderation.access.sso_users import connect_user, sign_in_with_claims
from fairplay.moderation.access.staff import link_account
from fairplay.moderation.access.tokens import create_token
from fairplay.moderation.cases.casework import comment_on_case, open_case_by_hand
from fairplay.moderation.refusals import ConflictError, ForbiddenError, UnknownActorError
from fairplay.store.backups import back_up, restore_backup
from fairplay.store.case_schema import sign_ins
from fairplay.store.database import writing
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from tests.support import NOW, import_records, results_table
from tests.web.console.harness import PASSWORD
from tests.web.console.identity_provider import CLIENT_SECRET, identity_provider
from tests.web.console.proxy import behind_tls

ACTING = {"by": OPERATOR, "now": NOW}
ADDRESS = "203.0.113.9"
OIDC = OidcSettings(
    issuer="https://id.example",
    client_id="fairplay",
    client_secret="unused",
    redirect_url="https://fairplay.example/console/sso/callback",
    admins=["security"],
    moderators=["support"],
    analysts=["data"],
)


def enter(db, subject="s1", name="mina", groups=("support",), settings=OIDC, **more):
    """Sign in with claims as if the provider had sent them, and return the sign-in's secret."""
    claims = {"sub": subject, "preferred_username": name, "groups": list(groups)} | more
    return sign_in_with_claims(db, settings, claims, NOW)


def who(db, **person):
    return signed_in_as(db, enter(db, **person), NOW)


def test_the_role_follows_the_claim_and_the_name_stays(workspace):
    db = workspace.db
    first = enter(db, groups=["data", "security", "sales"])
    assert signed_in_as(db, first, NOW) == Actor("mina", Role.ADMIN)
    assert who(db, name="renamed", groups=["data"]) == Actor("mina", Role.ANALYST)
    assert signed_in_as(db, first, NOW).role is Role.ANALYST
    with pytest.raises(ForbiddenError, match="no role"):
        enter(db, groups=["sales"])
    assert signed_in_as(db, first, NOW) is None
    assert [(e.action, e.details["role"]) for e in list_audit(workspace, by=OPERATOR).items] == [
        ("sso_user_added", "admin"),
        ("sso_role_set", "analyst"),
    ]


def test_only_an_exact_value_of_the_claim_gives_a_role(sqlite_workspace):
    db, nested = sqlite_workspace.db, OIDC.model_copy(update={"role_claim": "realm_access.roles"})
    for claim in None, "", "not security", ["Security"], {"security": 1}, [["security"]], True:
        with pytest.raises(ForbiddenError, match="no role"):
            enter(db, settings=nested, realm_access={"roles": claim})
    assert users.list_users(db, by=OPERATOR) == []
    assert who(db, settings=nested, realm_access={"roles": "data"}).role is Role.ANALYST


def test_nobody_can_take_a_name_that_is_or_was_in_use(sqlite_workspace):
    db = sqlite_workspace.db
    users.add_user(db, "local", Role.ADMIN, PASSWORD, **ACTING)
    create_token(db, "robot", Role.SERVER, **ACTING)
    link_account(db, "x", "y", by=Actor("former", Role.ADMIN), now=NOW)
    enter(db)
    for name in "local", "LOCAL", "\uff4cocal", " robot ", "former", "mina", "Command Line":
        with pytest.raises(ConflictError, match="already in use"):
            enter(db, "s2", name)
    for name in None, "", 7, "line\nbreak", "x" * 101, "command line":
        with pytest.raises(ForbiddenError, match="no usable name"):
            enter(db, "s2", name)
    with pytest.raises(ConflictError, match="already in use"):
        enter(db, settings=OIDC.model_copy(update={"issuer": "https://other.example"}))


@pytest.mark.parametrize("keep_out", [users.disable_user, users.remove_user])
def test_a_disabled_or_removed_person_stays_out_under_any_name(sqlite_workspace, keep_out):
    db = sqlite_workspace.db
    secret = enter(db)
    keep_out(db, "mina", **ACTING)
    with pytest.raises(ForbiddenError, match="disabled"):
        enter(db, name="renamed")
    users.enable_user(db, "mina", **ACTING)
    assert (signed_in_as(db, secret, NOW), who(db).name) == (None, "mina")


def test_a_connected_user_keeps_the_name_and_loses_the_password(sqlite_workspace):
    db = sqlite_workspace.db
    users.add_user(db, "jun", Role.ADMIN, PASSWORD, **ACTING)
    connect_user(db, OIDC, "jun", "s1", **ACTING)
    assert who(db) == Actor("jun", Role.MODERATOR)
    with pytest.raises(UnknownActorError):
        sign_in(db, "jun", PASSWORD, "", NOW)
    with pytest.raises(ConflictError, match="uses single sign-on"):
        users.set_password(db, "jun", PASSWORD, **ACTING)
    with pytest.raises(ConflictError, match="already signs in as jun"):
        connect_user(db, OIDC, "other", "s1", **ACTING)


@pytest.mark.slow
@pytest.mark.parametrize("has_journal", [True, False])
def test_a_restore_lets_no_disabled_person_back_in(sqlite_workspace, tmp_path, has_journal):
    db, file = sqlite_workspace.db, tmp_path / "backup.db"
    enter(db, "s1", "early")
    enter(db, "s2", "stays")
    back_up(db, file)
    enter(db, "s3", "late")
    for name in "early", "late":
        users.disable_user(db, name, **ACTING)
    if not has_journal:
        (sqlite_workspace.home / "journal.jsonl").unlink()
    with open_workspace(Environment(tmp_path / "new", None, Settings())) as new:
        restore_backup(new.db, file, new.home)
        for subject in ("s1", "s3") if has_journal else ("s1", "s2"):
            with pytest.raises(ForbiddenError, match="disabled"):
                enter(new.db, subject, "renamed")
        assert not has_journal or who(new.db, subject="s2").name == "stays"


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with identity_provider("http://localhost", tmp_path_factory.mktemp("provider")) as running:
        running.knows("s1", "mina", ["support"])
        yield running


def app_with(workspace, oidc):
    return create_app(replace(workspace, settings=Settings(oidc=oidc)))


def visitor(workspace, oidc):
    return TestClient(app_with(workspace, oidc), "http://localhost", follow_redirects=False)


def visit_provider(client, subject="s1", then="", **changes) -> str:
    """Sign in at the provider, and return the address to which it sends the browser back."""
    address = httpx.URL(client.get("/console/sso", params={"then": then}).headers["location"])
    with httpx.Client(base_url=address.join("/"), trust_env=False) as browser:
        form = browser.get(address.copy_merge_params(changes)).headers["location"]
        resume = browser.get(form, params={"subject": subject}).headers["location"]
        return browser.get(resume).headers["location"]


@pytest.mark.slow
def test_an_answer_counts_once_and_only_in_the_browser_that_asked(provider, sqlite_workspace):
    client = visitor(sqlite_workspace, provider.settings)
    answer = visit_provider(client, then="//elsewhere.example/console/")
    flow = {"fairplay_sso": client.cookies["fairplay_sso"]}
    other = TestClient(client.app, "http://localhost", follow_redirects=False)
    assert other.get(answer).status_code == 401
    other.get("/console/sso")
    assert other.get(answer).status_code == 401
    assert client.get(answer).headers["location"] == "/console/"
    assert "identity provider manages" in client.get("/console/password").text
    assert client.get(answer).status_code == 401
    assert (
        "invalid_grant" in TestClient(client.app, "http://localhost", cookies=flow).get(answer).text
    )

    for change in {"nonce": "another"}, {"code_challenge": "A" * 43}:
        assert "Single sign-on failed" in other.get(visit_provider(other, **change)).text
    assert "you cancelled" in other.get(visit_provider(other, subject="")).text
    assert "no role" in other.get(visit_provider(other, subject="stranger")).text
    assert other.get("/console/").status_code == 303


@pytest.mark.slow
def test_wrong_settings_are_named_without_the_secret(provider, sqlite_workspace, caplog):
    caplog.set_level(logging.INFO)
    wrong = provider.settings.model_copy(update={"client_secret": "hunter2"})
    client = visitor(sqlite_workspace, wrong)
    page = client.get(visit_provider(client))
    assert (page.status_code, "invalid_client" in page.text) == (503, True)
    told = page.text + str([vars(record) for record in caplog.records])
    assert "single sign-on failed" in told and "hunter2" not in told
    wrong = provider.settings.model_copy(update={"issuer": f"{provider.settings.issuer}/"})
    assert "mismatching_issuer" in visitor(sqlite_workspace, wrong).get("/console/sso").text


def test_a_provider_that_never_answers_gives_a_clear_page(sqlite_workspace, monkeypatch):
    monkeypatch.setattr("fairplay.web.console.provider._TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        issuer = f"http://127.0.0.1:{silent.getsockname()[1]}"
        client = visitor(sqlite_workspace, OIDC.model_copy(update={"issuer": issuer}))
        page = client.get("/console/sso", params={"then": "/console/week"})
    assert (page.status_code, "cannot be reached" in page.text) == (503, True)
    assert 'name="then" value="/console/week"' in page.text


@contextmanager
def served_behind_tls(workspace, folder):
    """Serve the console behind nginx, with a provider of its own. Give its origin and that."""
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        behind_tls(f"http://127.0.0.1:{listener.getsockname()[1]}", folder) as origin,
        identity_provider(origin, folder) as provider,
    ):
        config = uvicorn.Config(app_with(workspace, provider.settings), log_config=None)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield origin, provider
        finally:
            server.should_exit = True
            thread.join()


def test_a_person_works_in_chromium_through_a_real_provider(browser, sqlite_workspace, tmp_path):
    workspace, seats = sqlite_workspace, [{"account": "ann", "ip": ADDRESS}, "bo", "mine"]
    import_records(workspace, [results_table("t1", seats)])
    case, own = (open_case_by_hand(workspace, [a], "A hunch.", **ACTING) for a in ("ann", "mine"))
    comment_on_case(workspace, case, "Look at this.", **ACTING)
    link_account(workspace.db, "미나", "mine", **ACTING)
    with (
        served_behind_tls(workspace, tmp_path) as (origin, provider),
        browser.new_context(base_url=origin, ignore_https_errors=True) as context,
    ):
        provider.knows("s1", "미나", ["security"])
        page, faults = context.new_page(), []
        page.set_default_timeout(120_000)
        page.on(
            "console", lambda said: "Content Security" in said.text and faults.append(said.text)
        )
        page.goto("/console/table?id=t1")
        page.get_by_role("link", name="Use single sign-on").click()
        page.get_by_label("Subject").fill("s1")
        page.keyboard.press("Enter")
        page.wait_for_url("**/console/table?id=t1")
        assert ADDRESS in page.content()
        [cookie] = context.cookies(origin)
        assert (cookie["name"], cookie["secure"], cookie["httpOnly"]) == ("__Host-fairplay", 1, 1)
        assert page.goto(f"/console/cases/{own}").status == 404

        # The sign-in ends while a comment is typed, and the provider changes the role meanwhile.
        page.goto(f"/console/cases/{case}")
        comment = page.locator("form[action$=comments]")
        comment.locator("textarea").fill("Half a thought")
        with writing(workspace.db) as tx:
            tx.execute(delete(sign_ins))
        provider.knows("s1", "renamed", ["support"])
        comment.get_by_role("button").click()
        page.get_by_role("link", name="Use single sign-on").click()
        page.wait_for_url(f"**/console/cases/{case}")
        expect(comment.locator("textarea")).to_have_value("Half a thought", timeout=120_000)
        with page.expect_navigation():
            comment.get_by_role("button").click()
        last = list_audit(workspace, by=OPERATOR).items[-1]
        assert (last.actor, last.reason) == ("미나", "Half a thought")
        page.goto("/console/table?id=t1")
        assert "미나 (" in page.content() and ADDRESS not in page.content()

        page.get_by_role("button", name="Sign out").click()
        provider.process.terminate()
        provider.process.wait()
        page.get_by_role("link", name="Use single sign-on").click()
        assert "cannot be reached" in page.get_by_role("alert").inner_text()
        assert CLIENT_SECRET not in page.content() and faults == []
