import sqlite3
from contextlib import closing

import pytest

from tests.support import ROUND

SQL = "--sql", "sqlite:///site.db", "--query", "seats.sql", "--moves-query", "moves.sql"


@pytest.fixture(autouse=True)
def site(tmp_path):
    (tmp_path / "seats.sql").write_text(
        "SELECT *, '2026-03-01' AS ended_at, 50 AS chips, 1 AS ante, 1 AS rounds FROM seats"
    )
    (tmp_path / "moves.sql").write_text("SELECT *, 1 AS round FROM moves")
    with closing(sqlite3.connect(tmp_path / "site.db")) as db, db:
        db.execute("CREATE TABLE seats (table_id, seat, account)")
        db.execute("CREATE TABLE moves (table_id, move, event)")
        for table_id, events in ("good", ROUND), ("short", ROUND[:5]):
            db.execute("INSERT INTO seats VALUES (?1, 0, 'ann'), (?1, 1, 'bo')", [table_id])
            db.executemany(f"INSERT INTO moves VALUES ('{table_id}', ?, ?)", enumerate(events))


@pytest.mark.slow
def test_a_dry_run_stores_nothing_and_heeds_no_bookmark(fairplay):
    good, short = rows = fairplay.json("replay", *SQL, status=3)
    assert good == {"table_id": "good", "valid": True, "chips": [44, 56], "ranks": [2, 1]}
    assert (short["table_id"], short["move"]) == ("short", 6)
    assert not fairplay.home.exists()
    assert fairplay.json("import", *SQL, status=3)[0]["stored"] == 1
    assert fairplay.json("replay", *SQL, status=3) == rows
    assert "Table good: seotda" in fairplay("replay", *SQL, "--table", "good").stdout


def test_wrong_usage_and_a_database_that_is_not_there(fairplay):
    for wrong in SQL[:2], SQL[2:], ("file", *SQL), (*SQL, "--game=go"):
        fairplay("replay", *wrong, status=2)
    assert "secret" not in fairplay("replay", "sqlite://me:secret@/site", status=2).stderr
    assert "no such file" in fairplay("replay", *SQL, "--sql=sqlite:///absent", status=1).stderr
