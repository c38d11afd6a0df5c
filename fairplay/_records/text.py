"""A file's bytes as text: gzip, encodings, line ends, and lines of any length in bounded memory."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from fairplay._records.record import MAX_RECORD_BYTES, SourceError

_MARKED_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_OTHER_FORMATS = (
    (b"PK\x03\x04", "an Excel workbook or a zip archive; save it as CSV UTF-8, or unpack it"),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV UTF-8"),
    (b"SQLite format 3", "a SQLite database; read it with --sql and --query"),
    (b"BZh91AY", "compressed with bzip2; unpack it, or use gzip"),
    (b"\xfd7zXZ", "compressed with xz; unpack it, or use gzip"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it, or use gzip"),
)
_KEPT_OF_LONG_LINE = 1 << 16
_HANGUL = re.compile("[가-힣]")


class Line(NamedTuple):
    """A line without its end. Of one that is ``too_long``, ``text`` is only the start."""

    number: int
    text: str
    too_long: bool = False


class _Peeked(io.RawIOBase):
    """Shows a stream's first bytes without using them up, which a pipe cannot do by itself."""

    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read
        self.head = b""
        while len(self.head) < 16 and (more := read(16 - len(self.head))):
            self.head += more
        self._unread = self.head

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data, self._unread = self._unread[: len(buffer)], self._unread[len(buffer) :]
        data = data or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def read_pieces(read: Callable[[int], bytes]) -> Iterator[str]:
    """Yield text a line at a time, each line end as a newline. A very long line comes in pieces.

    Bytes that are not UTF-8 come as lone surrogates. Raises `SourceError` where the data breaks
    off, and does not yield the line that was cut.
    """
    try:
        stream = _Peeked(read)
        if stream.head.startswith(b"\x1f\x8b"):
            stream = _Peeked(gzip.GzipFile(fileobj=io.BufferedReader(stream)).read1)
        encoding = _encoding(stream.head)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "surrogatepass"
        text = io.TextIOWrapper(io.BufferedReader(stream), encoding, errors)
        yield from iter(partial(text.readline, MAX_RECORD_BYTES + 1), "")
    except EOFError:
        raise SourceError("the gzip data breaks off before its end") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SourceError(f"the gzip data is damaged ({error})") from None
    except UnicodeError:
        raise SourceError("the UTF-16 or UTF-32 text is damaged, or breaks off") from None
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror or error}") from None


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


class KoreanVote:
    """Tells CP949, which Korean Excel writes, from UTF-8.

    Some names are valid in both, so the whole file is heard before any of it is decoded.
    """

    def __init__(self) -> None:
        self._lead = 0
        self._saw_hangul = False

    def hear(self, text: str) -> None:
        if text.isascii():
            return
        try:
            raw = text.encode(errors="surrogateescape")
        except UnicodeError:  # Broken UTF-16.
            return
        korean = _decoded(raw, "cp949") is not None
        self._lead += korean - (_decoded(raw, "utf-8") is not None)
        # Accented Latin letters can pass for CP949's rare syllables, but hardly for common ones.
        if korean and not self._saw_hangul:
            self._saw_hangul = bool(_HANGUL.search(_decoded(raw, "euc-kr") or ""))

    def decode(self, text: str) -> str:
        if text.isascii() or self._lead <= 0 or not self._saw_hangul:
            return text
        return text.encode(errors="surrogateescape").decode("cp949", "surrogateescape")


def _decoded(raw: bytes, encoding: str) -> str | None:
    try:
        return raw.decode(encoding)
    except UnicodeError:
        return None


def _encoding(head: bytes) -> str:
    for magic, what in _OTHER_FORMATS:
        if head.startswith(magic):
            raise SourceError(f"this is {what}")
    for mark, encoding in _MARKED_ENCODINGS:
        if head.startswith(mark):
            return encoding
    if len(head) >= 4 and all(head[0::2]) and not any(head[1::2]):
        return "utf-16-le"
    if len(head) >= 4 and all(head[1::2]) and not any(head[0::2]):
        return "utf-16-be"
    return "utf-8"
