"""What the trials share: a site, its undisturbed results, and commands caught in the act."""

import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.database import is_sqlite
from fairplay.store.quarantine import read_quarantine
from fairplay.store.scans import published
from fairplay.store.workspace import Workspace, open_workspace
from tests.durability import pausing
from tests.migrated import migrated_home
from tests.support import Command, Record

ONE_PROCESS = Settings(scan=ScanSettings(workers=1))

# Steps to pause at.
WORKERS_BUSY = r": 0\.0$"  # The first of many results has come back.
SWITCHING = "^UPDATE site SET published_scan"


class Results(NamedTuple):
    ratings: list
    flags: list
    notices: list
    quarantine: list


@dataclass(frozen=True)
class Site:
    """``home`` is where its ``files`` were imported and scanned, giving ``results``."""

    records: list[Record]
    files: list[Path]
    home: Path
    results: Results

    @property
    def honest(self) -> str:
        """An account on which there is no flag, so that explaining it takes an inquiry."""
        flagged = {account for flag in self.results.flags for account in flag.accounts}
        return next(row.account for row in self.results.ratings if row.account not in flagged)

    def lend_cache(self, home: Path, *, without: str | None = None) -> None:
        """Spare a home the fitting of a model. Caches are named by content, so any may use it."""
        ignore = shutil.ignore_patterns(without) if without else None
        shutil.copytree(self.home / "cache", home / "cache", ignore=ignore, dirs_exist_ok=True)

    def settle(self, workspace: Workspace) -> None:
        """Bring an empty home to the state in which the site was imported and scanned."""
        if not is_sqlite(workspace.db):
            return self.import_and_scan(workspace)
        with (
            closing(sqlite3.connect(self.home / "fairplay.db")) as source,
            closing(sqlite3.connect(workspace.db.url.database)) as copy,
        ):
            source.backup(copy)
        return self.lend_cache(workspace.home)

    def import_and_scan(self, workspace: Workspace) -> None:
        import_files(workspace, self.files)
        self.lend_cache(workspace.home)
        run_scan(workspace)


def opened(home: Path, url: str | None = None) -> AbstractContextManager[Workspace]:
    return open_workspace(Environment(home if url else migrated_home(home), url, ONE_PROCESS))


def workspace_of(fairplay: Command) -> AbstractContextManager[Workspace]:
    return opened(fairplay.home, fairplay.env.get("FAIRPLAY_DATABASE_URL"))


def shown(workspace: Workspace) -> Results | None:
    with published(workspace.db) as last:
        if last is None:
            return None
        parts = last.ratings(), last.flags(leads=True), last.notices()
        return Results(*map(list, parts), list(read_quarantine(workspace.db)))


def scanned(workspace: Workspace) -> Results | None:
    run_scan(workspace)
    return shown(workspace)


def drafts(home: Path) -> list[Path]:
    return list(home.rglob("*.part"))


def forget(home: Path, name: str) -> None:
    [path] = (home / "cache" / "models").glob(f"*/{name}")
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def paused(
    fairplay: Command, step: str, *args: object, count: int = 1
) -> Iterator[subprocess.Popen[str]]:
    """The command, in a process group of its own, waiting at that step."""
    command = [sys.executable, pausing.__file__, step, *map(str, (count, *args))]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    options = {"cwd": fairplay.folder, "env": fairplay.env, "start_new_session": True}
    with subprocess.Popen(command, encoding="utf-8", **pipes, **options) as process:
        try:
            assert process.stdout.readline() == pausing.PAUSED, (step, process.stderr.read())
            yield process
        finally:
            process.kill()


def ended(process: subprocess.Popen[str], stdin: str = "\n") -> subprocess.CompletedProcess[str]:
    """Let it go on. Its workers share its pipes, so this returns only when they are gone too."""
    out, err = process.communicate(stdin, timeout=300)
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def workers_of(process: subprocess.Popen[str]) -> list[psutil.Process]:
    children = psutil.Process(process.pid).children()
    return [child for child in children if "--multiprocessing-fork" in child.cmdline()]
