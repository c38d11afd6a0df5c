import pytest

import seotda


@pytest.mark.slow
def test_a_card_that_was_not_picked_cannot_be_dealt_again():
    table = seotda.LoggedTable(2)
    table.start_round(seotda.LoggedRound("three-card-pick", [9, 9], []))
    table.play(["0 deal 3T 8G 7Y", "0 pick 3T 7Y"])
    with pytest.raises(seotda.IllegalMoveError, match="move 3: 8G is dealt a second time"):
        table.apply("1 deal 8G 2T 5Y")
