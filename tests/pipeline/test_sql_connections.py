"""Time limits, passwords and TLS on the connection to a site's database."""

import socket
import subprocess
from dataclasses import replace

import pytest
from sqlalchemy import make_url

from fairplay.core.settings_loading import changed_settings
from fairplay.pipeline.importing.importer import import_sql
from fairplay.records.sql.source import SqlSource
from fairplay.records.urls import read_source_url
from tests import mariadb
from tests.pipeline.test_sql_import import SEATS, Site

pytestmark = pytest.mark.slow

LOCKS = {
    "sqlite": "BEGIN EXCLUSIVE",
    "postgresql": "LOCK TABLE results",
    "mysql": "LOCK TABLES results WRITE",
}
SLOW_VALUES = {
    "sqlite": "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
    " SELECT max(i) FROM n)",
    "postgresql": "pg_sleep(600)::text",
    "mysql": "SLEEP(600)",
}


def limited(workspace, **seconds):
    changes = {f"sql.{name}_seconds": value for name, value in seconds.items()}
    return replace(workspace, settings=changed_settings(workspace.settings, changes))


def with_name(source, expression):
    return replace(source, query=SEATS.replace("seat,", f"seat, {expression} AS name,"))


def test_a_locked_or_slow_source_fails_with_its_cause(site_url, sqlite_workspace):
    site = Site(site_url)
    site.table("t1")
    kind = site.source.url.get_backend_name()
    with site.db.connect() as holder:
        holder.exec_driver_sql(LOCKS[kind])
        [failure] = import_sql(limited(sqlite_workspace, lock_timeout=1), site.source).failures
    assert "sql.lock_timeout_seconds" in failure
    slow = with_name(site.source, SLOW_VALUES[kind])
    [failure] = import_sql(limited(sqlite_workspace, timeout=0.3), slow).failures
    assert "sql.timeout_seconds" in failure
    assert import_sql(sqlite_workspace, site.source).stored == 1


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_server_that_never_answers_fails(scheme, sqlite_workspace):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = read_source_url(f"{scheme}://u@127.0.0.1:{silent.getsockname()[1]}/site", "url")
        report = import_sql(limited(sqlite_workspace, lock_timeout=1), SqlSource(url, SEATS))
    assert "time" in report.failures[0]


def test_a_mariadb_query_may_take_longer_than_a_lock(mariadb_url, sqlite_workspace):
    site = Site(mariadb_url)
    site.table("t1")
    slow = with_name(site.source, "IF(SLEEP(0.7), 'a', 'b')")
    assert import_sql(limited(sqlite_workspace, lock_timeout=1), slow).stored == 1


def test_mariadbs_global_row_limit_cuts_nothing_off(mariadb_url, sqlite_workspace):
    site = Site(mariadb_url)
    for name in "abc":
        site.table(name)
    site.run("SET GLOBAL sql_select_limit = 2")
    try:
        assert import_sql(sqlite_workspace, site.source).stored == 3
    finally:
        site.run("SET GLOBAL sql_select_limit = DEFAULT")


@pytest.mark.parametrize("password", ["비밀번호", "pässwörd"])
def test_a_mariadb_password_need_not_be_ascii(mariadb_url, sqlite_workspace, tmp_path, password):
    site = Site(mariadb_url)
    site.table("t1")
    site.run(f"CREATE OR REPLACE USER reader@'127.0.0.1' IDENTIFIED BY '{password}'")
    site.run(f"GRANT SELECT ON {site.source.url.database}.* TO reader@'127.0.0.1'")
    (tmp_path / "my.cnf").write_text(f"[client]\npassword={password}\n", encoding="utf-8")
    place = f"127.0.0.1:{site.source.url.port}/{site.source.url.database}"
    for url in f"reader:{password}@{place}", f"reader@{place}?read_default_file={tmp_path}/my.cnf":
        source = SqlSource(read_source_url(f"mysql://{url}", "url"), SEATS)
        assert import_sql(sqlite_workspace, source).failures == []


def certificate(folder, name):
    """Make a self-signed certificate for the host name ``localhost``, and return its path."""
    command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -days 2"
    subject = "-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost"
    files = "-keyout", folder / f"{name}.key", "-out", folder / f"{name}.pem"
    subprocess.run([*command.split(), *subject, *files], check=True, capture_output=True)
    return folder / f"{name}.pem"


def test_mariadbs_certificate_is_checked(mariadb_url, sqlite_workspace, tmp_path):
    own, other = certificate(tmp_path, "own"), certificate(tmp_path, "other")

    def failure(url, host, options):
        url = url.set(host=host).update_query_string(options)
        return "".join(import_sql(sqlite_workspace, SqlSource(url, SEATS)).failures)

    with mariadb.throwaway_server(f"--ssl-cert={own}", f"--ssl-key={tmp_path}/own.key") as server:
        url = Site(mariadb.empty_database(server)).source.url
        for check in "", "&ssl_verify_identity=true", "&ssl_verify_cert=true":
            assert failure(url, "localhost", f"ssl_ca={own}{check}") == ""
            assert "mismatch" in failure(url, "127.0.0.1", f"ssl_ca={own}{check}")
            assert "verify failed" in failure(url, "localhost", f"ssl_ca={other}{check}")
        assert "verify failed" in failure(url, "localhost", "ssl_verify_identity=true")
        assert "verify failed" in failure(url, "localhost", f"ssl_ca={other}&ssl_disabled=false")
        assert failure(url, "127.0.0.1", f"ssl_ca={own}&ssl_verify_identity=false") == ""
    assert "SSL" in failure(make_url(mariadb_url), "localhost", f"ssl_ca={own}")
