"""A restore reuses no id, and brings back nothing that was revoked or erased."""

import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine, func, select

from fairplay.core.settings import Environment, Settings
from fairplay.moderation.access import users
from fairplay.moderation.access.roles import OPERATOR, Role
from fairplay.moderation.access.sign_ins import sign_in, signed_in_as
from fairplay.moderation.access.tokens import create_token, holder_of, revoke_tokens
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.feed import list_actions
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.pages import PageRequest
from fairplay.moderation.refusals import UnknownActorError
from fairplay.records.urls import read_url
from fairplay.store import backups, schema
from fairplay.store.backups import back_up, restore_backup
from fairplay.store.case_schema import cases
from fairplay.store.database import is_sqlite, reading
from fairplay.store.erasure import erase_account, expire
from fairplay.store.workspace import open_workspace
from tests.support import NOW, import_records, results_table

ACTING = {"by": OPERATOR, "now": NOW}
PASSWORD, NEW_PASSWORD = "correct horse battery", "another long password"
ADDRESSES = {"ann": "198.51.100.7", "bo": "203.0.113.5"}
SEATS = [{"account": account, "ip": ip} for account, ip in ADDRESSES.items()]


@pytest.fixture
def site(sqlite_workspace):
    import_records(sqlite_workspace, [results_table("t1", SEATS)])
    return sqlite_workspace


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.db"


def opened(home, url=None):
    return open_workspace(Environment(home, url, Settings()))


def restore(workspace, file, **options):
    return restore_backup(workspace.db, file, workspace.home, **options)


def warn(workspace, account):
    open_case_by_hand(workspace, [account], "rude", **ACTING)
    with reading(workspace.db) as tx:
        case = tx.scalar(select(func.max(cases.c.id)))
    decide_case(workspace, case, DecisionRequest("warn", "rude"), **ACTING)
    return list_actions(workspace, by=OPERATOR).items[-1]


def addresses(workspace):
    with reading(workspace.db) as tx:
        return set(tx.scalars(select(schema.origins.c.ip))) - {None}


@pytest.mark.slow
def test_a_cursor_in_the_feed_misses_nothing_after_two_restores_without_a_home(
    site, file, tmp_path, database_url
):
    back_up(site.db, file)
    lost = warn(site, "ann")
    for name, url in (("first", None), ("second", database_url)):
        shutil.rmtree(site.home)
        with opened(tmp_path / name, url) as site:
            restore(site, file)
            new = warn(site, "bo")
            assert list_actions(site, PageRequest(after=lost.id), by=OPERATOR).items == [new]
            assert lost.case_id < new.case_id < 10**15 > new.id
        lost = new


@pytest.mark.slow
def test_every_public_id_continues_above_the_floor(site, file, tmp_path, database_url):
    back_up(site.db, file)
    public = {"actions", "appeals", "audit", "cases", "decisions", "labels", "quarantine"}
    with opened(tmp_path / "new", database_url) as new:
        floor = restore(new, file).ids_above
        with reading(new.db) as tx:
            for name in public | {"reports", "scans", "tokens"}:
                if is_sqlite(tx):
                    definition = f"SELECT sql FROM sqlite_master WHERE name = '{name}'"
                    assert "AUTOINCREMENT" in tx.exec_driver_sql(definition).scalar(), name
                    last = f"SELECT seq FROM sqlite_sequence WHERE name = '{name}'"
                else:
                    last = f"SELECT last_value FROM {name}_id_seq"
                assert tx.exec_driver_sql(last).scalar() == floor, name


@pytest.mark.slow
def test_a_clock_that_is_behind_is_reported_and_reuses_no_known_id(site, file, tmp_path):
    back_up(site.db, file)
    with opened(tmp_path / "first") as first, opened(tmp_path / "second") as second:
        assert not restore(first, file).clock_is_behind
        with patch.object(backups, "datetime") as clock:
            clock.now.return_value = datetime(2021, 1, 1, tzinfo=UTC)
            assert restore(second, file).clock_is_behind
        assert warn(second, "ann").id > warn(first, "ann").id


@pytest.mark.slow
def test_later_revocations_and_erasures_are_repeated(workspace, file, tmp_path):
    db = workspace.db
    import_records(workspace, [results_table("t1", SEATS)])
    secrets = {name: create_token(db, name, Role.ADMIN, **ACTING) for name in ("game", "old", "jo")}
    for name in ("jo", "kim"):
        users.add_user(db, name, Role.ADMIN, PASSWORD, **ACTING)
    session = sign_in(db, "kim", PASSWORD, "client", NOW)
    back_up(db, file)
    revoke_tokens(db, "old", **ACTING)
    users.remove_user(db, "jo", **ACTING)
    users.set_password(db, "kim", NEW_PASSWORD, **ACTING)
    users.set_role(db, "kim", Role.ANALYST, **ACTING)
    erase_account(db, "ann", NOW)

    with opened(tmp_path / "new") as new:
        assert restore(new, file).precaution is None
        assert holder_of(new.db, secrets["game"]).name == "game"
        for name in ("old", "jo"):
            with pytest.raises(UnknownActorError):
                holder_of(new.db, secrets[name])
        left = users.list_users(new.db, by=OPERATOR)
        assert [(user.name, user.role) for user in left] == [("kim", "analyst")]
        assert signed_in_as(new.db, session, NOW) is None
        with pytest.raises(UnknownActorError):
            sign_in(new.db, "kim", PASSWORD, "client", NOW)
        assert sign_in(new.db, "kim", NEW_PASSWORD, "client", NOW)
        import_records(new, [results_table("lost", SEATS)])
        assert addresses(new) == {ADDRESSES["bo"]}
        held = b"".join(path.read_bytes() for path in new.home.glob("fairplay.db*"))
        assert ADDRESSES["ann"].encode() not in held


