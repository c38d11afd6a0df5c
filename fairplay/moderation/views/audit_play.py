"""This module describes an account's play for its audit: luck, sources of rating, and hours.

These are descriptions, and none of them is a test. They read only the account's own tables and
those of its main opponents.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, func, select

from fairplay.core.api_fields import StaffMessage
from fairplay.core.messages.catalog import Message, in_zone, message
from fairplay.detection.solo.automation import BREAK_MINUTES
from fairplay.moderation.views.accounts import Career
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.replay.calling import CallModel
from fairplay.replay.deals import ACTIONS, Ints
from fairplay.replay.luck import read_luck
from fairplay.store.prepared import unpack_play
from fairplay.store.schema import plays, seats, tables
from fairplay.store.voids import NOT_VOID

# Tables are replayed while a page loads, so only the latest are read, up to either of these limits.
_MOST_TABLES = 200
_MOST_ROUNDS = 2000
# With fewer rounds than this, the standard error of the account's result cannot be estimated.
_FEWEST_ROUNDS = 30
_MAIN_SOURCES = 5  # This many opponents are listed for each game.
_HOUR = timedelta(hours=1)


class RecentPlay(NamedTuple):
    """An account's latest tables with moves. Both lists are in the order of the moves' tables."""

    moves: Moves
    kinds: list[tuple[str, bool]]  # Each table's game, and whether it is a cash table.
    accounts: list[list[str]]  # By table and seat.

    def seats_of(self, account: str) -> Ints:
        """Return the account's seat at each table, or -1 where it did not sit."""
        return np.array([at.index(account) if account in at else -1 for at in self.accounts])


def read_recent_play(tx: Connection, account: str) -> RecentPlay:
    """Replay the account's latest tables that have moves and are not void."""
    latest = (
        select(tables.c.id, tables.c.game, tables.c.cash, tables.c.rounds, tables.c.play)
        .join(seats)
        .where(seats.c.account == account, tables.c.batch.is_not(None), NOT_VOID)
        .order_by(tables.c.ended_at.desc(), tables.c.id.desc())
    )
    chosen, rounds = [], 0
    for row in tx.execute(latest.limit(_MOST_TABLES)).all():
        if rounds < _MOST_ROUNDS:
            chosen.append(row)
            rounds += row.rounds
    accounts: dict[int, list[str]] = {row.id: [] for row in chosen}
    seated = select(seats.c.table_row, seats.c.account).where(seats.c.table_row.in_(accounts))
    for table_row, name in tx.execute(seated.order_by(seats.c.seat)):
        accounts[table_row].append(name)
    stored = select(plays.c.id, plays.c.packed).where(plays.c.id.in_([row.play for row in chosen]))
    packed, recorder = dict(tx.execute(stored).all()), MovesRecorder()
    for row in chosen:
        recorder.replay(unpack_play(packed[row.play]), len(accounts[row.id]))
        recorder.keep(str(row.id))
    return RecentPlay(recorder.moves(), [(r.game, r.cash) for r in chosen], [*accounts.values()])


@dataclass(frozen=True, slots=True)
class CardLuck:
    """The chips won at the latest tables of one game, beside the chips that the cards gave.

    `swing` is two standard errors of `net` less `luck`. It is null if there are too few rounds.
    """

    game: str
    cash: bool
    tables: int
    rounds: int
    net: int
    luck: float
    swing: float | None
    summary: StaffMessage


def luck_of(recent: RecentPlay, account: str, calls: CallModel) -> Iterator[CardLuck]:
    """Yield the account's luck in each game.

    Cash tables are counted separately, because their chips have a different value.
    """
    if not len(recent.moves.decisions):
        return
    found = read_luck(recent.moves, max(map(len, recent.accounts)), calls)
    own = np.arange(len(found.table)), recent.seats_of(account)[found.table]
    for (game, cash), _ in Counter(recent.kinds).most_common():
        is_of_kind = np.array([kind == (game, cash) for kind in recent.kinds])
        counted = is_of_kind[found.table] & (found.was_dealt[own] > 0)
        if not (rounds := int(counted.sum())):
            continue
        net, luck = found.net[own][counted], found.luck[own][counted]
        swing = 2 * math.sqrt(rounds) * float(np.std(net - luck))
        won, given, rest = sum(net.tolist()), float(luck.sum()), float((net - luck).sum())
        has_swing, table_count = rounds >= _FEWEST_ROUNDS, len(np.unique(found.table[counted]))
        summary = message(
            "audit.luck_cash" if cash else "audit.luck",
            game=game,
            tables=table_count,
            rounds=rounds,
            net=won,
            luck=round(given),
            rest=won - round(given),
            reading=_read_swing(rest, swing) if has_swing else message("audit.too_few_rounds"),
        )
        yield CardLuck(
            game, cash, table_count, rounds, won, given, swing if has_swing else None, summary
        )


def _read_swing(rest: float, swing: float) -> Message:
    key = "audit.beyond_swing" if abs(rest) > swing else "audit.within_swing"
    return message(key, swing=round(swing))


