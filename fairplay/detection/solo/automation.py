"""This module finds play that no person could keep up: endless hours, or a constant pace.

Either may have an innocent cause, such as a wrong clock, so the findings are only ever leads.
The numbers are judgements about people.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fairplay.detection.data.site import MovesLoader, SiteArrays
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.solo.sittings import table_groups, undecided
from fairplay.detection.stats.arrays import Floats, Ints, distinct

# Play without a break for this many hours is suspect. Keen people play for 12 or 15, but hardly
# anyone goes on for this long.
MARATHON_HOURS = 20
# This many minutes away from every table count as a break. Times that are rounded to hours or to
# days leave longer gaps than this, so they never look like unbroken play.
BREAK_MINUTES = 30
# A table that lasts more minutes than this is ignored. It may be turn-based, or a cash table, and
# does not show who was present.
_LONGEST_TABLE = 120

# A pace is constant if think times stay within this factor of their median, either way. People's
# times differ severalfold between an easy decision and a hard one.
_BAND = 1.3
# At each table, this share of a player's fastest think times is ignored, and so is this share of
# the slowest.
_OUTLIERS = 0.1
# At least this share of the account's decisions must be at tables where its pace was constant.
_STEADY_SHARE = 0.9
# The test needs this many timed decisions. A person may click through a few at a steady pace.
_FEWEST_DECISIONS = 60
# Only about this many of the latest decisions count, so that earlier play by hand hides nothing.
_LATEST_DECISIONS = 300
# A think time must be at least this many steps of the log's clock. A quick person always takes
# 0 or 1 seconds on a clock that counts whole seconds.
_FEWEST_STEPS = 2
# A log is taken to count whole seconds at the coarsest.
_COARSEST_STEP_MS = 1000
# Actions from this code on are quits and timeouts, which take as long as the site's timer.
_FIRST_ABSENCE = 4

# If more than this share of the accounts that were tested seem automated, the times are made up.
_MOST_AUTOMATED = 0.5


@dataclass(frozen=True, slots=True)
class Marathon:
    """An account's longest run of tables without a break."""

    player: int
    tables: Ints
    hours: float


@dataclass(frozen=True, slots=True)
class ConstantPace:
    """An account's latest tables at which its think times hardly varied."""

    player: int
    tables: Ints
    decisions: int
    fastest: float  # `fastest` and `slowest` are in seconds, and leave out each table's outliers.
    slowest: float


class _Paces(NamedTuple):
    """Three packed 32-bit floats for each seat: its timed decisions, and a low and a high think
    time.
    """

    packed: bytes


def find_marathons(site: SiteArrays) -> list[Marathon]:
    """Return the longest run of each account that played `MARATHON_HOURS` without a break."""
    ended = _minutes(site.tables["ended_at"])
    started = np.fmin(_minutes(site.tables["started_at"]), ended)
    seats = undecided(site, site.by_player)
    seats = seats[(ended - started)[site.table[seats]] <= _LONGEST_TABLE]
    seats = seats[~np.isin(site.player[seats], site.house)]
    if not len(seats):
        return []
    start_rank = np.argsort(np.argsort(started, kind="stable"))
    by_start = site.player[seats].astype(np.int64) * len(started) + start_rank[site.table[seats]]
    seats = seats[np.argsort(by_start, kind="stable")]
    player, table = site.player[seats], site.table[seats]
    busy_until = pd.Series(ended[table]).groupby(player).cummax().to_numpy()
    is_break = started[table][1:] - busy_until[:-1] >= BREAK_MINUTES
    first = np.flatnonzero(np.append(True, is_break | (np.diff(player) != 0)))
    end = np.append(first[1:], len(seats))
    hours = (busy_until[end - 1] - started[table[first]]) / 60

    longest = {}
    runs = np.flatnonzero(hours >= MARATHON_HOURS)
    for run in runs[np.argsort(hours[runs], kind="stable")]:
        own = int(player[first[run]])
        longest[own] = Marathon(own, np.sort(table[first[run] : end[run]]), float(hours[run]))
    if not _are_few(len(longest), len(distinct(player))):
        return []
    # Times that are rounded to hours or days, in any time zone, are whole quarters of an hour.
    has_exact_times = np.isin(player, player[ended[table] % 15 > 0])
    site.coverage.note("automation_hours", seats[has_exact_times])
    return list(longest.values())


