"""Derived files in the home. Any of them may be deleted, and a scan makes it again."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

DRAFT = ".part"
_TRIES = 3


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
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
        folder.mkdir(parents=True, exist_ok=True)
        return tempfile.mkstemp(DRAFT, dir=folder)
    except FileNotFoundError:  # A scan is tidying the folder away.
        if tries == 1:
            raise
        return _new_draft(folder, tries - 1)


def clear_drafts(folder: Path) -> None:
    """Delete what writers that were killed left, anywhere under the folder."""
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.endswith(DRAFT):
                Path(parent, name).unlink(missing_ok=True)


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
