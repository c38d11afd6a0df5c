"""Telling one version of the code from another, so that none reads what another derived."""

import hashlib
from pathlib import Path

import seotda

_ENGINE = Path(seotda.__path__[0])
_FAIRPLAY = Path(__file__).parents[1]


def source_digest(*patterns: str) -> str:
    """A digest of the engine, and of Fairplay's files that match.

    Take it while importing: later, an upgrade may have replaced the code that is running.
    """
    paths = sorted(_ENGINE.glob("*.py"))
    paths += [path for pattern in patterns for path in sorted(_FAIRPLAY.glob(pattern))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, paths))).hexdigest()[:10]
