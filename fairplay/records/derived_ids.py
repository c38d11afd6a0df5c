"""Ids for the tables of a sheet that gives none.

An id such as ``sheet-20260301-00002-9f2c1ab04d7e`` has the table's day, its turn among tables of
the same time, and a digest. The turn makes a day's games count in the sheet's order. It changes
when the sheet is sorted, so the store knows a table by the rest of its id.
"""

import hashlib
import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from datetime import UTC

from fairplay.records.entries import SeatRows
from fairplay.records.numbers import whole_number
from fairplay.records.record import SEOTDA
from fairplay.records.times import read_time, to_microseconds
from fairplay.records.values import plain_cell

PREFIX = "sheet-"
_ID = re.compile(rf"({PREFIX}\d{{8}})-\d{{5,}}(-[0-9a-f]{{12}})")
_UNNUMBERED = 1 << 62


def lasting_part(table_id: str) -> str:
    """What is left of an id however its sheet is sorted. For any other id, that is all of it.

    >>> lasting_part("sheet-20260301-00002-9f2c1ab04d7e"), lasting_part("t7")
    ('sheet-20260301-9f2c1ab04d7e', 't7')
    """
    match = _ID.fullmatch(table_id)
    return match[1] + match[2] if match else table_id


def with_derived_ids(tables: Iterable[SeatRows]) -> Iterator[SeatRows]:
    """Give each table its id. Tables that are alike in everything are told apart by a count."""
    rises = falls = False
    previous: int | None = None
    with closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE games (line, day, time, number, contents, body)")
        for table in tables:
            cells, day, time = table.rows[0].cells, None, None
            with suppress(ValueError):
                ended_at = read_time(cells.get("ended_at", "")[:100], UTC, table.date_order)
                day, time = ended_at.date().isoformat().replace("-", ""), to_microseconds(ended_at)
                rises |= previous is not None and time > previous
                falls |= previous is not None and time < previous
                previous = time
            digits = re.search("[0-9]{1,18}", cells.get("number", cells.get("order", ""))[:100])
            number = int(digits[0]) if digits else _UNNUMBERED
            row = table.line, day, time, number, _contents(table, time), pickle.dumps(table)
            spool.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?)", row)
        # Where the newest day is on top, so is a day's last game.
        order = "number, line DESC" if falls and not rises else "number, line"
        for day, turn, contents, twin, body in spool.execute(
            f"SELECT day, row_number() OVER (PARTITION BY time ORDER BY {order}), contents,"
            f" row_number() OVER (PARTITION BY contents ORDER BY {order}), body"
            " FROM games ORDER BY line"
        ):
            digest = hashlib.sha256(b"%b%d" % (contents, twin)).hexdigest()[:12]
            table_id = f"{PREFIX}{day}-{turn:05d}-{digest}" if day else f"{PREFIX}{digest}"
            yield pickle.loads(body)._replace(derived_id=table_id)


def _contents(table: SeatRows, time: int | None) -> bytes:
    # Scores, and not the ranks made from them, so that --lowest-wins --replace mends a mistake.
    results = sorted(
        (plain_cell(own.get("account", "")), own.get("score") or str(whole_number(own.get("rank"))))
        for _, own, _ in table.rows
    )
    game = plain_cell(table.rows[0].cells.get("game", SEOTDA))
    return hashlib.sha256(ascii((game, time, results)).encode()).digest()
