"""Telling a text's encoding from its bytes."""

import re

from charset_normalizer import from_bytes

UNDECODED = re.compile("[\ud800-\udfff]")

# Nearly any bytes fit cp1252, damaged UTF-8 too, so it is read only when named. It stands as a
# candidate so that accented names do not pass for CP949's rare syllables.
_NARROW = ["utf_8", "cp949", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]  # Their line ends hold a zero byte.


def encoding_of(sample: bytes, given: str | None) -> str:
    """A byte-order mark outranks ``given``. Text that fits nothing is UTF-8 with bad lines."""
    matches = from_bytes(
        sample,
        cp_isolation=_NARROW + _WIDE if b"\0" in sample else _NARROW,
        threshold=2.5,  # Nicknames are far messier than prose,
        language_threshold=2,  # and in no language.
        preemptive_behaviour=False,  # Nor may one declare an encoding.
    )
    # Best first, but UTF-8 wherever it fits: "Môlî" is valid CP949 too, and looks tidier there.
    match = min(matches, key=lambda each: each.encoding != "utf_8", default=None)
    if match and (match.bom or not given) and match.encoding != "cp1252":
        return match.encoding
    return given or "utf_8"
