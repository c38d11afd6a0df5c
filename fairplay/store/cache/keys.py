"""This module makes the cache keys that name derived files.

A key covers the file's inputs, and the version of the code that made the file. Raise a version with
any change that alters those results. Otherwise `tests/pipeline/test_cache_versions.py` fails.
"""

import hashlib
from importlib.metadata import version

MOVES = 5  # This version covers the rows that a replay records, and the layout of their files.
RATINGS = 1  # This version covers ledgers and the ratings in a checkpoint.
REVIEWS = 1  # The gifts that `replay.gifts` finds at a table.
# This version covers the choice network, the null model, stored decisions and the results of
# statistical tests.
DETECTION = 10

_LIBRARIES = " ".join(map(version, ("numpy", "pandas", "scipy")))


def key_of(*parts: object) -> str:
    """Return a cache key. Bytes are hashed as they are, and other parts by their `repr`."""
    written = (part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in written)).hexdigest()[
        :24
    ]


# A new release of a numerical library may round differently, so the libraries are part of the key.
CODE_VERSION = key_of(MOVES, DETECTION, _LIBRARIES)[:10]
