import sys

import numpy as np
import pandas as pd
import pytest

from fairplay.core.settings import RatingSettings
from fairplay.rating import loop
from fairplay.rating.elo import Adjustments, DatedLine, Reset, rate_ledger
from fairplay.rating.history import history_of
from fairplay.rating.ledger import ledger_of

ADJUSTMENTS = Adjustments(
    frozenset({Reset(150, "a", 1), Reset(999, "b", 2, (("go", 1400.0),)), Reset(20, "a", 3)}),
    frozenset("c"),
    (DatedLine(200, "annulment", "go", "a", -12.5, 4, 1),),
)


@pytest.fixture(scope="module")
def ledger():
    random = np.random.default_rng(1)
    times = pd.to_datetime(np.arange(300), unit="us", utc=True)
    tables = pd.DataFrame({"table_id": map(str, range(300)), "ended_at": times}).assign(
        game=random.choice(["go", "seotda"], 300), rated=random.random(300) < 0.9
    )
    seats = [
        (table, account, random.integers(1, 4))
        for table in range(300)
        for account in random.choice(list("abcdefgh"), random.integers(2, 6), replace=False)
    ]
    return ledger_of(tables, pd.DataFrame(seats, columns=["table", "account", "rank"]))


def test_the_start_plus_every_line_is_the_rating(ledger):
    ratings = rate_ledger(ledger, RatingSettings(), ADJUSTMENTS)
    assert set(ratings.final["account"]) == set("abdefgh")
    for game, account, rating, tables in ratings.final.itertuples(index=False):
        lines = [line for line in history_of(ratings, account) if line.game == game]
        assert [line.before for line in lines] == [1500, *(line.rating for line in lines[:-1])]
        assert 1500 + sum(line.change for line in lines) == pytest.approx(rating)
        assert sum(line.kind == "table" for line in lines) == tables
    assert {line.kind for line in history_of(ratings, "a")} == {"table", "annulment", "reset"}


def test_the_compiled_fold_agrees_with_the_plain_one(ledger, monkeypatch):
    monkeypatch.setattr(loop, "COMPILE_FROM_PAIRS", np.inf)
    plain = rate_ledger(ledger, RatingSettings(), ADJUSTMENTS)
    monkeypatch.setattr(loop, "COMPILE_FROM_PAIRS", 0)
    compiled = rate_ledger(ledger, RatingSettings(), ADJUSTMENTS)
    assert loop._compiled().signatures  # It has run,
    assert loop._compiled().stats.cache_path is None  # and no file can damage it.
    pd.testing.assert_frame_equal(compiled.final, plain.final, check_exact=True)
    pd.testing.assert_frame_equal(compiled.lines, plain.lines, check_exact=True)


def test_without_numba_a_large_fold_is_the_plain_one(ledger, monkeypatch):
    plain = rate_ledger(ledger, RatingSettings(), ADJUSTMENTS)
    monkeypatch.setitem(sys.modules, "numba", None)  # Python's way to say that it is absent.
    monkeypatch.setattr(loop, "_compiled", loop._compiled.__wrapped__)
    monkeypatch.setattr(loop, "COMPILE_FROM_PAIRS", 0)
    large = rate_ledger(ledger, RatingSettings(), ADJUSTMENTS)
    pd.testing.assert_frame_equal(large.lines, plain.lines, check_exact=True)
