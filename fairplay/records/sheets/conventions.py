"""This module works out a sheet's date order and decimal separator from all of its rows.

It also checks whether a column titled "game" holds the numbers of the games.
"""

import re
from collections.abc import Mapping
from shlex import quote
from typing import Generic, TypeVar

from fairplay.records.entries import Row
from fairplay.records.numbers import score_readings
from fairplay.records.options import DateOrder, DecimalMark
from fairplay.records.record import SourceError
from fairplay.records.sheets.layout import GAME_NUMBER
from fairplay.records.times import date_order_advice, date_readings
from fairplay.records.values import plain_cell, quoted

_Convention = TypeVar("_Convention", DateOrder, DecimalMark)
# The workbook reader writes each date cell in this form.
_YEAR_FIRST_DATE = re.compile(r"[0-9]{4}-([0-9]{2})-([0-9]{2})")
_MONTHS = 12
# This many distinct numbers are enough to tell whether a column counts games.
_MAX_GAME_NUMBERS = 10_000


class _Candidates(Generic[_Convention]):
    """This class tracks which conventions fit all the cells that were added."""

    def __init__(self, conventions: set[_Convention]) -> None:
        self.remaining: set[_Convention] = conventions
        self.cells = 0
        self.ambiguous_cells = 0
        self.unaffected_cells = 0  # No convention applies to these cells.
        self.first_ambiguous = 0, ""  # The line number and the text of the first ambiguous cell.

    def add(self, line: int, cell: str, readings: Mapping[_Convention, object]) -> None:
        self.cells += 1
        if not readings:
            self.unaffected_cells += 1
            return
        self.remaining &= readings.keys()
        if len(set(readings.values())) > 1:
            if not self.ambiguous_cells:
                self.first_ambiguous = line, cell
            self.ambiguous_cells += 1

    def only_one(self) -> _Convention | None:
        return min(self.remaining) if len(self.remaining) == 1 else None


class SheetConventions:
    """This class learns how a sheet writes dates and numbers.

    Add every row first. The other methods raise `SourceError` if the sheet remains ambiguous.
    """

    def __init__(self) -> None:
        self._date_orders = _Candidates(set(DateOrder))
        self._decimal_marks = _Candidates(set(DecimalMark))
        # This maps each game number to the first line that has it.
        self._game_numbers: dict[int | None, int] = {}
        self._first_swappable_date: tuple[int, str] | None = None
        self._has_unswappable_date = False

    def add(self, row: Row) -> None:
        for cell in filter(None, map(row.cells.get, ("ended_at", "started_at"))):
            self._date_orders.add(row.line, cell, date_readings(cell[:100]))
            if not self._has_unswappable_date and (date := _YEAR_FIRST_DATE.match(cell)):
                month, day = int(date[1]), int(date[2])
                self._has_unswappable_date = day > _MONTHS
                if day != month and not self._first_swappable_date:
                    self._first_swappable_date = row.line, date[0]
        if "rank" not in row.cells and (cell := row.cells.get("score", "")):
            self._decimal_marks.add(row.line, cell, score_readings(cell))
        if "number" in row.cells and not row.fault and len(self._game_numbers) < _MAX_GAME_NUMBERS:
            match = GAME_NUMBER.fullmatch(plain_cell(row.cells["number"]))
            self._game_numbers.setdefault(int(match[1]) if match else None, row.line)

    def date_order(self) -> DateOrder | None:
        orders = self._date_orders
        order = orders.only_one()
        # One ambiguous date among many clear ones spoils only its own table.
        if order is None and orders.ambiguous_cells >= max(orders.unaffected_cells, 1):
            line, cell = orders.first_ambiguous
            raise SourceError(f"line {line}: the date {quoted(cell)} {date_order_advice(cell)}")
        return order

    def swapped_date(self) -> tuple[int, str] | None:
        """Return the line and the first date that Excel may have read with day and month swapped.

        When Excel expects the other order, it converts each date whose day is at most 12, wrongly,
        and leaves the others as text.
        """
        orders = self._date_orders
        has_text_dates = orders.cells > orders.unaffected_cells
        if has_text_dates and not self._has_unswappable_date:
            return self._first_swappable_date
        return None

    def decimal_mark(self, usual: DecimalMark | None) -> DecimalMark | None:
        """Return the sheet's decimal separator, or None if no score depends on it.

        ``usual`` is the separator that the kind of file implies, or None. Raises `SourceError` if a
        score remains ambiguous.
        """
        marks = self._decimal_marks
        mark = marks.only_one() or (usual if marks.remaining else None)
        if mark is None and marks.ambiguous_cells:
            line, cell = marks.first_ambiguous
            either = " or ".join(f"{n.normalize():f}" for n in score_readings(cell).values())
            advice = "say which with --decimal point or --decimal comma"
            raise SourceError(f"line {line}: the score {quoted(cell)} may be {either}; {advice}")
        return mark

    def check_counts_games(self, title: str) -> None:
        """Raise `SourceError` unless the column holds the games' serial numbers.

        Serial numbers include 1 or two consecutive numbers. Names of board games, such as 1830 and
        1846, do not.
        """
        seen = self._game_numbers
        if seen and (None in seen or not any(n == 1 or (n or 0) + 1 in seen for n in seen)):
            raise SourceError(
                f"line {max(seen.values())}: the column {quoted(title)} may name or count games;"
                f" say which, with --column game={quote(title)} or --column number={quote(title)}"
            )
