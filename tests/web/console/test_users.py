import unicodedata
from datetime import timedelta

import pytest

from fairplay.moderation.access import users
from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.sign_ins import SIGN_IN_LASTS, sign_in, signed_in_as
from fairplay.moderation.refusals import TooManyError, UnknownActorError
from tests.support import NOW
from tests.web.console.harness import PASSWORD, now

HERE, THERE = "203.0.113.1", "203.0.113.2"
ACTING = {"by": OPERATOR, "now": NOW}


@pytest.fixture
def db(workspace):
    users.add_user(workspace.db, "mina", Role.MODERATOR, PASSWORD, **ACTING)
    return workspace.db


@pytest.mark.slow
def test_a_sign_in_follows_its_user_until_it_lapses(db):
    secret = sign_in(db, "mina", PASSWORD, HERE, NOW)
    users.set_role(db, "mina", Role.ANALYST, **ACTING)
    assert signed_in_as(db, secret, NOW) == Actor("mina", Role.ANALYST, password_only=True)
    assert signed_in_as(db, secret, NOW + SIGN_IN_LASTS) is None
    users.remove_user(db, "mina", **ACTING)
    users.add_user(db, "mina", Role.ADMIN, PASSWORD, **ACTING)
    assert signed_in_as(db, secret, NOW) is None


@pytest.mark.slow
def test_a_new_password_ends_every_sign_in_and_takes_hangul_in_either_form(db):
    secret, korean = sign_in(db, "mina", PASSWORD, HERE, NOW), "삼팔광땡이 제일 높은 패입니다"
    users.set_password(db, "mina", unicodedata.normalize("NFD", korean), **ACTING)
    assert signed_in_as(db, secret, NOW) is None
    assert signed_in_as(db, sign_in(db, "mina", korean, HERE, NOW), NOW).name == "mina"


@pytest.mark.slow
def test_five_wrong_guesses_stop_that_client_for_a_while_but_not_the_user(db):
    for _ in range(5):
        with pytest.raises(UnknownActorError):
            sign_in(db, "mina", "a guess", HERE, NOW)
    with pytest.raises(TooManyError):
        sign_in(db, "mina", PASSWORD, HERE, NOW + timedelta(minutes=14))
    assert sign_in(db, "mina", PASSWORD, THERE, NOW)
    assert sign_in(db, "mina", PASSWORD, HERE, NOW + timedelta(minutes=15))


@pytest.mark.slow
def test_an_admins_reset_ends_a_lock_out(db):
    for _ in range(5):
        with pytest.raises(UnknownActorError):
            sign_in(db, "mina", "a guess", HERE, NOW)
    users.set_password(db, "mina", PASSWORD * 2, **ACTING)
    assert sign_in(db, "mina", PASSWORD * 2, HERE, NOW)


def test_the_form_does_not_tell_whether_a_name_is_a_users(console):
    with console.visitor() as visitor:
        answers = [visitor.submit("/sign-in", name="nobody", password="x") for _ in range(6)]
        assert [answer.status_code for answer in answers] == [401] * 5 + [429]
        wrong = visitor.submit("/sign-in", name="admin", password="x")
    assert wrong.text == answers[0].text.replace("nobody", "admin", 1)


def test_a_user_changes_their_own_password(console):
    users.add_user(console.workspace.db, "jun", Role.ANALYST, PASSWORD, by=OPERATOR, now=now())
    with console.visitor("jun") as jun:
        assert jun.submit("/password", old="wrong", new=PASSWORD * 2).status_code == 401
        assert "12 to 1,000 characters" in jun.submit("/password", old=PASSWORD, new="x").text
        slip = jun.submit("/password", old=PASSWORD, new=PASSWORD * 2, again=PASSWORD * 3)
        assert "two new passwords differ" in slip.text
        jun.submit("/password", old=PASSWORD, new=PASSWORD * 2, again=PASSWORD * 2)
        assert jun.get("/").status_code == 303
    with console.visitor("jun", PASSWORD * 2) as jun:
        assert jun.get("/").status_code == 200


@pytest.mark.slow
def test_the_commands_add_list_change_and_remove_users(fairplay, sqlite_workspace):
    db = sqlite_workspace.db  # The command's home is the same.
    assert "12 to" in fairplay("user", "add", "mina", stdin="short\n", status=1).stderr
    fairplay("user", "add", "mina", stdin=f"{PASSWORD}\n")
    assert sign_in(db, "mina", PASSWORD, HERE, NOW)
    assert "already" in fairplay("user", "add", "mina", "--generate", status=1).stderr
    made_up = fairplay("user", "password", "mina", "--generate").stdout.strip()
    assert sign_in(db, "mina", made_up, HERE, NOW)
    fairplay("user", "role", "mina", "admin")
    assert [(u["name"], u["role"]) for u in fairplay.json("user", "list")] == [("mina", "admin")]
    fairplay("user", "remove", "mina")
    assert users.list_users(db, by=OPERATOR) == []
