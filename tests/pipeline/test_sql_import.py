from dataclasses import replace

import pytest
from sqlalchemy import NullPool, create_engine, text

from fairplay.pipeline.importing import importer
from fairplay.pipeline.importing.importer import import_sql
from fairplay.records.record import SourceError
from fairplay.records.sql.source import SqlSource, read_query
from fairplay.records.urls import read_source_url
from fairplay.store.frames import read_site
from fairplay.store.quarantine import read_quarantine
from tests.support import ROUND, import_records, minute, played_table, results_table

SEATS = """
SELECT bout AS "Table ID", finished AS ended_at, player AS account, place AS rank, seat,
       50 AS chips, 1 AS ante, 1 AS rounds
FROM results WHERE player NOT LIKE 'bot:%' OR player IS NULL
"""
MOVES = "SELECT bout AS table_id, 1 AS round, step AS move, event FROM log"


class Site:
    """A game site's own database."""

    def __init__(self, url):
        self.source = SqlSource(read_source_url(url, "url"), SEATS)
        on_mysql = self.source.url.get_backend_name() == "mysql"
        plain = {"ssl_disabled": True} if on_mysql else {}  # Or each statement loads certificates.
        self.db = create_engine(self.source.url, poolclass=NullPool, connect_args=plain)
        time = "TEXT" if on_mysql else "TIMESTAMPTZ"
        self.run(
            "CREATE TABLE results"
            f" (bout TEXT, finished {time}, player TEXT, place INTEGER, seat INTEGER)"
        )
        self.run("CREATE TABLE log (bout TEXT, step INTEGER, event TEXT)")

    def run(self, statement, rows=None):
        with self.db.begin() as tx:
            result = tx.execute(text(statement), rows)
            return result.all() if result.returns_rows else None

    def seat(self, bout, finished, player, place, seat=None):
        row = {"m": bout, "f": finished, "p": player, "r": place, "s": seat}
        self.run("INSERT INTO results VALUES (:m, :f, :p, :r, :s)", row)

    def table(self, bout, at=0, events=()):
        self.seat(bout, minute(at), "bo", 1, 1)
        self.seat(bout, minute(at), "ann", 2, 0)
        self.log(bout, events)

    def log(self, bout, events, first=0):
        for step, event in reversed(list(enumerate(events, first))):
            self.run("INSERT INTO log VALUES (:m, :s, :e)", {"m": bout, "s": step, "e": event})


@pytest.fixture
def site(site_url):
    return Site(site_url)


def stored(workspace):
    return read_site(workspace.db)[0]["table_id"].tolist()


def test_rows_give_the_same_tables_as_a_file(site, sqlite_workspace):
    for number, events in enumerate([ROUND, (), ROUND[:5], ROUND]):
        site.table(f"t{number}", events=events)
    site.run("INSERT INTO log VALUES ('unfinished', 1, '0 die')")
    source = replace(site.source, moves_query=MOVES)
    assert import_sql(sqlite_workspace, source).stored == 3
    assert [(bad.table_id, bad.move) for bad in read_quarantine(sqlite_workspace.db)] == [("t2", 6)]
    same = [played_table("t0"), results_table("t1", ["bo", "ann"]), played_table("t3")]
    assert import_records(sqlite_workspace, same).unchanged == 3
    site.table("t4", 1, ROUND)
    assert import_sql(sqlite_workspace, source).records == 1
    assert import_records(sqlite_workspace, [played_table("t4", ended_at=minute(1))]).unchanged == 1


def test_seats_with_moves_must_be_numbered_from_zero(site, sqlite_workspace):
    site.table("t1", events=ROUND)
    site.run("UPDATE results SET seat = seat + 1")
    report = import_sql(sqlite_workspace, replace(site.source, moves_query=MOVES))
    assert "numbered from 0" in report.problems[0]


def test_only_what_is_new_is_read_unless_asked(site, sqlite_workspace):
    site.table("b")
    import_sql(sqlite_workspace, site.source)
    assert import_sql(sqlite_workspace, site.source).records == 0
    site.table("c")
    site.table("a", 1)
    assert import_sql(sqlite_workspace, site.source).records == 2
    assert import_sql(sqlite_workspace, site.source, restart=True).unchanged == 3
    site.run("UPDATE results SET place = 1 WHERE bout = 'b'")
    assert import_sql(sqlite_workspace, site.source, replace=True).replaced == 1


@pytest.mark.parametrize("at", [5, 0], ids=["same time", "earlier"])
def test_a_table_that_arrives_behind_the_bookmark_is_not_skipped(site, sqlite_workspace, at):
    site.table("m", 5)
    import_sql(sqlite_workspace, site.source)
    site.table("a", at)
    assert import_sql(sqlite_workspace, site.source).stored == 1


