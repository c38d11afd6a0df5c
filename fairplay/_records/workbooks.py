"""Results in an Excel workbook. Each cell becomes the text that a CSV file would hold."""

import re
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string

from fairplay._records import limits
from fairplay._records.layout import SheetRow
from fairplay._records.record import SourceError, UnknownFormatError

_BLOCK = 1 << 18
_LAST_ROW = 1 << 20
# The XML parser holds one row or one shared string at a time, and every other part whole.
_MAX_TAGS_AT_ONCE = 500_000
_STREAMED_PART = re.compile(r"/worksheets/|/sharedStrings", re.IGNORECASE)
_END_OF_ITEM = re.compile(rb"[/:](?:row|si)>")
_MERGE = re.compile(rb"mergeCell ref=.([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})\D")
_TOO_MUCH = "the workbook holds far more than results need, like a zip bomb; save them as CSV"

# The first line and the column of cells that are merged downward, to their last line.
_Merges = dict[tuple[int, int], int]


class Worksheet(NamedTuple):
    """``head`` is as much of ``rows`` as may hold the header."""

    name: str
    hidden: bool
    head: list[SheetRow]
    rows: Iterator[SheetRow]


def read_workbook(read: Callable[[int], bytes]) -> Iterator[Worksheet]:
    """Yield each worksheet. Use up its rows before asking for the next. Raises `SourceError`."""
    # A zip is read from its end, and a pipe cannot be.
    with tempfile.TemporaryFile() as copy:
        for block in iter(partial(read, _BLOCK), b""):
            if copy.write(block) and copy.tell() > limits.MAX_WORKBOOK_BYTES:
                raise SourceError(_TOO_MUCH)
        with _as_source_error():
            merges = _inspect(copy)
            # The usual reader would make an object for every cell of a merged range.
            reader = ExcelReader(copy, read_only=True, data_only=True, keep_links=False)
            reader.read()
            parts = {sheet.name: part.target for sheet, part in reader.parser.find_sheets()}
        cells = _Cells()
        for sheet in reader.wb.worksheets:
            rows = cells.rows_of(sheet, merges.get(parts[sheet.title], {}))
            head = list(islice(rows, limits.MAX_TITLE_ROWS))
            yield Worksheet(sheet.title, sheet.sheet_state != "visible", head, chain(head, rows))


@contextmanager
def _as_source_error() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # About styles and other things unread.
            yield
    except (SourceError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets damage through as any kind of error.
        raise SourceError(
            f"the workbook is damaged or breaks off ({type(error).__name__});"
            " save it again from Excel, or as CSV"
        ) from None


def _inspect(file: IO[bytes]) -> dict[str, _Merges]:
    """Refuse what would take the XML parser long, and find each part's merged cells."""
    packed = file.tell()
    archive = zipfile.ZipFile(file)
    parts = archive.infolist()
    if not any(part.filename.endswith("workbook.xml") for part in parts):
        raise UnknownFormatError("this is a zip archive and no .xlsx workbook; unpack it")
    allowed = limits.WORKBOOK_FREE_BYTES + limits.WORKBOOK_RATIO * packed
    if sum(part.file_size for part in parts) > min(allowed, limits.MAX_WORKBOOK_BYTES):
        raise SourceError(_TOO_MUCH)
    return {part.filename: _inspect_part(archive, part) for part in parts}


def _inspect_part(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> _Merges:
    if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile
    declared = part.file_size
    part.file_size += 1  # So that a part which understates its size is found out.
    streamed = _STREAMED_PART.search(part.filename)
    merges: _Merges = {}
    size = tags = sheets = 0
    tail = b""
    with archive.open(part) as stream:
        for block in iter(partial(stream.read, _BLOCK), b""):
            size += len(block)
            tags = 0 if streamed and _END_OF_ITEM.search(block) else tags + block.count(b"<")
            sheets += block.count(b"sheetId=") if part.filename.endswith("workbook.xml") else 0
            text, tail = tail + block, block[-60:]
            too_much = size > declared or tags > _MAX_TAGS_AT_ONCE or sheets > limits.MAX_SHEETS
            if too_much or b"<!ENTITY" in text:
                raise SourceError(_TOO_MUCH)
            for column, first, last in _MERGE.findall(text):
                merges[int(first), column_index_from_string(column.decode()) - 1] = int(last)
    return merges


class _Cells:
    """Reads rows as text, and counts it: any number of cells may share one long string."""

    def __init__(self) -> None:
        self._size = 0

    def rows_of(self, sheet: Any, merges: _Merges) -> Iterator[SheetRow]:
        sheet.reset_dimensions()  # Programs often state them wrongly.
        rows = enumerate(islice(sheet.iter_rows(), _LAST_ROW), 1)
        merged: dict[int, tuple[str, int]] = {}
        while True:
            with _as_source_error():
                batch = [(line, self._texts(row)) for line, row in islice(rows, 500)]
            if not batch:
                return
            for line, cells in batch:
                if any(cells):
                    yield SheetRow(line, _fill_merged(line, cells, merges, merged))

    def _texts(self, row: tuple[Any, ...]) -> list[str]:
        cells = [_text(cell) for cell in row[: limits.MAX_COLUMNS]]
        self._size += sum(map(len, cells)) + len(row) + 4
        if self._size > limits.MAX_WORKBOOK_BYTES:
            raise SourceError(_TOO_MUCH)
        return cells


def _fill_merged(
    line: int, cells: list[str], merges: _Merges, merged: dict[int, tuple[str, int]]
) -> list[str]:
    """Repeat a cell, such as the date of an evening's games, in each row that it spans."""
    for column, (text, last) in list(merged.items()):
        if line > last:
            del merged[column]
        else:
            cells += [""] * (column + 1 - len(cells))
            cells[column] = text
    for column, text in enumerate(cells if merges else ()):
        if (line, column) in merges:
            merged[column] = text, merges[line, column]
    return cells


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime):
        # Excel's times are fractions of a day, and miss the second by a little.
        value = (value + timedelta(milliseconds=500)).replace(microsecond=0)
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is int and re.fullmatch("0{2,30}", cell.number_format):
        return f"{value:0{len(cell.number_format)}d}"  # Shown as 007, and meant so.
    return str(value)
