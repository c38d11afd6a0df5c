"""Timing commands, and watching the memory of all their processes."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float  # Resident memory, summed over the process and its children.

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.peak_mb:,.0f} MB"

    def beside(self, other: "Cost") -> str:
        time, memory = self.seconds / other.seconds, self.peak_mb / other.peak_mb
        return f"{time:.2f} times the time and {memory:.2f} times the memory"


def environment(home: Path | None) -> dict[str, str]:
    """For a command on this home, with the settings in its settings.toml if it has one."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("FAIRPLAY_")}
    if home and (home / "settings.toml").exists():
        env["FAIRPLAY_CONFIG"] = str(home / "settings.toml")
    return env | {"FAIRPLAY_HOME": str(home)}


def listing(home: Path, *arguments: object) -> bytes:
    command = fairplay(*arguments, "--format", "json")
    return subprocess.run(command, env=environment(home), capture_output=True, check=True).stdout


def watch(command: Sequence[object], home: Path | None = None) -> Cost:
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [str(part) for part in command],
        env=environment(home),
        stdout=subprocess.DEVNULL,
    )
    while True:
        with suppress(psutil.Error):  # A process may end between two looks.
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(_SAMPLE_SECONDS):
                raise SystemExit(f"{command} ended with status {status}")
            return Cost(time.perf_counter() - began, peak / 1e6)


def fairplay(*arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name("fairplay")), *map(str, arguments)]


def timings(command: Sequence[str], runs: int) -> list[float]:
    def once() -> float:
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return [once() for _ in range(runs)]


def disk_mb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
