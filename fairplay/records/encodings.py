"""This module finds the character encoding of a file from a sample of its bytes."""

import codecs
import re

from charset_normalizer import from_bytes

from fairplay.records.record import SourceError

# Bytes that do not fit the encoding are decoded as lone surrogates, which this pattern finds.
UNDECODED = re.compile("[\ud800-\udfff]")

UTF_8 = "utf-8"

_JSON_CANDIDATES = ["utf_8", "cp949"]
# Almost any bytes are valid in GB18030 and CP1252, so those two are not candidates for JSON.
# Otherwise one broken byte in a player's nickname could change how a game server's whole export is
# read.
_SHEET_CANDIDATES = [*_JSON_CANDIDATES, "gb18030", "cp1252"]
# In these encodings every line end contains a zero byte.
_WIDE_CANDIDATES = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

# Text is UTF-8 if at most this share of its non-ASCII bytes is invalid. Text in another encoding
# is mostly invalid as UTF-8.
_MAX_DAMAGED_SHARE = 0.2
# Korean sheets rarely contain Hanja, but Chinese text that is read as CP949 is about a third Hanja.
_MAX_HANJA_PER_HANGUL = 0.1
_ASCII_BYTES = bytes(range(128))


def encoding_of(sample: bytes, given: str | None, *, is_json: bool) -> str:
    """Return the encoding of the sample, or raise `SourceError` if it is in doubt.

    A byte-order mark takes precedence over the ``given`` encoding. If no encoding fits, the
    result is UTF-8, and the lines that cannot be decoded are quarantined later.
    """
    if given and not sample.startswith(_BYTE_ORDER_MARKS):
        return given
    if _is_utf_8(sample):
        # The library that detects encodings judges how natural a text looks, so it would misread
        # valid UTF-8 nicknames.
        return UTF_8
    candidates = _JSON_CANDIDATES if is_json else _SHEET_CANDIDATES
    match = from_bytes(
        sample,
        cp_isolation=candidates + _WIDE_CANDIDATES if b"\0" in sample else candidates,
        threshold=2.5,  # Nicknames look much messier than the prose that the default expects.
        preemptive_behaviour=False,  # A nickname must not be able to declare an encoding.
    ).best()
    if match is None:
        return UTF_8
    if match.encoding == "cp949" and _has_many_hanja(str(match)):
        raise SourceError(
            "the text may be Korean or Chinese; say which,"
            " with --encoding cp949 or with --encoding gb18030"
        )
    return match.encoding


def _is_utf_8(sample: bytes) -> bool:
    if sample.startswith(codecs.BOM_UTF8):
        return True
    if sample.startswith(_BYTE_ORDER_MARKS) or b"\n\0" in sample or b"\0\n" in sample:
        return False
    invalid_bytes = len(sample) - len(sample.decode(errors="ignore").encode())
    non_ascii_bytes = len(sample.translate(None, _ASCII_BYTES))
    return non_ascii_bytes > 0 and invalid_bytes <= _MAX_DAMAGED_SHARE * non_ascii_bytes


def _has_many_hanja(text: str) -> bool:
    hanja = len(re.findall("[\u4e00-\u9fff\uf900-\ufaff]", text))
    return hanja > _MAX_HANJA_PER_HANGUL * len(re.findall("[가-힣]", text))
