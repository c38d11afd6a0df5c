"""Cached results may change only with their version in `fairplay/store/cache/keys.py`.

When one of these fails, raise that version and put the new fingerprint under the new number.
Only a change to the simulator, which makes the input, calls for a new one under the old number.
"""

import hashlib
from dataclasses import replace

import msgspec
import numpy as np
import pytest

from fairplay import open as open_site
from fairplay.detection import priors
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.linkage import likeness
from fairplay.detection.solo import automation, hidden_edge, reading_skill, superusers
from fairplay.pipeline.move_cache import load_batches
from fairplay.pipeline.scan.detection import with_runner
from fairplay.pipeline.scan.stages import run_scan
from fairplay.simulator.plan import PRESETS
from fairplay.simulator.world import World
from fairplay.store.cache import keys
from fairplay.store.cache.ledgers import read_ledger
from fairplay.store.database import reading
from fairplay.store.frames import read_site
from fairplay.store.scan_inputs import published_inputs
from tests.detection.sites import opened
from tests.support import import_records

MOVES = {5: "dfeef85862dbe005"}
RATINGS = {1: "38c72b50bd34fca9"}
PRIORS = {10: "d8825144d89cabe9"}
# The sum of each column of the decision store, then the sum of the flags' scores.
DETECTION = {
    10: """3228789 37980 31782 35226 49172 105107 139911 290569 51703 202577 32294 35107 34487 35163
    57 28201 11408 1435 14921.13 2424.1 28573.22 2379.011 14028.83 222095 3829.978 9049992 9024118
    10891066 252334 187"""
}


def digest(*parts):
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@pytest.fixture(scope="module")
def scanned(tmp_path_factory):
    small = {"tables": 250, "accounts": 30, "cheats": 3}
    records = [
        msgspec.to_builtins(record) | {"table_id": f"{name}-{record['table_id']}"}
        for name in ("club", "cash")
        for record in World(replace(PRESETS[name], **small)).records()
    ]
    with opened(tmp_path_factory.mktemp("versions")) as workspace:
        import_records(workspace, records)
        run_scan(workspace)
        yield workspace


@pytest.mark.slow
def test_moves(scanned):
    batches = load_batches(scanned, read_site(scanned.db)[0])
    found = digest(*(rows.to_csv() for each in batches for rows in (each.decisions, each.hands)))
    assert found == MOVES[keys.MOVES]


@pytest.mark.slow
def test_ratings(scanned):
    with reading(scanned.db) as tx:
        ledger = read_ledger(tx, scanned.home, published_inputs(tx))
    with open_site(scanned.home) as site:
        ratings = site.ratings().round(4).to_csv()
    columns = ledger.table_ids, ledger.ended_at, ledger.first_seat, ledger.player, ledger.rank
    assert digest(ratings, *(each.tolist() for each in columns)) == RATINGS[keys.RATINGS]


def test_the_numbers_that_detection_is_given():
    given = {
        f"{module.__name__}.{name}": np.asarray(value, object).tolist()
        for module in (priors, likeness, automation, hidden_edge, reading_skill, superusers)
        for name, value in vars(module).items()
        # Arrays that are computed on import may round differently on another processor.
        if name.isupper() and (module is priors or isinstance(value, int | float | tuple))
    }
    assert digest(sorted(given.items())) == PRIORS[keys.DETECTION]


@pytest.mark.slow
def test_detection(scanned):
    """Processors round differently, so these are sums with a tolerance and not a digest."""
    with open_site(scanned.home) as site:
        scores = site.flags(leads=True)["score"]
    arrays = SiteArrays(*read_site(scanned.db), scores[:0])

    def stored(runner, load):
        rows, _ = runner.fitted.play.store.fetch(runner.places[arrays.seats_at(arrays.with_moves)])
        return [float(np.abs(rows[name].astype(float)).sum()) for name in rows.dtype.names]

    *given, fitted = with_runner(scanned, arrays, stored)
    *expected, expected_fitted, expected_scores = map(float, DETECTION[keys.DETECTION].split())
    assert given == pytest.approx(expected, rel=1e-5)
    # Across BLAS kernels the fit moves by 0.1%, and the scores on so small a site by 2%.
    assert fitted == pytest.approx(expected_fitted, rel=0.005)
    assert scores.sum() == pytest.approx(expected_scores, rel=0.05)
