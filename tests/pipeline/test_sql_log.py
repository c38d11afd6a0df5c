"""Logged rounds from the columns of a site's action log."""

import gzip
import json
from decimal import Decimal
from itertools import islice
from zoneinfo import ZoneInfo

import pytest

from fairplay.core.settings import SqlSettings
from fairplay.records.sql import seat_rows, sqlite_file
from fairplay.records.sql.source import SqlSource
from fairplay.store.quarantine import read_quarantine
from tests.pipeline.action_log import EVENTS, MOVES, SEATS, Site, logged_table, moves_with
from tests.support import ROUND, import_records, played_table


@pytest.fixture
def site(database_url, sqlite_workspace):
    return Site(database_url, sqlite_workspace)


def test_another_servers_tables_come_back_from_rows_as_they_were(site, shared):
    with gzip.open(shared / "data/outside/tables.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [json.loads(line) for line in islice(lines, 0, None, 150)]
    events = [event for each in records for r in each["rounds"] for event in r["events"]]
    assert {"pay", "rematch", "rejoin", "timeout", "pick"} <= set(" ".join(events).split())
    site.add(*records)
    site.assert_reads(*records)


def test_a_cash_table_with_two_variants_and_korean_words(site_url, sqlite_workspace):
    site = Site(site_url, sqlite_workspace)
    record = logged_table(opening_bet=100) | {"cash": True}
    korean = ["1 deal 3G 8G", "2 deal ? ?", "1 체크", "2 하프 700 @2", "1 콜", "2 다이"]
    record["rounds"].append({"variant": "three-card", "stacks": [None, 900, 800], "events": korean})
    site.add(record)
    site.run("UPDATE actions SET amount = '0' WHERE verb IN ('체크', '다이')")
    site.run("UPDATE actions SET verb = '\u110f\u1169\u11af' WHERE verb = '콜'")  # As on a Mac.
    site.assert_reads(record)
    site.add(logged_table("t2"))
    assert site.read().records == 1


@pytest.mark.parametrize(
    "columns",
    [
        {"verb": "upper(verb)", "cards": "lower(cards)", "variant": "'TWO_CARD'"},
        {"amount": "coalesce(amount, '0')", "to_seat": "coalesce(to_seat, '0')"},
        {"seat": "coalesce(seat, '-1')"},
        {"step": None, "move": "CAST(step AS INTEGER) - 5.5"},
        {"cards": "replace(cards, ' ', ', ')"},
        {"cards": """'["' || replace(cards, ' ', '","') || '"]'"""},
        {"cards": None, "card1": "substr(cards, 1, 2)", "Card 2": "substr(cards, 4)"},
        {
            name: f"CAST({name} AS NUMERIC(18, 3))"
            for name in ("amount", "stack", "seat", "seconds")
        },
        {name: f"CAST({name} AS FLOAT)" for name in ("amount", "stack", "round", "seconds")},
        {"amount": "amount || '.00'"},
        {"stack": "CASE verb WHEN 'ante' THEN stack END"},
        {"stack": None, "stacks": "'[30000, 20000, null]'"},
    ],
    ids=lambda columns: "-".join(columns),
)
def test_columns_as_sites_keep_them(site, columns):
    record = logged_table(events=[*EVENTS[:2], "0 deal 9T 9Y", "1 deal 5Y 7T", *EVENTS[8:]])
    site.add(record)
    site.assert_reads(record, moves=moves_with(**columns))


def test_the_types_of_postgresql(postgres_url, sqlite_workspace):
    site = Site(postgres_url, sqlite_workspace)
    record = logged_table() | {"cash": True}
    record["seats"][0]["final_chips"] = Decimal("31600.000")
    site.add(record)
    del record["seats"][0]["final_chips"]
    moves = moves_with(
        cards="ARRAY[cards, NULL]",
        seconds="seconds::float * interval '1 second'",
        stack=None,
        stacks="ARRAY[30000.000, 20000, NULL]",
    )
    seats = "SELECT table_id, ended_at, account, seat::numeric(4, 1), true AS cash,"
    site.assert_reads(record, moves=moves, seats=f"{seats} final_chips::numeric FROM seats")


def test_the_types_of_mariadb(mariadb_url, sqlite_workspace):
    site = Site(mariadb_url, sqlite_workspace)
    record = logged_table() | {"cash": True}
    site.add(record)
    site.run("UPDATE seats SET cash = NULL")
    site.run("ALTER TABLE seats MODIFY cash BIT, MODIFY account VARBINARY(9), MODIFY seat TINYINT")
    site.run("UPDATE seats SET cash = 1")
    site.run("ALTER TABLE actions MODIFY amount DECIMAL(18, 3), MODIFY seconds TIME(1)")
    moves = moves_with(cards="JSON_ARRAY(cards)", stack="CAST(stack AS DOUBLE)")
    site.assert_reads(record, moves=f"{moves} # the usual")


@pytest.mark.parametrize(
    ("column", "balances"),
    [
        ("stack_before", [3000, 2000, 2450, 1900, 2550, 2000, 2550, 2250]),
        ("stack_after", [2450, 1900, 2450, 1900, 2550, 1900, 2250, 3000]),
    ],
)
def test_a_running_balance_gives_the_stack_before_the_round(site, column, balances):
    events = ["0 ante 550", "1 pay 2 100", "0 deal 9T 9Y", "1 deal 5Y 7T"]
    events += ["2 deal 3G 8G", "1 die", "2 bet 300", "2 win 850"]
    record = logged_table(events=events, stacks=[3000, 2000, 2450])
    site.add(record)
    cases = " ".join(f"WHEN '{step}' THEN {chips}" for step, chips in enumerate(balances, 1))
    running = f"CASE step {cases} END"
    assert "stack_before or stack_after" in site.read(moves_with(stack=running)).problems[0]
    site.assert_reads(record, moves=moves_with(stack=None, **{column: running}))


def test_a_row_without_a_step_gives_the_stack_of_a_seat_that_does_nothing(site):
    record = logged_table(events=[*EVENTS, "1 pay 2 5"], stacks=[30000, 20000, 0])
    site.add(record)
    assert "step 14: seat 2 has no stack" in site.read().problems[0]
    idle = "SELECT table_id, round, NULL, seat, NULL, NULL, NULL, NULL, NULL, NULL, NULL, stack"
    site.assert_reads(record, moves=f"{MOVES} UNION ALL {idle} FROM stacks")


def test_a_round_falls_back_on_the_terms_of_its_table(site):
    record = logged_table(opening_bet=50)
    record["rounds"].append(record["rounds"][0] | {"variant": "other", "opening_bet": 0})
    site.add(record)
    site.run("UPDATE actions SET variant = NULL, opening_bet = NULL WHERE round = '9'")
    seats = "SELECT seats.*, 'two-card' AS variant, 50.0 AS opening_bet FROM seats"
    site.assert_reads(record, seats=seats)


def test_a_row_may_show_a_whole_hand(site):
    record = logged_table(events=[*EVENTS[:10], "0 show 9T", "0 show 9Y", *EVENTS[10:]])
    site.add(record, record | {"table_id": "t2"})
    site.run("DELETE FROM actions WHERE step = '12'")
    site.run("UPDATE actions SET cards = '9T 9Y' WHERE step = '11'")
    site.run("UPDATE actions SET amount = '3001' WHERE step = '13' AND table_id = 't2'")
    [problem] = site.read().problems
    assert "move 13: the moves query, round 9, step 13: seat 0 takes 3001" in problem
    assert import_records(site.workspace, [record]).unchanged == 1


def test_seats_may_be_labelled_with_their_accounts(site):
    site.add(logged_table(events=EVENTS[:-1]))
    account = "(SELECT account FROM seats s WHERE s.seat = usual.seat)"
    seats = "SELECT table_id, ended_at, account, account AS seat FROM seats"
    events = [event.replace("0 ", "2 ", event[0] == "0") for event in EVENTS[:-1]]
    events = [event.replace("1 ", "0 ", event[0] == "1") for event in events]
    record = logged_table(events=events, stacks=[20000, None, 30000])
    record["seats"].sort(key=lambda seat: seat["account"])
    site.assert_reads(record, moves=moves_with(seat=account), seats=seats)


_AT = "the moves query, round 9, step"
FAULTS = [
    ("actions SET step = '9' WHERE step = '10'", f"{_AT} 9: the step is given twice"),
    ("actions SET step = '09.0' WHERE step = '10'", "the step is given twice"),
    ("actions SET step = NULL WHERE step = '5'", "round 9: step is missing"),
    ("actions SET step = 'x' WHERE step = '5'", f"{_AT} 'x': step must be a number"),
    ("actions SET round = NULL WHERE step = '5'", "query, step 5: round is missing"),
    ("actions SET amount = '999.5' WHERE step = '9'", f"{_AT} 9: amount must be a whole"),
    ("actions SET amount = '1.000' WHERE step = '9'", f"{_AT} 9: amount must be a whole"),
    ("actions SET amount = '-1000' WHERE step = '9'", f"{_AT} 9: amount must be a whole"),
    ("actions SET amount = NULL WHERE step = '9'", f"{_AT} 9: '0 bet @14.8' is malformed"),
    ("actions SET amount = '50000' WHERE step = '9'", f"{_AT} 9: seat 0 pays 50000"),
    ("actions SET amount = '5' WHERE step = '5'", f"{_AT} 5: check takes no amount"),
    ("actions SET verb = 'fold' WHERE step = '5'", f"{_AT} 5: '0 fold' has the unknown verb"),
    ("actions SET verb = 'bet 5' WHERE step = '5'", f"{_AT} 5: verb must be one word"),
    ("actions SET verb = NULL WHERE step = '5'", f"{_AT} 5: verb is missing"),
    ("actions SET seat = '3' WHERE step = '5'", f"{_AT} 5: seat must be a seat that the seats"),
    ("actions SET seat = NULL WHERE step = '5'", f"{_AT} 5: 'check' has no seat"),
    ("actions SET to_seat = NULL WHERE step = '13'", f"{_AT} 13: to_seat is missing"),
    ("actions SET cards = '9T' WHERE step = '5'", f"{_AT} 5: 'check' has cards"),
    ("actions SET cards = '9T @3' WHERE step = '4'", f"{_AT} 4: a card must be one word"),
    ("actions SET cards = NULL WHERE step = '4'", f"{_AT} 4: '0 deal' is malformed"),
    ("actions SET seconds = '-1' WHERE step = '5'", f"{_AT} 5: seconds must be a number"),
    ("actions SET variant = 'other' WHERE step = '5'", f"{_AT} 5: variant is 'other' here"),
    ("actions SET variant = NULL WHERE true", "query, round 9: variant is missing"),
    ("actions SET opening_bet = '.5' WHERE true", "query, round 9: opening_bet must be a whole"),
    ("stacks SET stack = '0.5' WHERE seat = '9'", f"{_AT} 2: stack must be a whole"),
    ("stacks SET round = '8' WHERE seat = '9'", f"{_AT} 2: seat 1 has no stack"),
    ("stacks SET seat = '2' WHERE seat = '9'", f"{_AT} 1: the step is given twice"),
    ("seats SET seat = '9' WHERE seat = '10'", "the seats query gives seat '9' twice"),
    ("seats SET seat = NULL WHERE seat = '10'", "the seats query gives this row no seat"),
    ("seats SET cash = 'yes' WHERE seat = '10'", "cash is 'yes' here"),
    ("seats SET cash = 'maybe' WHERE true", "cash must be true or false"),
    ("seats SET final_chips = '31599' WHERE seat = '2'", "but the moves give 31600"),
]


def test_a_fault_names_its_row_and_costs_only_its_table(site):
    names = [f"t{number:02}" for number in range(len(FAULTS))]
    site.add(*map(logged_table, [*names, "a-good", "z-good"]))
    for name, (damage, _) in zip(names, FAULTS, strict=True):
        site.run(f"UPDATE {damage} AND table_id = '{name}'")
    assert site.read().stored == 2
    found = {bad.table_id: bad for bad in read_quarantine(site.workspace.db, with_text=True)}
    for name, (_, cause) in zip(names, FAULTS, strict=True):
        assert cause in found[name].reason
        assert found[name].cause != "other"
        kept = json.loads(found[name].text)
        assert len(kept["rows"]) == 3
        assert len(kept["moves"]) >= len(EVENTS)
    # The same rows in another order are the same record.
    assert site.read(f"{MOVES} ORDER BY a.verb").quarantined == len(FAULTS)
    assert len(list(read_quarantine(site.workspace.db))) == len(FAULTS)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"stacks": "'1 2'", "stack": None}, "round 9: 2 stacks for 3 seats"),
        ({"amount": "CAST(amount AS FLOAT) + 0.25"}, "step 1: amount must be a whole"),
        ({"amount": "CAST(amount AS NUMERIC) + 0.25"}, "step 1: amount must be a whole"),
        (
            {"stack_after": "stack", "stack": None, "verb": "'call'", "amount": "NULL"},
            "step 1: stack_after needs the amount",
        ),
    ],
)
def test_chips_in_doubt_are_refused(site, columns, cause):
    site.add(logged_table())
    [problem] = site.read(moves_with(**columns)).problems
    assert cause in problem


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"verb": None}, "no column event (for the rule book) or verb"),
        ({"step": None, "amount": None}, "the moves query gives no column step, amount"),
        ({"stack": None}, "one of the columns stack, stack_before, stack_after, stacks"),
        ({"stack_after": "stack"}, "but gives stack and stack_after"),
        ({"card1": "cards"}, "both cards and card1"),
        ({"variant": None}, "neither query gives a column variant"),
    ],
)
def test_a_query_with_the_wrong_columns_reads_nothing(site, columns, cause):
    site.add(logged_table())
    report = site.read(moves_with(**columns))
    assert cause in report.failures[0]
    assert report.records == 0


