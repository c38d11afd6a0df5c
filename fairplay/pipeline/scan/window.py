"""This module chooses the tables that detection examines, and those that train the null model.

Tables older than the detection window are not read again: their ratings resume from a checkpoint.
The tables that train the model are called the *training pool*. The pool changes only in large
steps, so that most scans can reuse the model.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sqlalchemy import Connection

from fairplay.core.settings import RatingSettings, Settings
from fairplay.detection import priors
from fairplay.detection.data.site import NO_EXCLUSIONS, Exclusions, SiteArrays
from fairplay.detection.stats.arrays import Ints
from fairplay.rating.elo import Adjustments, Ratings, Resumption, rate_ledger
from fairplay.rating.ledger import Ledger, joined, ledger_of, without_tables
from fairplay.rating.loop import run_loop
from fairplay.store.cache import ledgers
from fairplay.store.cache.files import DamagedCacheError
from fairplay.store.cache.keys import key_of
from fairplay.store.cache.ledgers import Checkpoint, Segment
from fairplay.store.cache.rating_passes import run_cached_loop
from fairplay.store.frames import count_before, newest_end, oldest_change, read_frames
from fairplay.store.scan_inputs import ScanInputs, published_inputs

DAY = 86_400_000_000  # The number of microseconds in a day.
# A sliding window is cut into this many parts. The model is fitted again when one has passed.
_WINDOW_PARTS = 4


def choose_training_pool(
    site: SiteArrays, learned_row: int = 0, sliding: tuple[int, int] | None = None
) -> int:
    """Set the site's training pool, and return the last stored row that may be in the pool.

    ``learned_row`` is what this function returned for the previous scan. A table that has arrived
    late since then waits until the pool next grows. ``sliding`` is the start and the length, in
    microseconds, of a detection window that no longer holds every table.
    """
    pool, rows = site.with_moves, site.tables["row"].to_numpy()
    if sliding and len(pool) > priors.LEARNS_FROM_ALL:
        window_start, window_length = sliding
        part = window_length // _WINDOW_PARTS
        first = -(-window_start // part) * part  # This rounds up to a whole part.
        ends = site.tables["ended_at"].to_numpy("datetime64[us]").astype(np.int64)[pool]
        inside = pool[(ends >= first) & (ends < first + (_WINDOW_PARTS - 1) * part)]
        if 2 * len(inside) > priors.LEARNS_FROM_ALL:
            pool = inside
    current_pool, current_steps = _up_to_last_step(site, pool)
    previous_pool, previous_steps = _up_to_last_step(site, pool[rows[pool] <= learned_row])
    if current_steps == previous_steps:
        site.training_pool = previous_pool
        return learned_row
    site.training_pool = current_pool
    return int(rows.max())


def _up_to_last_step(site: SiteArrays, pool: Ints) -> tuple[Ints, list[int]]:
    """Return the oldest tables of the pool, cut to a size that seldom changes as the site grows.

    The size takes a step up when the pool has grown by a fixed factor, or when the tables of a rare
    kind have doubled. Also return the sizes at the last steps: first that of the whole pool, and
    then that of each kind.
    """
    count, kinds = len(pool), site.kind[pool]
    if count > priors.LEARNS_FROM_ALL:
        growths = int(np.log(count / priors.LEARNS_FROM_ALL) / np.log(priors.GROWTH))
        count = int(priors.LEARNS_FROM_ALL * priors.GROWTH**growths)
    steps = [count]
    for kind in np.unique(kinds):
        of_kind = np.flatnonzero(kinds == kind)[: priors.LEARNS_FROM_ALL]
        if len(of_kind) >= priors.FEWEST_OF_A_KIND:
            power_of_two = 1 << (len(of_kind).bit_length() - 1)
            steps.append(power_of_two)
            count = max(count, of_kind[power_of_two - 1] + 1)
    return pool[:count], steps


@dataclass(frozen=True, slots=True)
class Window:
    """The tables within the detection window, and the ratings of the whole site.

    ``ratings`` has the final rating of every player, but the change at each seat only from the
    ``checkpoint`` on. ``new_segment`` is the ledger of the checkpoint's last segment, if that
    segment is not saved yet.
    """

    site: SiteArrays
    ratings: Ratings
    checkpoint: Checkpoint
    new_segment: Ledger | None
    older_tables: int
    learned_row: int

    def save(self, home: Path, files: str) -> None:
        """Save the ledgers and the checkpoint in the home folder, under the name ``files``."""
        if self.new_segment is not None:
            ledgers.write_ledger(home, self.checkpoint.segments[-1].name, self.new_segment)
        ledgers.write_ledger(home, files, self.ratings.ledger)
        ledgers.write_checkpoint(home, files, self.checkpoint)


def read_window(
    tx: Connection,
    home: Path,
    settings: Settings,
    last_row: int,
    adjustments: Adjustments,
    exclusions: Exclusions = NO_EXCLUSIONS,
    files: str = "",
) -> Window:
    """Read and rate the tables up to ``last_row``. The result may be saved under ``files``."""
    days, previous = settings.detect.window_days, published_inputs(tx)
    newest = newest_end(tx, last_row) if days else None
    start = None if newest is None else newest - days * DAY

    # Read only the tables that the previous scan's checkpoint does not cover.
    checkpoint = _usable_checkpoint(tx, home, previous, start, settings.rating, adjustments)
    covered = _last_segment(checkpoint)
    older_tables = covered.tables_before if covered else 0
    tables, seats = read_frames(tx, last_row, covered.until if covered else None)
    ends = tables["ended_at"].to_numpy("datetime64[us]").astype(np.int64)

    # The whole days that have left the window become a new segment of the checkpoint.
    new_segment, segment_end = None, None if start is None else start // DAY * DAY
    if segment_end is not None and (count := int(ends.searchsorted(segment_end))):
        older, (tables, seats) = _split(tables, seats, count)
        new_segment, ends = ledger_of(*older), ends[count:]
        older_tables += count
        segments = [*checkpoint.segments, Segment(f"{files}-segment", segment_end, older_tables)]
        checkpoint = _advance_checkpoint(
            checkpoint, new_segment, segments, settings.rating, adjustments
        )
    # If a scan rates every table, the pages that show a rating's history can reuse its pass.
    loop = partial(run_cached_loop, home) if files and not checkpoint.segments else run_loop
    ledger = ledger_of(tables, seats)
    ratings = _rate_from(checkpoint, ledger, settings.rating, adjustments, loop=loop)

    # The tables of the window's first day that ended before its start are rated, but not examined.
    if start is not None and (count := int(ends.searchsorted(start))):
        _, (tables, seats) = _split(tables, seats, count)
        older_tables += count
    site = SiteArrays(tables, seats, ratings.lines["change"], exclusions)
    sliding = (start, days * DAY) if older_tables and start is not None else None
    learned_row = choose_training_pool(site, previous.learned_row if previous else 0, sliding)
    return Window(site, ratings, checkpoint, new_segment, older_tables, learned_row)


def _usable_checkpoint(
    tx: Connection,
    home: Path,
    previous: ScanInputs | None,
    start: int | None,
    settings: RatingSettings,
    adjustments: Adjustments,
) -> Checkpoint:
    """Return the previous scan's checkpoint, rolled back to before anything that has changed.

    ``start`` is the start of the detection window, or None if the window holds every table.
    """
    empty = Checkpoint([], "", [], [], np.zeros(0), np.zeros(0, np.int64))
    last = ledgers.read_checkpoint(home, previous.files) if previous and start is not None else None
    if previous is None or start is None or last is None:
        return empty
    changed_from = oldest_change(tx, previous.scan, previous.last_row)
    kept = []
    for segment in last.segments:
        if segment.until > min(start, start if changed_from is None else changed_from):
            break
        if not ledgers.has_ledger(home, segment.name):
            break
        kept.append(segment)
    # The count differs if one of the segments' tables has been replaced by one that ended later.
    while kept and count_before(tx, kept[-1].until) != kept[-1].tables_before:
        kept.pop()
    if not kept:
        return empty
    key = _checkpoint_key(settings, adjustments, kept[-1].until)
    if kept == last.segments and last.terms == key:
        return last
    try:
        ledger = ledgers.read_ledgers(home, [segment.name for segment in kept])
    except DamagedCacheError:
        return empty
    return _advance_checkpoint(empty, ledger, kept, settings, adjustments)


def _advance_checkpoint(
    checkpoint: Checkpoint,
    ledger: Ledger,
    segments: list[Segment],
    settings: RatingSettings,
    adjustments: Adjustments,
) -> Checkpoint:
    """Return the checkpoint that follows from rating ``ledger`` up to the last segment's end."""
    until = segments[-1].until
    folded = _rate_from(checkpoint, ledger, settings, adjustments, until)
    players = folded.ledger.games.tolist(), folded.ledger.accounts.tolist()
    terms = _checkpoint_key(settings, adjustments, until)
    return Checkpoint(segments, terms, *players, folded.rating, folded.finished)


