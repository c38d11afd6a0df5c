"""Splitting CSV text into cells, whatever its delimiter."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from fairplay.records.causes import TOO_LARGE, Fault
from fairplay.records.limits import MAX_LINES_OF_A_ROW, MAX_RECORD_BYTES
from fairplay.records.options import DecimalMark, ReadOptions
from fairplay.records.sheets.layout import Layout, SheetRow, find_layout
from fairplay.records.text import TextLine

_DELIMITERS = ",;\t|"

csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))


def find_header(lines: Sequence[TextLine], options: ReadOptions) -> tuple[str, Layout] | None:
    """The delimiter and the row that make the best header, if any line is filled."""
    best = None
    for delimiter in _DELIMITERS:
        layout = find_layout(_split_rows(iter(lines), delimiter), options)
        if layout and not layout.missing:
            return delimiter, layout
        if layout and (best is None or layout.likeness > best[1].likeness):
            best = delimiter, layout
    return best


def usual_mark(delimiter: str, layout: Layout) -> DecimalMark | None:
    """Where numbers have a decimal comma, files are not split by commas, nor titled in Korean."""
    is_korean = any("가" <= letter <= "힣" for letter in "".join(layout.header.cells))
    return DecimalMark.POINT if delimiter == "," or is_korean else None


def rows_below(header: SheetRow, lines: Iterable[TextLine], delimiter: str) -> Iterator[SheetRow]:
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
    """Split lines into cells. A quote that is never closed costs one row, not all that follow."""
    again: deque[TextLine] = deque()
    taken: list[TextLine] = []

    def row_lines() -> Iterator[str]:
        size = 0
        while not taken[-1].too_long and size <= MAX_RECORD_BYTES:
            size += len(taken[-1].text) + 1
            yield taken[-1].text + "\n"
            following = again.popleft() if again else next(lines, None)
            if following is None:
                return
            taken.append(following)
            if following.number - taken[0].number >= MAX_LINES_OF_A_ROW:
                return
            yield from "\n" * (following.number - taken[-2].number - 1)

    while line := again.popleft() if again else next(lines, None):
        if line.too_long:
            yield SheetRow(line.number, _split_loosely(line.text, delimiter), TOO_LARGE)
        elif '"' not in line.text:
            yield SheetRow(line.number, line.text.split(delimiter))
        else:
            taken[:] = [line]
            reader = csv.reader(
                row_lines(), delimiter=delimiter, skipinitialspace=True, strict=True
            )
            try:
                yield SheetRow(line.number, next(reader))
            except csv.Error:
                again.extendleft(reversed(taken[1:]))
                unclosed = line.text.count('"') % 2 or len(taken) > 1
                fault = Fault("bad_row", "a quote in the row is never closed") if unclosed else None
                yield SheetRow(line.number, _split_loosely(line.text, delimiter), fault)
