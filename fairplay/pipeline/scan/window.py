"""The tables that detection examines, and those that the null model is trained on.

Tables older than the window are not read again. The training set changes only in steps, so that
most scans can reuse the model.
"""

from dataclasses import dataclass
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
from fairplay.store.cache import ledgers
from fairplay.store.cache.files import DamagedCacheError
from fairplay.store.cache.keys import key_of
from fairplay.store.cache.ledgers import Checkpoint, Segment
from fairplay.store.frames import count_before, newest_end, oldest_change, read_frames
from fairplay.store.scan_inputs import ScanInputs, published_inputs

_PARTS = 4  # Of a sliding window. The model is learned again whenever one has passed.


def choose_training_pool(
    site: SiteArrays, learned_row: int = 0, sliding: tuple[int, int] | None = None
) -> int:
    """Set the site's pool, and give the last stored row that may be in it.

    ``learned_row`` is the same of the last scan: a table that has come late since then waits for
    the next step. ``sliding`` is the start and length of a window that has left tables behind.
    """
    pool, rows = site.with_moves, site.tables["row"].to_numpy()
    if sliding and len(pool) > priors.LEARNS_FROM_ALL:
        part = sliding[1] // _PARTS
        first = -(-sliding[0] // part) * part
        ends = site.tables["ended_at"].to_numpy("datetime64[us]").astype(np.int64)[pool]
        inside = pool[(ends >= first) & (ends < first + (_PARTS - 1) * part)]
        pool = inside if 2 * len(inside) > priors.LEARNS_FROM_ALL else pool
    (latest, step), (known, known_step) = (
        _oldest(site, each) for each in (pool, pool[rows[pool] <= learned_row])
    )
    site.training_pool = known if step == known_step else latest
    return learned_row if step == known_step else int(rows.max())


def _oldest(site: SiteArrays, pool: Ints) -> tuple[Ints, list[int]]:
    """The tables up to the last step of growth, or of doubling in a rare kind; and those steps."""
    count, kinds = len(pool), site.kind[pool]
    if count > priors.LEARNS_FROM_ALL:
        growths = int(np.log(count / priors.LEARNS_FROM_ALL) / np.log(priors.GROWTH))
        count = int(priors.LEARNS_FROM_ALL * priors.GROWTH**growths)
    steps = [count]
    for kind in np.unique(kinds):
        own = np.flatnonzero(kinds == kind)[: priors.LEARNS_FROM_ALL]
        if len(own) >= priors.FEWEST_OF_A_KIND:
            steps.append(1 << len(own).bit_length() - 1)
            count = max(count, own[steps[-1] - 1] + 1)
    return pool[:count], steps


DAY = 86_400_000_000  # Microseconds.


@dataclass(frozen=True, slots=True)
class Window:
    """``ratings`` are of every player, but by seat only from the ``checkpoint`` on.

    ``new`` is the ledger of the checkpoint's last segment, if that is not in the home yet.
    """

    site: SiteArrays
    ratings: Ratings
    checkpoint: Checkpoint
    new: Ledger | None
    older_tables: int
    learned_row: int

    def save(self, home: Path, files: str) -> None:
        if self.new is not None:
            ledgers.write_ledger(home, self.checkpoint.segments[-1].name, self.new)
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
    """Of the tables up to ``last_row``. ``files`` is the name that it will be saved under."""
    days, basis = settings.detect.window_days, published_inputs(tx)
    newest = newest_end(tx, last_row) if days else None
    start = None if newest is None else newest - days * DAY
    checkpoint = _resume(tx, home, basis, start, settings.rating, adjustments)
    since, before = (last.until, last.tables_before) if (last := _last(checkpoint)) else (None, 0)
    tables, seats = read_frames(tx, last_row, since)
    ends = tables["ended_at"].to_numpy("datetime64[us]").astype(np.int64)

    new, cut = None, None if start is None else start // DAY * DAY
    if cut is not None and (count := int(ends.searchsorted(cut))):
        older, (tables, seats) = _split(tables, seats, count)
        new, ends, before = ledger_of(*older), ends[count:], before + count
        segments = [*checkpoint.segments, Segment(f"{files}-segment", cut, before)]
        checkpoint = _advanced(checkpoint, new, segments, settings.rating, adjustments)
    ratings = _fold_on(checkpoint, ledger_of(tables, seats), settings.rating, adjustments)

    if start is not None and (count := int(ends.searchsorted(start))):
        (tables, seats), before = _split(tables, seats, count)[1], before + count
    site = SiteArrays(tables, seats, ratings.lines["change"], exclusions)
    sliding = (start, days * DAY) if before and start is not None else None
    learned_row = choose_training_pool(site, basis.learned_row if basis else 0, sliding)
    return Window(site, ratings, checkpoint, new, before, learned_row)


def _resume(
    tx: Connection,
    home: Path,
    basis: ScanInputs | None,
    start: int | None,
    settings: RatingSettings,
    adjustments: Adjustments,
) -> Checkpoint:
    """The last scan's checkpoint, rolled back to before whatever has changed since."""
    empty = Checkpoint([], "", [], [], np.zeros(0), np.zeros(0, np.int64))
    if basis is None or start is None or not (last := ledgers.read_checkpoint(home, basis.files)):
        return empty
    late = oldest_change(tx, basis.scan, basis.last_row)
    kept = []
    for segment in last.segments:
        if segment.until > min(start, start if late is None else late):
            break
        if not ledgers.has_ledger(home, segment.name):
            break
        kept.append(segment)
    # A table that was replaced by a later one is missing from the count.
    while kept and count_before(tx, kept[-1].until) != kept[-1].tables_before:
        kept.pop()
    if not kept:
        return empty
    if kept == last.segments and last.terms == _terms(settings, adjustments, kept[-1].until):
        return last
    try:
        ledger = ledgers.read_ledgers(home, [segment.name for segment in kept])
    except DamagedCacheError:
        return empty
    return _advanced(empty, ledger, kept, settings, adjustments)


def _advanced(
    checkpoint: Checkpoint,
    ledger: Ledger,
    segments: list[Segment],
    settings: RatingSettings,
    adjustments: Adjustments,
) -> Checkpoint:
    until = segments[-1].until
    folded = _fold_on(checkpoint, ledger, settings, adjustments, until)
    players = folded.ledger.games.tolist(), folded.ledger.accounts.tolist()
    terms = _terms(settings, adjustments, until)
    return Checkpoint(segments, terms, *players, folded.rating, folded.finished)


def _fold_on(
    checkpoint: Checkpoint,
    ledger: Ledger,
    settings: RatingSettings,
    adjustments: Adjustments,
    until: int | None = None,
) -> Ratings:
    last, known = _last(checkpoint), without_tables(checkpoint.games, checkpoint.accounts)
    resumed = Resumption(last.until, checkpoint.rating, checkpoint.finished) if last else None
    return rate_ledger(joined([known, ledger]), settings, adjustments, resumed, until)


def _last(checkpoint: Checkpoint) -> Segment | None:
    return checkpoint.segments[-1] if checkpoint.segments else None


def _terms(settings: RatingSettings, adjustments: Adjustments, until: int) -> str:
    resets = sorted(each for each in adjustments.resets if each.at < until)
    lines = [each for each in adjustments.lines if each.at < until]
    return key_of(settings, resets, lines)


_Frames = tuple[pd.DataFrame, pd.DataFrame]


def _split(tables: pd.DataFrame, seats: pd.DataFrame, count: int) -> tuple[_Frames, _Frames]:
    """The first tables and the rest. Seats keep their labels."""
    first = int(seats["table"].searchsorted(count))
    rest = seats.iloc[first:].assign(table=seats["table"].iloc[first:] - count)
    return (tables[:count], seats.iloc[:first]), (tables[count:].reset_index(drop=True), rest)
