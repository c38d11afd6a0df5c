"""Measure Fairplay's speed and memory. Each ratio's two sides are measured in the same run.

    python benchmarks/run.py [PART]... [--site tables.jsonl.gz] [--sql URL]... [--keep FOLDER]

Without --site it simulates a site of 37,000 tables. `million` runs only when it is named.
`tenfold` and `million` each measure a first scan and a night. `exact` runs `tenfold`, and then
compares that night with a scan from nothing.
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
from measure import fairplay, timings, watch

_PARTS = (
    "engine",
    "help",
    "growth",
    "scan",
    "tenfold",
    "exact",
    "window",
    "late",
    "sql",
    "million",
)
_JUST_READ = "import gzip, json, sys\nfor line in gzip.open(sys.argv[1]): json.loads(line)"
_MILLION = 1_000_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(_PARTS))
    parser.add_argument("--site", type=Path, help="gzipped JSON Lines with moves, in order of time")
    parser.add_argument(
        "--sql", action="append", default=[], metavar="URL", help="an empty database for `sql`"
    )
    parser.add_argument("--keep", type=Path, help="a new folder in which the homes are left")
    arguments = parser.parse_args()
    parts = arguments.parts or _PARTS[:-1]
    if unknown := set(parts) - set(_PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")

    with TemporaryDirectory(prefix="fairplay-benchmark-") as name:
        scratch, site = arguments.keep or Path(name), arguments.site
        scratch.mkdir(parents=True, exist_ok=True)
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
        if "scan" in parts:
            _first_scan(site, scratch)
        if {"tenfold", "exact"} & set(parts):
            report_each(nights.large_site(site, scratch / "ten", 10 * sites.length(site)))
        if "exact" in parts:
            report(nights.from_nothing(scratch / "ten"))
        if "window" in parts:
            report_each(nights.window(site, scratch))
        if "late" in parts:
            report_each(nights.late(site, scratch))
        if "sql" in parts:
            report_each(sql_import.measure(scratch / "room", arguments.sql))
        if "million" in parts:
            report_each(nights.large_site(site, scratch / "million", _MILLION))


def report(line: str) -> None:
    print(line, flush=True)


def report_each(lines: Iterator[str]) -> None:
    for line in lines:
        report(line)


def _engine(name: str, site: Path) -> None:
    from engine_speed import measure

    from seotda.compiled import compiled_engine

    ours, pokerkit = measure(site)
    beside = f"{ours / pokerkit:.0f} times PokerKit's {pokerkit:,.0f}"
    form = "compiled" if compiled_engine() else "plain"
    report(f"{form} engine, on {name}: {ours:,.0f} decisions/s, {beside}")


def _first_scan(site: Path, scratch: Path) -> None:
    """Time three first scans. Reading is timed around each, since a machine's speed drifts."""
    read = [sys.executable, "-c", _JUST_READ, str(site)]
    for number in range(3):
        before = timings(read, 3)
        scan = watch(fairplay("scan", site), scratch / f"first-{number}")
        reading = median(before + timings(read, 3))
        report(f"first scan: {scan}, {scan.seconds / reading:.1f} times {reading:.2f} s to read")


if __name__ == "__main__":
    main()
