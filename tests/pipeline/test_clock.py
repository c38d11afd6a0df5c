"""The service recovers from a system clock that was fast, and does no harm while one is slow."""

import threading
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select

from fairplay.moderation.access.roles import OPERATOR, Actor, Role
from fairplay.moderation.access.sign_ins import SIGN_IN_LASTS
from fairplay.moderation.cases.casework import claim_case, open_case_by_hand
from fairplay.moderation.cases.decided import standing_decisions
from fairplay.moderation.cases.labelling import add_label
from fairplay.moderation.decisions.deciding import decide_case
from fairplay.moderation.decisions.requests import DecisionRequest
from fairplay.moderation.operations.health import read_health
from fairplay.moderation.views.findings import list_ratings
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.scan.stages import run_scan
from fairplay.pipeline.schedule import scheduler
from fairplay.pipeline.schedule.clock_watch import ClockWatch, recover_from_wrong_clock
from fairplay.pipeline.schedule.nights import begin_schedule, due_night, take_night
from fairplay.records.times import to_microseconds
from fairplay.store import outbox, scans
from fairplay.store.case_schema import audit, metadata, sign_in_attempts, sign_ins
from fairplay.store.clock import CLOCK_READINGS
from fairplay.store.database import reading, writing
from fairplay.store.erasure import erase_account
from fairplay.store.schema import origins
from tests.support import json_lines, results_table

HOUR, DAY, YEAR = timedelta(hours=1), timedelta(days=1), timedelta(days=365)
# The stories begin in the recent past, because a scan reads the real clock.
START = datetime.now(UTC).replace(microsecond=0) - 5 * DAY


def win(workspace, account, at, clock=None):
    """Store a table that the account won ``at`` that time, when Fairplay's clock says ``clock``."""
    table = results_table(f"{account} {at}", [account, "loser"], ended_at=str(at))
    table["seats"][0]["ip"] = "192.0.2.1"
    sent = deliver_tables(workspace, json_lines([table]).encode(), by=OPERATOR, now=clock or at)
    assert not sent.quarantined


def reset(workspace, account, now):
    case = open_case_by_hand(workspace, [account], "a hunch", by=OPERATOR, now=now)
    request = DecisionRequest("reset", "boosted", primary=account)
    decide_case(workspace, case, request, by=OPERATOR, now=now)
    return case


def decision_times(workspace):
    with reading(workspace.db) as tx:
        return [decision.at for decision in standing_decisions(tx)]


def ratings(workspace):
    run_scan(workspace)
    return {row.account: row.rating for row in list_ratings(workspace, by=OPERATOR).items}


def clock_problem(workspace, now):
    found = [each for each in read_health(workspace, now).problems if each.kind == "clock_wrong"]
    return found[0].said["key"].rpartition(".")[2] if found else None


@pytest.mark.slow
def test_wins_after_a_reset_count_although_the_clock_was_a_year_fast(workspace):
    for account in ("ann", "bo", "cy"):
        win(workspace, account, START)
    case = reset(workspace, "ann", START + HOUR + YEAR)
    win(workspace, "ann", START + 2 * HOUR, clock=START + 3 * HOUR + YEAR)
    corrected = START + 3 * HOUR
    assert clock_problem(workspace, corrected) == "clock_behind"

    recover_from_wrong_clock(workspace, corrected)
    with reading(workspace.db) as tx:
        [entry] = tx.scalars(select(audit.c.details).where(audit.c.action == "clock_corrected"))
        assert (entry["cases"], scans.scan_with(tx, "queued")) == ([case], 1)
    assert clock_problem(workspace, corrected) == "clock_jumped"
    assert clock_problem(workspace, corrected + 2 * DAY) is None

    reset(workspace, "bo", START + 4 * HOUR)
    win(workspace, "bo", START + 5 * HOUR)
    reset(workspace, "cy", START + 6 * HOUR)
    assert decision_times(workspace) == [START + HOUR, START + 4 * HOUR, START + 6 * HOUR]
    found = ratings(workspace)
    assert min(found["ann"], found["bo"]) > found["cy"] == 1500


def test_a_scan_by_command_also_moves_future_times_back(sqlite_workspace):
    win(sqlite_workspace, "ann", START)
    reset(sqlite_workspace, "ann", START + YEAR)
    run_scan(sqlite_workspace)
    assert decision_times(sqlite_workspace)[0] <= datetime.now(UTC)
    assert scans.latest_scan(sqlite_workspace.db)[:2] == (1, "done")


def test_tables_from_a_game_server_with_the_same_fast_clock_come_before_later_play(
    sqlite_workspace,
):
    workspace = sqlite_workspace
    win(workspace, "ann", START)
    win(workspace, "ann", START + HOUR + YEAR)
    recover_from_wrong_clock(workspace, START + 2 * HOUR)
    reset(workspace, "ann", START + 3 * HOUR)
    assert ratings(workspace)["ann"] == 1500


