"""This module splits CSV text into cells, and finds its delimiter and its header."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from fairplay.records.causes import TOO_LARGE, Fault
from fairplay.records.limits import MAX_COLUMNS, MAX_LINES_OF_A_ROW, MAX_UNCUT_CHARACTERS
from fairplay.records.options import DecimalMark, ReadOptions
from fairplay.records.sheets.layout import Layout, SheetRow, find_layout
from fairplay.records.text import TextLine

_DELIMITERS = ",;\t|"
# Splitting stops here, so that a line of nothing but delimiters uses little memory.
_MAX_CELLS = 10 * MAX_COLUMNS

csv.field_size_limit(max(csv.field_size_limit(), MAX_UNCUT_CHARACTERS))


def find_header(lines: Sequence[TextLine], options: ReadOptions) -> tuple[str, Layout] | None:
    """Return the delimiter and the layout of the best header, or None if no line is filled."""
    best = None
    for delimiter in _DELIMITERS:
        layout = find_layout(_split_rows(iter(lines), delimiter), options)
        if layout and not layout.missing:
            return delimiter, layout
        if layout and (best is None or layout.likeness > best[1].likeness):
            best = delimiter, layout
    return best


def usual_mark(delimiter: str, layout: Layout) -> DecimalMark | None:
    """Return the decimal separator that the kind of file implies, or None if it implies none.

    Countries with a decimal comma do not separate cells by commas, and Korea uses the point.
    """
    is_korean = any("가" <= letter <= "힣" for letter in "".join(layout.header.cells))
    return DecimalMark.POINT if delimiter == "," or is_korean else None


def rows_below(header: SheetRow, lines: Iterable[TextLine], delimiter: str) -> Iterator[SheetRow]:
    """Yield the rows below the header. A row with too many cells gets a fault."""
    rows = _split_rows((line for line in lines if line.number >= header.line), delimiter)
    width = len(next(rows).cells)
    for row in rows:
        if not row.fault and "".join(row.cells[width:]).strip():
            reason = f"the row has more cells than the header; quote a {delimiter!r} in text"
            row = row._replace(fault=Fault("bad_row", reason))
        yield row


def _split_loosely(text: str, delimiter: str) -> list[str]:
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])


def _split_rows(lines: Iterator[TextLine], delimiter: str) -> Iterator[SheetRow]:
    """Split lines into cells. A quote that is never closed spoils only its own row."""
    put_back: deque[TextLine] = deque()  # These lines were read ahead and must be read again.
    row_so_far: list[TextLine] = []

    def row_lines() -> Iterator[str]:
        """Give the CSV reader as many lines as it needs for one row, up to the limits."""
        size = 0
        while not row_so_far[-1].too_long and size <= MAX_UNCUT_CHARACTERS:
            size += len(row_so_far[-1].text) + 1
            yield row_so_far[-1].text + "\n"
            following = put_back.popleft() if put_back else next(lines, None)
            if following is None:
                return
            row_so_far.append(following)
            if following.number - row_so_far[0].number >= MAX_LINES_OF_A_ROW:
                return
            # Blank lines are not in `lines`, but they belong to the quoted cell.
            yield from "\n" * (following.number - row_so_far[-2].number - 1)

    while line := put_back.popleft() if put_back else next(lines, None):
        if line.too_long:
            yield SheetRow(line.number, _split_loosely(line.text, delimiter), TOO_LARGE)
        elif '"' not in line.text:
            yield SheetRow(line.number, line.text.split(delimiter, _MAX_CELLS))
        else:
            row_so_far[:] = [line]
            reader = csv.reader(
                row_lines(), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                yield SheetRow(line.number, next(reader))
            except csv.Error:
                put_back.extendleft(reversed(row_so_far[1:]))
                unclosed = line.text.count('"') % 2 or len(row_so_far) > 1
                fault = Fault("bad_row", "a quote in the row is never closed") if unclosed else None
                yield SheetRow(line.number, _split_loosely(line.text, delimiter), fault)
