import pytest

from seotda import NotationError, parse_logged_event


def test_a_card_of_another_deck_must_still_be_text_that_can_be_stored():
    assert parse_logged_event("0 deal 11월", any_cards=True).cards == (None,)
    with pytest.raises(NotationError, match="malformed"):
        parse_logged_event("0 deal \ud800", any_cards=True)
