"""Disks that fill, and a database server that restarts."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from fairplay.pipeline.importing.importer import import_files
from fairplay.store.scans import latest_scan
from tests.durability.disks import PLENTY, small_disk
from tests.durability.trials import (
    SWITCHING,
    WORKERS_BUSY,
    drafts,
    ended,
    forget,
    opened,
    paused,
    scanned,
    shown,
    workspace_of,
)
from tests.postgres import empty_database, find_binaries

SERVER_USER = "postgres" if os.geteuid() == 0 else None


def test_a_full_disk_under_the_home(fairplay, site, tmp_path):
    def run(*args, status):
        command = [*disk.enter, sys.executable, "-m", "fairplay", *args]
        done = subprocess.run(command, env=fairplay.env, capture_output=True, encoding="utf-8")
        assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
        return done.stderr

    fairplay.home.mkdir()
    with small_disk(fairplay.home) as disk:
        assert "150 stored" in run("import", site.files[0], status=0)
        disk.leave_free(300)
        assert "disk is full" in run("import", *site.files, status=1)
        disk.leave_free(PLENTY)
        site.lend_cache(disk.from_outside, without="decisions")
        import_said = run("import", *site.files, status=3)
        assert " 0 unchanged" not in import_said

        disk.leave_free(0)
        assert "disk is full" in run("ratings", status=1)  # Even a reader needs SQLite's index.
        disk.leave_free(600)
        said = run("scan", status=1)
        assert "/decisions/" in said and "the disk is full" in said
        assert not drafts(disk.from_outside)
        shutil.copytree(disk.from_outside, tmp_path / "roomy")
    with opened(tmp_path / "roomy") as workspace:
        assert scanned(workspace) == site.results


@pytest.fixture
def database_on_small_disk(own_server):
    with tempfile.TemporaryDirectory() as folder, psycopg.connect(own_server) as admin:
        admin.autocommit = True
        if SERVER_USER:
            shutil.chown(folder, SERVER_USER)
        with small_disk(Path(folder), SERVER_USER) as disk:
            admin.execute(f"CREATE TABLESPACE small LOCATION '{disk.from_outside}'")
            with empty_database(own_server) as url:
                admin.execute(f"ALTER DATABASE {make_url(url).database} SET TABLESPACE small")
                yield url, disk
            admin.execute("DROP TABLESPACE small")


def test_a_full_disk_under_postgresql(fairplay, site, database_on_small_disk):
    fairplay.env["FAIRPLAY_DATABASE_URL"], disk = database_on_small_disk
    fairplay.configure("[scan]\nworkers = 1")
    with workspace_of(fairplay) as workspace:
        acknowledged = import_files(workspace, site.files[:1]).stored
        disk.leave_free(200)
        assert "disk is full" in fairplay("import", *site.files, status=1).stderr
        disk.leave_free(PLENTY)
        assert import_files(workspace, site.files[:1]).unchanged == acknowledged
        site.import_and_scan(workspace)

        disk.leave_free(0)
        assert "disk is full" in fairplay("scan", status=1).stderr
        assert latest_scan(workspace.db).status == "failed"
        assert shown(workspace) == site.results
        disk.leave_free(PLENTY)
        assert scanned(workspace) == site.results


def crash_and_restart(server: str) -> None:
    with psycopg.connect(server) as admin:
        [data] = admin.execute("SHOW data_directory").fetchone()
    command = [find_binaries() / "pg_ctl", "restart", "-D", data, "--mode=immediate", "--log=log"]
    folder = Path(data).parent
    subprocess.run(command, cwd=folder, user=SERVER_USER, check=True, stdout=subprocess.DEVNULL)


def test_postgresql_restarts_during_a_scan(fairplay, site, own_server):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = own_server  # Its first database, which no other uses.
    fairplay.configure("[scan]\nworkers = 1")
    with workspace_of(fairplay) as workspace:
        site.settle(workspace)
        forget(fairplay.home, "results")
        with paused(fairplay, WORKERS_BUSY, "scan") as process:
            crash_and_restart(own_server)
            assert ended(process).returncode == 0  # It was in no transaction.
        assert (latest_scan(workspace.db).status, shown(workspace)) == ("done", site.results)

        fairplay.configure("[scan]\nworkers = 1\n[rating]\nstart = 1000")
        with paused(fairplay, SWITCHING, "scan") as process:
            crash_and_restart(own_server)
            assert "error: the database failed" in ended(process).stderr
        assert process.returncode == 1
        assert (latest_scan(workspace.db).status, shown(workspace)) == ("failed", site.results)
        assert scanned(workspace) == site.results
