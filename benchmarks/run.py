"""Measure Fairplay's speed and memory. Each ratio's two sides are measured in the same run.

    python benchmarks/run.py [PART]... [--site tables.jsonl.gz] [--sql URL]...

Without --site it simulates a site of 37,000 tables. `million` runs only when it is named.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import growth
import nights
import sites
import sql_import
from measure import Cost, disk_mb, fairplay, timings, watch

_PARTS = ("engine", "help", "growth", "scan", "tenfold", "window", "late", "sql", "million")
_JUST_READ = "import gzip, json, sys\nfor line in gzip.open(sys.argv[1]): json.loads(line)"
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
                min(timings(c, 20)) for c in ([sys.executable, "-c", "pass"], fairplay("--help"))
            )
            report(f"--help: {helped * 1000:.0f} ms, {helped / bare:.1f} times `python -c pass`")
        if "growth" in parts:
            report_each(growth.measure(site))
        if {"scan", "tenfold"} & set(parts):
            first = _first_scan(site, scratch)
            if "tenfold" in parts:
                report_each(nights.tenfold(site, scratch, first))
        if "window" in parts:
            report_each(nights.window(site, scratch))
        if "late" in parts:
            report_each(nights.late(site, scratch))
        if "sql" in parts:
            report_each(sql_import.measure(scratch / "room", arguments.sql))
        if "million" in parts:
            _million(site, scratch)


def report(line: str) -> None:
    print(line, flush=True)


def report_each(lines: Iterator[str]) -> None:
    for line in lines:
        report(line)


def _engine(name: str, site: Path) -> None:
    from engine_speed import measure

    ours, pokerkit = measure(site)
    beside = f"{ours / pokerkit:.0f} times PokerKit's {pokerkit:,.0f}"
    report(f"engine, on {name}: {ours:,.0f} decisions/s, {beside}")


def _first_scan(site: Path, scratch: Path) -> Cost:
    """The median of three. Reading is timed around each, since a machine's speed drifts."""
    read, scans = [sys.executable, "-c", _JUST_READ, str(site)], []
    for number in range(3):
        before = timings(read, 3)
        scans.append(watch(fairplay("scan", site), scratch / f"first-{number}"))
        reading = median(before + timings(read, 3))
        ratio = scans[-1].seconds / reading
        report(f"first scan: {scans[-1]}, {ratio:.1f} times {reading:.2f} s to read")
    return sorted(scans, key=lambda cost: cost.seconds)[1]


def _million(site: Path, scratch: Path) -> None:
    records = sites.side_by_side(site, -(-_MILLION // sites.length(site)))
    path, home = sites.write(scratch / "million.jsonl.gz", records, _MILLION), scratch / "million"
    report(
        f"a million tables: {watch(fairplay('scan', path), home)}; {disk_mb(home):,.0f} MB of disk"
    )


if __name__ == "__main__":
    main()
