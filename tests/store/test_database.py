import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine, func, insert, inspect, make_url, select
from sqlalchemy.exc import IntegrityError

from fairplay.core.errors import FairplayError
from fairplay.records.urls import read_url, shown_url
from fairplay.store import case_schema, schema
from fairplay.store.database import StoreError, insert_rows, open_database, reading, writing


def test_the_migrations_make_exactly_the_tables_of_the_schema(workspace):
    options = {"version_table": schema.VERSION_TABLE, "compare_type": True}
    with reading(workspace.db) as tx:
        assert (
            compare_metadata(MigrationContext.configure(tx, opts=options), case_schema.metadata)
            == []
        )
        for table in schema.metadata.tables.values():  # Alembic does not compare primary keys.
            key = inspect(tx).get_pk_constraint(table.name)["constrained_columns"]
            assert key == table.primary_key.columns.keys()


def test_the_schema_names_the_last_migration():
    config = Config()
    config.set_main_option("script_location", "fairplay.store:migrations")
    assert ScriptDirectory.from_config(config).get_heads() == [schema.REVISION]


def test_sqlite_is_in_the_home_and_in_wal_mode(sqlite_workspace):
    assert (sqlite_workspace.home / "fairplay.db").is_file()
    with reading(sqlite_workspace.db) as tx:
        assert tx.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"


def test_a_foreign_database_is_refused_and_left_alone(tmp_path, database_url):
    site = create_engine(read_url(database_url, "url"), poolclass=NullPool)
    with site.begin() as tx:
        tx.exec_driver_sql("CREATE TABLE players (id INTEGER)")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(StoreError, match=r"holds other tables \(players\)"):
        open_database(tmp_path, database_url)
    assert inspect(site).get_table_names() == ["players"]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_other_tables_beside_fairplays_own_are_no_obstacle(workspace, database_url):
    with writing(workspace.db) as tx:
        tx.exec_driver_sql("CREATE TABLE analyst_notes (id INTEGER)")
    db = open_database(workspace.home, database_url)
    assert "seats" in inspect(db).get_table_names()
    db.dispose()


def test_a_database_from_a_newer_release_is_refused(workspace, database_url):
    with writing(workspace.db) as tx:
        tx.exec_driver_sql(f"UPDATE {schema.VERSION_TABLE} SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer release"):
        open_database(workspace.home, database_url)


def test_a_file_that_is_no_database_is_refused(tmp_path):
    (tmp_path / "fairplay.db").write_text("not a database, but long enough to have a header")
    with pytest.raises(StoreError, match="not a database"):
        open_database(tmp_path)


def test_a_sqlite_that_is_too_old_is_refused_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.34.1")
    with pytest.raises(StoreError, match=r"needs SQLite 3\.35 or later, .* has 3\.34\.1"):
        open_database(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_bulk_insert_fails_as_any_statement_does(workspace):
    with pytest.raises(IntegrityError), writing(workspace.db) as tx:
        insert_rows(tx, schema.watched_files, [[None] * len(schema.watched_files.columns)])


def test_writers_take_turns_and_a_reader_keeps_its_snapshot(workspace):
    count = select(func.count()).select_from(schema.watched_files)

    def add_next(_):
        with writing(workspace.db) as tx:
            row = {"path": str(tx.scalar(count)), "version": ""}
            tx.execute(insert(schema.watched_files), row)

    with reading(workspace.db) as tx, ThreadPoolExecutor(4) as threads:
        assert tx.scalar(count) == 0
        list(threads.map(add_next, range(20)))
        assert tx.scalar(count) == 0
    with reading(workspace.db) as tx:
        assert tx.scalar(count) == 20


def test_a_refused_login_does_not_show_the_password(tmp_path, postgres_url):
    url = make_url(postgres_url).set(username="nobody", password="hunter2")
    with pytest.raises(StoreError, match="cannot open postgresql://nobody@") as refusal:
        open_database(tmp_path, url.render_as_string(hide_password=False))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "url", ["u:hunter2@db", "mysql://u:hunter2@db/x", "postgresql://u:a@hunter2@db/x", "sqlite://"]
)
def test_a_url_that_cannot_be_used_is_not_quoted(url):
    with pytest.raises(FairplayError, match=r"^the URL ") as refusal:
        read_url(url, "the URL")
    assert "hunter2" not in str(refusal.value)


def test_a_shown_url_has_no_password_in_either_place():
    url = read_url("postgres://u:hunter2@db:5433/x?password=hunter2", "the URL")
    assert shown_url(url) == "postgresql://u@db:5433/x"