@dataclass(frozen=True, slots=True)
class SourceComparison:
    """How often an opponent did something against this account, and how often against others."""

    times: int
    chances: int
    times_elsewhere: int
    chances_elsewhere: int
    summary: StaffMessage


@dataclass(frozen=True, slots=True)
class RatingSource:
    """An opponent that the account has gained rating from since its last reset.

    `placed_below` covers all the opponent's rated tables of the game. `folded` covers raises at
    the account's latest tables with moves, and is null if the opponent faced none by the account.
    """

    game: str
    opponent: str
    points: float
    tables: int
    placed_below: SourceComparison
    folded: SourceComparison | None


def main_sources(
    tx: Connection, account: str, careers: Sequence[Career], recent: RecentPlay
) -> Iterator[RatingSource]:
    """Yield the opponents that gave the account most rating in each game."""
    for career in careers:
        for opponent, points, table_count in career.sources[:_MAIN_SOURCES]:
            if points > 0:
                places = _compare_places(tx, account, opponent, career.game)
                folds = _compare_folds(recent, account, opponent)
                yield RatingSource(career.game, opponent, points, table_count, places, folds)


def _compare_places(tx: Connection, account: str, opponent: str, game: str) -> SourceComparison:
    rivals = seats.alias()
    is_account, is_below = rivals.c.account == account, seats.c.rank > rivals.c.rank
    conditions = is_account & is_below, is_account, ~is_account & is_below, ~is_account
    query = (
        select(*(func.count().filter(condition) for condition in conditions))
        .select_from(tables.join(seats).join(rivals, rivals.c.table_row == seats.c.table_row))
        .where(seats.c.account == opponent, rivals.c.seat != seats.c.seat)
        .where(tables.c.game == game, tables.c.rated, NOT_VOID)
    )
    return _comparison("audit.placed_below", *tx.execute(query).one())


def _compare_folds(recent: RecentPlay, account: str, opponent: str) -> SourceComparison | None:
    if not len(made := recent.moves.decisions):
        return None
    table, bettor = made["table"].to_numpy(), made["bettor"].to_numpy()
    faced = (made["seat"].to_numpy() == recent.seats_of(opponent)[table]) & (bettor >= 0)
    by_account = faced & (bettor == recent.seats_of(account)[table])
    by_others, folded = faced & ~by_account, made["action"].to_numpy() == ACTIONS.index("die")
    if not by_account.any():
        return None
    masks = by_account & folded, by_account, by_others & folded, by_others
    return _comparison("audit.folded", *(int(mask.sum()) for mask in masks))


def _comparison(key: str, *counts: int) -> SourceComparison:
    """Put four counts into words.

    They are how often the opponent did something against the account, how often it could have, and
    then those two counts against other players.
    """

    def share(times: int, chances: int) -> Message:
        if not chances:
            return message("audit.no_chances")
        return message("audit.share", times=times, chances=chances, share=times / chances)

    times, chances, times_elsewhere, chances_elsewhere = counts
    summary = message(key, here=share(*counts[:2]), elsewhere=share(*counts[2:]))
    return SourceComparison(times, chances, times_elsewhere, chances_elsewhere, summary)


@dataclass(frozen=True, slots=True)
class PlayHours:
    """When an account plays, over all its stored tables and in the site's time zone.

    `by_hour` counts the tables that ended in each hour of the day. It and `longest_run_hours` are
    null if the records give no times of day.
    """

    tables: int
    days: int
    by_hour: list[int] | None
    longest_run_hours: float | None
    summary: StaffMessage


def read_hours(tx: Connection, account: str, zone: tzinfo) -> PlayHours:
    """Return on how many days and at which hours the account has played."""
    began = func.coalesce(tables.c.started_at, tables.c.ended_at)
    query = select(began, tables.c.ended_at).join(seats).where(seats.c.account == account, NOT_VOID)
    spans = sorted((min(start, end), end) for start, end in tx.execute(query))
    ends = [in_zone(end, zone) for _, end in spans]
    counts = {"tables": len(ends), "days": len({end.date() for end in ends})}
    # Records that give only dates put every table at the same time of day, on a whole hour.
    if len({end.time() for end in ends}) <= 1 and not any(end.minute for end in ends):
        summary = message("audit.only_dates", **counts)
        return PlayHours(**counts, by_hour=None, longest_run_hours=None, summary=summary)
    by_hour, longest = Counter(end.hour for end in ends), _longest_run(spans) / _HOUR
    summary = message("audit.hours", **counts, hours=longest, minutes=BREAK_MINUTES)
    return PlayHours(
        **counts,
        by_hour=[by_hour[hour] for hour in range(24)],
        longest_run_hours=longest,
        summary=summary,
    )


def _longest_run(spans: Sequence[tuple[datetime, datetime]]) -> timedelta:
    """Return the longest time at the tables without a break. ``spans`` are sorted by start."""
    longest, (run_start, run_end) = timedelta(), spans[0]
    for start, end in spans:
        if start - run_end >= timedelta(minutes=BREAK_MINUTES):
            run_start = start
        run_end = max(run_end, end)
        longest = max(longest, run_end - run_start)
    return longest
