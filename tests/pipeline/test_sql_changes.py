"""Tables that are corrected, edited or cancelled in a site's own database."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from fairplay.core.settings_loading import changed_settings
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.operations.voiding import reinstate_tables, void_tables
from fairplay.pipeline.importing.importer import import_sql
from fairplay.pipeline.schedule.due_scan import run_due_scan
from fairplay.pipeline.schedule.nights import begin_schedule
from fairplay.store.quarantine import read_quarantine
from fairplay.store.scans import latest_scan
from tests.made_flags import AS_ADMIN
from tests.pipeline.test_sql_import import MOVES, SEATS, Site, stored
from tests.support import ROUND

DAY = 24 * 60  # Minutes.


@pytest.fixture
def site(tmp_path):
    return Site(f"sqlite:///{tmp_path / 'site.db'}")


def warnings_of(report):
    return [(each.cause, each.reason) for each in report.summary.warnings]


@pytest.mark.slow
def test_corrections_edits_and_deletions_are_noticed(site_url, sqlite_workspace):
    site = Site(site_url)
    source = replace(site.source, moves_query=MOVES)
    site.table("first")
    site.table("bad move", 1, [*ROUND[:-1], "0 call"])
    site.table("edited", 2)
    site.table("gone", 3)
    site.table("recent", 30 * DAY, ROUND)
    assert import_sql(sqlite_workspace, source).exit_status == 3
    quiet = import_sql(sqlite_workspace, source)
    assert (quiet.records, quiet.exit_status, warnings_of(quiet)) == (0, 0, [])

    site.run("UPDATE log SET event = '1 call' WHERE bout = 'bad move' AND step = 10")
    site.run("UPDATE log SET event = '0 raise 1' WHERE bout = 'recent' AND step = 9")
    site.run("UPDATE results SET place = 3 - place WHERE bout = 'edited'")
    site.run("DELETE FROM results WHERE bout = 'gone'")
    report = import_sql(sqlite_workspace, source)
    assert (report.stored, report.quarantined, report.changed_at_source) == (1, 2, 3)
    assert [bad.table_id for bad in read_quarantine(sqlite_workspace.db)] == ["edited", "recent"]
    [(_, vanished), (_, changed)] = warnings_of(report)
    assert "fairplay void gone --reason" in vanished
    assert "table edited, table recent" in changed
    assert warnings_of(import_sql(sqlite_workspace, source)) == warnings_of(report)

    assert import_sql(sqlite_workspace, source, replace=True).replaced == 2
    void_tables(sqlite_workspace, ["gone"], "Cancelled.", **AS_ADMIN)
    assert warnings_of(import_sql(sqlite_workspace, source)) == []
    reinstate_tables(sqlite_workspace, ["gone"], "Only archived.", **AS_ADMIN)
    assert import_sql(sqlite_workspace, source, restart=True).changed_at_source == 1
    assert warnings_of(import_sql(sqlite_workspace, source)) == []


@pytest.mark.slow
def test_late_moves_do_not_undo_a_void(site, sqlite_workspace):
    source = replace(site.source, moves_query=MOVES)
    site.table("t1")
    import_sql(sqlite_workspace, source)
    void_tables(sqlite_workspace, ["t1"], "Cancelled.", **AS_ADMIN)
    site.log("t1", ROUND)
    assert import_sql(sqlite_workspace, source).replaced == 1
    assert stored(sqlite_workspace) == []


def test_housekeeping_at_the_site_is_no_change(site, sqlite_workspace):
    site.run("CREATE TABLE nickname AS SELECT 'Ann' AS name")
    seats = SEATS.replace("seat,", "seat, (SELECT name FROM nickname) AS name,")
    source = replace(site.source, query=seats, moves_query=MOVES)
    for day in 0, 20, 30:
        site.table(f"day{day}", day * DAY, ROUND)
    import_sql(sqlite_workspace, source)
    site.run("UPDATE nickname SET name = 'Annie'")
    site.run("DELETE FROM log")
    site.run("DELETE FROM results WHERE bout = 'day0'")
    report = import_sql(sqlite_workspace, source)
    assert (report.records, report.changed_at_source) == (0, 0)
    assert "its oldest tables: table day0." in warnings_of(report)[0][1]
    assert warnings_of(import_sql(sqlite_workspace, source)) == []
    site.run("DELETE FROM results")
    assert import_sql(sqlite_workspace, source).changed_at_source == 2


@pytest.mark.slow
@pytest.mark.parametrize("table_id", ["2", "-it's $(odd)"])
def test_the_warning_has_a_command_that_works(site, fairplay, tmp_path, table_id):
    site.table(table_id)
    site.table("other", 1)
    (tmp_path / "seats.sql").write_text(SEATS)
    importing = "import", "--sql", "sqlite:///site.db", "--query", "seats.sql"
    fairplay(*importing)
    site.run("DELETE FROM results WHERE bout <> 'other'")
    fairplay(*shlex.split(fairplay(*importing).stderr.split("`")[1])[1:])
    assert [(row["table_id"], row["stored"]) for row in fairplay.json("voids")] == [
        (table_id, True)
    ]
    assert "void" not in fairplay(*importing).stderr


@pytest.mark.slow
def test_a_night_tells_the_operator(site, sqlite_workspace, tmp_path):
    (tmp_path / "seats.sql").write_text(SEATS)
    nightly = {"nightly.sql_url": site.source.name, "nightly.query": str(tmp_path / "seats.sql")}
    settings = changed_settings(sqlite_workspace.settings, nightly)
    workspace, now = replace(sqlite_workspace, settings=settings), datetime.now(UTC)

    def problems_after_night(number):
        run_due_scan(workspace, night := now + timedelta(days=number))
        kinds = (problem.kind for problem in read_health(workspace, night).problems)
        return [kind for kind in kinds if kind.startswith("source")]

    site.table("t1")
    site.table("t2", 1)
    begin_schedule(workspace.db, settings, now)
    assert problems_after_night(1) == []
    site.run("DELETE FROM results WHERE bout = 't2'")
    assert problems_after_night(2) == ["source_changed"]
    [warning] = latest_scan(workspace.db).report["imported"]["warnings"]
    assert "fairplay void t2" in warning["reason"]
    void_tables(workspace, ["t2"], "Cancelled.", **AS_ADMIN)
    assert problems_after_night(3) == []
