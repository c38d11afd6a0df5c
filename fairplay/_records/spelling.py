"""Spellings that only a whole sheet can settle: the order of its dates, and its decimal mark."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Generic, TypeVar

from fairplay._records.entries import Row
from fairplay._records.numbers import score_readings
from fairplay._records.options import DateOrder, DecimalMark, ReadOptions
from fairplay._records.record import SourceError
from fairplay._records.times import date_readings, either_order
from fairplay._records.values import quoted

_Way = TypeVar("_Way")


class _Question(Generic[_Way]):
    """Which one way of writing fits every cell heard."""

    def __init__(self, ways: set[_Way]) -> None:
        self.ways = ways
        self.unclear = 0
        self.first_unclear = 0, ""

    def hear(self, line: int, cell: str, readings: Mapping[_Way, object]) -> None:
        if readings:
            self.ways &= readings.keys()
        if len(set(readings.values())) > 1:
            self.first_unclear = self.first_unclear if self.unclear else (line, cell)
            self.unclear += 1

    @property
    def answer(self) -> _Way | None:
        return next(iter(self.ways)) if len(self.ways) == 1 else None


class Spelling:
    """Hears every row of a sheet, and then says how its dates and scores are written.

    ``usual_mark`` is the decimal mark that the kind of file implies, if it implies one.
    """

    def __init__(self, options: ReadOptions, usual_mark: DecimalMark | None) -> None:
        self._options = options
        self._usual_mark = usual_mark
        self._order = _Question(set(DateOrder))
        self._mark = _Question(set(DecimalMark))
        self._clear_dates = 0

    def hear(self, row: Row) -> None:
        for name in ("ended_at", "started_at"):
            if cell := row.cells.get(name):
                readings = date_readings(cell[:100])
                self._order.hear(row.line, cell, readings)
                self._clear_dates += not readings
        if "rank" not in row.cells and (cell := row.cells.get("score")):
            self._mark.hear(row.line, cell, score_readings(cell))

    def date_order(self) -> DateOrder | None:
        """Raises `SourceError` if the sheet's usual dates can be read in two ways."""
        order = self._options.date_order or self._order.answer
        # A stray date among clear ones spoils only its own table.
        if order is None and self._order.unclear >= max(self._clear_dates, 1):
            line, cell = self._order.first_unclear
            raise SourceError(f"line {line}: the date {quoted(cell)} {either_order(cell)}")
        return order

    def decimal_mark(self) -> DecimalMark | None:
        """Raises `SourceError` if a score can be read in two ways."""
        usual = self._usual_mark if self._mark.ways else None
        mark = self._options.decimal or self._mark.answer or usual
        if mark is None and self._mark.unclear:
            line, cell = self._mark.first_unclear
            either = " or ".join(
                f"{score.normalize():f}" for score in score_readings(cell).values()
            )
            raise SourceError(
                f"line {line}: the score {quoted(cell)} may be {either};"
                " say which with --decimal point or --decimal comma"
            )
        return mark


def read_score(cell: str, mark: DecimalMark | None) -> Decimal | None:
    """Without a mark, no score of the sheet has two readings."""
    readings = score_readings(cell)
    return readings.get(mark) if mark else next(iter(readings.values()), None)