def find_constant_paces(
    site: SiteArrays, runner: Runner | None, load: MovesLoader
) -> list[ConstantPace]:
    """Return the accounts whose think times hardly vary. Only logged rounds can carry them."""
    paces = _paces_by_seat(site, runner, load)
    seats = undecided(site, site.by_player[paces[site.by_player, 0] > 0])
    seats = seats[~np.isin(site.player[seats], site.house)]
    timed = np.bincount(site.player[seats], paces[seats, 0])
    seats = seats[timed[site.player[seats]] >= _FEWEST_DECISIONS]
    if not len(seats):
        return []
    by_player = np.split(seats, np.flatnonzero(np.diff(site.player[seats])) + 1)
    found = [pace for own in by_player if (pace := _constant_pace(site, own, paces[own]))]
    if not _are_few(len(found), len(by_player)):
        return []
    site.coverage.note("automation_pace", seats)
    return found


def _are_few(automated: int, tested: int) -> bool:
    """Tell whether the site has enough ordinary accounts to show that its times are real."""
    return automated <= _MOST_AUTOMATED * tested


def _minutes(times: "pd.Series[pd.Timestamp]") -> Floats:
    """Return the minutes since 1970, or NaN for an unknown time."""
    elapsed = times.to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(elapsed / np.timedelta64(1, "m"))


def _constant_pace(site: SiteArrays, seats: Ints, paces: Floats) -> ConstantPace | None:
    """Judge one account's sittings, which are in order of time."""
    later_decisions = paces[:, 0].sum() - np.cumsum(paces[:, 0])
    latest = later_decisions < _LATEST_DECISIONS
    decisions, low, high = paces[latest].T
    usual = np.median(low + high) / 2
    steady = (low > 0) & (low * _BAND >= usual) & (high <= usual * _BAND)
    if decisions[steady].sum() < _STEADY_SHARE * decisions.sum():
        return None
    return ConstantPace(
        player=int(site.player[seats[0]]),
        tables=site.table[seats[latest][steady]],
        decisions=int(decisions[steady].sum()),
        fastest=round(float(low[steady].min()), 3),
        slowest=round(float(high[steady].max()), 3),
    )


def _paces_by_seat(site: SiteArrays, runner: Runner | None, load: MovesLoader) -> Floats:
    """Return a row of `_Paces` for each seat. The runner's cache is used if there is one."""
    is_logged = site.tables["variants"].notna().to_numpy()
    groups = table_groups(site, site.with_moves[is_logged[site.with_moves]])

    def read(chosen: list[int]) -> Iterator[_Paces]:
        return (_read_paces(site, groups[i], load) for i in chosen)

    if runner:
        keys = [cache_key(site.digest[tables].tobytes()) for tables in groups]
        results = runner.recall(_Paces, keys, read)
    else:
        results = list(read(list(range(len(groups)))))
    paces = np.zeros((len(site.player), 3), np.float32)
    for tables, (packed,) in zip(groups, results, strict=True):
        if packed:
            paces[site.seats_at(tables)] = np.frombuffer(packed, "<f4").reshape(-1, 3)
    return paces


def _read_paces(site: SiteArrays, tables: Ints, load: MovesLoader) -> _Paces:
    """Summarise the think times at these tables. The result is empty if they have none.

    The low time is given as 0 where the log's clock is too coarse to measure it.
    """
    seats = site.seats_at(tables)
    paces = np.zeros((len(seats), 3), "<f4")
    for moves in load(site.tables.iloc[tables]):
        made = moves.decisions
        made = made[(made["think_ms"] >= 0) & (made["action"] < _FIRST_ABSENCE)]
        if made.empty:
            continue
        think_ms, position = made["think_ms"].to_numpy(np.int64), made["table"].to_numpy()
        rows = np.array([site.row_of[table_id] for table_id in moves.table_ids])
        step_ms = np.full(len(rows), _COARSEST_STEP_MS)
        np.gcd.at(step_ms, position, think_ms)

        seat = site.first_seat[rows[position]] + made["seat"].to_numpy()
        order = np.lexsort((think_ms, seat))
        timed, first, count = np.unique(seat[order], return_index=True, return_counts=True)
        outliers = (_OUTLIERS * count).astype(np.intp)
        low, high = think_ms[order[first + outliers]], think_ms[order[first + count - 1 - outliers]]
        low *= low >= _FEWEST_STEPS * step_ms[position[order[first]]]
        paces[seats.searchsorted(timed)] = np.column_stack([count, low / 1000, high / 1000])
    return _Paces(paces.tobytes() if paces.any() else b"")
