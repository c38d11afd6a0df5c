from itertools import permutations

import pytest

import seotda

_REJOINED = [
    *("0 ante 100", "1 ante 100", "2 ante 100", "0 deal 4T 9T", "1 deal 2Y 5Y", "2 deal 3T 6Y"),
    *("1 die", "0 check", "2 check", "rematch", "1 rejoin 150", "0 deal 1T 2T", "1 deal 9Y 9T"),
]


@pytest.mark.parametrize(("bet", "uncalled"), [(400, None), (1000, (600, 1))])
def test_the_price_of_rejoining_is_no_part_of_an_uncalled_bet(bet, uncalled):
    table = seotda.LoggedTable(3)
    table.start_round(seotda.LoggedRound("two-card", [500, 5000, 5000], []))
    table.play([*_REJOINED, f"1 bet {bet}", "0 call 400"])
    assert table.uncalled() == uncalled


def test_the_part_of_an_ante_that_a_short_seat_cannot_match_is_uncalled():
    table = seotda.LoggedTable(2)
    table.start_round(seotda.LoggedRound("two-card", [30, 5000], []))
    table.play(["0 ante 30", "1 ante 100", "0 deal 4T 6T", "1 deal 2Y 5Y"])
    assert table.uncalled() == (70, 1)


def _discrepancies(hands, wins):
    events = [f"0 deal {hands[0]}", f"1 deal {hands[1]}", "0 bet 300", "1 call", *wins]
    table = seotda.replay_logged(2, [seotda.LoggedRound("two-card", [5000, 150], events)])
    return [found.kind for found in table.discrepancies]


@pytest.mark.parametrize("wins", list(permutations(["0 win 150", "1 win 300"])))
def test_a_bet_that_is_handed_back_does_not_hide_a_pot_paid_to_the_worse_hand(wins):
    assert _discrepancies(["9Y 9T", "2Y 5Y"], wins) == ["showdown"]


@pytest.mark.parametrize("wins", list(permutations(["0 win 150", "0 win 150", "1 win 150"])))
def test_a_share_of_a_split_pot_is_won_even_if_it_equals_the_uncalled_bet(wins):
    assert _discrepancies(["4T 9T", "2Y 5Y"], wins) == []