@pytest.mark.slow
def test_expiry_is_repeated_and_a_finished_erasure_is_not(site, file, tmp_path):
    erase_account(site.db, "ann", NOW)
    import_records(site, [results_table("later", [SEATS[0], "cy"], ended_at="2026-07-01")])
    back_up(site.db, file)
    expire(site.db, NOW, NOW, None)
    with opened(tmp_path / "new") as new:
        restore(new, file)
        assert addresses(new) == {ADDRESSES["ann"]}


@pytest.mark.slow
def test_changes_made_in_an_earlier_restore_of_the_backup_are_repeated_too(site, file, tmp_path):
    back_up(site.db, file)
    with opened(tmp_path / "first") as first, opened(tmp_path / "second") as second:
        restore(first, file)
        erase_account(first.db, "ann", NOW)
        restore(second, file)
        assert addresses(second) == {ADDRESSES["bo"]}


@pytest.mark.slow
def test_a_deleted_trial_restore_casts_no_doubt_on_later_backups(site, file, tmp_path):
    back_up(site.db, file)
    with opened(tmp_path / "trial") as trial:
        restore(trial, file)
    shutil.rmtree(trial.home)
    create_token(site.db, "game", Role.SERVER, **ACTING)
    back_up(site.db, tmp_path / "later.db")
    with opened(tmp_path / "later") as later, opened(tmp_path / "earlier") as earlier:
        assert restore(later, tmp_path / "later.db").journals.is_complete
        assert not restore(earlier, file).journals.is_complete


@pytest.mark.slow
def test_a_second_home_that_began_after_the_backup_is_read(site, file, tmp_path):
    back_up(site.db, file)
    with opened(tmp_path / "other", str(site.db.url)) as other, opened(tmp_path / "new") as new:
        erase_account(other.db, "ann", NOW)
        restore(new, file)
        assert addresses(new) == {ADDRESSES["bo"]}


@pytest.mark.slow
@pytest.mark.parametrize("accident", ["lost", "damaged", "made again"])
def test_without_the_journal_everything_is_withdrawn_and_the_command_says_so(
    site, file, tmp_path, fairplay, accident
):
    secret = create_token(site.db, "game", Role.SERVER, **ACTING)
    users.add_user(site.db, "kim", Role.ADMIN, PASSWORD, **ACTING)
    fairplay("backup", file)
    journal = site.home / "journal.jsonl"
    if accident == "damaged":
        journal.write_bytes(journal.read_bytes().replace(b"UserChanged", b"UserC"))
    else:
        journal.unlink()
    if accident == "made again":
        fairplay("token", "create", "other", "--role", "admin")

    fairplay.env["FAIRPLAY_HOME"] = str(tmp_path / "new")
    said = fairplay("restore", file).stderr
    for words in (str(journal), "1 token: game (server)", "1 user: kim (admin)", "of 2 seats"):
        assert words in said
    with opened(fairplay.home) as new:
        assert (addresses(new), users.list_users(new.db, by=OPERATOR)) == (set(), [])
        with pytest.raises(UnknownActorError):
            holder_of(new.db, secret)

    fairplay.env["FAIRPLAY_HOME"] = str(tmp_path / "trusting")
    assert "repeat those changes yourself" in fairplay("restore", file, "--trust-backup").stderr
    with opened(fairplay.home) as new:
        assert (len(addresses(new)), holder_of(new.db, secret).name) == (2, "game")


@pytest.mark.slow
def test_a_journal_that_was_copied_to_the_new_home_is_found(site, file, tmp_path):
    back_up(site.db, file)
    erase_account(site.db, "ann", NOW)
    (tmp_path / "new").mkdir()
    shutil.move(site.home / "journal.jsonl", tmp_path / "new")
    with opened(tmp_path / "new") as new:
        restore(new, file)
        assert addresses(new) == {ADDRESSES["bo"]}


@pytest.mark.slow
def test_a_backup_leaves_an_older_database_as_it_is(fairplay, file, database_url):
    old, config = create_engine(read_url(database_url, "url"), poolclass=NullPool), Config()
    config.set_main_option("script_location", "fairplay.store:migrations")
    with old.begin() as tx:
        config.attributes["connection"] = tx
        command.upgrade(config, "0003")
        tx.exec_driver_sql(
            "INSERT INTO audit (at, action, details)"
            " VALUES (7, 'erasure', '{\"account\": \"ann\"}')"
        )
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    fairplay("backup", file)
    version = f"SELECT version_num FROM {schema.VERSION_TABLE}"
    with old.connect() as live, closing(sqlite3.connect(file)) as copy:
        assert (
            live.exec_driver_sql(version).all() == copy.execute(version).fetchall() == [("0003",)]
        )
    assert not fairplay.home.exists()

    with opened(fairplay.home) as new:
        restore(new, file, trust_backup=True)
        import_records(new, [results_table("t1", SEATS, ended_at="1969-07-20")])
        assert addresses(new) == {ADDRESSES["bo"]}


@pytest.mark.slow
def test_an_expiry_under_a_fast_clock_takes_nothing_from_later_backups(site, file, tmp_path):
    next_year = NOW.replace(year=2027)
    expire(site.db, next_year, next_year, None)
    import_records(site, [results_table("t2", SEATS)])
    back_up(site.db, file)
    with opened(tmp_path / "new") as new:
        restore(new, file)
        assert addresses(new) == set(ADDRESSES.values())