def test_a_table_with_too_many_rows_is_not_cut_short(site, monkeypatch):
    monkeypatch.setattr(seat_rows, "_MAX_LOG_SIZE", 1000)
    site.add(logged_table("long", [*EVENTS, *["1 pay 0 1"] * 30]), logged_table("short"))
    report = site.read()
    assert report.stored == 1
    assert "table long: the moves query gives over 8 MiB" in report.problems[0]


@pytest.mark.slow
def test_sqlite_does_not_go_through_the_whole_log_for_each_table(tmp_path, monkeypatch):
    site = Site(f"sqlite:///{tmp_path / 'site.db'}", None)
    open_sqlite, ticks = sqlite_file._open, []

    def watched(*how):
        connection = open_sqlite(*how)
        connection.set_progress_handler(lambda: ticks.append(1), 1000)
        return connection

    def work_with(more):
        site.add(*map(logged_table, more))
        site.run("ANALYZE")
        ticks.clear()
        source = SqlSource(site.url, SEATS, "SELECT actions.*, 1 AS stack FROM actions")
        assert all(table.log for table, _ in source.read(ZoneInfo("UTC"), SqlSettings()))
        return len(ticks)

    monkeypatch.setattr(sqlite_file, "_open", watched)
    few = work_with(range(100))
    assert work_with(range(100, 400)) < 5 * few


