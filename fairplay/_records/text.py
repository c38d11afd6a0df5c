"""A file's bytes as text: gzip, line ends, and lines of any length in bounded memory."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from fairplay._records import limits
from fairplay._records.encodings import evident_encoding, utf8_or_cp949
from fairplay._records.limits import MAX_RECORD_BYTES
from fairplay._records.record import SourceError

_OTHER_FORMATS = (
    (b"\xd0\xcf\x11\xe0", "an old or password-protected Excel workbook; save it as .xlsx or CSV"),
    (b"SQLite format 3", "a SQLite database; read it with --sql and --query"),
    (b"BZh91AY", "compressed with bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
)
_HEAD_BYTES = 2048
_BLOCK = 1 << 16
_KEPT_OF_LONG_LINE = 1 << 16


class Line(NamedTuple):
    """A line without its end. Of one that is ``too_long``, ``text`` is only the start."""

    number: int
    text: str
    too_long: bool = False


class Peeked(io.RawIOBase):
    """Shows a stream's first bytes without using them up, which a pipe cannot do by itself."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self._failure: SourceError | None = None
        self.head = b""
        try:
            while len(self.head) < _HEAD_BYTES and (more := self._more(_HEAD_BYTES)):
                self.head += more
        except SourceError as error:  # What came before the break is still good.
            self._failure = error
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def take(self, size: int) -> bytes:
        """Up to ``size`` bytes, and none at the end. Raises `SourceError`."""
        data, self._unread = self._unread[:size], self._unread[size:]
        return data or self._more(size)

    def check_growth(self, records: int, size: int) -> None:
        """Raise `SourceError` if so much came of too few bytes. Only packed bytes can grow."""

    def readinto(self, buffer: Any) -> int:
        data = self.take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _more(self, size: int) -> bytes:
        if self._failure:
            raise self._failure
        try:
            return self._read(size)
        except EOFError:
            raise SourceError("the gzip data breaks off before its end") from None
        except (gzip.BadGzipFile, zlib.error) as error:
            raise SourceError(f"the gzip data is damaged ({error})") from None
        except OSError as error:
            raise SourceError(f"cannot be read: {error.strerror or error}") from None


class _Gunzipped(Peeked):
    """Unpacks gzip, and stops where it grows as no records do."""

    def __init__(self, stream: Peeked) -> None:
        self._stream = stream
        self._packed = self._size = self._skipped = self._lines = self._line_size = 0
        self._gzip = gzip.GzipFile(fileobj=io.BufferedReader(Peeked(self._take_packed)))
        super().__init__(self._unpack)

    def check_growth(self, records: int, size: int) -> None:
        earned = limits.GZIP_RATIO * self._packed
        if (
            size > limits.GZIP_FREE_BYTES + earned
            or self._skipped > limits.GZIP_FREE_SKIPPED_BYTES + earned
            or records > limits.GZIP_FREE_LINES + limits.GZIP_LINES_PER_BYTE * self._packed
        ):
            raise SourceError(
                "the gzip data unpacks to far more than records do, like a gzip bomb;"
                " if it is sound, unpack it first"
            )

    def _unpack(self, size: int) -> bytes:
        data = self._gzip.read1(size)
        ends = data.count(b"\n") or data.count(b"\r")
        self._lines += ends
        self._line_size = 0 if ends else self._line_size + len(data)
        if self._line_size > MAX_RECORD_BYTES:
            self._skipped += len(data)
        else:
            self._size += len(data)
        self.check_growth(self._lines, self._size)
        return data

    def _take_packed(self, size: int) -> bytes:
        data = self._stream.take(size)
        self._packed += len(data)
        return data


def unpacked(read: Callable[[int], bytes]) -> Peeked:
    """The bytes of a stream, taken out of their gzip if they are in one."""
    stream = Peeked(read)
    return _Gunzipped(stream) if stream.head.startswith(b"\x1f\x8b") else stream


def read_pieces(stream: Peeked, encoding: str | None = None) -> Iterator[str]:
    """Yield text a line at a time, each line end as a newline. A very long line comes in pieces.

    ``encoding`` counts where the bytes show none. Bytes that fit no encoding come as lone
    surrogates. Raises `SourceError` where the data breaks off, and does not yield the cut line.
    """
    for magic, what in _OTHER_FORMATS:
        if stream.head.startswith(magic):
            raise SourceError(f"this is {what}")
    encoding = evident_encoding(stream.head) or encoding
    pieces = _decoded(stream, encoding or "utf-8")
    yield from pieces if encoding else utf8_or_cp949(pieces)


def _decoded(stream: Peeked, encoding: str) -> Iterator[str]:
    errors = "surrogatepass" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    text = io.TextIOWrapper(io.BufferedReader(stream, _BLOCK), encoding, errors)
    try:
        yield from iter(partial(text.readline, MAX_RECORD_BYTES + 1), "")
    except UnicodeError:
        raise SourceError(f"the {encoding.upper()} text is damaged, or breaks off") from None


def read_lines(pieces: Iterable[str]) -> Iterator[Line]:
    """Number the lines of `read_pieces`."""
    pieces = iter(pieces)
    for number, piece in enumerate(pieces, 1):
        text = piece.removesuffix("\n")
        if not is_too_large(text):
            # Files that were joined bring their byte-order marks along, and DOS its end mark.
            yield Line(number, text.strip("\ufeff\x1a"))
            continue
        blank = piece.isspace()
        while not piece.endswith("\n"):
            piece = next(pieces, "\n")
            blank = blank and piece.isspace()
        yield Line(number, "") if blank else Line(number, text[:_KEPT_OF_LONG_LINE], too_long=True)


def is_too_large(text: str) -> bool:
    return len(text if text.isascii() else text.encode(errors="replace")) > MAX_RECORD_BYTES
