"""Small factories for records and files, and a runner for the real command."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pytest

from fairplay.pipeline.importing.importer import ImportReport, import_files
from fairplay.store.workspace import Workspace
from tests.in_process import can_run_in_process, run_in_process

Record = dict[str, Any]

NOW = datetime(2026, 6, 1, tzinfo=UTC)

# Seat 1 holds the better hand and takes a pot of 12, to end with 56 chips against 44.
ROUND = (
    *("0 deal 2Y 6T", "1 deal 9Y 9T", "0 show 2Y", "1 show 9T"),
    *("0 check", "1 raise 3", "0 call", "0 deal 5Y", "1 deal 8Y", "0 raise 2", "1 call"),
)


def minute(number: int) -> str:
    """A time, this many minutes into March 2026."""
    return (datetime(2026, 3, 1, tzinfo=UTC) + timedelta(minutes=number)).isoformat()


def played_table(table_id: Any = "t1", accounts: Iterable[Any] = ("ann", "bo"), **fields) -> Record:
    """A valid two-seat record with moves, which the second seat wins. A seat may be a dict."""
    return {
        "table_id": table_id,
        "ended_at": minute(0),
        "seats": [seat if isinstance(seat, dict) else {"account": seat} for seat in accounts],
        "rules": {"chips": 50, "ante": 1, "rounds": 1},
        "rounds": [list(ROUND)],
    } | fields


def results_table(
    table_id: Any = "t1", accounts: Iterable[Any] = ("ann", "bo"), **fields
) -> Record:
    """A results-only record, the winner first. A seat may be a dict."""
    seats = [
        {"rank": rank} | (seat if isinstance(seat, dict) else {"account": seat})
        for rank, seat in enumerate(accounts, 1)
    ]
    return {"table_id": table_id, "ended_at": minute(0), "seats": seats} | fields


def broken_table(table_id: str = "t1", **fields) -> Record:
    """A record whose seats have ranks, and whose move 5 is out of turn."""
    seats = {"account": "ann", "rank": 2}, {"account": "bo", "rank": 1}
    return played_table(table_id, seats, rounds=[[*ROUND[:4], "1 check"]]) | fields


def json_lines(records: Iterable[Record | str]) -> str:
    """Records as JSON Lines. Text is written as it is."""
    return "".join(f"{each if isinstance(each, str) else json.dumps(each)}\n" for each in records)


def write_records(path: Path, records: Iterable[Record | str]) -> Path:
    path.write_text(json_lines(records), encoding="utf-8")
    return path


def import_records(
    workspace: Workspace, records: Iterable[Record | str], **options: bool
) -> ImportReport:
    path = write_records(workspace.home.parent / "records.jsonl", records)
    return import_files(workspace, [path], **options)


def store_long_ago(workspace: Workspace, records: Iterable[Record]) -> None:
    """Store tables as release 0.1 did, however far ahead they end."""
    with patch("fairplay.store.intake._CLOCK_SLACK", 1 << 62):
        assert not import_records(workspace, records).quarantined


def missing(what: str) -> None:
    """Skip a test that needs something absent. In CI nothing may be absent."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


def wait_until(condition: Callable[[], object], seconds: float = 120) -> None:
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


@dataclass
class Command:
    """The ``fairplay`` command. Change ``env`` to change its environment.

    A call runs inside the test's process where it can. `start` always makes a real process.
    """

    folder: Path
    env: dict[str, str]
    needs_own_process: bool = False

    @classmethod
    def in_folder(cls, folder: Path, **variables: str) -> "Command":
        """With a new home there, and none of the settings of whoever runs the tests."""
        env = {name: v for name, v in os.environ.items() if not name.startswith("FAIRPLAY_")}
        own = {"FAIRPLAY_HOME": str(folder / "home"), "PYTHONUTF8": "1"}
        return cls(folder, env | own | variables)

    @property
    def home(self) -> Path:
        return Path(self.env["FAIRPLAY_HOME"])

    def __call__(
        self, *args: object, status: int | None = 0, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        """Run it, and check that it ends with ``status`` (None: any) and without a traceback."""
        if not self.needs_own_process and can_run_in_process(self.env):
            code, out, err = run_in_process([*map(str, args)], self.folder, self.env, stdin)
        else:
            process = self.start(*args)
            out, err = process.communicate(stdin)
            code = process.returncode
        assert "Traceback" not in err, err
        assert status in (None, code), f"exit {code}: {err}"
        return subprocess.CompletedProcess(args, code, out, err)

    def json(self, *args: object, status: int | None = 0) -> Any:
        return json.loads(self(*args, "--format", "json", status=status).stdout)

    def start(self, *args: object, **options: Any) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "fairplay", *map(str, args)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, encoding="utf-8", **pipes | options
        )

    def configure(self, toml: str) -> None:
        path = self.folder / "settings.toml"
        path.write_text(toml, encoding="utf-8")
        self.env["FAIRPLAY_CONFIG"] = str(path)
