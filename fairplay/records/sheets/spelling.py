"""What only a whole sheet can settle: its dates' order, its decimal mark, its games' numbers."""

from collections.abc import Mapping
from shlex import quote
from typing import Any

from fairplay.records.entries import Row
from fairplay.records.numbers import score_readings
from fairplay.records.options import DateOrder, DecimalMark
from fairplay.records.record import SourceError
from fairplay.records.sheets.layout import GAME_NUMBER
from fairplay.records.times import date_readings, either_order
from fairplay.records.values import plain_cell, quoted


class _Question:
    """Which one way of writing fits every cell heard. ``doubt`` is the first unclear cell."""

    def __init__(self, ways: set[Any]) -> None:
        self.ways, self.unclear, self.silent, self.doubt = ways, 0, 0, (0, "")

    def hear(self, line: int, cell: str, readings: Mapping[Any, object]) -> None:
        self.ways &= readings.keys() or self.ways
        self.silent += not readings
        if len(set(readings.values())) > 1:
            self.doubt = self.doubt if self.unclear else (line, cell)
            self.unclear += 1

    def answer(self) -> Any:
        return min(self.ways) if len(self.ways) == 1 else None


class Spelling:
    """Hears every row, and then answers. Each answer raises `SourceError` if doubt is left."""

    def __init__(self) -> None:
        self._order, self._mark = _Question(set(DateOrder)), _Question(set(DecimalMark))
        self._numbers: dict[int | None, int] = {}  # The first line of each.

    def hear(self, row: Row) -> None:
        for cell in filter(None, map(row.cells.get, ("ended_at", "started_at"))):
            self._order.hear(row.line, cell, date_readings(cell[:100]))
        if "rank" not in row.cells and (cell := row.cells.get("score", "")):
            self._mark.hear(row.line, cell, score_readings(cell))
        if "number" in row.cells and not row.fault and len(self._numbers) < 10_000:
            match = GAME_NUMBER.fullmatch(plain_cell(row.cells["number"]))
            self._numbers.setdefault(int(match[1]) if match else None, row.line)

    def date_order(self) -> DateOrder | None:
        order: DateOrder | None = self._order.answer()
        # A stray date among clear ones spoils only its own table.
        if order is None and self._order.unclear >= max(self._order.silent, 1):
            line, cell = self._order.doubt
            raise SourceError(f"line {line}: the date {quoted(cell)} {either_order(cell)}")
        return order

    def decimal_mark(self, usual: DecimalMark | None) -> DecimalMark | None:
        """``usual`` is the mark that the kind of file implies, if it implies one."""
        mark: DecimalMark | None = self._mark.answer() or (usual if self._mark.ways else None)
        if mark is None and self._mark.unclear:
            line, cell = self._mark.doubt
            either = " or ".join(f"{n.normalize():f}" for n in score_readings(cell).values())
            advice = "say which with --decimal point or --decimal comma"
            raise SourceError(f"line {line}: the score {quoted(cell)} may be {either}; {advice}")
        return mark

    def check_count(self, title: str) -> None:
        """A count of games has a 1 or two neighbours, unlike the games 1830 and 1846."""
        seen = self._numbers
        if seen and (None in seen or not any(n == 1 or (n or 0) + 1 in seen for n in seen)):
            raise SourceError(
                f"line {max(seen.values())}: the column {quoted(title)} may name or count games;"
                f" say which, with --column game={quote(title)} or --column number={quote(title)}"
            )
