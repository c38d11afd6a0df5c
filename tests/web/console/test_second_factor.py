import re
from datetime import timedelta
from itertools import count

import pyotp
import pytest
from fastapi.testclient import TestClient

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access import second_factors, users
from fairplay.moderation.access.audit import list_audit
from fairplay.moderation.access.roles import OPERATOR, Actor, Permission, Role
from fairplay.moderation.access.second_factors import allow_enrolment, enrol, finish_sign_in
from fairplay.moderation.access.sign_ins import sign_in, signed_in_as
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.refusals import (
    ConflictError,
    ForbiddenError,
    InvalidError,
    TooManyError,
    UnknownActorError,
)
from fairplay.store.backups import back_up, restore_backup
from fairplay.store.workspace import open_workspace
from fairplay.web.app import create_app
from fairplay.web.console.app import ROUTERS
from tests.support import NOW, broken_table, import_records, played_table
from tests.web.console.harness import PASSWORD, now, submit

ACTING = {"by": OPERATOR, "now": NOW}
ROOT = Actor("root", Role.ADMIN)
SECRET = "A" * 32
APP = pyotp.TOTP(SECRET)
STEP, LATER = timedelta(seconds=30), NOW + timedelta(hours=1)
RAW = {"ip": "203.0.113.9", "device": "raw-device", "identity": "raw-identity"}


@pytest.fixture
def db(sqlite_workspace):
    users.add_user(sqlite_workspace.db, "root", Role.ADMIN, PASSWORD, **ACTING)
    return sqlite_workspace.db


def enrolled(db) -> list[str]:
    """Give root a second factor, and return the recovery codes."""
    return enrol(db, allow_enrolment(db, "root", **ACTING), SECRET, APP.at(NOW), by=ROOT, now=NOW)[
        1
    ]


def enter(db, code, at=LATER, client="here"):
    waiting = sign_in(db, "root", PASSWORD, client, at)
    assert signed_in_as(db, waiting, at) is None
    return finish_sign_in(db, waiting, code, client, at)


def test_a_password_alone_cannot_set_up_a_second_factor(db):
    def attempt(enrolment_code, at=NOW, code=None):
        return enrol(db, enrolment_code, SECRET, code or APP.at(at), by=ROOT, now=at)

    thief = sign_in(db, "root", PASSWORD, "", NOW)
    assert not signed_in_as(db, thief, NOW).may(Permission.READ_ADDRESSES)
    with pytest.raises(ForbiddenError, match="enrolment code"):
        attempt("")
    replaced, issued = (allow_enrolment(db, "root", **ACTING) for _ in range(2))
    for wrong, at in ("", NOW), (replaced, NOW), (issued, NOW + timedelta(hours=24)):
        with pytest.raises(ForbiddenError, match="enrolment code"):
            attempt(wrong, at)
    with pytest.raises(InvalidError):
        attempt(issued, code=APP.at(LATER))
    secret, _ = attempt(f" {issued.upper()} ")
    assert signed_in_as(db, secret, NOW).may(Permission.READ_ADDRESSES)
    assert signed_in_as(db, thief, NOW) is None
    with pytest.raises(ConflictError):
        attempt(issued)


def test_every_code_works_once(workspace):
    db = workspace.db
    users.add_user(db, "root", Role.ADMIN, PASSWORD, **ACTING)
    recovery_codes, clients = enrolled(db), map(str, count())
    for code, at, works in (
        (APP.at(NOW), NOW, False),  # The enrolment used this one.
        (APP.at(LATER - 2 * STEP), LATER, False),
        (APP.at(LATER + 2 * STEP), LATER, False),
        (APP.at(LATER), LATER + STEP, True),
        (APP.at(LATER), LATER + STEP, False),
        (APP.at(LATER - STEP), LATER, False),
        (APP.at(LATER + STEP), LATER, True),
        (APP.at(NOW + 9 * STEP), NOW + 9 * STEP, True),  # The server's clock was set back.
        (recovery_codes[0], LATER, True),
        (recovery_codes[0], LATER, False),
        ("", LATER, False),
        ("비밀\0", LATER, False),
    ):
        if works:
            assert signed_in_as(db, enter(db, code, at, next(clients)), at) == ROOT
        else:
            with pytest.raises(UnknownActorError, match="code is wrong"):
                enter(db, code, at, next(clients))
    assert users.describe_self(db, by=ROOT).recovery_codes == 9


def test_wrong_codes_are_slowed_and_then_lock_the_apps_codes(db, sqlite_workspace):
    recovery_codes, day = enrolled(db), LATER + timedelta(days=1)
    for _ in range(5):  # Each attempt begins with the right password, which forgives nothing.
        with pytest.raises(UnknownActorError):
            enter(db, "000000")
    with pytest.raises(TooManyError):
        enter(db, APP.at(LATER))
    for client in "abcd":
        with pytest.raises(UnknownActorError):
            enter(db, "000000", day, client)
    for code in "000000", APP.at(day):
        with pytest.raises(ForbiddenError, match="locked"):
            enter(db, code, day)
    assert list_audit(sqlite_workspace, by=OPERATOR).items[-1].action == "codes_locked"
    assert enter(db, recovery_codes[0], day) and enter(db, APP.at(day), day)


