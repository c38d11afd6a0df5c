"""This module reads an Excel workbook. Each cell becomes the text that a CSV file would hold.

It does not use python-calamine, which gives an unsaved formula as an empty cell and the id 007
as the number 7.
"""

import re
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from fairplay.records import limits
from fairplay.records.record import SourceError, UnknownFormatError
from fairplay.records.sheets.layout import SheetRow
from fairplay.records.sheets.rows import ERROR_PREFIX, UNSAVED

_BLOCK_BYTES = 1 << 18
_LAST_ROW = 1 << 20  # Excel has no more rows than this.
# The XML parser holds one row or one shared string at a time, and every other part whole.
_MAX_TAGS_AT_ONCE = 500_000
_STREAMED_PART = re.compile(r"/worksheets/|/sharedStrings", re.IGNORECASE)
_END_OF_ITEM = re.compile(rb"[/:](?:row|si)>")
_MERGE = re.compile(rb"mergeCell ref=.([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})\D")
_CALCULATED = re.compile(rb"f>\s*<(?:\w+:)?v>(?!0?<)")
_TOO_MUCH = "the workbook holds far more than results need, like a zip bomb; save them as CSV"

# This maps the first line and the column of each merged range to the range's last line.
_Merges = dict[tuple[int, int], int]


class Worksheet(NamedTuple):
    """A worksheet's rows. ``head`` repeats the first rows, among which the header must be."""

    name: str
    hidden: bool
    head: list[SheetRow]
    rows: Iterator[SheetRow]
    epoch: datetime


