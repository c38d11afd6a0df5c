"""What a decision costs on a large simulated site: the Elo fold, and storing its ratings.

python benchmarks/refold.py [TABLES]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from fairplay.core.settings import RatingSettings
from fairplay.moderation.decisions.rerating import rating_rows
from fairplay.rating.elo import NO_ADJUSTMENTS, Adjustments, DatedLine, Reset, rate_ledger
from fairplay.rating.ledger import Ledger, ledger_of
from fairplay.store.cache.ledgers import Checkpoint, read_ledger, write_checkpoint, write_ledger
from fairplay.store.database import open_database, reading, writing
from fairplay.store.scan_inputs import ScanInputs
from fairplay.store.scans import replace_ratings, start_scan

TABLES_FOR_EACH_ACCOUNT = 12


def random_ledger(count: int) -> Ledger:
    random, accounts = np.random.default_rng(1), count // TABLES_FOR_EACH_ACCOUNT
    sizes = random.integers(2, 6, count)
    table = np.repeat(np.arange(count), sizes)
    seat = np.arange(len(table)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    account = (random.integers(0, accounts, count)[table] + seat * 7) % accounts
    ended_at = pd.to_datetime(np.arange(count), unit="s", utc=True)
    tables = pd.DataFrame({"table_id": np.arange(count).astype(str), "ended_at": ended_at})
    seats = pd.DataFrame({"table": table, "account": account.astype(str), "rank": seat + 1})
    return ledger_of(tables.assign(game="seotda", rated=True), seats)


@contextmanager
def timed(what: str) -> Iterator[None]:
    began, used = time.perf_counter(), time.process_time()
    yield
    print(
        f"{what}: {time.perf_counter() - began:.2f} s ({time.process_time() - used:.2f} s of CPU)"
    )


def main() -> None:
    count, settings = int(sys.argv[1]) if sys.argv[1:] else 1_000_000, RatingSettings()
    repayments = (DatedLine(1, "annulment", "seotda", str(n), 5.0, 1, 1) for n in range(2, 52))
    decided = Adjustments(frozenset({Reset(0, "1", 1)}), lines=tuple(repayments))
    with tempfile.TemporaryDirectory() as folder:
        home, db = Path(folder), open_database(Path(folder))
        write_ledger(home, "scan", random_ledger(count))
        write_checkpoint(
            home, "scan", Checkpoint([], "", [], [], np.zeros(0), np.zeros(0, np.int64))
        )
        with timed("reading the ledger, once after each scan"), reading(db) as tx:
            ledger = read_ledger(tx, home, ScanInputs(1, "scan", 0, settings))
        with timed("the first fold of a process"):
            ratings = rate_ledger(ledger, settings, decided)
        with timed("a preview, which is two folds"):
            rate_ledger(ledger, settings, NO_ADJUSTMENTS)
            rate_ledger(ledger, settings, decided)
        scan = start_scan(db, datetime.now(UTC))
        with writing(db) as tx:
            replace_ratings(tx, scan, rating_rows(ratings))
        with timed(f"replacing {len(ratings.final):,} ratings"), writing(db) as tx:
            replace_ratings(tx, scan, rating_rows(ratings))
        db.dispose()


if __name__ == "__main__":
    main()
