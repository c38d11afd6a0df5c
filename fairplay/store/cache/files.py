"""This module writes cache files safely, and defines the block format of those that are not
Parquet.

A block file begins with an index that has the size and checksum of each block, so one block can be
read and verified alone. The index's own checksum covers the file's name, so one file cannot be
mistaken for another. Unlike a pickle, no file holds code.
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
Index = NDArray[np.int64]  # Each row has a block's offset, size and checksum.

DRAFT = ".part"  # A file has this suffix while it is being written.
# How often to try creating a file. Another process may delete its folder at the same moment, but
# hardly three times.
_TRIES = 3
_WORD = np.dtype("<u4")  # Counts, sizes and checksums are stored as this type.


class DamagedCacheError(Exception):
    """A cache file is missing or damaged, and must be made again. The argument is its path."""


def cache_folder(home: Path, kind: str) -> Path:
    return home / "cache" / kind


def name_in_cache(path: Path) -> str:
    """Return the folder's and the file's name. Checksums cover this part of a path.

    It does not change when the home is moved.
    """
    return f"{path.parent.name}/{path.name}"


def write_blocks(path: Path, blocks: Sequence[bytes]) -> Index:
    entries = np.array([(len(block), zlib.crc32(block)) for block in blocks], _WORD).tobytes()
    with whole_file(path) as file:
        file.write(
            np.array([len(blocks), _index_checksum(path, entries)], _WORD).tobytes() + entries
        )
        file.writelines(blocks)
    return _index_of(entries)


def read_index(path: Path) -> Index | None:
    """Return a file's index, or None if the file is missing or its index is damaged."""
    with suppress(FileNotFoundError, ValueError), path.open("rb") as file:
        count, checksum = np.frombuffer(file.read(8), _WORD).tolist()
        entries = file.read(min(8 * count, os.fstat(file.fileno()).st_size))
        if count and checksum == _index_checksum(path, entries):
            return _index_of(entries)
    return None


def read_blocks(path: str, index: Iterable[Sequence[int]]) -> list[bytes]:
    """Read the blocks that these rows of the index describe, or raise `DamagedCacheError`."""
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
    """Write any value that msgspec can encode. NumPy arrays may be anywhere in it."""

    def plain(array: Any) -> tuple[bytes, str, tuple[int, ...]]:
        return array.tobytes(), array.dtype.str, array.shape

    write_blocks(path, [msgspec.msgpack.encode(value, enc_hook=plain)])


def read_value(path: Path, kind: type[_Value]) -> _Value | None:
    """Read what `write_value` wrote, or return None if the file is missing or damaged."""

    def array(_: type, plain: Any) -> Any:
        return np.frombuffer(plain[0], plain[1]).reshape(plain[2]).copy()

    if (index := read_index(path)) is not None:
        with suppress(DamagedCacheError):
            [block] = read_blocks(str(path), index.tolist())
            return msgspec.msgpack.decode(block, type=kind, dec_hook=array)
    return None


def sweep(folder: Path, sparing: Collection[str]) -> None:
    """Delete everything in the folder except the names in ``sparing``."""
    for path in folder.glob("*"):
        if path.name in sparing:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def sweep_drafts(home: Path) -> None:
    """Delete the half-written files that killed processes have left."""
    for parent, _, names in os.walk(home / "cache"):
        for name in names:
            if name.endswith(DRAFT):
                Path(parent, name).unlink(missing_ok=True)


def _index_checksum(path: Path, entries: bytes) -> int:
    return zlib.crc32(entries, zlib.crc32(name_in_cache(path).encode()))


def _index_of(entries: bytes) -> Index:
    sizes, checksums = np.frombuffer(entries, _WORD).reshape(-1, 2).astype(np.int64).T
    return np.stack([8 + len(entries) + np.cumsum(sizes) - sizes, sizes, checksums], 1)


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Open a private file for writing, which appears whole or not at all.

    The data goes to a temporary file first. If another process deletes that file meanwhile, the
    result is the same as if it had deleted the finished file.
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
            error.filename = str(path)  # The error of a failed write has no path.
        raise


def _new_draft(folder: Path, tries: int = _TRIES) -> tuple[int, str]:
    try:
        for each in (*reversed(folder.parents), folder):
            if not each.exists():  # With ``parents=True``, only the last folder gets the mode.
                each.mkdir(PRIVATE_FOLDER, exist_ok=True)
        return tempfile.mkstemp(DRAFT, dir=folder)
    except FileNotFoundError:  # A scan has just deleted the folder.
        if tries == 1:
            raise
        return _new_draft(folder, tries - 1)
