"""What scans learn and remember, kept in the home in a form that, unlike a pickle, holds no code.

All of it lies in a folder named for the code and the tables that the model was learned from,
so nothing is ever read by other code, or under another model, than the one that wrote it.
"""

import hashlib
import zlib
from collections import UserDict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

import seotda
from fairplay import _detect, _records
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.site import Site
from fairplay._scan.files import whole_file

_Kept = TypeVar("_Kept")


@cache
def _code_version() -> str:
    """Changes with any line that could change a result."""
    folders = [Path(package.__path__[0]) for package in (seotda, _detect)]
    sources = [path for folder in folders for path in sorted(folder.glob("*.py"))]
    sources += [Path(_records.__path__[0], "moves.py"), Path(__file__).with_name("shelves.py")]
    libraries = " ".join(map(version, ("numpy", "scipy", "scikit-learn"))).encode()
    return hashlib.sha256(b"".join([libraries, *map(Path.read_bytes, sources)])).hexdigest()[:10]


def model_name(site: Site) -> str:
    lessons = site.stamp[site.with_moves[site.with_moves < site.learned]]
    return f"{_code_version()}-{hashlib.sha256(lessons.tobytes()).hexdigest()[:16]}"


def model_folder(home: Path, name: str) -> Path:
    return home / "cache" / "models" / name


def stored_model(home: Path, name: str) -> OrdinaryPlay | None:
    """None if it is missing or damaged, or was made by other code."""
    current = name.startswith(_code_version())
    return read(model_folder(home, name) / "model", OrdinaryPlay) if current else None


def keep(path: Path, value: object) -> None:
    def plain(array: Any) -> tuple[bytes, str, tuple[int, ...]]:
        return array.tobytes(), array.dtype.str, array.shape

    data = msgspec.msgpack.encode(value, enc_hook=plain)
    with whole_file(path) as file:
        file.write(zlib.crc32(data).to_bytes(4))
        file.write(data)


def read(path: Path, kind: type[_Kept]) -> _Kept | None:
    """None for a file that is missing or damaged."""

    def array(_: type, plain: Any) -> Any:
        return np.frombuffer(plain[0], plain[1]).reshape(plain[2]).copy()

    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    if len(data) <= 4 or zlib.crc32(data[4:]).to_bytes(4) != data[:4]:
        return None
    return msgspec.msgpack.decode(data[4:], type=kind, dec_hook=array)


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