def test_a_new_password_keeps_the_factor_and_ends_a_sign_in_that_awaits_a_code(db):
    enrolled(db)
    waiting = sign_in(db, "root", PASSWORD, "", LATER)
    users.set_password(db, "root", PASSWORD, **ACTING)
    with pytest.raises(UnknownActorError, match="expired"):
        finish_sign_in(db, waiting, APP.at(LATER), "", LATER)
    assert enter(db, APP.at(LATER))


def test_new_recovery_codes_end_the_old_ones_and_the_other_sign_ins(db):
    old = enrolled(db)
    other = enter(db, old[0])
    _, new = second_factors.renew_recovery_codes(db, APP.at(LATER), "", by=ROOT, now=LATER)
    assert signed_in_as(db, other, LATER) is None and enter(db, new[0])
    with pytest.raises(UnknownActorError):
        enter(db, old[1])


def test_the_commands_allow_and_reset_a_second_factor(db, fairplay):
    issued = fairplay("user", "enrol", "root").stdout
    secret, _ = enrol(db, issued, SECRET, APP.now(), by=ROOT, now=now())
    assert fairplay.json("user", "list")[0]["second_factor"] is True
    assert "reset-second-factor" in fairplay("user", "enrol", "root", status=1).stderr
    assert fairplay("user", "reset-second-factor", "root").stdout not in ("", issued)
    assert signed_in_as(db, secret, now()) is None
    assert signed_in_as(db, sign_in(db, "root", PASSWORD, "", now()), now()).password_only
    fairplay("user", "disable", "root")
    with pytest.raises(ForbiddenError, match="disabled"):
        sign_in(db, "root", PASSWORD, "", now())
    fairplay("user", "enable", "root")
    assert sign_in(db, "root", PASSWORD, "", now())


@pytest.mark.slow
def test_a_restore_keeps_a_later_factor_and_no_used_code(db, sqlite_workspace, tmp_path):
    issued, file = allow_enrolment(db, "root", **ACTING), tmp_path / "backup.db"
    back_up(db, file)
    _, codes = enrol(db, issued, SECRET, APP.at(NOW), by=ROOT, now=NOW)
    enter(db, codes[0])
    stored = b"".join(path.read_bytes() for path in sqlite_workspace.home.glob("*.*"))
    for code in issued, *codes:
        assert code.encode() not in stored and code.replace("-", "").encode() not in stored
    with open_workspace(Environment(tmp_path / "new", None, Settings())) as new:
        restore_backup(new.db, file, new.home)
        with pytest.raises(UnknownActorError):
            enter(new.db, codes[0])
        assert enter(new.db, codes[1]) and enter(new.db, APP.at(LATER))


@pytest.mark.slow
def test_no_page_shows_an_admin_a_raw_value_before_the_second_factor(db, sqlite_workspace):
    seats = [{"account": account, **RAW} for account in ("ann", "bo")]
    records = [played_table("t1", seats), broken_table("t2", accounts=seats)]
    import_records(sqlite_workspace, records)
    open_case_by_hand(sqlite_workspace, ["ann", "bo"], "A hunch.", tables=["t1"], **ACTING)
    client = TestClient(create_app(sqlite_workspace), "http://localhost")
    client.cookies.set("fairplay", "browser", "localhost.local")
    routes = [route for router in ROUTERS for route in router.routes if "GET" in route.methods]

    def pages_with_raw_values():
        return {
            route.path
            for route in routes
            for id in ("t1", "ann")
            for text in [client.get(f"/console{route.path.format(case_id=1)}?id={id}").text]
            if any(value in text for value in RAW.values())
        }

    def search():
        return submit(client, "/connections", kind="address", value=RAW["ip"])

    submit(client, "/sign-in", name="root", password=PASSWORD)
    assert pages_with_raw_values() == set()
    assert (search().status_code, "need a second factor" in search().text) == (403, True)

    secret = re.search('name="secret" value="(.+?)"', client.get("/console/second-factor").text)[1]
    form = {"secret": secret, "code": pyotp.TOTP(secret).now()}
    assert secret in submit(client, "/second-factor", **form, enrolment="wrong").text
    issued = allow_enrolment(db, "root", by=OPERATOR, now=now())
    shown = submit(client, "/second-factor", **form, enrolment=issued).text
    assert pages_with_raw_values() == {"/table"}
    assert "?id=ann" in search().text and secret not in client.get("/console/second-factor").text

    submit(client, "/sign-out")
    then = {"then": "/console/table?id=t1"}
    assert (
        "Enter your code" in submit(client, "/sign-in", name="root", password=PASSWORD, **then).text
    )
    assert client.get("/console/second-factor").url.path == "/console/sign-in"
    assert submit(client, "/sign-in/code", code=form["code"], **then).status_code == 401
    recovery_code = re.search("<li><code>(.+?)<", shown)[1]
    assert RAW["ip"] in submit(client, "/sign-in/code", code=recovery_code, **then).text
