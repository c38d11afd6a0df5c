"""The one format of derived files: a list of blocks, each with a checksum.

The list's own checksum covers the file's name, so that no file passes for another. A block can be
read and verified alone. No file holds code, as a pickle would.
"""

import os
import shutil
import tempfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from fairplay.store.private_files import PRIVATE_FOLDER

_Value = TypeVar("_Value")
Index = NDArray[np.int64]  # By block: its offset, size and checksum.

DRAFT = ".part"
_TRIES = 3
_WORD = np.dtype("<u4")


class DamagedCacheError(Exception):
    """Its one argument is the file, which is missing or damaged and must be made again."""


def cache_folder(home: Path, kind: str) -> Path:
    return home / "cache" / kind


def write_blocks(path: Path, blocks: Sequence[bytes]) -> Index:
    listed = np.array([(len(block), zlib.crc32(block)) for block in blocks], _WORD).tobytes()
    with _whole_file(path) as file:
        file.write(np.array([len(blocks), _seal(path, listed)], _WORD).tobytes() + listed)
        file.writelines(blocks)
    return _index_of(listed)


def read_index(path: Path) -> Index | None:
    """None for a file that is missing, or whose list of blocks is damaged."""
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        count, seal = np.frombuffer(file.read(8), _WORD).tolist()
        listed = file.read(min(8 * count, os.fstat(file.fileno()).st_size))
        if count and seal == _seal(path, listed):
            return _index_of(listed)
    return None


def read_blocks(path: str, index: Iterable[Sequence[int]]) -> list[bytes]:
    """Some blocks of a file. Raises `DamagedCacheError`."""
    try:
        file = os.open(path, os.O_RDONLY)  # A file object costs more than the reading does.
    except FileNotFoundError:
        raise DamagedCacheError(path) from None
    try:
        blocks = []
        for offset, size, checksum in index:
            blocks.append(os.pread(file, size, offset))
            if zlib.crc32(blocks[-1]) != checksum:
                raise DamagedCacheError(path)
        return blocks
    finally:
        os.close(file)


def write_value(path: Path, value: object) -> None:
    """Anything that msgspec can write, with NumPy arrays anywhere in it."""

    def plain(array: Any) -> tuple[bytes, str, tuple[int, ...]]:
        return array.tobytes(), array.dtype.str, array.shape

    write_blocks(path, [msgspec.msgpack.encode(value, enc_hook=plain)])


def read_value(path: Path, kind: type[_Value]) -> _Value | None:
    """None for a file that is missing or damaged."""

    def array(_: type, plain: Any) -> Any:
        return np.frombuffer(plain[0], plain[1]).reshape(plain[2]).copy()

    if (index := read_index(path)) is not None:
        with suppress(DamagedCacheError):
            [block] = read_blocks(str(path), index.tolist())
            return msgspec.msgpack.decode(block, type=kind, dec_hook=array)
    return None


def sweep(folder: Path, sparing: Collection[str]) -> None:
    """Delete all else in the folder."""
    for path in folder.glob("*"):
        if path.name in sparing:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def sweep_drafts(home: Path) -> None:
    """Delete what writers that were killed have left."""
    for parent, _, names in os.walk(home / "cache"):
        for name in names:
            if name.endswith(DRAFT):
                Path(parent, name).unlink(missing_ok=True)


def _seal(path: Path, listed: bytes) -> int:
    return zlib.crc32(listed, zlib.crc32(f"{path.parent.name}/{path.name}".encode()))


def _index_of(listed: bytes) -> Index:
    sizes, checksums = np.frombuffer(listed, _WORD).reshape(-1, 2).astype(np.int64).T
    return np.stack([8 + len(listed) + np.cumsum(sizes) - sizes, sizes, checksums], 1)


@contextmanager
def _whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole, or not at all.

    To delete its draft meanwhile is the same as to delete the file just afterwards.
    """
    try:
        descriptor, draft = _new_draft(path.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
            with suppress(FileNotFoundError):
                Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        if error.errno:
            error.filename = str(path)  # A failed write names no file, and so no disk.
        raise


def _new_draft(folder: Path, tries: int = _TRIES) -> tuple[int, str]:
    try:
        for each in (*reversed(folder.parents), folder):
            if not each.exists():  # With ``parents=True``, only the last folder gets the mode.
                each.mkdir(PRIVATE_FOLDER, exist_ok=True)
        return tempfile.mkstemp(DRAFT, dir=folder)
    except FileNotFoundError:  # A scan is tidying the folder away.
        if tries == 1:
            raise
        return _new_draft(folder, tries - 1)
