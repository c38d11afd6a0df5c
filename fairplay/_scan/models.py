"""What scans learn and remember, kept in the home in a form that, unlike a pickle, holds no code.

All of it lies in a folder named for the code and the tables that the model was learned from,
so nothing is ever read by other code, or under another model, than the one that wrote it.
"""

import hashlib
import zlib
from collections import UserDict
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from fairplay._detect.data.site import Site
from fairplay._detect.honest.network import OrdinaryPlay
from fairplay._scan.files import whole_file
from fairplay._scan.sources import source_digest

_Kept = TypeVar("_Kept")

_SOURCES = (
    *("_detect/**/*.py", "_records/moves.py"),
    *(f"_replay/{name}.py" for name in ("chances", "cost", "deals", "heads_up")),
    *("_scan/detection.py", "_scan/models.py", "_scan/shelves.py"),
)
_LIBRARIES = " ".join(map(version, ("numpy", "pandas", "scipy", "scikit-learn")))
# Changes with any line that could change a result.
CODE_VERSION = hashlib.sha256(f"{source_digest(*_SOURCES)} {_LIBRARIES}".encode()).hexdigest()[:10]


def model_name(site: Site) -> str:
    lessons = site.with_moves[site.with_moves < site.learned]
    # The null name players by number, and an older table without moves can renumber them.
    learned_from = site.stamp[lessons].tobytes() + site.player[site.seats_at(lessons)].tobytes()
    digest = hashlib.sha256(learned_from + bytes([site.width])).hexdigest()
    return f"{CODE_VERSION}-{digest[:16]}"


def model_folder(home: Path, name: str) -> Path:
    return home / "cache" / "models" / name


def stored_model(home: Path, name: str) -> OrdinaryPlay | None:
    """None if it is missing or damaged, or was made by other code."""
    current = name.startswith(CODE_VERSION)
    return read(model_folder(home, name) / "model", OrdinaryPlay) if current else None


def keep(path: Path, value: object) -> None:
    def plain(array: Any) -> tuple[bytes, str, tuple[int, ...]]:
        return array.tobytes(), array.dtype.str, array.shape

    data = msgspec.msgpack.encode(value, enc_hook=plain)
    with whole_file(path) as file:
        file.write(_checksum(path, data))
        file.write(data)


def read(path: Path, kind: type[_Kept]) -> _Kept | None:
    """None for a file that is missing or damaged."""

    def array(_: type, plain: Any) -> Any:
        return np.frombuffer(plain[0], plain[1]).reshape(plain[2]).copy()

    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    if len(data) <= 4 or _checksum(path, data[4:]) != data[:4]:
        return None
    return msgspec.msgpack.decode(data[4:], type=kind, dec_hook=array)


def _checksum(path: Path, data: bytes) -> bytes:
    """It covers the name too, so that no file passes for another."""
    return zlib.crc32(data, zlib.crc32(f"{path.parent.name}/{path.name}".encode())).to_bytes(4)


class Memory(UserDict[int, bytes]):
    """Earlier results, by stamp. Only those that this scan asks for are kept for the next."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.data = read(path, dict[int, bytes]) or {}
        self._path, self._used = path, dict[int, bytes]()

    def __getitem__(self, stamp: int) -> bytes:
        self._used[stamp] = result = self.data[stamp]
        return result

    def save(self) -> None:
        keep(self._path, self._used)
