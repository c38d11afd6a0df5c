"""The luck of the cards is what a deal adds to a seat's expected result."""

import random

import numpy as np

from fairplay.records.moves import MovesRecorder
from fairplay.records.play_fields import read_play
from fairplay.replay.luck import read_luck

CARDS = "1G 1T 2Y 2T 3G 3T 4Y 4T 5Y 5T 6Y 6T 7Y 7T 8G 8Y 9Y 9T 10Y 10T".split()  # noqa: SIM905


def luck_of(rounds):
    recorder = MovesRecorder()
    for events in rounds:
        antes = ["0 ante 10", "1 ante 10"]
        logged = {"variant": "two-card", "stacks": [100, 100], "events": antes + events}
        recorder.replay(read_play(None, [logged], print), 2)
        recorder.keep("")
    return read_luck(recorder.moves(), 2)


def test_luck_follows_the_cards_and_not_the_play():
    deal = ["0 deal 3G 8G", "1 deal 2Y 8Y"]
    found = luck_of([[*deal, "0 check", "1 check"], [*deal, "0 die"]])
    assert found.net[:, 0].tolist() == [10, -10]
    assert np.allclose(found.luck, [[10, -10], [10, -10]], atol=1)


def test_a_seat_that_always_folds_has_no_bad_luck_on_average():
    dealer = random.Random(1)
    hands = [dealer.sample(CARDS, 4) for _ in range(400)]
    found = luck_of([f"0 deal {a} {b}", f"1 deal {c} {d}", "0 die"] for a, b, c, d in hands)
    assert found.net[:, 0].mean() == -10
    assert abs(found.luck[:, 0].mean()) < 1.5 and found.luck[:, 0].std() > 8
    assert np.allclose(found.luck.sum(1), 0)
