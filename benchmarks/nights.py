"""What a night costs: on a large site, behind a long history, and with a table that came late."""

import shutil
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import sites
from measure import disk_mb, fairplay, listing, watch

_NIGHT = 0.01
_WINDOW_DAYS = 90


def large_site(site: Path, home: Path, tables: int) -> Iterator[str]:
    """Scan copies of the site side by side, and then a night that brings them to ``tables``."""
    home.mkdir()
    records = islice(sites.side_by_side(site, -(-tables // sites.length(site))), tables)
    older = sites.write(home / "older.jsonl.gz", records, count := round(tables / (1 + _NIGHT)))
    first = watch(fairplay("scan", older), home)
    older.unlink()
    yield f"a first scan of {count:,} tables: {first}; {disk_mb(home):,.0f} MB of disk"
    models = set(home.glob("cache/models/*"))
    night = watch(fairplay("scan", sites.write(home / "newer.jsonl.gz", records)), home)
    yield (
        f"a night that adds 1%: {night}; {night.seconds / first.seconds:.1%} of the first scan's"
        f" time, and {night.cpu_seconds / first.cpu_seconds:.1%} of its CPU time"
    )
    if models != set(home.glob("cache/models/*")):
        yield "that night trained a new model, as one does for each 25% of growth"


def from_nothing(home: Path) -> str:
    return f"the same ratings and flags as a scan from nothing: {_same_without(home, 'models')}"


def window(site: Path, scratch: Path) -> Iterator[str]:
    nights = []
    for copies in (1, 10):
        home, records = scratch / f"window-{copies}", sites.read(site)
        home.mkdir()
        (home / "settings.toml").write_text(f"[detect]\nwindow_days = {_WINDOW_DAYS}\n")
        count = round(sites.length(site) * (copies + 1 - _NIGHT))
        history = chain(sites.earlier(site, copies, _WINDOW_DAYS), records)
        watch(fairplay("scan", sites.write(home / "older.jsonl.gz", history, count)), home)
        nights.append(watch(fairplay("scan", sites.write(home / "new.jsonl.gz", records)), home))
        yield f"a night with a window, behind {copies} times as many older tables: {nights[-1]}"
    yield f"the second is {nights[1].beside(nights[0])}"
    yield f"the same ratings and flags as a full fold: {_same_without(home, 'ledgers')}"


def late(site: Path, scratch: Path) -> Iterator[str]:
    records, home = [*sites.read(site)], scratch / "late"
    watch(fairplay("scan", sites.write(scratch / "most.jsonl.gz", records[:-1])), home)
    for what, record in (
        ("one new table", records[-1]),
        ("one table from the first day", records[0] | {"table_id": "late"}),
        ("the same of another game", records[0] | {"table_id": "later", "game": "other"}),
    ):
        cost = watch(fairplay("scan", sites.write(scratch / "one.jsonl.gz", [record])), home)
        yield f"a night with {what}: {cost}"


def _same_without(home: Path, cache: str) -> bool:
    def results() -> tuple[bytes, bytes]:
        return listing(home, "ratings"), listing(home, "flags", "--all")

    before = results()
    shutil.rmtree(home / "cache" / cache)
    watch(fairplay("scan"), home)
    return before == results()