@pytest.mark.slow
@pytest.mark.parametrize("slow_by", [9 * HOUR, 3 * DAY, 30 * DAY, YEAR, 56 * YEAR], ids=str)
@pytest.mark.parametrize("archive", [False, True])
def test_a_slow_clock_is_reported_and_changes_no_history(sqlite_workspace, slow_by, archive):
    workspace = sqlite_workspace
    for week in range(80 if archive else 0, 0, -4):  # An old history was imported at the start.
        win(workspace, "old", START - 7 * week * DAY - HOUR, clock=START)
    for day in range(4):
        win(workspace, "ann", START + day * DAY)
    decided = START + 3 * DAY + HOUR
    reset(workspace, "ann", decided)
    recover_from_wrong_clock(workspace, decided - slow_by)
    assert clock_problem(workspace, decided - slow_by) == "clock_behind"
    assert (decision_times(workspace), clock_problem(workspace, decided)) == ([decided], None)


@pytest.mark.parametrize("has_run_before", [False, True])
def test_nights_go_on_after_a_start_with_a_fast_clock(sqlite_workspace, has_run_before):
    db, settings = sqlite_workspace.db, sqlite_workspace.settings

    def run_night(now):
        with writing(db) as tx:
            if night := due_night(tx, settings, now):
                take_night(tx, night, scans.begin_scan(tx, now))
        return night is not None

    begin_schedule(db, settings, START if has_run_before else START + YEAR)
    assert run_night(START + YEAR) == has_run_before
    ClockWatch(sqlite_workspace).look(START)
    assert clock_problem(sqlite_workspace, START) == "clock_jumped"
    assert [run_night(START + day * DAY) for day in (0, 1, 1, 2)] == [False, True, False, True]


def test_nothing_that_a_fast_clock_stamped_stays_in_the_future(workspace):
    db, fast, now = workspace.db, START + YEAR, START + HOUR
    win(workspace, "ann", START, clock=fast)
    case = open_case_by_hand(workspace, ["ann"], "a hunch", by=OPERATOR, now=fast)
    claim_case(workspace, case, by=Actor("mina", Role.MODERATOR), now=fast)
    add_label(workspace, "watched", ["ann"], "odd", by=OPERATOR, now=fast)
    erase_account(db, "ann", fast)
    with writing(db) as tx:
        tx.execute(sign_ins.insert().values(("d", "mina", fast + SIGN_IN_LASTS)))
        attempt = {"name_alias": "n", "client_alias": "c", "at": fast}
        tx.execute(sign_in_attempts.insert().values(attempt))
        outbox.set_destinations(tx, ["webhook"])
        outbox.add_message(tx, "test", "{}", fast)
        outbox.pause_destination(tx, "webhook", fast + HOUR)

    recover_from_wrong_clock(workspace, now)
    with reading(db) as tx:
        numbers = [
            value
            for table in metadata.tables.values()
            if table is not origins  # Its time of erasure is only a mark.
            for row in tx.exec_driver_sql(f'SELECT * FROM "{table.name}"')
            for value in row
            if isinstance(value, int)
        ]
        assert max(numbers) == to_microseconds(now)
        assert outbox.due_message(tx, "webhook", now)
    claim_case(workspace, case, by=Actor("jun", Role.MODERATOR), now=now)
    win(workspace, "ann", now + HOUR)  # The erasure does not cover a table that is played later.
    with reading(db) as tx:
        assert "192.0.2.1" in tx.scalars(select(origins.c.ip)).all()


def test_every_column_of_times_is_either_moved_or_known_to_need_no_moving():
    deadlines = {"outbox.due_at", "sign_ins.expires_at", "sign_in_attempts.at"}
    deadlines |= {"tokens.expires_at", "users.enrolment_expires_at"}
    from_the_site = {"tables.started_at", "tables.ended_at", "quarantine.ended_at"}
    never_compared = {"origins.erased_at"}
    columns = (column for table in metadata.tables.values() for column in table.columns)
    times = {str(column) for column in columns if f"_{column.name}".endswith("_at")}
    assert times - deadlines - from_the_site - never_compared <= set(CLOCK_READINGS)


@pytest.mark.parametrize("jump", [YEAR, -YEAR], ids=["forward", "back"])
def test_a_running_service_reports_a_jump(sqlite_workspace, caplog, jump):
    watch = ClockWatch(sqlite_workspace)
    watch.look(START)
    assert clock_problem(sqlite_workspace, START) is None
    for _ in range(2):
        watch.look(START + jump)
    assert clock_problem(sqlite_workspace, START + jump) == "clock_jumped"
    assert [each.msg for each in caplog.records] == ["clock jumped"]


def test_jobs_go_on_through_jumps_and_errors_and_make_up_for_nothing(monkeypatch):
    readings = [START, START + YEAR, START - YEAR, START]
    seen, done = [], threading.Event()

    class JumpingClock:
        @staticmethod
        def now(zone):
            return readings[min(len(seen), len(readings) - 1)]

    def job(now):
        seen.append(now)
        if len(seen) == len(readings):
            done.set()
        raise OSError("the database is down")

    monkeypatch.setattr(scheduler, "datetime", JumpingClock)
    with scheduler.repeating([(0.001, job)]):
        assert done.wait(60)
    assert seen[: len(readings)] == readings
