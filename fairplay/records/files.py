"""Opening users' files and folders, and telling each file's format from its content."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from io import BufferedReader
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple, cast

from fairplay.records.entries import Entry
from fairplay.records.json_files import is_document, read_json_document, read_json_lines
from fairplay.records.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from fairplay.records.options import AS_FOUND, DecimalMark, ReadOptions
from fairplay.records.record import SourceError, UnknownFormatError
from fairplay.records.sheets.csv_files import find_header, rows_below, usual_mark
from fairplay.records.sheets.layout import find_layout
from fairplay.records.sheets.tables import read_sheet
from fairplay.records.text import Unpacked, look_ahead, raising, read_lines, read_pieces

STANDARD_INPUT = Path("-")
_FIRST_LOOK = 1 << 18  # A pipe's records are not held back for longer, unless its lines are long.
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
_JSON_FIELD = re.compile(r'[\[\s]*\{\s*"[^"\n]*"\s*:')
# Hidden files, the locks that Excel keeps on open workbooks, and what desktops leave behind.
_NOT_DATA = re.compile(r"\.|~\$|(?:thumbs\.db|desktop\.ini|__macosx)$", re.IGNORECASE)
_Warn = Callable[[str], object]


class FilePart(NamedTuple):
    """A file or a worksheet: what a line number counts in.

    ``entries`` are unparsed, and raise `SourceError` after every record that is known to be
    whole. Use them up before asking for the next part. ``columns`` says how a sheet is read.
    """

    name: str
    entries: Iterator[Entry]
    columns: str | None = None


def read_parts(
    path: Path,
    options: ReadOptions = AS_FOUND,
    warn: _Warn = bool,
    on_bytes: Callable[[int], object] = bool,
) -> Iterator[FilePart]:
    """Yield the parts of a file, or of all the files in a folder.

    ``warn`` is told what was passed over, and ``on_bytes`` the size of each block read.
    """
    nothing = True
    for file in files_in(path):
        try:
            with _opened(file) as stream:

                def read(size: int) -> bytes:
                    on_bytes(len(block := _read_block(stream, size)))
                    return block

                for part in _stream_parts(str(file), read, options, warn):
                    nothing = False
                    yield part
        except SourceError as error:
            if _is_folder(path) and isinstance(error, UnknownFormatError):
                warn(f"{file}: skipped; {error}")
            else:
                nothing = False
                yield FilePart(str(file), raising(error))
    if nothing:
        yield FilePart(str(path), raising(SourceError("the folder holds no file of records")))


def read_entries(
    read: Callable[[int], bytes], options: ReadOptions = AS_FOUND, warn: _Warn = bool
) -> Iterator[Entry]:
    """All the records in a stream of bytes, given its ``read`` method. Raises `SourceError`."""
    for part in _stream_parts("", read, options, warn):
        yield from part.entries


def files_in(path: Path) -> list[Path]:
    """The path itself, or the files at any depth of a folder, by name."""
    if not _is_folder(path):
        return [path]
    files: list[Path] = []
    # Opening a folder that cannot be listed will report why.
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
    """`read` would loop in C, where a Ctrl-C between two reads of a pipe waits for more input."""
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
    else:
        yield _text_part(name, stream, options, _about(name, warn))


def _worksheets(
    file: str, stream: Unpacked, options: ReadOptions, warn: _Warn
) -> Iterator[FilePart]:
    # openpyxl takes a fifth of a second to load, in every worker.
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
        yield FilePart(name, read, layout.describe())
    if usable:
        for title, refusal in refused:
            warn(f"{file}[{title}]: skipped; {refusal}")
    elif refused:
        title, refusal = min(refused, key=lambda each: isinstance(each[1], UnknownFormatError))
        raise type(refusal)(f"sheet {title!r}: {refusal}")
    else:
        yield FilePart(file, iter(()))


def _text_part(name: str, stream: Unpacked, options: ReadOptions, warn: _Warn) -> FilePart:
    """Raises `SourceError` at once if the format is unknown."""
    head, rest = look_ahead(read_pieces(stream, options.encoding), _FIRST_LOOK)
    if next(islice(read_lines(head), MAX_TITLE_ROWS, None), None) is None:
        more, rest = look_ahead(rest, 2 * MAX_RECORD_BYTES)
        head += more
    whole, start = chain(head, rest), "".join(head).lstrip()
    # A request's body has no name, and is records whatever it holds.
    if name and _JSON_FIELD.match(start) and not re.search('"(table_id|ended_at|seats)"', start):
        raise UnknownFormatError("this JSON is no file of records: no table_id, ended_at or seats")
    if is_document(start):
        return FilePart(name, read_json_document(whole, options, stream))
    lines = list(islice(read_lines(head), MAX_TITLE_ROWS))
    header = None if _JSON_OBJECT.match(start) else find_header(lines, options)
    # The first line of JSON Lines may be damaged like any other.
    has_json = any(line.too_long or _JSON_OBJECT.match(line.text) for line in lines)
    if header is None or (header[1].missing and (has_json or start.startswith("{"))):
        return FilePart(name, read_json_lines(whole, options))
    delimiter, layout = header
    if refusal := layout.refusal():
        next(rest, None)  # If the data broke off, that is the cause.
        raise refusal
    rows = rows_below(layout.header, read_lines(whole), delimiter)
    tables = read_sheet(rows, layout, options, usual_mark(delimiter, layout), warn)
    return FilePart(name, tables, layout.describe())


def _about(name: str, warn: _Warn) -> _Warn:
    return lambda warning: warn(f"{name}: {warning}" if name else warning)
