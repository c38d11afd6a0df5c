"""Telling a text's encoding from its bytes."""

import re

from charset_normalizer import from_bytes

UNDECODED = re.compile("[\ud800-\udfff]")

_READ = ["utf_8", "cp949", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
# Nearly any bytes fit it, damaged UTF-8 too, so it is read only when named. It stands as a
# candidate so that accented names do not pass for CP949's rare syllables.
_WESTERN = "cp1252"


def encoding_of(sample: bytes, given: str | None) -> str:
    """A byte-order mark outranks ``given``. Text that fits nothing is UTF-8 with bad lines."""
    match = from_bytes(
        sample,
        cp_isolation=[*_READ, _WESTERN],
        threshold=0.45,  # Nicknames are messier than prose,
        language_threshold=2,  # and in no language.
        preemptive_behaviour=False,  # Nor may one declare an encoding.
    ).best()
    if match and (match.bom or not given) and match.encoding in _READ:
        return match.encoding
    return given or "utf_8"
