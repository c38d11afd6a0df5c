"""This module opens users' files and folders, and recognises each file's format by its content."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, cast

from fairplay.records.encodings import UTF_8
from fairplay.records.entries import Entry, JsonText
from fairplay.records.json_files import is_document, read_json_document, read_json_lines
from fairplay.records.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from fairplay.records.options import AS_FOUND, DecimalMark, ReadOptions
from fairplay.records.oversize import is_too_large
from fairplay.records.record import SourceError, UnknownFormatError
from fairplay.records.sheets.csv_files import find_header, rows_below, usual_mark
from fairplay.records.sheets.layout import find_layout, layout_of
from fairplay.records.sheets.tables import read_sheet
from fairplay.records.text import Unpacked, look_ahead, raising, read_lines, read_pieces
from fairplay.records.unknown_fields import check_unknown_fields

STANDARD_INPUT = Path("-")
# The format is recognised from this many characters, or from more if the lines are long.
_FIRST_LOOK = 1 << 18
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_FIELD = re.compile(r'[\[\s]*\{\s*"[^"\n]*"\s*:')
# These names belong to hidden files, Excel's lock files, files that desktops create, and the notes
# and unfinished work that Spark keeps beside its Parquet files.
_NOT_DATA = re.compile(
    r"\.|~\$|(?:thumbs\.db|desktop\.ini|__macosx|_success|_(?:common_)?metadata|_temporary)$",
    re.IGNORECASE,
)
# Parquet's magic number is followed by binary data, which tells it from a title such as "PARENT".
_PARQUET_START = re.compile(rb"PAR[1E].{0,11}[^\t\n\r -\xff]", re.DOTALL)
_Warn = Callable[[str], object]


class FilePart(NamedTuple):
    """A file or a worksheet. Line numbers start again in each part.

    If the part is damaged, ``entries`` yields the complete records and then raises `SourceError`.
    Consume it before asking for the next part. ``columns`` is a sentence for the user that says
    how the columns are read and which encoding is used.
    """

    name: str
    entries: Iterator[Entry]
    columns: str | None = None
    is_sheet: bool = False


def read_parts(
    path: Path,
    options: ReadOptions = AS_FOUND,
    warn: _Warn = bool,
    on_bytes: Callable[[int], object] = bool,
) -> Iterator[FilePart]:
    """Yield the parts of a file, or of all the files in a folder.

    ``warn`` receives each warning, and ``on_bytes`` receives the size of each block read.
    """
    found_nothing = True
    for file in files_in(path):
        try:
            with _opened(file) as stream:

                def read(size: int) -> bytes:
                    on_bytes(len(block := _read_block(stream, size)))
                    return block

                for part in _stream_parts(str(file), read, options, warn):
                    found_nothing = False
                    yield part
        except SourceError as error:
            if _is_folder(path) and isinstance(error, UnknownFormatError):
                warn(f"{file}: skipped; {error}")
            else:
                found_nothing = False
                yield FilePart(str(file), raising(error))
    if found_nothing:
        yield FilePart(str(path), raising(SourceError("the folder holds no file of records")))


def read_entries(
    read: Callable[[int], bytes], options: ReadOptions = AS_FOUND, warn: _Warn = bool
) -> Iterator[Entry]:
    """Yield the records of a stream of bytes, given its ``read`` method. Raises `SourceError`."""
    for part in _stream_parts("", read, options, warn):
        yield from part.entries


def files_in(path: Path) -> list[Path]:
    """Return the files at any depth of a folder, sorted by name, or else the path itself."""
    if not _is_folder(path):
        return [path]
    files: list[Path] = []
    # A folder that cannot be listed is returned as a file, so that opening it reports the error.
    for folder, folders, names in os.walk(path, onerror=lambda e: files.append(Path(e.filename))):
        folders[:] = [name for name in folders if not _NOT_DATA.match(name)]
        found = (Path(folder, name) for name in names if not _NOT_DATA.match(name))
        files.extend(filter(os.path.isfile, found))
    return sorted(files)


def _is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 - Path.is_dir may raise.


def _opened(path: Path) -> AbstractContextManager[BufferedReader]:
    if path == STANDARD_INPUT:
        return nullcontext(cast(BufferedReader, sys.stdin.buffer))
    try:
        return path.open("rb")
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from None


def _read_block(stream: BufferedReader, size: int) -> bytes:
    """Read a block with a loop in Python. The loop in `read` would delay a Ctrl-C on a pipe."""
    block = b""
    while len(block) < size and (more := stream.read1(size - len(block))):
        block += more
    return block


def _stream_parts(
    name: str, read: Callable[[int], bytes], options: ReadOptions, warn: _Warn
) -> Iterator[FilePart]:
    stream = Unpacked(read)
    if stream.head.startswith(b"PK\x03\x04"):
        yield from _worksheets(name, stream, options, warn)
    elif _PARQUET_START.match(stream.head):
        yield from _parquet_part(name, stream, options, _about(name, warn))
    else:
        yield _text_part(name, stream, options, _about(name, warn))


def _parquet_part(
    name: str, stream: Unpacked, options: ReadOptions, warn: _Warn
) -> Iterator[FilePart]:
    """Yield the one part of a Parquet file, which stays open until the caller asks for more."""
    # The import is here because most commands and workers never need Arrow's Parquet reader.
    from fairplay.records.parquet import open_parquet

    if not name:
        raise SourceError("Parquet is read only from files; send the records as JSON")
    folders = () if Path(name) == STANDARD_INPUT else Path(name).absolute().parents
    with open_parquet(stream.blocks, folders) as rows:
        if rows.has_row_for_each_table:
            yield FilePart(name, check_unknown_fields(rows.json_records(options), options))
            return
        layout = layout_of(rows.header, next(rows.sheet_rows(), rows.header).cells, options)
        if refusal := layout.refusal():
            raise refusal
        # A warehouse counts days from 1970, so a number is never read as one of Excel's dates.
        tables = read_sheet(
            rows.sheet_rows(), layout, options, DecimalMark.POINT, warn, has_serial_dates=False
        )
        yield FilePart(name, tables, layout.describe(), is_sheet=True)


def _worksheets(
    file: str, stream: Unpacked, options: ReadOptions, warn: _Warn
) -> Iterator[FilePart]:
    # The import is here because openpyxl takes a fifth of a second to load in every worker.
    from fairplay.records.sheets.workbooks import read_workbook

    refused: list[tuple[str, SourceError]] = []
    usable = False
    for sheet in read_workbook(stream.blocks):
        name, layout = f"{file}[{sheet.name}]", find_layout(sheet.head, options)
        if layout is None:
            continue
        if refusal := UnknownFormatError("it is hidden") if sheet.hidden else layout.refusal():
            refused.append((sheet.name, refusal))
            continue
        usable = True
        rows = (row for row in sheet.rows if row.line > layout.header.line)
        read = read_sheet(rows, layout, options, DecimalMark.POINT, _about(name, warn), sheet.epoch)
        yield FilePart(name, read, layout.describe(), is_sheet=True)
    if usable:
        for title, refusal in refused:
            warn(f"{file}[{title}]: skipped; {refusal}")
    elif refused:
        title, refusal = min(refused, key=lambda each: isinstance(each[1], UnknownFormatError))
        raise type(refusal)(f"sheet {title!r}: {refusal}")
    else:
        yield FilePart(file, iter(()))


def _text_part(name: str, stream: Unpacked, options: ReadOptions, warn: _Warn) -> FilePart:
    """Return the part for a JSON or CSV file, or raise `SourceError` if the format is unknown."""
    encoding, is_reported = UTF_8, False

    def note_encoding(found: str) -> None:
        nonlocal encoding
        encoding = found
        if is_reported and found != UTF_8:
            warn(f"after a long start in ASCII, the text is read in the encoding {found.upper()}")

    def json_part(entries: Iterator[JsonText]) -> FilePart:
        # The body of an HTTP request has no file name. Its sender cannot give options, so a
        # doubtful field causes a warning and not a refusal.
        checked = check_unknown_fields(entries, options, None if name else warn)
        return FilePart(
            name, checked, None if encoding == UTF_8 else f"encoding {encoding.upper()}"
        )

    head, rest = look_ahead(read_pieces(stream, options.encoding, note_encoding), _FIRST_LOOK)
    if next(islice(read_lines(head), MAX_TITLE_ROWS, None), None) is None:
        more, rest = look_ahead(rest, 2 * MAX_RECORD_BYTES)
        head += more
    is_reported = True
    whole, start = chain(head, rest), "".join(head).lstrip()
    # The body of a request has no name, and is always read as records.
    if name and _JSON_FIELD.match(start) and not re.search('"(table_id|ended_at|seats)"', start):
        raise UnknownFormatError("this JSON is no file of records: no table_id, ended_at or seats")
    if is_document(start):
        return json_part(read_json_document(whole, options, stream))
    lines = list(islice(read_lines(head), MAX_TITLE_ROWS))
    header = None if _JSON_OBJECT.match(start) else find_header(lines, options)
    # The first line of JSON Lines may be damaged like any other.
    has_json = any(
        line.too_long or is_too_large(line.text) or _JSON_OBJECT.match(line.text) for line in lines
    )
    if header is None or (header[1].missing and (has_json or start.startswith("{"))):
        return json_part(read_json_lines(whole, options))
    delimiter, layout = header
    if refusal := layout.refusal():
        next(rest, None)  # This raises the real cause if the source broke off.
        raise refusal
    rows = rows_below(layout.header, read_lines(whole), delimiter)
    tables = read_sheet(rows, layout, options, usual_mark(delimiter, layout), warn)
    return FilePart(
        name, tables, f"{layout.describe()}; encoding {encoding.upper()}", is_sheet=True
    )


def _about(name: str, warn: _Warn) -> _Warn:
    """Return a function that puts the part's name before each warning."""
    return lambda warning: warn(f"{name}: {warning}" if name else warning)
