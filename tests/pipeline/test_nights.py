import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest
from sqlalchemy import select

from fairplay.core.settings import Settings
from fairplay.pipeline.move_cache import load_batches
from fairplay.pipeline.schedule.due_scan import run_due_scan
from fairplay.pipeline.schedule.nights import begin_schedule, due_night, take_night
from fairplay.store import schema
from fairplay.store.database import reading, writing
from fairplay.store.frames import read_site
from fairplay.store.scans import start_scan
from tests.pipeline.receiver import SECRET
from tests.served import CALLED, command_in, serving
from tests.support import NOW, wait_until, write_records


def nightly(zone="UTC", **options):
    return Settings.model_validate({"site": {"time_zone": zone}, "nightly": options})


@pytest.mark.parametrize(
    ("zone", "at", "change"),
    [
        ("America/Los_Angeles", "00:00", date(2026, 3, 8)),
        ("America/Los_Angeles", "02:30", date(2026, 3, 8)),  # A time that the clock skips,
        ("Europe/Paris", "02:30", date(2026, 10, 25)),  # and one that it shows twice.
        ("America/Santiago", "23:30", date(2026, 4, 4)),
    ],
)
def test_each_day_has_one_scan_when_the_clocks_change(sqlite_workspace, zone, at, change):
    settings, db = nightly(zone, at=at), sqlite_workspace.db
    start = datetime.fromisoformat(f"{change - timedelta(2)}T{at}").replace(
        tzinfo=settings.site.zone
    )
    begin_schedule(db, settings, start)
    taken = []
    with writing(db) as tx:
        for quarter in range(3 * 96 + 8):
            now = start.astimezone(UTC) + timedelta(minutes=15 * quarter)
            if night := due_night(tx, settings, now):
                take_night(tx, night, quarter)
                taken.append(night)
                assert now.astimezone(settings.site.zone).date() == night
    assert taken == [change + timedelta(days) for days in (-1, 0, 1)]


@pytest.mark.slow
def test_a_night_imports_what_is_new_and_reports_what_it_could_not(workspace, tmp_path, cast):
    folder, query, site = tmp_path / "drop", tmp_path / "seats.sql", tmp_path / "site.db"
    folder.mkdir()
    write_records(folder / "monday.jsonl", [*cast.farm(), "{broken"])
    write_records(folder / "tuesday.jsonl.part", [cast.table(cast.ann, cast.bo)])
    (folder / "cut.gz").write_bytes(b"\x1f\x8b\x08")
    query.write_text("SELECT 's1' AS table_id, '2025-02-01' AS ended_at, account, rank FROM seats")
    with closing(sqlite3.connect(site)) as db:
        db.execute("CREATE TABLE seats AS SELECT 'x' AS account, 1 AS rank UNION SELECT 'y', 2")
    sources = {"folder": str(folder), "sql_url": f"sqlite:///{site}", "query": str(query)}
    workspace = replace(workspace, settings=nightly(**sources))
    begin_schedule(workspace.db, workspace.settings, NOW)
    assert run_due_scan(workspace, NOW) is None

    report = run_due_scan(workspace, NOW + timedelta(5))
    assert (report.tables, report.quarantined, report.new_cases) == (31, 1, 1)
    assert [failure.partition(":")[0] for failure in report.imported.failures] == [
        str(folder / "cut.gz")
    ]
    assert run_due_scan(workspace, NOW + timedelta(5)) is None

    (folder / "tuesday.jsonl.part").rename(folder / "tuesday.jsonl")
    imported = run_due_scan(workspace, NOW + timedelta(6)).imported
    assert (imported.stored, imported.quarantined) == (1, 0)
    assert imported.unchanged <= 1  # The SQL source reads its last table again.


@pytest.mark.slow
def test_two_services_make_up_for_downtime_with_one_scan(
    workspace, database_url, tmp_path, cast, receiver
):
    (tmp_path / "drop").mkdir()
    write_records(tmp_path / "drop" / "games.jsonl", cast.farm())
    # Far from now, so that no other night falls due during the test.
    at = f"{datetime.now(UTC) + timedelta(hours=12):%H:%M}"
    begin_schedule(workspace.db, nightly(at=at), datetime.now(UTC) - timedelta(3))
    hook = f'[webhook]\nurl = "{receiver.url}"\nsecret = "{SECRET}"'
    command = command_in(tmp_path, database_url, f'[nightly]\nat = "{at}"\nfolder = "drop"\n{hook}')
    with serving(command) as one, serving(command) as other:
        wait_until(lambda: not other.client.get("/healthz").json()["stale"])
        asked = other.ask_for_scan()
        latest, night = one.all("/scans")
        assert (latest, asked["status"], asked["report"]["new_cases"]) == (asked, "done", 0)
        assert night["report"]["imported"]["stored"] == night["report"]["tables"] == 30
        assert night["report"]["new_cases"] == 1
        assert one.client.get("/healthz").json()["last_good_scan_age_seconds"] >= 0
        wait_until(lambda: receiver.of("night.ended"))
    [told] = receiver.of("night.ended")
    assert (told["data"]["new_cases"], told["data"]["problems"]) == (1, [])
    assert "New cases: 1." in told["text"]


@pytest.mark.slow
def test_a_scan_that_dies_or_fails_says_why(tmp_path):
    with serving(command_in(tmp_path, None, "nightly.enabled = false")) as service:
        dead = start_scan(service.workspace.db, datetime.now(UTC))
        wait_until(lambda: service.get(f"/scans/{dead}")["status"] == "failed")
        (service.workspace.home / "cache").write_text("in the way")
        scan = service.ask_for_scan()
        assert (scan["status"], "Not a directory" in scan["reason"]) == ("failed", True)
        health = service.client.get("/healthz").json()
        assert (health["last_scan_failed"], health["last_good_scan_age_seconds"]) == (True, None)
        assert [each["kind"] for each in health["problems"]] == ["scan_failed", "never_scanned"]
        wait_until(lambda: "scan_failed" in [line.get("kind") for line in service.logged()])


def test_tables_sent_one_by_one_are_scanned_as_one_batch(service, cast):
    for _ in range(12):
        service.send([cast.played(CALLED, cast.ann, cast.bo)])
    service.scan()
    ours = select(schema.tables.c.batch).where(schema.tables.c.table_id.startswith(cast.t))
    with reading(service.workspace.db) as tx:
        [batch] = set(tx.scalars(ours))
    workspace = service.workspace
    [moves] = load_batches(workspace, read_site(workspace.db)[0].query(f"batch == {batch}"))
    assert sum(table_id.startswith(cast.t) for table_id in moves.table_ids) == 12
