"""Timing commands, and watching the memory of all their processes."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 0.1
# Finding a process's children reads the whole process table, so only one sample in this many does.
_SAMPLES_PER_SEARCH = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float  # User and system time of the process and its children.
    peak_mb: float  # Resident memory, summed over the process and its children.

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} CPU s, {self.peak_mb:,.0f} MB"

    def beside(self, other: "Cost") -> str:
        time, cpu = self.seconds / other.seconds, self.cpu_seconds / other.cpu_seconds
        memory = self.peak_mb / other.peak_mb
        return f"{time:.2f} times the time, {cpu:.2f} the CPU time and {memory:.2f} the memory"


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
    began, cpu_before, peak = time.perf_counter(), _cpu_of_children(), 0
    process = psutil.Popen(
        [str(part) for part in command],
        env=environment(home),
        stdout=subprocess.DEVNULL,
    )
    family, samples = [process], count()
    while True:
        if next(samples) % _SAMPLES_PER_SEARCH == 0:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
        peak = max(peak, sum(map(_resident_bytes, family)))
        time.sleep(_SAMPLE_SECONDS)
        if status := process.poll():
            raise SystemExit(f"{command} ended with status {status}")
        if status == 0:
            return Cost(time.perf_counter() - began, _cpu_of_children() - cpu_before, peak / 1e6)


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:  # A process may end between two samples.
        return 0


def _cpu_of_children() -> float:
    """Return the CPU time of all the descendants that have ended and were waited for."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
