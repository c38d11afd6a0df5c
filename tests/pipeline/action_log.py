"""A site's database that keeps logged rounds as the rows of an action log."""

from sqlalchemy import NullPool, create_engine, text

from fairplay.pipeline.importing.importer import import_sql
from fairplay.records.sql.source import SqlSource
from fairplay.records.urls import read_source_url
from seotda import parse_logged_event
from tests.support import import_records, minute

SEATS = "SELECT * FROM seats"
MOVES = """
SELECT a.*, s.stack FROM actions a
LEFT JOIN stacks s ON s.table_id = a.table_id AND s.round = a.round AND s.seat = a.seat
"""
# Text wherever a number is due, so that nothing sorts or adds up by luck.
_TABLES = {
    "seats": "table_id, started_at, ended_at, seat, account, ip, cash, final_chips",
    "actions": "table_id, round, step, seat, verb, amount, cards, to_seat, seconds, variant,"
    " opening_bet",
    "stacks": "table_id, round, seat, stack",
}
_CHAIRS = (2, 9, 10, 11, 30, 31, 100, 101, 102, 103)

EVENTS = [
    *("0 ante 500", "1 ante 500", "1 deal 5Y", "0 deal 9T", "0 check", "1 call 0"),
    *("1 deal 7T", "0 deal 9Y", "0 bet 1000 @14.8", "1 call 1000", "0 win 2900", "rake 100"),
    "1 pay 0 200",
]


def logged_table(table_id="t1", events=EVENTS, stacks=(30000, 20000, None), **terms):
    return {
        "table_id": table_id,
        "ended_at": minute(0),
        "seats": [{"account": account} for account in ("cy", "ann", "bo")],
        "rounds": [{"variant": "two-card", "stacks": stacks, "events": events} | terms],
    }


class Site:
    """A site's database, which keeps records as rows."""

    def __init__(self, url, workspace):
        self.url, self.workspace = read_source_url(url, "url"), workspace
        self.db = create_engine(self.url, poolclass=NullPool)
        for name, columns in _TABLES.items():
            self.run(f"CREATE TABLE {name} ({columns.replace(',', ' TEXT,')} TEXT)")

    def run(self, statement):
        with self.db.begin() as tx:
            tx.execute(text(statement))

    def add(self, *records):
        rows = {name: [] for name in _TABLES}
        for record in records:
            for name, row in _rows_of(record):
                rows[name].append({"table_id": record["table_id"]} | row)
        with self.db.begin() as tx:
            for name, columns in _TABLES.items():
                names = columns.split(", ")
                given = [{key: row.get(key) for key in names} for row in reversed(rows[name])]
                tx.execute(text(f"INSERT INTO {name} VALUES (:{', :'.join(names)})"), given)

    def read(self, moves=MOVES, seats=SEATS):
        return import_sql(self.workspace, SqlSource(self.url, seats, moves))

    def assert_reads(self, *records, **queries):
        """A table is only unchanged if its digest is the same."""
        report = self.read(**queries)
        assert (report.problems, report.failures, report.stored) == ([], [], len(records))
        assert import_records(self.workspace, records).unchanged == len(records)


def _rows_of(record):
    heading = {key: record.get(key) for key in ("started_at", "ended_at", "cash")}
    for chair, seat in zip(_CHAIRS, record["seats"], strict=False):
        yield "seats", heading | seat | {"seat": chair}
    for number, logged in enumerate(record["rounds"], 9):
        for chair, stack in zip(_CHAIRS, logged["stacks"], strict=False):
            if stack is not None:
                yield "stacks", {"round": number, "seat": chair, "stack": stack}
        for step, event in enumerate(logged["events"], 1):
            parsed, (words, _, seconds) = parse_logged_event(event), event.partition(" @")
            verb, *rest = words.split()[parsed.seat is not None :]
            yield "actions", logged | {
                "round": number, "step": step, "verb": verb, "amount": parsed.amount,
                "seat": None if parsed.seat is None else _CHAIRS[parsed.seat],
                "to_seat": None if parsed.to is None else _CHAIRS[parsed.to],
                "cards": " ".join(rest) if parsed.cards else None, "seconds": seconds or None,
            }  # fmt: skip


def moves_with(**columns):
    """The usual query with these columns in place of its own. None leaves one out."""
    usual = {name: name for name in f"{_TABLES['actions']}, stack".split(", ")}
    chosen = (f'{value} AS "{name}"' for name, value in (usual | columns).items() if value)
    return f"SELECT {', '.join(chosen)} FROM ({MOVES}) AS usual"
