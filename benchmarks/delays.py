"""Measure how much later each cheating group is caught because pairs are retested in steps.

    FAIRPLAY_HOME=scanned-home python benchmarks/delays.py truth.json

The home holds a simulated site that has been scanned. Each group's pairs are tested after each
of its tables, once in steps and once at every table, and are queued by the rules of a scan. The
model, the site's rate of cheating and each pair's context are those of the whole site, and no
second pass is made. Steps apply from the first table on, which is the worst case: a scan applies
them only after the model's training tables.
"""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairplay.core.settings_loading import load_environment
from fairplay.detection.collusion.findings import TestedSide, weigh
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.retesting import test_in_steps
from fairplay.detection.collusion.side_tests import WEIGHTS, SideResult, test_sides
from fairplay.detection.collusion.sides import Request, Sides, worth_testing
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.runner import Runner
from fairplay.detection.stats.selection import sure_log_odds
from fairplay.pipeline.scan.detection import with_runner
from fairplay.pipeline.scan.report import report_of
from fairplay.pipeline.scan.window import read_window
from fairplay.rating.elo import NO_ADJUSTMENTS
from fairplay.store.database import reading
from fairplay.store.frames import last_table_row
from fairplay.store.scans import published
from fairplay.store.workspace import open_workspace

_ALLOWED_DELAY = 0.2  # This is a share of the group's tables.

_Test = Callable[[Sides, Sequence[Request], str], list[SideResult]]


class Group(NamedTuple):
    name: str
    pairs: list[int]
    tables: list[int]  # The rows of the tables at which it cheated.


def main() -> None:
    cheats = json.loads(Path(sys.argv[1]).read_text())["cheats"]
    with open_workspace(load_environment()) as workspace:
        settings, share = workspace.settings, workspace.settings.detect.false_flag_share
        with published(workspace.db) as last:
            base = sure_log_odds(share) - report_of(last.scan).threshold.score
        with reading(workspace.db) as tx:
            window = read_window(tx, workspace.home, settings, last_table_row(tx), NO_ADJUSTMENTS)
        with_runner(workspace, window.site, lambda runner, _: _compare(runner, cheats, base, share))


def _compare(runner: Runner, cheats: list[dict], base: float, share: float) -> None:
    site = runner.site
    site.training_pool = site.training_pool[:0]
    sides = Sides(runner, Meetings(site, site.with_moves))
    groups = [group for each in cheats if (group := _group(sides.meetings, each)).pairs]
    at_once = _catches(sides, groups, _test_every_table, base, share)
    in_steps = _catches(sides, groups, test_in_steps, base, share)

    delays = {i: in_steps.get(i, np.inf) - tables for i, tables in at_once.items()}
    shares = [delay / len(groups[i].tables) for i, delay in delays.items()]
    for i, delay in delays.items():
        if delay:
            name, tables = groups[i].name, len(groups[i].tables)
            print(f"{name}: caught at table {at_once[i]} of {tables}, and {delay:+} in steps")
    print(
        f"Of {len(groups)} groups, {len(at_once)} are caught at once and {len(in_steps)} in steps."
        f" {sum(each > 0 for each in shares)} are delayed, by at most {max(shares, default=0):.0%}"
        " of their tables."
    )
    if max(shares, default=0) > _ALLOWED_DELAY:
        raise SystemExit(f"A catch is delayed by more than {_ALLOWED_DELAY:.0%}.")


def _group(meetings: Meetings, truth: dict) -> Group:
    site = meetings.site
    players = [site.player_of[name] for name in truth["accounts"] if name in site.player_of]
    inside = np.isin(meetings.a, players) & np.isin(meetings.b, players) & worth_testing(meetings)
    tables = sorted(site.row_of[table_id] for table_id in truth["tables"])
    name = f"{truth['family']} by {truth['accounts'][0]}"
    return Group(name, np.flatnonzero(inside).tolist(), tables)


def _test_every_table(sides: Sides, requests: Sequence[Request], caption: str) -> list[SideResult]:
    return sides.run_in_bulk(SideResult, test_sides, requests, caption)


def _catches(
    sides: Sides, groups: list[Group], test: _Test, base: float, share: float
) -> dict[int, int]:
    """Return after how many of its tables each group is first queued, by the group's position."""
    meetings, caught = sides.meetings, {}
    for count in range(1, max(len(group.tables) for group in groups) + 1):
        playing = {i: g for i, g in enumerate(groups) if i not in caught and count <= len(g.tables)}
        requests = [
            Request(player, (pair,), before=group.tables[count - 1] + 1)
            for group in playing.values()
            for pair in group.pairs
            if meetings.tables_of(pair)[0] <= group.tables[count - 1]
            for player in meetings.players(pair)
        ]
        results = map(TestedSide, requests, test(sides, requests, ""))
        tested = {each.request.side: each for each in results}
        rings = rings_to_queue(weigh(sides, tested, [], WEIGHTS, (), share, base), share)
        queued = {finding.pair for ring in rings for finding in ring}
        caught |= {i: count for i, group in playing.items() if queued.intersection(group.pairs)}
    return caught


if __name__ == "__main__":
    main()
