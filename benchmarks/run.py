"""Measure Fairplay's speed and memory. Each ratio's two sides are measured in the same run.

    python benchmarks/run.py [PART]... [--site tables.jsonl.gz] [--sql URL]...

Without --site it simulates a site of 37,000 tables. `million` runs only when it is named.
"""

import argparse
import gzip
import io
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from timeit import repeat

import sql_import
from measure import Cost, best_seconds, disk_mb, fairplay, watch

_PARTS = ("engine", "help", "blank", "scan", "tenfold", "sql", "million")
_JUST_READ = "import gzip, json, sys\nfor line in gzip.open(sys.argv[1]): json.loads(line)"
_NIGHT = 0.01
_MILLION = 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(_PARTS))
    parser.add_argument("--site", type=Path, help="gzipped JSON Lines with moves, in order of time")
    parser.add_argument(
        "--sql", action="append", default=[], metavar="URL", help="an empty database for `sql`"
    )
    arguments = parser.parse_args()
    parts = arguments.parts or _PARTS[:-1]
    if unknown := set(parts) - set(_PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    with TemporaryDirectory(prefix="fairplay-benchmark-") as name:
        scratch, site = Path(name), arguments.site
        if site is None and set(parts) - {"help", "sql"}:
            watch(fairplay("simulate", scratch, "--preset", "site"))
            site = scratch / "tables.jsonl.gz"
        report(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
        if "engine" in parts:
            _engine("the site", site)
            for preset in ("two-card", "cash"):
                watch(fairplay("simulate", scratch / preset, "--preset", preset))
                _engine(f"simulated {preset} logs", scratch / preset / "tables.jsonl.gz")
        if "help" in parts:
            bare, helped = (
                best_seconds(c, 20) for c in ([sys.executable, "-c", "pass"], fairplay("--help"))
            )
            report(f"--help: {helped * 1000:.0f} ms, {helped / bare:.1f} times `python -c pass`")
        if "blank" in parts:
            _blank_lines()
        if {"scan", "tenfold"} & set(parts):
            reading = best_seconds([sys.executable, "-c", _JUST_READ, str(site)], 3)
            first = watch(fairplay("scan", site), scratch / "once")
            report(
                f"first scan: {first}, {first.seconds / reading:.1f} times {reading:.2f} s to read"
            )
            if "tenfold" in parts:
                _tenfold(site, scratch, first)
        if "sql" in parts:
            for line in sql_import.measure(scratch / "room", arguments.sql):
                report(line)
        if "million" in parts:
            _million(site, scratch)


def report(line: str) -> None:
    print(line, flush=True)


def _engine(name: str, site: Path) -> None:
    from engine_speed import measure

    ours, pokerkit = measure(site)
    beside = f"{ours / pokerkit:.0f} times PokerKit's {pokerkit:,.0f}"
    report(f"engine, on {name}: {ours:,.0f} decisions/s, {beside}")


def _blank_lines() -> None:
    from fairplay._records.files import read_entries

    def seconds(lines: int) -> float:
        body = b"\n" * lines + b"{}" + b" \r\n" * lines
        return min(repeat(lambda: list(read_entries(io.BytesIO(body).read)), number=1))

    few, many = seconds(_MILLION // 4), seconds(10 * _MILLION // 4)
    report(f"5 million blank lines in a body: {many:.2f} s, {many / few:.1f} times a tenth of them")


def _copies(site: Path, copies: int) -> Iterator[bytes]:
    """The site several times over, side by side in time, each with its own players and networks."""
    with gzip.open(site) as file:
        for line in file:
            record = json.loads(line)
            for copy in range(copies):
                seats = [_seat_in(copy, seat) for seat in record["seats"]]
                table = {"table_id": f"{record['table_id']}.{copy}", "seats": seats}
                yield json.dumps(record | table, separators=(",", ":")).encode() + b"\n"


def _seat_in(copy: int, seat: dict[str, str]) -> dict[str, str]:
    seat = seat | {key: f"{seat[key]}.{copy}" for key in ("account", "device") if seat.get(key)}
    if ip := seat.get("ip"):
        mark = "." if "." in ip and ":" not in ip else ":"
        seat["ip"] = f"{copy + 11}{mark}{ip.partition(mark)[2]}"
    return seat


def _write(path: Path, lines: Iterator[bytes], count: int) -> Path:
    with gzip.open(path, "wb", compresslevel=1) as file:
        for _, line in zip(range(count), lines, strict=False):
            file.write(line)
    return path


def _length(site: Path) -> int:
    with gzip.open(site) as file:
        return sum(1 for _ in file)


def _tenfold(site: Path, scratch: Path, once: Cost) -> None:
    tables, lines, home = 10 * _length(site), _copies(site, 10), scratch / "tenfold"
    older = _write(scratch / "older.jsonl.gz", lines, round(tables / (1 + _NIGHT)))
    newer = _write(scratch / "newer.jsonl.gz", lines, tables)
    first = watch(fairplay("scan", older), home)
    report(
        f"ten times the site, less a night: {first}; {first.seconds / once.seconds:.1f} times the"
        f" time, {first.peak_mb / once.peak_mb:.1f} times the memory;"
        f" {disk_mb(home):,.0f} MB of disk"
    )
    night = watch(fairplay("scan", newer), home)
    report(f"a night that adds 1%: {night}, {night.seconds / first.seconds:.1%} of the first scan")

    nightly = _results(home)
    shutil.rmtree(home / "cache" / "models")
    watch(fairplay("scan"), home)
    report(f"the same ratings and flags as a scan from nothing: {nightly == _results(home)}")


def _results(home: Path) -> list[bytes]:
    env = os.environ | {"FAIRPLAY_HOME": str(home)}
    listings = (fairplay(*what, "--format", "json") for what in (["ratings"], ["flags", "--all"]))
    return [subprocess.check_output(command, env=env) for command in listings]


def _million(site: Path, scratch: Path) -> None:
    lines = _copies(site, -(-_MILLION // _length(site)))
    home = scratch / "million"
    cost = watch(fairplay("scan", _write(scratch / "million.jsonl.gz", lines, _MILLION)), home)
    report(f"a million tables: {cost}; {disk_mb(home):,.0f} MB of disk")


if __name__ == "__main__":
    main()
