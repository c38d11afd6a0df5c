import json
import os
import re
import signal
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import func, select

from fairplay.pipeline.move_cache import load_batches
from fairplay.store import schema
from fairplay.store.database import reading
from fairplay.store.frames import read_site
from tests.support import (
    broken_table,
    json_lines,
    played_table,
    results_table,
    wait_until,
    write_records,
)


def stored_count(workspace) -> int:
    with reading(workspace.db) as tx:
        return tx.scalar(select(func.count()).select_from(schema.tables))


@pytest.mark.slow
def test_import_from_standard_input_then_quarantine_then_erase(fairplay, database_url):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    seats = [{"account": "ann", "ip": "198.51.100.7"}, {"account": "bo", "ip": "nowhere"}]
    text = json_lines([played_table("t1", seats), broken_table("t2")])
    with_a_pipe = replace(fairplay, needs_own_process=True)
    result = with_a_pipe("import", "-", stdin=text, status=3)
    assert "warning: -, line 1: the ip of 'bo' cannot be read" in result.stderr
    assert "quarantined: -, line 2, table t2, move 5: seat 1 may not check" in result.stderr
    assert "Read 2 records: 1 stored, 0 unchanged, 1 quarantined" in result.stderr
    [row] = fairplay.json("quarantine")
    assert row.pop("reason").startswith("seat 1 may not check now; expected seat 0 to")
    assert row == {"file": "-", "line": 2, "table_id": "t2", "move": 5}
    assert "1 seat, and the text of 1 " in fairplay("erase", "--account", "ann").stdout
    assert fairplay.json("quarantine", "--text")[0]["text"] is None


@pytest.mark.slow
def test_options_statuses_and_the_sites_time_zone(fairplay, tmp_path):
    fairplay.configure('[site]\ntime_zone = "Asia/Seoul"')
    local = results_table("t1", [{"account": "ann", "device": "d"}, "bo"], ended_at="2026-03-01")
    write_records(tmp_path / "a", [local, local | {"ended_at": "2026-02-28T15:00Z"}])
    write_records(tmp_path / "b", [broken_table("t1")])
    result = fairplay("import", "absent", "a", status=1)
    assert "error: absent: cannot be read" in result.stderr
    assert "1 stored, 1 unchanged" in result.stderr
    assert "of 1 seat" in fairplay("erase", "--before", "2026-03-01 00:01").stdout
    assert fairplay.json("import", "b", "--replace", "--results-fallback") == [
        {"stored": 0, "unchanged": 0, "replaced": 1, "quarantined": 0, "fallbacks": 1}
    ]


@pytest.mark.slow
def test_the_options_for_reading_are_the_same_in_each_command(fairplay, tmp_path):
    sheet = "When;Red;Hits;Blue;Misses\n01/03/2026;Zoë;1,250;bo;2\n"
    (tmp_path / "golf.csv").write_text(sheet, encoding="cp1252")
    columns = ["ended_at=When", "player1=Red", "score1=Hits", "Blue=player2", "score2=Misses"]
    options = [f"--column={column}" for column in columns]
    options += ["--game=golf", "--date-order=dmy", "--lowest-wins"]
    options += ["--decimal=comma", "--encoding=cp1252"]
    [verdict] = fairplay.json("replay", "golf.csv", *options)
    assert (verdict["table_id"][:14], verdict["ranks"]) == ("sheet-20260301", [1, 2])
    assert fairplay.json("import", "golf.csv", *options)[0]["stored"] == 1
    assert "1 unchanged" in fairplay("scan", "golf.csv", *options).stderr
    best = max(fairplay.json("ratings"), key=lambda row: row["rating"])
    assert (best["game"], best["account"]) == ("golf", "Zoë")
    assert "NAME=TITLE" in fairplay("import", "golf.csv", "--column=a=b", status=2).stderr


@pytest.mark.slow
def test_two_imports_at_once_into_a_new_database(fairplay, tmp_path, database_url):
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    records = [*map(played_table, range(2500)), broken_table()]
    paths = write_records(tmp_path / "a", records), write_records(tmp_path / "b", records[::-1])
    processes = [fairplay.start("import", path, "--format", "json") for path in paths]
    reports = [json.loads(process.communicate()[0])[0] for process in processes]
    assert [process.returncode for process in processes] == [3, 3]
    assert sum(report["stored"] for report in reports) == 2500
    assert len(fairplay.json("quarantine")) == 1


@pytest.mark.slow
def test_ctrl_c_ends_an_import_says_so_and_keeps_what_was_stored(fairplay, sqlite_workspace):
    fairplay.configure("[scan]\nworkers = 2")
    process = fairplay.start("import", "-", start_new_session=True)
    process.stdin.write(json_lines(map(results_table, range(7000))))
    process.stdin.flush()
    wait_until(lambda: stored_count(sqlite_workspace))
    os.killpg(process.pid, signal.SIGINT)
    process.wait(timeout=120)
    said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, "Interrupted" in said) == (130, False, True)
    assert stored_count(sqlite_workspace) % 1000 == 0


@pytest.mark.slow
def test_the_documented_sql_import_survives_a_kill(fairplay, workspace, database_url, tmp_path):
    page = (Path(__file__).parents[2] / "docs/how-to/sql.md").read_text(encoding="utf-8")
    layout, seats, moves = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    (tmp_path / "seats.sql").write_text(seats)
    (tmp_path / "moves.sql").write_text(moves)
    events = list(enumerate(played_table()["rounds"][0]))
    with closing(sqlite3.connect(tmp_path / "site.db")) as site, site:
        site.executescript(layout)
        for n in range(6000):
            site.execute("INSERT INTO matches VALUES (?, '2026-03-01 12:00', 50, 1, 1)", [n])
            site.execute("INSERT INTO players VALUES (?1, 0, 7, 2, ''), (?1, 1, 8, 1, '')", [n])
            site.executemany(f"INSERT INTO events VALUES ({n}, 1, ?, ?)", events)
    fairplay.env["FAIRPLAY_DATABASE_URL"] = database_url
    fairplay.configure("[scan]\nworkers = 1")
    command = re.search(r"^fairplay (import --sql sqlite.*)", page, re.MULTILINE)[1].split()

    with fairplay.start(*command) as process:
        wait_until(lambda: stored_count(workspace))
        process.kill()
    [report] = fairplay.json(*command)

    assert report["stored"] < 6000
    assert report["unchanged"] == report["quarantined"] == 0
    batches = load_batches(workspace, read_site(workspace.db)[0])
    assert sorted(int(each) for batch in batches for each in batch.table_ids) == [*range(6000)]
