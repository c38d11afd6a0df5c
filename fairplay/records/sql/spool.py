"""This module joins a site's seats to its moves in a temporary SQLite file.

If a site's database were asked to join the two queries, it might go through its whole log once
for each table. The temporary file is also where tables are compared with the previous import.
"""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any, NamedTuple

from fairplay.records.fields import storable
from fairplay.records.sql.cells import cell_of, number_in
from fairplay.records.values import plain_cell

# Moves are stored in blocks of at most this many rows, which is quicker than one by one.
_ROWS_PER_BLOCK = 1000
# A checksum has this many bytes, so that SQLite can add up millions of them within 64 bits.
_CHECKSUM_BYTES = 5
# These columns are left out of checksums. Sites rename players and blank old addresses without
# changing any result, and a checksum must not outlive the erasure of an address.
_PERSONAL_COLUMNS = ("name", "ip", "device", "identity")


class Bookmark(NamedTuple):
    """A bookmark records what a source gave for one table, so that a change can be noticed."""

    table_id: str
    seats_checksum: int
    moves: int
    moves_checksum: int


class KnownTable(NamedTuple):
    """A table that an earlier import has read.

    With ``check_moves``, its moves are read and compared again. With ``repeat``, it is passed on
    even if it has not changed.
    """

    bookmark: Bookmark
    check_moves: bool
    repeat: bool


class WantedTable(NamedTuple):
    """A table to read. ``last_row`` counts the seat rows up to its end, in order of time and id."""

    table_id: str
    last_row: int
    seats_checksum: int
    known: KnownTable | None


class Spool:
    """The temporary file that holds a source's rows.

    Each row that is added begins with its table's id, and ids are compared as text. A table is
    *wanted* if it has to be read and passed on to the import.
    """

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.executescript("""
            CREATE TABLE seats (id TEXT, number, ended_at, checksum, row BLOB);
            CREATE TABLE moves (id TEXT, rows BLOB);
            CREATE TABLE tables (id TEXT PRIMARY KEY, last_row, checksum, wanted) WITHOUT ROWID;
            CREATE TABLE known (
                id TEXT PRIMARY KEY, checksum, moves, moves_checksum, check_moves, repeat
            ) WITHOUT ROWID;
        """)

    def close(self) -> None:
        self._db.close()

    def add_seats(
        self, rows: Iterable[Sequence[Any]], columns: Sequence[str], nulls_first: bool
    ) -> None:
        """Store the seat rows. The second value is ``ended_at``, on which rows may disagree."""
        compared = [at for at, name in enumerate(columns) if name not in _PERSONAL_COLUMNS]
        values = (_seat_values(row, compared) for row in rows)
        self._db.executemany("INSERT INTO seats VALUES (?, ?, ?, ?, ?)", values)
        self._db.executescript(f"""
            CREATE INDEX seat_ids ON seats (id);
            INSERT INTO tables SELECT id, sum(count(*)) OVER (
                ORDER BY max(ended_at) NULLS {"FIRST" if nulls_first else "LAST"},
                max(number), id
            ), sum(checksum), true FROM seats GROUP BY id;
        """)

    def skip_unchanged(self, known: Iterable[KnownTable]) -> None:
        """Mark a known table as not wanted if its seats are unchanged.

        A table with ``check_moves`` or ``repeat`` stays wanted.
        """
        rows = ((*table.bookmark, table.check_moves, table.repeat) for table in known)
        self._db.executemany("INSERT INTO known VALUES (?, ?, ?, ?, ?, ?)", rows)
        self._db.execute("""
            UPDATE tables SET wanted = false FROM known
            WHERE known.id = tables.id AND known.checksum = tables.checksum
                AND NOT check_moves AND NOT repeat
        """)

    def absent_ids(self) -> list[str]:
        """Return the known tables that the seats query no longer gives."""
        query = "SELECT id FROM known WHERE id NOT IN (SELECT id FROM tables)"
        return [table_id for (table_id,) in self._db.execute(query)]

    def wants_all(self) -> bool:
        return not self._db.execute("SELECT 1 FROM tables WHERE NOT wanted").fetchone()

    def wants(self, table_id: object, moves: int) -> bool:
        """Return whether a table is wanted. It becomes wanted if it has gained moves."""
        update = """
            UPDATE tables SET wanted = true
            WHERE id = ?1 AND (wanted OR (SELECT moves FROM known WHERE id = ?1) < ?2)
        """
        return bool(self._db.execute(update, (_id_of(table_id), moves)).rowcount)

    def add_moves(self, rows: Iterable[Sequence[Any]]) -> None:
        """Store the moves of the wanted tables, and drop the others."""
        insert = "INSERT INTO moves SELECT id, ? FROM tables WHERE id = ? AND wanted"
        for table_id, run in groupby(rows, key=lambda row: row[0]):
            while block := [row[1:] for row in islice(run, _ROWS_PER_BLOCK)]:
                self._db.execute(insert, (pickle.dumps(block), _id_of(table_id)))
        self._db.execute("CREATE INDEX move_ids ON moves (id)")

    def wanted_tables(self) -> Iterator[WantedTable]:
        """Yield the wanted tables in order of time and id."""
        query = """
            SELECT id, last_row, tables.checksum,
                known.checksum, moves, moves_checksum, check_moves, repeat
            FROM tables LEFT JOIN known USING (id) WHERE wanted ORDER BY last_row
        """
        for table_id, last_row, checksum, *marks, check_moves, repeat in self._db.execute(query):
            known = KnownTable(Bookmark(table_id, *marks), check_moves, repeat)
            yield WantedTable(table_id, last_row, checksum, None if repeat is None else known)

    def seats(self, table_id: str) -> list[Sequence[Any]]:
        found = self._db.execute("SELECT row FROM seats WHERE id = ?", [table_id])
        return [pickle.loads(row) for (row,) in found]

    def moves(self, table_id: str) -> Iterator[Sequence[Any]]:
        """Yield a table's move rows in the order in which they came, without the table's id."""
        query = "SELECT rows FROM moves WHERE id = ? ORDER BY rowid"
        for (rows,) in self._db.execute(query, [table_id]):
            yield from pickle.loads(rows)


def checksum_of(rows: Iterable[Sequence[Any]]) -> int:
    """Return a checksum of rows that does not depend on their order."""
    text = "\n".join(sorted(map(repr, rows)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=_CHECKSUM_BYTES).digest())


def _id_of(value: object) -> str:
    """Return a table's id as the store will spell it."""
    return storable(plain_cell(cell_of(value)))


def _seat_values(row: Sequence[Any], compared: Sequence[int]) -> tuple[object, ...]:
    values = tuple(row)
    table_id, ended_at = _id_of(values[0]), values[1]
    number = None if isinstance(values[0], str) else number_in(table_id)
    if ended_at is not None:
        ended_at = storable(str(ended_at))
    checksum = checksum_of([[values[at] for at in compared]])
    return table_id, number and float(number), ended_at, checksum, pickle.dumps(values)
