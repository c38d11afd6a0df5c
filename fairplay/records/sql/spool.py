"""Joining a site's seats to its moves in a temporary file of our own.

Asked to join two queries, a site's database may go through its whole log for each table.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from fairplay.records.fields import storable
from fairplay.records.sql.cells import cell_of, number_in

_ROWS_TOGETHER = 1000


class SourcePosition(NamedTuple):
    """A table, and how many seat rows lie up to its end in order of (ended_at, table_id)."""

    rows: int
    table_id: str


class Spool:
    """Every row that it takes starts with its table's id. Ids are compared as text."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript("""
            CREATE TABLE seats (id TEXT, number, ended_at, row BLOB);
            CREATE TABLE moves (id TEXT, rows BLOB);
            CREATE TABLE tables (id TEXT PRIMARY KEY, reached, moves_read, wanted) WITHOUT ROWID;
        """)

    def close(self) -> None:
        self._db.close()

    def add_seats(self, rows: Iterable[Sequence[Any]], timeless_first: bool) -> None:
        """Their second value is ``ended_at``. A table's rows may disagree about it."""
        self._db.executemany("INSERT INTO seats VALUES (?, ?, ?, ?)", map(_seat, rows))
        self._db.executescript(f"""
            CREATE INDEX seat_ids ON seats (id);
            INSERT INTO tables SELECT id, sum(count(*)) OVER (
                ORDER BY max(ended_at) NULLS {"FIRST" if timeless_first else "LAST"},
                max(number), id
            ), 0, true FROM seats GROUP BY id;
        """)

    def pass_over(self, place: SourcePosition, moves_read: Iterable[tuple[str, int]]) -> bool:
        """Leave out the tables up to a place, unless its count no longer leads to its table."""
        query = "SELECT 1 FROM tables WHERE reached = ? AND id = ?"
        if not self._db.execute(query, place).fetchone():
            return False
        self._db.execute("UPDATE tables SET wanted = false WHERE reached <= ?", [place.rows])
        self._db.executemany("UPDATE tables SET moves_read = ?2 WHERE id = ?1", moves_read)
        return True

    def wants(self, table_id: object, moves: int) -> bool:
        """Whether a table is new or has more moves than were read. If so, it will be given."""
        update = "UPDATE tables SET wanted = true WHERE id = ? AND (wanted OR moves_read < ?)"
        return bool(self._db.execute(update, (_id_of(table_id), moves)).rowcount)

    def add_moves(self, rows: Iterable[Sequence[Any]]) -> None:
        insert = "INSERT INTO moves SELECT id, ? FROM tables WHERE id = ? AND wanted"
        for table_id, run in groupby(rows, key=lambda row: row[0]):
            while some := [row[1:] for row in islice(run, _ROWS_TOGETHER)]:
                self._db.execute(insert, (pickle.dumps(some), _id_of(table_id)))
        self._db.execute("CREATE INDEX move_ids ON moves (id)")

    def places(self) -> Iterator[SourcePosition]:
        query = "SELECT reached, id FROM tables WHERE wanted ORDER BY reached"
        return map(SourcePosition._make, self._db.execute(query))

    def seats(self, table_id: str) -> list[Sequence[Any]]:
        found = self._db.execute("SELECT row FROM seats WHERE id = ?", [table_id])
        return [pickle.loads(row) for (row,) in found]

    def moves(self, table_id: str) -> Iterator[Sequence[Any]]:
        """In the order that they came, without their id."""
        query = "SELECT rows FROM moves WHERE id = ? ORDER BY rowid"
        for (rows,) in self._db.execute(query, [table_id]):
            yield from pickle.loads(rows)


def _id_of(value: object) -> str:
    return storable(cell_of(value))


def _seat(row: Sequence[Any]) -> tuple[object, ...]:
    table_id, ended_at = _id_of(row[0]), row[1]
    number = None if isinstance(row[0], str) else number_in(table_id)
    if ended_at is not None:
        ended_at = storable(str(ended_at))
    return table_id, number and float(number), ended_at, pickle.dumps(tuple(row))
