"""This module makes ids for the tables of a sheet that has no id column.

An id such as ``sheet-20260301-00002-9f2c1ab04d7e`` contains the table's day, its position among
the tables with the same time, and a digest of its contents. The position makes a day's games
count in the sheet's order. It changes when the sheet is sorted, so the store recognises a table
by the rest of its id.
"""

import hashlib
import re
from collections.abc import Sequence

from fairplay.records.entries import Row
from fairplay.records.numbers import whole_number
from fairplay.records.record import SEOTDA
from fairplay.records.values import plain_cell

PREFIX = "sheet-"
_ID = re.compile(rf"({PREFIX}\d{{8}})-\d{{5,}}(-[0-9a-f]{{12}})")


def lasting_part(table_id: str) -> str:
    """Return a derived id without its position. Any other id is returned unchanged.

    >>> lasting_part("sheet-20260301-00002-9f2c1ab04d7e"), lasting_part("t7")
    ('sheet-20260301-9f2c1ab04d7e', 't7')
    """
    match = _ID.fullmatch(table_id)
    return match[1] + match[2] if match else table_id


def derived_id(day: str | None, position: int, contents: bytes, copy: int) -> str:
    """Return a table's id. ``copy`` numbers the tables of a sheet that have the same contents."""
    digest = hashlib.sha256(b"%b%d" % (contents, copy)).hexdigest()[:12]
    return f"{PREFIX}{day}-{position:05d}-{digest}" if day else f"{PREFIX}{digest}"


def contents_digest(rows: Sequence[Row], ended_at: int | None) -> bytes:
    """Return a digest of a table's game, time, players and results."""
    # Scores are used where they exist, so that --lowest-wins --replace finds the same table.
    results = sorted(
        (plain_cell(own.get("account", "")), own.get("score") or str(whole_number(own.get("rank"))))
        for _, own, _ in rows
    )
    game = plain_cell(rows[0].cells.get("game", SEOTDA))
    return hashlib.sha256(ascii((game, ended_at, results)).encode()).digest()
