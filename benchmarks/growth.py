"""What ten times as much of one thing costs.

It is timed within one process, since the cost of starting a command would flatter the ratio.
"""

import io
import json
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import sites

from fairplay.core.settings import Environment, ScanSettings, Settings
from fairplay.moderation.access.roles import OPERATOR
from fairplay.pipeline.importing.deliveries import deliver_tables
from fairplay.pipeline.importing.importer import import_files
from fairplay.pipeline.scan.stages import run_scan
from fairplay.records.files import read_entries
from fairplay.store.workspace import Workspace, open_workspace

_START = datetime(2026, 1, 1, tzinfo=UTC)


def measure(site: Path) -> Iterator[str]:
    duels = [each for each in islice(sites.read(site), 20_000) if len(each["seats"]) == 2]

    def newcomers(count: int) -> float:
        """The site's duels, whose winner is always the bot. Each newcomer loses three."""
        return _scan(
            duels[n % len(duels)]
            | {"table_id": f"t{n}", "seats": _bot_first(duels[n % len(duels)], n // 3)}
            for n in range(3 * count)
        )

    def one_by_one(count: int) -> float:
        bodies = [json.dumps(each).encode() for each in islice(sites.read(site), count)]
        with _scratch_home() as workspace:
            began = time.perf_counter()
            for body in bodies:
                deliver_tables(workspace, body, by=OPERATOR, now=datetime.now(UTC))
            run_scan(workspace)
            return time.perf_counter() - began

    cases: list[tuple[str, Callable[[int], float], int]] = [
        ("newcomers who lose to one bot", newcomers, 300),
        ("the same, by results alone", _losers, 1000),
        ("games", _games, 200),
        ("tables sent one at a time, and then scanned", one_by_one, 400),
        ("blank lines in a body", _blank_lines, 500_000),
    ]
    _losers(10)  # Loads the libraries.
    for what, seconds, count in cases:
        few, many = seconds(count), seconds(10 * count)
        yield f"{10 * count:,} {what}: {many:.2f} s, {many / few:.1f} times a tenth of them"


def _bot_first(duel: sites.Record, newcomer: int) -> list[sites.Record]:
    ranks = [seat["rank"] for seat in duel["seats"]]
    winner = ranks.index(min(ranks))
    return [{"account": "bot" if seat == winner else f"new{newcomer}"} for seat in (0, 1)]


def _result(number: int, winner: str, loser: str, game: str = "seotda") -> sites.Record:
    seats = [{"account": winner, "rank": 1}, {"account": loser, "rank": 2}]
    ended_at = (_START + timedelta(minutes=number)).isoformat()
    return {"table_id": f"t{number}", "game": game, "ended_at": ended_at, "seats": seats}


def _losers(count: int) -> float:
    return _scan(_result(n, "bot", f"new{n // 3}") for n in range(3 * count))


def _games(count: int) -> float:
    return _scan(_result(n, f"a{n % 7}", f"b{n % 11}", f"game{n // 20}") for n in range(20 * count))


def _blank_lines(count: int) -> float:
    body = b"\n" * (count // 2) + b"{}" + b" \r\n" * (count // 2)
    began = time.perf_counter()
    list(read_entries(io.BytesIO(body).read))
    return time.perf_counter() - began


def _scan(records: Iterable[sites.Record]) -> float:
    with _scratch_home() as workspace:
        path = sites.write(workspace.home / "tables.jsonl.gz", records)
        began = time.perf_counter()
        if import_files(workspace, [path]).quarantined:
            raise SystemExit("the benchmark's own records were refused")
        run_scan(workspace)
        return time.perf_counter() - began


@contextmanager
def _scratch_home() -> Iterator[Workspace]:
    settings = Settings(scan=ScanSettings(workers=1))
    with (
        TemporaryDirectory(prefix="fairplay-benchmark-") as home,
        open_workspace(Environment(Path(home), None, settings)) as workspace,
    ):
        yield workspace
