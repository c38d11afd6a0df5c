"""A seat's identity is read from every source, and is kept and erased as its device is."""

import json
import sqlite3
from contextlib import closing

import pytest

from fairplay import open as open_site
from fairplay.core.addresses import hide_addresses
from fairplay.moderation.access.roles import OPERATOR, Actor
from fairplay.moderation.views.tables import view_table
from fairplay.store.erasure import erase_account, erase_before
from fairplay.store.frames import read_site
from tests.store.test_erasure import everything_stored
from tests.support import NOW, import_records, results_table, write_records

ROWS = [("t1", "ann", 1, "kim-hash"), ("t1", "bo", 2, None), ("t2", "cy", 1, "kim-hash")]
ROWS += [("t2", "bo", 2, None)]


def table(identity="kim-hash"):
    return results_table("t1", [{"account": "ann", "identity": identity}, "bo"])


@pytest.mark.slow
@pytest.mark.parametrize("source", ["json", "sheet", "sql"])
def test_equal_identities_from_any_source_are_one_person(fairplay, source):
    path = fairplay.folder / "tables.csv"
    if source == "json":
        seats = [{"account": name, "identity": identity} for _, name, _, identity in ROWS]
        records = results_table("t1", seats[:2]), results_table("t2", seats[2:])
        fairplay("import", write_records(path.with_suffix(".jsonl"), records))
    elif source == "sheet":
        lines = [f"{t},2026-03-01T12:00:00Z,{a},{rank},{i or ''}" for t, a, rank, i in ROWS]
        path.write_text("\n".join(["table_id,ended_at,account,rank,identity", *lines]))
        fairplay("import", path)
    else:
        with closing(sqlite3.connect(path.with_suffix(".db"))) as db, db:
            db.execute("CREATE TABLE seats (table_id, account, rank, identity)")
            db.executemany("INSERT INTO seats VALUES (?, ?, ?, ?)", ROWS)
        query = "SELECT *, '2026-03-01T12:00:00Z' AS ended_at FROM seats ORDER BY table_id"
        path.with_suffix(".sql").write_text(query)
        url = f"sqlite:///{path.with_suffix('.db')}"
        fairplay("import", "--sql", url, "--query", path.with_suffix(".sql"))
    (flag,) = fairplay.json("scan")
    assert (flag["kind"], sorted(flag["accounts"])) == ("multi_account", ["ann", "cy"])
    with open_site(fairplay.home) as site:
        aliases = site.seats()["identity"].dropna().tolist()
    assert len(aliases) == 2 and len(set(aliases)) == 1
    assert "kim-hash" not in json.dumps([flag, aliases])


@pytest.mark.slow
@pytest.mark.parametrize("by_age", [False, True])
def test_an_erased_identity_leaves_no_trace_and_no_import_brings_it_back(workspace, by_age):
    import_records(workspace, [table()])
    traces = "kim-hash", read_site(workspace.db)[1]["identity"][0]
    assert all(trace in everything_stored(workspace) for trace in traces)
    if by_age:
        erase_before(workspace.db, NOW, NOW)
    else:
        erase_account(workspace.db, "ann", NOW)
    report = import_records(workspace, [table(), table() | {"table_id": "late"}])
    assert (report.unchanged, report.stored) == (1, 1)
    assert not any(trace in everything_stored(workspace) for trace in traces)


def test_another_identity_is_a_conflict_and_no_part_of_the_digest(sqlite_workspace):
    import_records(sqlite_workspace, [table(None)])
    before = read_site(sqlite_workspace.db)[0]["digest"][0]
    assert import_records(sqlite_workspace, [table()]).quarantined == 1
    assert import_records(sqlite_workspace, [table()], replace=True).replaced == 1
    assert read_site(sqlite_workspace.db)[0]["digest"][0] == before


def test_only_an_admin_sees_an_identity(sqlite_workspace):
    import_records(sqlite_workspace, [table()])
    alias = read_site(sqlite_workspace.db)[1]["identity"][0]
    for actor, shown in (OPERATOR, "kim-hash"), (Actor("mo", "moderator"), alias):
        assert view_table(sqlite_workspace, "t1", by=actor, now=NOW).origins[0].identity == shown
    assert "kim-hash" not in hide_addresses(json.dumps(table()))
