"""Opening a user's file, and telling its format from its content."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path

from fairplay._records.csv_files import find_header, read_results
from fairplay._records.entries import Entry
from fairplay._records.json_files import is_document, read_json_document, read_json_lines
from fairplay._records.record import MAX_RECORD_BYTES, SourceError
from fairplay._records.text import read_lines, read_pieces

STANDARD_INPUT = Path("-")
_HEAD_LINES = 200
_JSON_OBJECT = re.compile(r'\s*\{\s*["}]')


def read_file(path: Path, on_bytes: Callable[[int], object] = bool) -> Iterator[Entry]:
    """Yield a file's records, unparsed. ``on_bytes`` is told the size of each block read.

    Raises `SourceError`, after yielding every record that is known to be whole.
    """
    try:
        opened = nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
    except OSError as error:
        why = "it is a folder; name the files in it" if path.is_dir() else error.strerror
        raise SourceError(f"cannot be read: {why}") from None
    with opened as stream:

        def read(size: int) -> bytes:
            block = stream.read(size)
            on_bytes(len(block))
            return block

        yield from read_entries(read)


def read_entries(read: Callable[[int], bytes]) -> Iterator[Entry]:
    """`read_file` for any stream of bytes, given its ``read`` method."""
    pieces = read_pieces(read)
    head, failure = _read_head(pieces)
    whole = chain(head, pieces, _raising(failure))
    start = "".join(head).lstrip()
    if is_document(start):
        yield from read_json_document(whole)
        return
    lines = list(read_lines(head))
    header = None if start.startswith("{") else find_header(lines)
    # The first line of JSON Lines may be damaged like any other.
    has_json = any(line.too_long or _JSON_OBJECT.match(line.text) for line in lines)
    if header is None or (header.missing and has_json):
        yield from read_json_lines(whole)
    elif refusal := header.refusal():
        raise failure or refusal
    else:
        yield from read_results(read_lines(whole), header)


def _read_head(pieces: Iterator[str]) -> tuple[list[str], SourceError | None]:
    head: list[str] = []
    size = filled = 0
    try:
        while filled < _HEAD_LINES and size < 8 * MAX_RECORD_BYTES and (piece := next(pieces, "")):
            head.append(piece)
            size += len(piece) + 50
            filled += not piece.isspace()
    except SourceError as error:
        return head, error
    return head, None


def _raising(failure: SourceError | None) -> Iterator[str]:
    if failure:
        raise failure
    yield from ()
