"""Derived files in the home. Any of them may be deleted, and a scan makes it again."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def keep_only(path: Path) -> None:
    """Delete everything else in this file's or folder's folder."""
    clear(path.parent, sparing={path.name})


def clear(folder: Path, sparing: Collection[str]) -> None:
    for path in folder.glob("*"):
        if path.name in sparing:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
