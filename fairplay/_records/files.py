"""Opening users' files and folders, and telling each file's format from its content."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from fairplay._records.csv_files import find_header, rows_below, usual_mark
from fairplay._records.entries import Entry
from fairplay._records.json_files import is_document, read_json_document, read_json_lines
from fairplay._records.layout import find_layout
from fairplay._records.limits import MAX_RECORD_BYTES, MAX_TITLE_ROWS
from fairplay._records.options import AS_FOUND, DecimalMark, ReadOptions
from fairplay._records.record import SourceError, UnknownFormatError
from fairplay._records.sheets import read_sheet
from fairplay._records.text import Peeked, read_lines, read_pieces, unpacked

STANDARD_INPUT = Path("-")
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')
# Hidden files, the locks that Excel keeps on open workbooks, and what desktops leave behind.
_NOT_DATA = re.compile(r"\.|~\$|(?:thumbs\.db|desktop\.ini|__macosx)$", re.IGNORECASE)


class Part(NamedTuple):
    """A file or a worksheet: what a line number counts in.

    ``entries`` are unparsed, and raise `SourceError` after every record that is known to be
    whole. Use them up before asking for the next part.
    """

    name: str
    entries: Iterator[Entry]


def read_parts(
    path: Path,
    options: ReadOptions = AS_FOUND,
    warn: Callable[[str], object] = bool,
    on_bytes: Callable[[int], object] = bool,
) -> Iterator[Part]:
    """Yield the parts of a file, or of all the files in a folder.

    ``warn`` is told what was passed over, and ``on_bytes`` the size of each block read.
    """
    in_folder = _is_folder(path)
    nothing = True
    for file in files_in(path):
        try:
            for part in _file_parts(file, options, warn, on_bytes):
                nothing = False
                yield part
        except SourceError as error:
            if in_folder and isinstance(error, UnknownFormatError):
                warn(f"{file}: skipped; {error}")
            else:
                nothing = False
                yield Part(str(file), _raising(error))
    if nothing:
        yield Part(str(path), _raising(SourceError("the folder holds no file of records")))


def read_entries(read: Callable[[int], bytes], options: ReadOptions = AS_FOUND) -> Iterator[Entry]:
    """All the records in a stream of bytes, given its ``read`` method. Raises `SourceError`."""
    for part in _stream_parts("", read, options, bool):
        yield from part.entries


def files_in(path: Path) -> list[Path]:
    """The path itself, or the files at any depth of a folder, by name."""
    if not _is_folder(path):
        return [path]
    files: list[Path] = []

    def unlisted(error: OSError) -> None:
        files.append(Path(error.filename))  # Opening it will report why.

    for folder, folders, names in os.walk(path, onerror=unlisted):
        folders[:] = [name for name in folders if not _NOT_DATA.match(name)]
        found = (Path(folder, name) for name in names if not _NOT_DATA.match(name))
        files.extend(filter(os.path.isfile, found))
    return sorted(files)


def _is_folder(path: Path) -> bool:
    return path != STANDARD_INPUT and os.path.isdir(path)  # noqa: PTH112 - Path.is_dir may raise.


def _file_parts(
    path: Path,
    options: ReadOptions,
    warn: Callable[[str], object],
    on_bytes: Callable[[int], object],
) -> Iterator[Part]:
    try:
        opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror}") from None
    with opened as stream:

        def read(size: int) -> bytes:
            block = stream.read(size)
            on_bytes(len(block))
            return block

        yield from _stream_parts(str(path), read, options, warn)


def _stream_parts(
    name: str, read: Callable[[int], bytes], options: ReadOptions, warn: Callable[[str], object]
) -> Iterator[Part]:
    stream = unpacked(read)
    if stream.head.startswith(b"PK\x03\x04"):
        yield from _worksheets(name, stream, options, warn)
    else:
        yield Part(name, _text_entries(stream, options, _about(name, warn)))


def _worksheets(
    file: str, stream: Peeked, options: ReadOptions, warn: Callable[[str], object]
) -> Iterator[Part]:
    # openpyxl takes a fifth of a second to load, in every worker.
    from fairplay._records.workbooks import read_workbook

    refused: list[tuple[str, SourceError]] = []
    usable = False
    for sheet in read_workbook(stream.take):
        name, layout = f"{file}[{sheet.name}]", find_layout(sheet.head, options)
        if layout is None:
            continue
        if refusal := UnknownFormatError("it is hidden") if sheet.hidden else layout.refusal():
            refused.append((sheet.name, refusal))
            continue
        usable = True
        rows = (row for row in sheet.rows if row.line > layout.header.line)
        yield Part(name, read_sheet(rows, layout, options, DecimalMark.POINT, _about(name, warn)))
    if usable:
        for title, refusal in refused:
            warn(f"{file}[{title}]: skipped; {refusal}")
    elif refused:
        title, refusal = min(refused, key=lambda each: isinstance(each[1], UnknownFormatError))
        raise type(refusal)(f"sheet {title!r}: {refusal}")
    else:
        yield Part(file, iter(()))


def _text_entries(
    stream: Peeked, options: ReadOptions, warn: Callable[[str], object]
) -> Iterator[Entry]:
    """Raises `SourceError` at once if the format is unknown."""
    pieces = read_pieces(stream, options.encoding)
    head, failure = _read_head(pieces)
    whole = chain(head, pieces, _raising(failure))
    start = "".join(head).lstrip()
    if is_document(start):
        return _watched(read_json_document(whole, options), stream)
    lines = list(read_lines(head))
    header = None if _JSON_OBJECT.match(start) else find_header(lines, options)
    # The first line of JSON Lines may be damaged like any other.
    has_json = any(line.too_long or _JSON_OBJECT.match(line.text) for line in lines)
    if header is None or (header[1].missing and (has_json or start.startswith("{"))):
        return read_json_lines(whole, options)
    delimiter, layout = header
    if refusal := layout.refusal():
        raise failure or refusal
    rows = rows_below(layout.header, read_lines(whole), delimiter)
    return read_sheet(rows, layout, options, usual_mark(delimiter, layout), warn)


def _watched(entries: Iterator[Entry], stream: Peeked) -> Iterator[Entry]:
    """An array may lie on one line, so its records are counted as lines are elsewhere."""
    size = 0
    for count, entry in enumerate(entries, 1):
        size += entry.size
        stream.check_growth(count, size)
        yield entry


def _about(name: str, warn: Callable[[str], object]) -> Callable[[str], object]:
    return lambda warning: warn(f"{name}: {warning}")


def _read_head(pieces: Iterator[str]) -> tuple[list[str], SourceError | None]:
    head: list[str] = []
    size = filled = 0
    try:
        for piece in pieces:
            head.append(piece)
            size += len(piece) + 50
            filled += not piece.isspace()
            if filled >= MAX_TITLE_ROWS or size >= 8 * MAX_RECORD_BYTES:
                break
    except SourceError as error:
        return head, error
    return head, None


def _raising(failure: SourceError | None) -> Iterator[Any]:
    if failure:
        raise failure
    yield from ()
