"""This module keeps files that hold personal data readable by their owner alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_GROUP_AND_OTHERS = 0o077


def make_private(file: Path | int) -> None:
    """Remove the permissions of group and others from a file or folder.

    ``file`` is a path or a descriptor. A missing file is skipped, and so is another user's file,
    whose mode only that user can change. Terminals, pipes and devices are left as they are.
    """
    with suppress(FileNotFoundError, PermissionError):
        mode = os.stat(file).st_mode  # noqa: PTH116
        if mode & _GROUP_AND_OTHERS and (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            os.chmod(file, stat.S_IMODE(mode) & ~_GROUP_AND_OTHERS)  # noqa: PTH101


def open_private(path: str, flags: int) -> int:
    """Open a file that is private before anything is written. This is an ``opener`` for `open`."""
    descriptor = os.open(path, flags, PRIVATE_FILE)
    make_private(descriptor)
    return descriptor