def read_workbook(blocks: Iterator[bytes]) -> Iterator[Worksheet]:
    """Yield each worksheet. Use up its rows before asking for the next. Raises `SourceError`."""
    # A zip archive is read from its end, which a pipe does not allow, so the bytes are copied.
    with tempfile.TemporaryFile() as copy:
        for block in blocks:
            if copy.write(block) and copy.tell() > limits.MAX_WORKBOOK_BYTES:
                raise SourceError(_TOO_MUCH)
        with _as_source_error():
            found = _inspect(copy)
            # The usual reader would make an object for every cell of a merged range.
            reader = ExcelReader(copy, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
        # A program that cannot calculate saves 0 for every formula, and asks Excel to do it.
        asks_to_calculate = b'fullCalcOnLoad="1"' in reader.archive.read(
            reader.parser.workbook_part_name
        )
        zeros_are_unsaved = asks_to_calculate and not any(
            calculated for _, calculated in found.values()
        )
        parser = _Parser(reader, (None, "", "0") if zeros_are_unsaved else (None, ""))
        for sheet in reader.wb.worksheets:
            rows = parser.rows_of(sheet, found[parts[sheet.title]][0])
            head = list(islice(rows, limits.MAX_TITLE_ROWS))
            hidden = sheet.sheet_state != "visible"
            yield Worksheet(sheet.title, hidden, head, chain(head, rows), reader.wb.epoch)


@contextmanager
def _as_source_error() -> Iterator[None]:
    try:
        # openpyxl warns only about parts of a workbook that are not read here.
        with warnings.catch_warnings(action="ignore"):
            yield
    except (SourceError, MemoryError):
        raise
    except Exception as error:  # openpyxl may raise any exception for a damaged file.
        raise SourceError(
            f"the workbook is damaged or breaks off ({type(error).__name__});"
            " save it again from Excel, or as CSV"
        ) from None


def _inspect(file: IO[bytes]) -> dict[str, tuple[_Merges, bool]]:
    """Refuse a workbook that would take too long to parse.

    Return each part's merged ranges, and whether the part has a formula with a calculated value.
    """
    packed = file.tell()
    archive = zipfile.ZipFile(file)
    parts = archive.infolist()
    if not any(part.filename.endswith("workbook.xml") for part in parts):
        raise UnknownFormatError("this is a zip archive and no .xlsx workbook; unpack it")
    allowed = limits.WORKBOOK_FREE_BYTES + limits.WORKBOOK_RATIO * packed
    if sum(part.file_size for part in parts) > min(allowed, limits.MAX_WORKBOOK_BYTES):
        raise SourceError(_TOO_MUCH)
    return {part.filename: _inspect_part(archive, part) for part in parts}


def _inspect_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[_Merges, bool]:
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    declared = part.file_size
    part.file_size += 1  # The extra byte reveals a part that understates its size.
    streamed = _STREAMED_PART.search(part.filename)
    merges: _Merges = {}
    size = tags = sheets = 0
    tail, calculated = b"", False
    with archive.open(part) as stream:
        for block in iter(partial(stream.read, _BLOCK_BYTES), b""):
            size += len(block)
            tags = 0 if streamed and _END_OF_ITEM.search(block) else tags + block.count(b"<")
            sheets += block.count(b"sheetId=") if part.filename.endswith("workbook.xml") else 0
            text, tail = tail + block, block[-60:]
            too_much = size > declared or tags > _MAX_TAGS_AT_ONCE or sheets > limits.MAX_SHEETS
            if too_much or b"<!ENTITY" in text:
                raise SourceError(_TOO_MUCH)
            calculated = calculated or bool(_CALCULATED.search(text))
            for column, first, last in _MERGE.findall(text):
                merges[int(first), column_index_from_string(column.decode()) - 1] = int(last)
    return merges, calculated


class _Parser(WorkSheetParser):
    """This parser reads cells as text, and marks formulas that have no saved value.

    openpyxl's own reader gives such a formula as an empty cell. The parser also limits the total
    size of the text, because any number of cells may share one long string.
    """

    def __init__(self, reader: Any, unsaved: tuple[str | None, ...]) -> None:
        dates = reader.wb.epoch, reader.wb._date_formats, reader.wb._timedelta_formats
        super().__init__(reader.archive, reader.shared_strings, True, *dates)
        self._unsaved, self._size = unsaved, 0

    def rows_of(self, sheet: Any, merges: _Merges) -> Iterator[SheetRow]:
        self._sheet, self.source, self.row_counter = sheet, sheet._get_source(), 0
        rows: Iterator[Any] = islice(self.parse(), _LAST_ROW)
        merged: dict[int, tuple[str, int]] = {}
        while True:
            with _as_source_error():
                line, found = next(rows, (0, None))
            if found is None:
                return
            texts = {column: text for column, text in found if text and column < limits.MAX_COLUMNS}
            if texts:  # A merged cell, such as an evening's date, counts in each row that it spans.
                merged = {column: it for column, it in merged.items() if line <= it[1]}
                texts |= {column: text for column, (text, _) in merged.items()}
                merged |= {c: (t, merges[line, c]) for c, t in texts.items() if (line, c) in merges}
                self._size += max(texts)
                yield SheetRow(line, [texts.get(column, "") for column in range(max(texts) + 1)])

    def parse_cell(self, element: Any) -> Any:
        cell = ReadOnlyCell(self._sheet, **super().parse_cell(element))
        kind, saved, text = element.get("t"), element.findtext(VALUE_TAG), _text(cell)
        self._size += len(text) + 1
        if self._size > limits.MAX_WORKBOOK_BYTES:
            raise SourceError(_TOO_MUCH)
        is_formula = element.find(FORMULA_TAG) is not None and kind != "inlineStr"
        is_unsaved = is_formula and saved in self._unsaved and (kind, saved) != ("str", "")
        return cell.column - 1, UNSAVED if is_unsaved else text


def _text(cell: Any) -> str:
    """Return the text of a cell's saved value."""
    value = cell.value
    if cell.data_type == "e":
        return f"{ERROR_PREFIX}#{str(value or 'N/A').removeprefix('#')}"
    if value is None:
        return ""
    if isinstance(value, datetime):
        # Excel's times are fractions of a day, and miss the second by a little.
        value = (value + timedelta(milliseconds=500)).replace(microsecond=0)
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0{2,30}", cell.number_format):
        return f"{value:0{len(cell.number_format)}d}"  # The format 000 shows 7 as the id 007.
    return str(value)
