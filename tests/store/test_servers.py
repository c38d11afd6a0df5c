"""PostgreSQL as others have set it up: stricter defaults, and a pooler in front."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import psycopg
import pytest
from sqlalchemy import func, insert, make_url, select
from sqlalchemy.exc import OperationalError

from fairplay.core.settings import Environment, Settings
from fairplay.pipeline.scan.stages import run_scan
from fairplay.pipeline.schedule.scheduler import _ScanLauncher
from fairplay.store import schema
from fairplay.store.database import reading, writing
from fairplay.store.scan_lock import ScanRunningError, grace_seconds, scan_lock
from fairplay.store.scans import latest_scan, start_scan
from fairplay.store.workspace import open_workspace
from tests.postgres import pooled
from tests.support import import_records, results_table, wait_until

_HOLDERS = """FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()"""


def opened(tmp_path, url, **options):
    return open_workspace(Environment(tmp_path / "home", url, Settings()), **options)


def ask(url, statement):
    with psycopg.connect(url, autocommit=True) as admin:
        cursor = admin.execute(statement)
        return cursor.fetchall() if cursor.description else None


def set_default(url, setting):
    ask(url, f"ALTER DATABASE {make_url(url).database} SET {setting}")


def add_next(db):
    with writing(db) as tx:
        count = tx.scalar(select(func.count()).select_from(schema.watched_files))
        tx.execute(insert(schema.watched_files).values(path=str(count), version=""))


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_writers_see_each_other_under_any_default_isolation(tmp_path, postgres_url, level):
    set_default(postgres_url, f"default_transaction_isolation = '{level}'")
    with opened(tmp_path, postgres_url) as workspace, ThreadPoolExecutor(6) as threads:
        list(threads.map(add_next, [workspace.db] * 60))
    assert ask(postgres_url, "SELECT count(*) FROM watched_files") == [(60,)]


def test_a_connection_that_has_read_does_not_overrule_a_read_only_default(tmp_path, postgres_url):
    with opened(tmp_path, postgres_url):
        set_default(postgres_url, "default_transaction_read_only = on")
    with (
        opened(tmp_path, postgres_url) as workspace,
        pytest.raises(OperationalError, match="read-only"),
    ):
        add_next(workspace.db)


def test_a_reader_does_not_wait_for_ever_on_a_locked_table(tmp_path, postgres_url):
    with opened(tmp_path, postgres_url, wait=0.05) as ours, psycopg.connect(postgres_url) as admin:
        admin.execute("LOCK TABLE watched_files")
        with pytest.raises(OperationalError, match="lock timeout"), reading(ours.db) as tx:
            tx.execute(select(schema.watched_files))


def test_through_pgbouncer_the_scan_lock_has_one_holder_and_scans_work(tmp_path, postgres_url):
    with pooled(postgres_url) as url, opened(tmp_path, url) as one, opened(tmp_path, url) as other:
        with scan_lock(one.db), pytest.raises(ScanRunningError), scan_lock(other.db):
            pass
        assert ask(postgres_url, f"SELECT pid {_HOLDERS}") == []
        with ThreadPoolExecutor(6) as threads:  # Often enough for a driver to prepare statements.
            list(threads.map(add_next, [one.db, other.db] * 30))
        import_records(one, [results_table()])
        assert run_scan(other).tables == 1


def test_the_scan_lock_outlasts_the_servers_timeouts_and_keeps_no_snapshot(tmp_path, postgres_url):
    with opened(tmp_path, postgres_url):
        set_default(postgres_url, "idle_in_transaction_session_timeout = 300")
    with opened(tmp_path, postgres_url) as workspace, scan_lock(workspace.db):
        time.sleep(0.4)
        held = ask(postgres_url, f"SELECT backend_xmin, backend_xid {_HOLDERS}")
        assert held == [(None, None)]


def test_a_scan_takes_a_lost_lock_again_and_is_not_taken_for_dead(tmp_path, postgres_url):
    with opened(tmp_path, postgres_url) as workspace:
        db, watch = workspace.db, _ScanLauncher(Environment(tmp_path, None, Settings()), workspace)
        with scan_lock(db):
            start_scan(db, datetime.now(UTC))
            ask(postgres_url, f"SELECT pg_terminate_backend(pid, 60000) {_HOLDERS}")
            watch._fail_abandoned_scan()
            wait_until(lambda: ask(postgres_url, f"SELECT pid {_HOLDERS}"))
            for _ in range(grace_seconds(db) + 1):
                watch._fail_abandoned_scan()
            assert latest_scan(db).status == "running"
        for _ in range(grace_seconds(db) + 1):
            watch._fail_abandoned_scan()
        assert latest_scan(db).status == "failed"