@pytest.mark.slow
@pytest.mark.parametrize("restart", [False, True])
def test_moves_that_commit_after_their_seats_are_read(site, sqlite_workspace, restart):
    source = replace(site.source, moves_query=f"{MOVES} WHERE event NOT LIKE '%!'")
    site.table("none")
    site.table("some", 0, ROUND[:5])
    site.table("whole", 1, ROUND)
    assert import_sql(sqlite_workspace, source).quarantined == 1
    assert import_sql(sqlite_workspace, source).records == 0
    site.log("none", ROUND)
    site.log("some", ROUND[5:], first=5)
    report = import_sql(sqlite_workspace, source, restart=restart)
    assert (report.replaced, report.stored, report.unchanged) == (1, 1, restart)
    assert not list(read_quarantine(sqlite_workspace.db))
    assert import_records(sqlite_workspace, map(played_table, ["none", "some"])).unchanged == 2
    assert import_sql(sqlite_workspace, source).records == 0


def test_late_moves_do_not_bring_in_other_changes(site, sqlite_workspace):
    source = replace(site.source, moves_query=MOVES)
    site.table("t1")
    import_sql(sqlite_workspace, source)
    site.log("t1", ROUND)
    site.run("UPDATE results SET player = 'cy' WHERE player = 'bo'")
    [problem] = import_sql(sqlite_workspace, source).problems
    assert "already stored, with other content" in problem


def test_ids_that_differ_in_case_are_two_tables(site, sqlite_workspace):
    source = replace(site.source, moves_query=MOVES)
    site.table("a", 0, ROUND)
    import_sql(sqlite_workspace, source)
    site.table("A", 1, ROUND)
    assert import_sql(sqlite_workspace, source).records == 1
    same = played_table("a"), played_table("A", ended_at=minute(1))
    assert import_records(sqlite_workspace, same).unchanged == 2


def test_an_interrupted_import_resumes_among_tables_of_one_time(
    site, sqlite_workspace, monkeypatch
):
    def interrupt(records, share):
        raise KeyboardInterrupt

    monkeypatch.setattr(importer, "CHUNK_RECORDS", 2)
    for name in "edcba":
        site.table(name)
    with pytest.raises(KeyboardInterrupt):
        import_sql(sqlite_workspace, site.source, progress=interrupt)
    assert stored(sqlite_workspace) == ["a", "b"]
    assert import_sql(sqlite_workspace, site.source).records == 3
    assert stored(sqlite_workspace) == list("abcde")


def test_bad_rows_quarantine_their_whole_table(site, sqlite_workspace):
    site.table("good", 1)
    site.table("split", 0)
    for seat, player in enumerate(["cy", "dee"], 2):
        site.seat("split", minute(2), player, seat + 1, seat)
        site.seat("timeless", None, player, seat)
        site.seat("endless", "infinity", player, seat)
        site.seat(None, minute(0), player, seat)
    site.table("nameless")
    site.seat("nameless", minute(0), None, 3)
    import_sql(sqlite_workspace, site.source)
    assert stored(sqlite_workspace) == ["good"]
    refused = sorted(str(bad.table_id) for bad in read_quarantine(sqlite_workspace.db))
    assert refused == ["None", "None", "endless", "nameless", "split", "timeless"]
    site.table("later", 3)
    report = import_sql(sqlite_workspace, site.source)
    assert (report.stored, report.unchanged) == (1, 0)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("SELECT bout AS table_id, player AS account FROM results", "no column ended_at, rank"),
        ("SELECT * FROM absent", "absent"),
        ("DELETE FROM results", "must be one SELECT"),
        (f"{SEATS}; DELETE FROM results", "must be one SELECT"),
    ],
)
def test_a_wrong_query_fails_with_its_cause_and_changes_nothing(
    site, sqlite_workspace, query, cause
):
    site.table("t1")
    [failure] = import_sql(sqlite_workspace, replace(site.source, query=query)).failures
    assert cause in failure
    assert len(site.run("SELECT * FROM results")) == 2


def test_postgresql_itself_refuses_a_select_that_writes(postgres_url, sqlite_workspace):
    site = Site(postgres_url)
    site.table("t1")
    site.run("CREATE SEQUENCE counter")
    query = SEATS.replace("seat,", "nextval('counter') AS name,")
    [failure] = import_sql(sqlite_workspace, replace(site.source, query=query)).failures
    assert "read-only transaction" in failure
    assert not site.source.url.password or site.source.url.password not in failure


def test_a_sqlite_source_is_neither_changed_nor_created(tmp_path, sqlite_workspace):
    path = tmp_path / "site #1.db"
    site = Site(f"sqlite:///{path}")
    site.table("t1")
    before = path.read_bytes()
    assert import_sql(sqlite_workspace, site.source).stored == 1
    assert path.read_bytes() == before
    path.unlink()
    assert "no such file" in import_sql(sqlite_workspace, site.source).failures[0]
    assert not path.exists()


def test_a_query_file_may_have_comments_and_a_semicolon(tmp_path):
    path = tmp_path / "query.sql"
    path.write_text("-- the site's seats\nSELECT '--;' /* all */; -- done\n", encoding="utf-16")
    assert read_query(path) == "SELECT '--;'"
    path.write_text("-- nothing")
    with pytest.raises(SourceError, match="one SELECT"):
        read_query(path)
