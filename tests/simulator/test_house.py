"""How a simulated house shares out a pot."""

import pytest

from fairplay.simulator.play.house import divide, needs_rematch
from seotda import parse_cards

TTAENG, ALI, NINE, OTHER_NINE, GUSA = "8G 8Y", "1G 2Y", "3T 6Y", "2T 7T", "4T 9T"


def hands(*cards):
    return {seat: parse_cards(text) for seat, text in enumerate(cards) if text}


@pytest.mark.parametrize(
    ("paid", "cards", "wins"),
    [
        ([10, 50, 50], (TTAENG, NINE, ALI), {0: 30, 2: 80}),
        ([10, 50, 50], (NINE, TTAENG, ALI), {1: 110}),
        ([10, 10, 5], (NINE, OTHER_NINE, None), {0: 13, 1: 12}),
        ([10, 70], (ALI, NINE), {0: 20, 1: 60}),
        ([10, 50, 50], (TTAENG, GUSA, NINE), {0: 30, 2: 80}),
        ([5, 40], (None, "3G"), {1: 45}),
    ],
    ids=["side pot", "one takes all", "odd chip", "unmatched", "gusa in a side pot", "walkover"],
)
def test_each_pot_goes_to_the_best_hand_that_paid_for_it(paid, cards, wins):
    assert divide(paid, hands(*cards), "two-card") == (0, wins)


@pytest.mark.parametrize(("most", "rake"), [(50, 10), (7, 7)])
def test_the_rake_is_capped_and_spares_an_unmatched_bet(most, rake):
    payout = divide([100, 900], hands(ALI, NINE), "two-card", rake_percent=5, most_rake=most)
    assert payout == (rake, {0: 200 - rake, 1: 800})


@pytest.mark.parametrize(
    ("cards", "expected"),
    [((GUSA, ALI), True), ((GUSA, TTAENG), False), ((NINE, OTHER_NINE), False), ((GUSA,), False)],
)
def test_only_a_gusa_that_takes_effect_calls_a_rematch(cards, expected):
    assert needs_rematch(hands(*cards), "two-card") is expected
