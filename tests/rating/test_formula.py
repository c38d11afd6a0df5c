"""Ratings from a real import and scan, against the formula written out plainly."""

import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairplay.pipeline.scan.stages import run_scan
from fairplay.store.scans import published
from tests.detection.sites import opened
from tests.support import import_records, minute


def by_the_book(records):
    rating, played = defaultdict(lambda: 1500.0), Counter()
    for record in sorted(records, key=lambda record: (record["ended_at"], record["table_id"])):
        ranks = {(record["game"], seat["account"]): seat["rank"] for seat in record["seats"]}
        before, n = {player: rating[player] for player in ranks if record["rated"]}, len(ranks)
        for i in before:
            scored = sum(1 if ranks[i] < ranks[j] else 0.5 * (ranks[i] == ranks[j]) for j in before)
            expected = sum(1 / (1 + 10 ** ((before[j] - before[i]) / 400)) for j in before)
            k = 60 if played[i] < 10 else 40 if played[i] < 20 else 20
            rating[i] += k * (scored - expected) / (n - 1) * min(n, 4) / 2
            played[i] += 1
    return dict(rating), dict(played)


def some_records(chance):
    return [
        {
            "table_id": f"{chance.choice('aZ가é😀')}{i}",
            "game": chance.choice(["seotda", "seotda", "go"]),
            "rated": chance.random() < 0.9,
            "ended_at": minute(chance.randrange(12)),  # Many tie, and go by their ids.
            "seats": [
                {"account": account, "rank": chance.randint(1, 4)}
                for account in chance.sample(
                    ["007", "7", "민준", "a", "b", "c"], chance.randint(2, 6)
                )
            ],
        }
        for i in range(chance.randint(1, 70))
    ]


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_any_order_in_pieces_or_twice_gives_the_ratings_of_the_formula(seed):
    chance = random.Random(seed)
    records = some_records(chance)
    arriving = records + chance.sample(records, len(records) // 3)
    chance.shuffle(arriving)
    cuts = sorted(chance.sample(range(len(arriving) + 1), 2))
    with tempfile.TemporaryDirectory() as folder, opened(Path(folder)) as workspace:
        for start, end in zip([0, *cuts], [*cuts, len(arriving)], strict=True):
            if start < end:
                assert not import_records(workspace, arriving[start:end]).quarantined
            run_scan(workspace)
        with published(workspace.db) as last:
            rows = list(last.ratings())
    ratings, tables = by_the_book(records)
    assert {(row.game, row.account): row.rating for row in rows} == pytest.approx(ratings, abs=1e-9)
    assert {(row.game, row.account): row.tables for row in rows} == tables
