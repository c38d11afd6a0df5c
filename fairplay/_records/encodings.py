"""Telling a text's encoding from its bytes."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain

from fairplay._records.record import SourceError

UNDECODED = re.compile("[\ud800-\udfff]")

_MARKED = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_HANGUL = re.compile("[가-힣]")
_CLEAR_LEAD = 20
_LOOKAHEAD = 16 << 20


def evident_encoding(head: bytes) -> str | None:
    """The encoding that a byte-order mark or the zero bytes of UTF-16 give away."""
    for mark, encoding in _MARKED:
        if head.startswith(mark):
            return encoding
    units = list(zip(head[0::2], head[1::2], strict=False))
    little = sum(0 < low < 128 and not high for low, high in units)
    big = sum(0 < low < 128 and not high for high, low in units)
    # Hangul has no zero byte to show, but the digits and delimiters around it have.
    if little == big or max(little, big) < max(len(units) / 5, 2):
        return None
    return "utf-16-le" if little > big else "utf-16-be"


def utf8_or_cp949(pieces: Iterator[str]) -> Iterator[str]:
    """Take text read as UTF-8 with escapes, and read it again if it is Korean Excel's CP949.

    Some names are valid in both, so text is held back until enough of it has been heard.
    """
    for piece in pieces:
        if not piece.isascii():
            break
        yield piece
    else:
        return
    held: list[str] = []
    vote, size, failure = _Vote(), 0, None
    try:
        for each in chain([piece], pieces):
            held.append(each)
            vote.hear(each)
            size += len(each) + 50
            if vote.is_clear or size > _LOOKAHEAD:
                break
    except SourceError as error:  # The lines before the break are still good.
        failure = error
    decoder = codecs.getincrementaldecoder("cp949")("surrogateescape")
    for piece in chain(held, pieces):
        # Files of both kinds are sometimes joined.
        if vote.is_korean and (UNDECODED.search(piece) or not _HANGUL.search(piece)):
            piece = decoder.decode(piece.encode(errors="surrogateescape"))
        yield piece
    if failure:
        raise failure


class _Vote:
    def __init__(self) -> None:
        self._lead = 0
        self._saw_hangul = False

    def hear(self, piece: str) -> None:
        if piece.isascii():
            return
        raw = piece.encode(errors="surrogateescape")
        try:
            korean = codecs.getincrementaldecoder("cp949")().decode(raw)
        except UnicodeError:
            self._lead -= 1
            return
        self._lead += UNDECODED.search(piece) is not None
        # Accented Latin letters can pass for CP949's rare syllables, but hardly for common ones.
        self._saw_hangul = self._saw_hangul or any(
            min(letter[0].encode("cp949")) > 0xA0 for letter in _HANGUL.finditer(korean)
        )

    @property
    def is_korean(self) -> bool:
        return self._lead > 0 and self._saw_hangul

    @property
    def is_clear(self) -> bool:
        return self._lead <= -_CLEAR_LEAD or (self._lead >= _CLEAR_LEAD and self._saw_hangul)
