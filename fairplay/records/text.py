"""This module turns a file's bytes into numbered lines of text, using bounded memory.

It unpacks gzip, decodes the bytes, and treats every kind of line end alike.
"""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, AnyStr, NamedTuple

from fairplay.records import limits
from fairplay.records.encodings import encoding_of
from fairplay.records.limits import MAX_RECORD_BYTES, MAX_UNCUT_CHARACTERS
from fairplay.records.record import SourceError

_OTHER_FORMATS = (
    (b"\xd0\xcf\x11\xe0", "an old or password-protected Excel workbook; save it as .xlsx or CSV"),
    (b"SQLite format 3", "a SQLite database; read it with --sql and --query"),
    (b"ARROW1\0\0", "an Arrow or Feather file; write it as Parquet"),
    (b"Obj\x01", "an Avro file; write it as Parquet or JSON Lines"),
    (b"BZh91AY", "compressed with bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
)
_GZIP_BOMB = "it unpacks to far more than records do, like a gzip bomb; if sound, unpack it first"
_HEAD_BYTES = 16  # This is enough to recognise each format above.
_BLOCK_BYTES = 1 << 16
_SAMPLE_BYTES = 4 << 20  # The encoding is detected from this much of the text.
KEPT_OF_LONG_RECORD = 1 << 16  # Quarantine keeps this many characters of an oversize record.
# In every supported encoding, a byte below this value does not begin a longer character, so a
# sample may end with it.
_LOWEST_TRAIL_BYTE = 0x30
_BLANK_LINES = re.compile(r"(?:\s*\n)?")


class TextLine(NamedTuple):
    """A line without its line end. If it is ``too_long``, ``text`` holds only its start."""

    number: int
    text: str
    too_long: bool = False


def look_ahead(blocks: Iterator[AnyStr], size: int) -> tuple[list[AnyStr], Iterator[AnyStr]]:
    """Return the blocks that hold the first ``size`` bytes or characters, and the other blocks.

    If the source breaks off early, the error is raised only when the other blocks are read.
    """
    head = []
    try:
        while size > 0 and (block := next(blocks, None)) is not None:
            head.append(block)
            size -= len(block)
    except SourceError as error:  # What came before the break is still good.
        return head, raising(error)
    return head, blocks


def raising(failure: SourceError) -> Iterator[Any]:
    """Return an iterator that raises the failure at every step. A generator would raise once."""

    def fail() -> None:
        raise failure

    return iter(fail, 0)


class Unpacked:
    """``blocks`` yields a stream's bytes, unpacked if they are gzip. ``head`` is their start."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._packed = self._size = self._skipped = self._lines = self._line_size = 0
        self._peek(read)
        if self.head.startswith(b"\x1f\x8b"):
            self._source, self._unread = self.blocks, b""
            self._gzip = gzip.GzipFile(fileobj=self, mode="rb")  # type: ignore[call-overload]
            self._peek(self._unpack)

    def read(self, size: int) -> bytes:
        """Return packed bytes. The `gzip` module calls this method."""
        if len(self._unread) < size:
            self._unread += next(self._source, b"")
        data, self._unread = self._unread[:size], self._unread[size:]
        self._packed += len(data)
        return data

    def check_growth(self, records: int, size: int) -> None:
        """Raise `SourceError` if the gzip data has unpacked to more than real records would."""
        allowance = limits.GZIP_RATIO * self._packed
        if self._packed and (
            size > limits.GZIP_FREE_BYTES + allowance
            or self._skipped > limits.GZIP_FREE_SKIPPED_BYTES + allowance
            or records > limits.GZIP_FREE_LINES + limits.GZIP_LINES_PER_BYTE * self._packed
        ):
            raise SourceError(_GZIP_BOMB)

    def _peek(self, read: Callable[[int], bytes]) -> None:
        head, rest = look_ahead(_blocks(read), _HEAD_BYTES)
        self.head: bytes = b"".join(head)
        self.blocks: Iterator[bytes] = chain(head, rest)

    def _unpack(self, size: int) -> bytes:
        data: bytes = self._gzip.read1(size)
        ends = data.count(b"\n") or data.count(b"\r")
        self._lines += ends
        self._line_size = 0 if ends else self._line_size + len(data)
        if self._line_size > MAX_RECORD_BYTES:
            self._skipped += len(data)
        else:
            self._size += len(data)
        self.check_growth(self._lines, self._size)
        return data


def _blocks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    try:
        yield from iter(partial(read, _BLOCK_BYTES), b"")
    except EOFError:
        raise SourceError("the gzip data breaks off before its end") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SourceError(f"the gzip data is damaged ({error})") from None
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror or error}") from None


def read_pieces(
    stream: Unpacked, encoding: str | None = None, on_encoding: Callable[[str], object] = bool
) -> Iterator[str]:
    """Yield text in pieces of any length, each line end as a newline.

    Bytes that do not fit the encoding come as lone surrogates. Raises `SourceError` at a break.
    ``on_encoding`` receives the encoding's name as soon as the text is more than ASCII.
    """
    for magic, what in _OTHER_FORMATS:
        if stream.head.startswith(magic):
            raise SourceError(f"this is {what}")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    is_json = stream.head.lstrip().startswith((b"{", b"["))
    yield from map(newlines.decode, _decoded(stream.blocks, encoding, is_json, on_encoding))
    yield newlines.decode("", final=True)


def _decoded(
    blocks: Iterator[bytes], given: str | None, is_json: bool, on_encoding: Callable[[str], object]
) -> Iterator[str]:
    for block in blocks:
        if given or not block.isascii() or b"\0" in block:
            break
        yield block.decode()  # ASCII does not reveal the encoding, so the sample starts later.
    else:
        return
    held, blocks = look_ahead(chain([block], blocks), _SAMPLE_BYTES)
    sample = b"".join(held)
    step = 4 if b"\0" in sample else 1  # UTF-32 has four bytes for each character.
    if step > 1 or len(sample) >= _SAMPLE_BYTES:
        # The sample must not end in the middle of a character.
        ends = range(len(sample) // step * step, 0, -step)
        sample = sample[: next((end for end in ends if sample[end - 1] < _LOWEST_TRAIL_BYTE), None)]
    encoding = codecs.lookup(encoding_of(sample, given, is_json=is_json)).name
    on_encoding(encoding)
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    pieces = codecs.iterdecode(chain(held, blocks), encoding, errors)
    try:
        yield next(pieces, "").removeprefix("\ufeff")
        yield from pieces
    except UnicodeError:
        raise SourceError(f"the {encoding.upper()} text is damaged, or breaks off") from None


def read_lines(pieces: Iterable[str]) -> Iterator[TextLine]:
    """Yield the lines in text from `read_pieces`.

    Blank lines are skipped. If the source breaks off, its incomplete last line is not yielded.
    """
    number, start = 1, ""
    for piece in chain(pieces, ["\n"]):
        at = 0
        while (end := piece.find("\n", at)) >= 0:
            text, start, at = start + piece[at:end], "", end + 1
            if not text or text.isspace():
                at = _BLANK_LINES.match(piece, at).end()  # type: ignore[union-attr]
            elif len(text) > MAX_UNCUT_CHARACTERS:
                yield TextLine(number, text[:KEPT_OF_LONG_RECORD], too_long=True)
            else:  # Joined files may hold byte-order marks, and DOS files may end with Ctrl-Z.
                yield TextLine(number, text.strip("\ufeff\x1a"))
            number += piece.count("\n", end, at)
        if len(start) <= MAX_UNCUT_CHARACTERS:
            start += piece[at:]
        elif piece.strip() and start.isspace():  # The long line is not blank after all.
            start += piece.strip()
