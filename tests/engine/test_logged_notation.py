import pytest

import seotda
from seotda import NotationError, parse_logged_event


def test_a_card_of_another_deck_must_still_be_text_that_can_be_stored():
    assert parse_logged_event("0 deal 11월", any_cards=True).cards == (None,)
    with pytest.raises(NotationError, match="malformed"):
        parse_logged_event("0 deal \ud800", any_cards=True)


@pytest.mark.parametrize("text", ["0 die @1e-05", "0 콜 500 @14,8", "0 check @-1", "0 bet 5@2"])
def test_a_time_that_cannot_be_read_is_blamed_and_not_the_verb(text):
    with pytest.raises(NotationError, match="is malformed: a time comes last"):
        parse_logged_event(text)


@pytest.mark.parametrize("event", ["0 bet 5 @1 @2", "0 bet @1.5", "0 bet 5  @1", "0 die @"])
def test_a_table_quotes_the_whole_of_a_malformed_event_that_has_a_time(event):
    table = seotda.LoggedTable(2)
    table.start_round(seotda.LoggedRound("two-card", [10, 10], []))
    with pytest.raises(seotda.NotationError, match=event):
        table.apply(event)
