"""Running the command in a process that is forked with its libraries loaded, which saves a second.

Fairplay's own modules are not among those, so the command still has to import what it needs.
"""

import multiprocessing
import os
import runpy
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

_SERVER = multiprocessing.get_context("forkserver")
_SERVER.set_forkserver_preload(
    [
        *("alembic.command", "msgspec", "pandas", "psycopg", "pyarrow", "pydantic"),
        *("scipy.cluster.hierarchy", "sklearn.neural_network", "typer"),
    ]
)


def can_fork(env: dict[str, str]) -> bool:
    """Python and the libraries read other variables as they load, so those need a fresh start."""
    changed = {name for name, _ in env.items() ^ os.environ.items()}
    ours = {name for name in changed if name.startswith("FAIRPLAY_")}
    return changed - ours <= {"PYTEST_CURRENT_TEST", "PYTHONUTF8"} and env.get("PYTHONUTF8") == "1"


def run_forked(args: list[str], folder: Path, env: dict[str, str]) -> tuple[int, str, str]:
    """Its status, and what it wrote to stdout and stderr."""
    with TemporaryDirectory() as name:
        outputs = Path(name, "out"), Path(name, "err")
        process = _SERVER.Process(target=_run, args=(args, folder, env, outputs))
        process.start()
        process.join()
        return process.exitcode, *(path.read_text("utf-8") for path in outputs)


def _run(args: list[str], folder: Path, env: dict[str, str], outputs: tuple[Path, Path]) -> None:
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.stdout.reconfigure(encoding="utf-8")
    sys.stderr.reconfigure(encoding="utf-8")
    sys.argv = ["fairplay", *args]
    sys.path.insert(0, str(folder))
    runpy.run_module("fairplay", run_name="__main__")
