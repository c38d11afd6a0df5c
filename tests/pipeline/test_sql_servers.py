"""What differs between the servers that a site may run: their times, and how they refuse."""

import sys
from dataclasses import replace

import pytest

from fairplay.core.settings import Environment, Settings, SiteSettings
from fairplay.pipeline.importing.importer import import_sql
from fairplay.store.workspace import open_workspace
from tests.migrated import migrated_home
from tests.pipeline.test_sql_import import SEATS, Site
from tests.support import import_records, results_table


def import_in(zone, home, source, ended_at="finished"):
    """The failures, and whether the table ended at midnight UTC on 1 March 2026."""
    source = replace(source, query=SEATS.replace("finished", ended_at))
    settings = Settings(site=SiteSettings(time_zone=zone))
    with open_workspace(Environment(migrated_home(home), None, settings)) as workspace:
        failures = import_sql(workspace, source).failures
        same = import_records(workspace, [results_table("t1", ["bo", "ann"])])
        return failures, bool(same.unchanged)


@pytest.mark.parametrize(
    ("zone", "ended_at"),
    [
        ("Asia/Seoul", "finished"),
        ("Asia/Seoul", "finished::timestamp"),
        ("Asia/Seoul", "to_char(finished, 'YYYY-MM-DD HH24:MI')"),
        ("Asia/Seoul", "timestamp '2026-03-01 09:00'"),
        ("Asia/Seoul", "timestamp '2026-03-01 00:00' AT TIME ZONE 'UTC'"),
        ("America/St_Johns", "finished::timestamp"),
    ],
)
def test_postgresql_gives_times_in_the_sites_zone(postgres_url, tmp_path, zone, ended_at):
    site = Site(postgres_url)
    site.table("t1")
    assert import_in(zone, tmp_path, site.source, ended_at) == ([], True)


@pytest.fixture
def mariadb(mariadb_url):
    site = Site(mariadb_url)
    site.table("t1")
    site.run("UPDATE results SET finished = FROM_UNIXTIME(1772323200)")
    site.run("ALTER TABLE results MODIFY finished TIMESTAMP(3) NULL")
    return site


@pytest.mark.parametrize(
    "ended_at",
    [
        "finished",
        "CAST(finished AS DATETIME)",
        "FROM_UNIXTIME(1772323200)",
        "TIMESTAMP '2026-03-01 09:00:00'",
        "CONCAT(TIMESTAMP '2026-03-01 00:00:00', 'Z')",
    ],
)
def test_mariadb_gives_times_in_the_sites_zone(mariadb, tmp_path, ended_at):
    assert import_in("Asia/Seoul", tmp_path, mariadb.source, ended_at) == ([], True)


def test_mariadb_must_know_a_zone_whose_clocks_change(mariadb, tmp_path):
    [failure], _ = import_in("Europe/Berlin", tmp_path, mariadb.source)
    assert "mariadb-tzinfo-to-sql" in failure


def test_mariadbs_zero_time_is_not_1970(mariadb, sqlite_workspace):
    mariadb.run("UPDATE results SET finished = 0")
    assert import_sql(sqlite_workspace, mariadb.source).quarantined == 1


def test_mariadb_itself_refuses_a_select_that_writes(mariadb, sqlite_workspace):
    mariadb.run("CREATE FUNCTION wipe() RETURNS INT BEGIN DELETE FROM log; RETURN 1; END")
    source = replace(mariadb.source, query=SEATS.replace("seat,", "wipe() AS name,"))
    [failure] = import_sql(sqlite_workspace, source).failures
    assert "READ ONLY transaction" in failure


def test_mariadbs_password_may_be_in_a_file_and_is_never_shown(mariadb, fairplay, tmp_path):
    url = mariadb.source.url
    (tmp_path / "seats.sql").write_text(SEATS)
    (tmp_path / "my.cnf").write_text(f"[client]\npassword={url.password}\n")
    place = f"127.0.0.1:{url.port}/{url.database}"
    command = "import", "--query=seats.sql", "--sql"
    refusal = fairplay(*command, f"mysql://tests:hunter2@{place}", status=1)
    assert "Access denied" in refusal.stderr
    assert "hunter2" not in refusal.stdout + refusal.stderr
    [report] = fairplay.json(*command, f"mariadb://tests@{place}?read_default_file=my.cnf")
    assert report["stored"] == 1


def test_a_wrong_option_and_a_missing_extra_are_named(mariadb, sqlite_workspace, monkeypatch):
    source = replace(mariadb.source, url=mariadb.source.url.set(query={"sslmode": "require"}))
    assert "sslmode" in import_sql(sqlite_workspace, source).failures[0]
    monkeypatch.setitem(sys.modules, "pymysql.constants", None)
    assert "`mysql` extra" in import_sql(sqlite_workspace, mariadb.source).failures[0]
