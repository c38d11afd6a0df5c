"""Run the ``fairplay`` command inside the test's process, which saves loading its libraries."""

import io
import os
import sys
import threading
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from fairplay.cli.app import run_command


def can_run_in_process(env: dict[str, str]) -> bool:
    """Tell whether the command would behave here as it would in a process of its own.

    Python and the libraries read variables such as ``TZ`` when they load, so a test that sets
    one needs a new process. Only the main thread may install the command's signal handlers.
    """
    changed = {name for name, _ in env.items() ^ os.environ.items()}
    foreign = {name for name in changed if not name.startswith("FAIRPLAY_")}
    return (
        foreign <= {"PYTEST_CURRENT_TEST", "PYTHONUTF8"}
        and env.get("PYTHONUTF8") == "1"
        and threading.current_thread() is threading.main_thread()
    )


def run_in_process(
    args: list[str], folder: Path, env: dict[str, str], typed: str = ""
) -> tuple[int, str, str]:
    """Give the command ``typed`` as input, and return its exit status, output and errors."""
    stdin, stdout, stderr = (
        io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="backslashreplace")
        for data in (typed.encode(), b"", b"")
    )
    with (
        patch.dict(os.environ, env, clear=True),
        patch.object(sys, "stdin", stdin),
        patch.object(sys, "path", [str(folder), *sys.path]),
        chdir(folder),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        warnings.catch_warnings(record=True) as caught,
    ):
        status = run_command(args)
    # A real process would print these warnings, and pytest would otherwise swallow them.
    for warning in caught:
        if not issubclass(warning.category, DeprecationWarning | ResourceWarning):
            print(f"{warning.category.__name__}: {warning.message}", file=stderr)
    stdout.seek(0)
    stderr.seek(0)
    return status, stdout.read(), stderr.read()
