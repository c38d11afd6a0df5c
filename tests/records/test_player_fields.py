"""No value that a player chooses can keep a table from being examined."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC

import pytest
from sqlalchemy import make_url

from fairplay.core.settings import SqlSettings
from fairplay.records.sql.source import SqlSource
from tests.records.reading import replay_bytes, replay_one
from tests.support import played_table, results_table

LONG = 2 << 20
JSON_VALUES = {
    "list": b'["x"]',
    "object": b'{"a": "]"}',
    "float": b"1.5",
    "boolean": b"true",
    "long": b'"%b"' % (b"x" * 3000),
    "oversize": b'"%b"' % (b"x" * LONG),
    "oversize escapes": b'"%b"' % (rb"\ud83d\ude00\"" * (LONG // 14)),
    "oversize list": b"[%b1]" % (b"1," * (LONG // 3)),
    "deep": b"[" * 5000 + b"]" * 5000,
    "digits": b"9" * 5000,
    "escaped NUL": rb'"a\u0000"',
    "raw NUL": b'"a\0"',
    "surrogate": rb'"a\ud83d"',
    "broken bytes": b'"a\xed\x95"',
    "twice": b'"a", "FIELD": "b"',
}
CELLS = {"oversize": "x" * LONG, "NUL": "a\0", "broken bytes": "가나다라마\udced\udc95"}


def check(result_record, field):
    seat = result_record.seats[0]
    assert [warning.cause for warning in result_record.warnings] == [
        "unread_ip" if field == "ip" else "unread_label"
    ]
    assert (seat.account, seat.ip, seat.device) == ("ann", None, None)
    assert len((seat.name or "").encode()) <= 4 * 2048


@pytest.mark.parametrize("field", ["name", "device", "ip", "identity"])
@pytest.mark.parametrize("kind", JSON_VALUES)
def test_in_json(field, kind):
    line = json.dumps(played_table(accounts=[{"account": "ann", field: "@"}, "bo"])).encode()
    line = line.replace(b'"@"', JSON_VALUES[kind].replace(b"FIELD", field.encode()))
    for data in (line, b"[%b]" % line) if field == "name" else (line,):
        [(record, outcome, _)] = replay_bytes(data)
        assert outcome.chips == [44, 56]
        check(record, field)


@pytest.mark.parametrize("field", ["name", "device", "ip", "identity"])
@pytest.mark.parametrize("kind", CELLS)
def test_in_a_sheet_and_a_database(tmp_path, field, kind):
    cell = CELLS[kind].encode(errors="surrogateescape")
    rows = b'table_id,ended_at,account,rank,%b\nt,2026-03-01,ann,1,"%b"\nt,2026-03-01,bo,2,\n'
    [result] = replay_bytes(rows % (field.encode(), cell))
    check(result.record, field)

    with closing(sqlite3.connect(tmp_path / "site.db")) as site, site:
        site.execute(f"CREATE TABLE seats (table_id, ended_at, account, rank, {field})")
        seats = [("ann", 1, cell), ("bo", 2, None)]
        site.executemany("INSERT INTO seats VALUES ('t', '2026-03-01', ?, ?, ?)", seats)
    source = SqlSource(make_url(f"sqlite:///{tmp_path / 'site.db'}"), "SELECT * FROM seats", None)
    [(entry, _)] = source.read(UTC, SqlSettings())
    check(entry.parse(UTC), field)


def test_long_text_in_a_field_that_is_not_read_changes_nothing():
    assert replay_one(results_table(chat="x" * LONG)) == replay_one(results_table())


def test_a_cash_table_under_the_rule_book_has_winnings():
    record, outcome, _ = replay_one(played_table(cash=True, rated=False))
    assert (record.cash, record.warnings, outcome.net) == (True, (), [-6, 6])


def test_cash_without_moves_is_ignored_with_a_warning():
    record = replay_one(results_table(cash=True)).record
    assert (record.cash, record.warnings[0].cause) == (False, "ignored_cash")
