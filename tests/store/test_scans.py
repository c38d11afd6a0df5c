import subprocess
import sys

import numpy as np
import pytest
from sqlalchemy import select

from fairplay.store import schema
from fairplay.store.database import StoreError, reading
from fairplay.store.scan_lock import ScanRunningError, scan_lock
from fairplay.store.scans import (
    FlagRow,
    NoticeRow,
    RatingRow,
    fail_scan,
    latest_scan,
    prune_scans,
    publish_scan,
    published,
    start_scan,
)
from tests.support import NOW

RATINGS = [RatingRow("seotda", "민준", 1500.1 + 1e-9, 3), RatingRow("go", "bo", 1470.0, 1)]
FLAGS = [
    FlagRow("kingmaking", 31.4, True, ["bo", "민준"], {"tables": ["t\t1\\"]}),
    FlagRow("boosting", 2.0, False, ["bo", "cy"], {}),
]
NOTICES = [NoticeRow("t1", ["bo", "민준"]), NoticeRow("t2", ["bo", "cy"])]


def publish(db, scan=None, **changes):
    results = {"ratings": RATINGS, "flags": FLAGS, "notices": NOTICES, "report": {"tables": 2}}
    scan = scan or start_scan(db, NOW)
    publish_scan(db, scan, now=NOW, inputs={}, **results | changes)
    return scan


def test_nothing_is_published_before_a_scan_finishes(workspace):
    assert latest_scan(workspace.db) is None
    start_scan(workspace.db, NOW)
    with published(workspace.db) as shown:
        assert shown is None


def test_results_come_back_in_order_and_can_be_filtered(workspace):
    scan = publish(workspace.db)
    with published(workspace.db) as shown:
        assert shown.scan == (scan, "done", NOW, NOW, None, {"tables": 2}, None)
        assert list(shown.ratings()) == RATINGS
        assert list(shown.ratings(game="go")) == list(shown.ratings(account="bo")) == RATINGS[1:]
        assert list(shown.flags()) == FLAGS[:1]
        assert list(shown.flags(leads=True)) == FLAGS
        assert list(shown.flags(leads=True, account="cy")) == FLAGS[1:]
        assert list(shown.flags(leads=True, kind="boosting")) == FLAGS[1:]
        assert list(shown.notices()) == NOTICES


def test_numpy_values_are_stored_as_plain_ones(workspace):
    ratings = [RatingRow("go", np.str_("bo"), np.float32(1470), np.int64(1))]
    publish(workspace.db, ratings=ratings, report={"n": np.int32(2), "x": np.float64("nan")})
    with published(workspace.db) as shown:
        assert list(shown.ratings()) == RATINGS[1:]
        assert shown.scan.report == {"n": 2, "x": None}


def test_a_reader_keeps_its_scan_while_the_next_is_published_and_prunes_it(workspace):
    publish(workspace.db)
    with published(workspace.db) as shown:
        publish(workspace.db, ratings=[], flags=[])
        prune_scans(workspace.db)
        assert (list(shown.ratings()), list(shown.flags())) == (RATINGS, FLAGS[:1])
    with published(workspace.db) as shown:
        assert (list(shown.ratings()), list(shown.notices())) == ([], NOTICES)


def test_a_scan_that_fails_midway_shows_nothing_and_is_pruned(workspace):
    def breaking():
        yield from (RatingRow("go", str(number), 1.0, 1) for number in range(12_000))
        raise MemoryError

    good, bad = publish(workspace.db), start_scan(workspace.db, NOW)
    with pytest.raises(MemoryError):
        publish(workspace.db, bad, ratings=breaking())
    fail_scan(workspace.db, bad, "out of memory", NOW)
    assert latest_scan(workspace.db) == (bad, "failed", NOW, NOW, "out of memory", None, "other")
    with published(workspace.db) as shown:
        assert list(shown.ratings()) == RATINGS
    prune_scans(workspace.db)
    with reading(workspace.db) as tx:
        assert set(tx.scalars(select(schema.ratings.c.scan))) == {good}


def test_an_abandoned_scan_is_failed_by_the_next_and_cannot_publish(workspace):
    abandoned = start_scan(workspace.db, NOW)
    current = publish(workspace.db)
    with pytest.raises(StoreError, match="overtaken"):
        publish(workspace.db, abandoned)
    with reading(workspace.db) as tx:
        statuses = dict(tx.execute(select(schema.scans.c.id, schema.scans.c.status)).all())
    assert statuses == {abandoned: "failed", current: "done"}


_HOLDER = """
import pathlib, sys
from fairplay.store.database import open_database
from fairplay.store.scan_lock import scan_lock
with scan_lock(open_database(pathlib.Path(), sys.argv[1])):
    print("held", flush=True)
    input()
"""


@pytest.mark.slow
def test_the_lock_keeps_out_a_second_scan_until_its_holder_is_killed(workspace, database_url):
    with scan_lock(workspace.db), pytest.raises(ScanRunningError), scan_lock(workspace.db):
        pass
    command = [sys.executable, "-c", _HOLDER, database_url]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        with pytest.raises(ScanRunningError), scan_lock(workspace.db):
            pass
        holder.kill()
    with scan_lock(workspace.db, wait=True):
        assert start_scan(workspace.db, NOW)
