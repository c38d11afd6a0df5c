"""A site's SQLite file. Its locks belong to a process, so the site and the reader are two."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from fairplay.pipeline.importing.importer import import_sql
from fairplay.records.sql.source import SqlSource

# Root may write anywhere, so it reads as nobody. It waits for a line before it closes the file.
READER = """
import os, sys
from sqlalchemy import URL
from sqlalchemy.dialects import sqlite
from fairplay.core.settings import SqlSettings
from fairplay.records.sql.sqlite_file import read_only_file
if os.geteuid() == 0:
    os.setuid(65534)
with read_only_file(URL.create("sqlite", database=sys.argv[1]), SqlSettings()) as site:
    print(site.exec_driver_sql("SELECT count(*) FROM games").scalar(), flush=True)
    sys.stdin.readline()
"""


@pytest.fixture
def path():
    """A closed database in WAL mode with one game, in a folder that anyone may write in."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "site.db")
        with opened(path) as site:
            site.executescript("PRAGMA journal_mode = WAL; CREATE TABLE games AS SELECT 1")
        path.chmod(0o644)
        path.parent.chmod(0o777)
        yield path


def opened(path):
    return closing(sqlite3.connect(path, isolation_level=None, timeout=0))


@contextmanager
def reading(path, games, failure=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    # As nobody, the reader could not save its coverage, and would say so on standard error.
    env = {name: value for name, value in os.environ.items() if not name.startswith("COVERAGE_")}
    command = [sys.executable, "-c", READER, path]
    with subprocess.Popen(command, text=True, env=env, **pipes) as reader:
        count = reader.stdout.readline()
        yield
        _, errors = reader.communicate("\n")
    assert count == f"{games}\n", errors
    assert failure in errors if failure else not errors


def owners(path):
    return {each.name: each.stat().st_uid for each in path.parent.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize("mode", [0o777, 0o555], ids=["writable", "read-only"])
def test_nothing_is_left_beside_a_closed_database(path, mode):
    path.parent.chmod(mode)
    with reading(path, games=1):
        pass
    assert list(owners(path)) == ["site.db"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", [0o777, 0o555], ids=["writable", "read-only"])
def test_a_running_sites_wal_is_read_while_it_writes_on(path, mode):
    with opened(path) as site:
        site.execute("INSERT INTO games VALUES (2)")
        path.parent.chmod(mode)
        before = owners(path)
        with reading(path, games=2):
            site.execute("INSERT INTO games VALUES (3)")
        assert owners(path) == before


@pytest.mark.slow
def test_a_site_may_open_write_and_close_during_a_reading(path):
    with reading(path, games=1), opened(path) as site:
        site.execute("INSERT INTO games VALUES (2)")
    with reading(path, games=2):
        pass
    assert set(owners(path).values()) == {path.stat().st_uid}


@pytest.mark.slow
def test_a_file_rewritten_during_a_reading_is_not_trusted(path):
    with reading(path, games=1, failure="import again"), opened(path) as site:
        site.executescript("INSERT INTO games VALUES (2); PRAGMA wal_checkpoint")


def test_a_fault_of_the_file_is_not_blamed_on_the_query(path, sqlite_workspace):
    own = sqlite_workspace.db.url
    path.write_text("table_id,account\n" * 100)
    for url, cause in (own.set(database=str(path)), "not a database"), (own, "Fairplay's own"):
        [failure] = import_sql(sqlite_workspace, SqlSource(url, "SELECT * FROM games")).failures
        assert cause in failure
        assert "query" not in failure