def _rate_from(
    checkpoint: Checkpoint,
    ledger: Ledger,
    settings: RatingSettings,
    adjustments: Adjustments,
    until: int | None = None,
    loop: Callable[..., None] = run_loop,
) -> Ratings:
    """Rate the ledger's tables, starting from the checkpoint's ratings."""
    last, known = _last_segment(checkpoint), without_tables(checkpoint.games, checkpoint.accounts)
    resumed = Resumption(last.until, checkpoint.rating, checkpoint.finished) if last else None
    return rate_ledger(joined([known, ledger]), settings, adjustments, resumed, until, loop)


def _last_segment(checkpoint: Checkpoint) -> Segment | None:
    return checkpoint.segments[-1] if checkpoint.segments else None


def _checkpoint_key(settings: RatingSettings, adjustments: Adjustments, until: int) -> str:
    """Return a cache key of the settings and decisions that affect ratings before ``until``."""
    resets = sorted(each for each in adjustments.resets if each.at < until)
    lines = [each for each in adjustments.lines if each.at < until]
    return key_of(settings, resets, lines)


_Frames = tuple[pd.DataFrame, pd.DataFrame]


def _split(tables: pd.DataFrame, seats: pd.DataFrame, count: int) -> tuple[_Frames, _Frames]:
    """Split the frames into the first ``count`` tables and the rest. Seats keep their index."""
    first = int(seats["table"].searchsorted(count))
    rest = seats.iloc[first:].assign(table=seats["table"].iloc[first:] - count)
    return (tables[:count], seats.iloc[:first]), (tables[count:].reset_index(drop=True), rest)
