"""This module decides the order of a sheet's tables that have the same time.

Ratings take tables in the order of their time, and then of their id as text. For a sheet without
ids, the order is written into the derived ids. For a sheet with ids, a table whose id would sort
too early is delayed by a microsecond.
"""

import pickle
import re
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta
from itertools import groupby
from operator import itemgetter

from fairplay.records.derived_ids import contents_digest, derived_id
from fairplay.records.entries import SeatRows
from fairplay.records.times import read_time, to_microseconds
from fairplay.records.values import plain_cell, quoted

# Tables without a number sort after all numbered ones.
_UNNUMBERED = 1 << 62
_DIGITS = re.compile("[0-9]{1,18}")
# In a sheet with ids, only a plain number gives the order. "R16" is not one: it names a stage of a
# tournament, which comes after "R32".
_PLAIN_NUMBER = re.compile(r"(?:game|round|#|제)? ?\d+(?:\.0)? ?[가-힣]*", re.IGNORECASE)
# A jump of this size within one date suggests that the clock has passed midnight.
_MIDNIGHT_JUMP = timedelta(hours=12)


class TableOrder:
    """This class holds a sheet's tables in a temporary database until their order is known."""

    def __init__(self, spool: sqlite3.Connection, *, has_ids: bool) -> None:
        spool.execute("CREATE TABLE games (line, day, time, part, number, id, contents, body)")
        self._spool = spool
        self._has_ids = has_ids
        self._previous: datetime | None = None
        # These sets hold the directions in which the time and the date change from one table to the
        # next. 1 means later and -1 means earlier.
        self._time_steps: set[int] = set()
        self._day_steps: set[int] = set()
        # This maps the direction of a jump at midnight to the first line that has one.
        self._midnight_jumps: dict[int, int] = {}

    def add(self, table: SeatRows) -> None:
        cells = table.rows[0].cells
        day = instant = contents = None
        has_clock = False
        try:
            ended_at = read_time(cells.get("ended_at", "")[:100], UTC, table.date_order)
        except ValueError:
            pass  # The table will be quarantined when it is parsed.
        else:
            day, instant = ended_at.date().isoformat().replace("-", ""), to_microseconds(ended_at)
            has_clock = (
                ended_at.time() != time()
                and re.search("[:시m]", cells["ended_at"].lower()) is not None
            )
            self._note_step(table.line, ended_at)
        if has_clock or not self._has_ids:
            contents = contents_digest(table.rows, instant)
        numbering = cells.get("number", cells.get("order", ""))[:100]
        if self._has_ids and not _PLAIN_NUMBER.fullmatch(numbering):
            numbering = ""
        # A database cannot hold undecoded bytes. Such an id is refused later.
        table_id = plain_cell(cells.get("table_id", "")).encode(errors="replace").decode()
        numbers = _number_in(cells.get("part", "")), _number_in(numbering)
        row = table.line, day, instant, *numbers, table_id, contents, pickle.dumps(table)
        self._spool.execute("INSERT INTO games VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def tables(self) -> Iterator[SeatRows]:
        """Yield the tables in the order of their first rows."""
        return self._with_delays() if self._has_ids else self._with_derived_ids()

    def warnings(self) -> Iterator[tuple[int, str]]:
        """Yield the line and the text of each warning about times and repeated games."""
        expected_step = -1 if self._day_steps == {-1} else 1
        is_sorted_by_day = len(self._day_steps) < 2
        if is_sorted_by_day and (line := self._midnight_jumps.get(-expected_step)):
            advice = "games are rated by their times, so give those after midnight the next date"
            yield line, f"the order of the rows and the times disagree; {advice}"
        repeats = self._spool.execute(
            "SELECT max(line), min(id), max(id) FROM games WHERE contents IS NOT NULL"
            " GROUP BY contents HAVING min(id) < max(id) ORDER BY 1"
        )
        for line, one, other in repeats:
            same = "have the same time, players and result, and both are rated"
            yield line, f"the tables {quoted(one)} and {quoted(other)} {same}"

    def _note_step(self, line: int, ended_at: datetime) -> None:
        previous, self._previous = self._previous, ended_at
        if previous is None or previous == ended_at:
            return
        step = 1 if ended_at > previous else -1
        self._time_steps.add(step)
        if ended_at.date() != previous.date():
            self._day_steps.add(step)
        elif abs(ended_at - previous) >= _MIDNIGHT_JUMP:
            self._midnight_jumps.setdefault(step, line)

    def _with_derived_ids(self) -> Iterator[SeatRows]:
        # If the newest day is on top, then so is the last game of each day.
        order = "part, number, line DESC" if self._time_steps == {-1} else "part, number, line"
        for day, position, contents, copy, body in self._spool.execute(
            f"SELECT day, row_number() OVER (PARTITION BY time ORDER BY {order}), contents,"
            f" row_number() OVER (PARTITION BY contents ORDER BY {order}), body"
            " FROM games ORDER BY line"
        ):
            yield pickle.loads(body)._replace(derived_id=derived_id(day, position, contents, copy))

    def _with_delays(self) -> Iterator[SeatRows]:
        delays: dict[int, int] = {}
        by_time = self._spool.execute("SELECT time, number, id, line FROM games ORDER BY time")
        for _, same_time in groupby(by_time, itemgetter(0)):
            delays.update(_delays([game[1:] for game in same_time]))
        for line, body in self._spool.execute("SELECT line, body FROM games ORDER BY rowid"):
            yield pickle.loads(body)._replace(delay=delays.get(line, 0))


def _delays(games: list[tuple[int, str, int]]) -> Iterator[tuple[int, int]]:
    """Yield the line and the delay of each game whose id, as text, would sort too early.

    Each game is a number, an id and a line. Adding later games changes no earlier delay.

    >>> list(_delays([(0, "9", 2), (0, "10", 3), (0, "11", 4)]))
    [(3, 1), (4, 1)]
    """
    # Ids are compared as numbers only if they differ in nothing else, unlike random ids.
    are_counted = len({_DIGITS.sub("0", table_id) for _, table_id, _ in games}) == 1

    def true_order(game: tuple[int, str, int]) -> tuple[int, list[int], str]:
        number, table_id, _ = game
        return number, list(map(int, _DIGITS.findall(table_id))) if are_counted else [], table_id

    delay, previous_id = 0, ""
    for _, table_id, line in sorted(games, key=true_order):
        delay += table_id < previous_id
        previous_id = table_id
        if delay:
            yield line, delay


def _number_in(cell: str) -> int:
    digits = _DIGITS.search(cell)
    return int(digits[0]) if digits else _UNNUMBERED