def test_a_late_table_is_read_and_the_sites_file_is_left_as_it_was(tmp_path, sqlite_workspace):
    path = tmp_path / "site.db"
    site = Site(f"sqlite:///{path}", sqlite_workspace)
    for name in ("t2", "t1"):
        site.add(logged_table(name))
        before = path.read_bytes()
        report = site.read()
        assert (report.stored, report.failures) == (1, [])
        assert path.read_bytes() == before


@pytest.mark.parametrize("edited", [False, True])
def test_a_round_that_commits_late_completes_its_table(site, edited):
    record = logged_table() | {"cash": True}
    record["rounds"] *= 2
    site.add(record)
    site.run("UPDATE actions SET table_id = 'uncommitted' WHERE round = '10'")
    assert site.read().stored == 1
    site.run("UPDATE actions SET table_id = 't1'")
    if edited:
        site.run("UPDATE actions SET amount = '150' WHERE verb = 'pay'")
    report = site.read()
    assert (report.replaced, report.quarantined) == (not edited, edited)
    assert import_records(site.workspace, [record]).unchanged == (not edited)


def test_final_chips_are_checked_under_the_rule_book_too(site):
    site.add(logged_table("right"), logged_table("wrong"))
    site.run("DELETE FROM actions")
    for step, event in enumerate(ROUND, 10):
        site.run(
            "INSERT INTO actions (table_id, step, verb)"
            f" VALUES ('right', '{step}', '{event}'), ('wrong', '{step}', '{event}')"
        )
    seats = """
    SELECT table_id, ended_at, account, CASE account WHEN 'cy' THEN 0 ELSE 1 END AS seat,
           50 AS chips, 1 AS ante, 1 AS rounds,
           CASE WHEN account = 'cy' THEN 44 WHEN table_id = 'right' THEN 56 ELSE 55 END
           AS final_chips
    FROM seats WHERE account <> 'bo'
    """
    moves = "SELECT table_id, 1 AS round, step AS move, verb AS event FROM actions"
    [problem] = site.read(moves, seats).problems
    assert "table wrong: seat 1 has final_chips 55, but the moves give 56" in problem
    assert import_records(site.workspace, [played_table("right", ["cy", "ann"])]).unchanged == 1
