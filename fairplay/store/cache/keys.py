"""What a derived file is named for: its content, and the declared version of what made it.

Raise a version with any change that alters those results. Otherwise
`tests/pipeline/test_cache_versions.py` fails.
"""

import hashlib
from importlib.metadata import version

MOVES = 4  # The rows that replay leaves.
RATINGS = 1  # Ledgers, and the fold up to a checkpoint.
REVIEWS = 1  # The gifts that `replay.gifts` finds at a table.
DETECTION = 3  # The model, the null model, stored decisions and the results of tests.

_LIBRARIES = " ".join(map(version, ("numpy", "pandas", "scipy", "scikit-learn")))


def key_of(*parts: object) -> str:
    """Bytes count as they are, and anything else as it prints."""
    written = (part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(b"".join(hashlib.sha256(each).digest() for each in written)).hexdigest()[
        :24
    ]


# A new release of a numerical library may round otherwise.
CODE_VERSION = key_of(MOVES, DETECTION, _LIBRARIES)[:10]
