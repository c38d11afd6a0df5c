"""`GET /tables/{id}` for either form of play, and reports of a log's moves."""

import pytest

from tests.showcase import CASH_ROOM, RULED


def sent(service, cast, record):
    seats = [{"account": getattr(cast, seat["account"])} for seat in record["seats"]]
    assert service.send([record | {"table_id": cast.t, "seats": seats, "rated": False}])["stored"]
    return service.get(f"/tables/{cast.t}", "server")


def test_a_logged_table_comes_with_its_terms_and_what_it_came_to(service, cast):
    table = sent(service, cast, CASH_ROOM)
    assert (table["rules"], table["cash"], table["unpaid"]) == (None, True, 50)
    assert table["net"] == [150, 650, -100, -650, -200]
    assert table["rounds"] == [each["events"] for each in CASH_ROOM["rounds"]]
    assert table["round_terms"][3] == {
        "variant": "other",
        "stacks": [2000, 5750, None, None, None],
        "opening_bet": 50,
    }
    assert table["discrepancies"] == [
        {
            "round": 5,
            "move": 68,
            "kind": "showdown",
            "chips": 200,
            "favoured": "4+9",
            "paid": "ali",
        },
        {"round": 5, "move": 68, "kind": "unpaid", "chips": 50, "favoured": "", "paid": ""},
    ]
    at = {state["move"]: state for state in table["states"]}
    assert list(at) == list(range(1, 75))
    assert at[22] == {
        "move": 22,
        "round": 1,
        "event": "1 win 1950",
        "phase": "play",
        "pot": 100,
        "chips": [1200, 6250, 0, 2550, 1800],
        "cards": [["4T", "9T"], ["1T", "2Y"], [], ["3T", "7T"], ["5Y", "6Y"]],
        "shown": [None] * 5,
        "live": [0, 1],
        "to_act": None,
        "presence": ["live", "live", "sits_out", "died", "not_in_rematch"],
        "rematches": 1,
        "rematch_cards": [["2T", "6T"], ["8G", "8Y"], [], ["5T", "10Y"], []],
        "face_up": [[]] * 5,
        "picked": [[]] * 5,
        "specials": [],
        "payouts": [{"seat": 1, "chips": 1950, "kind": "pot"}],
    }
    assert at[5]["live"] == [0, 1, 3, 4]  # Only seat 1 has been dealt so far.
    assert (at[44]["picked"][0], at[44]["face_up"][0]) == (["3G", "7Y"], ["3G"])
    assert at[46]["payouts"] == [{"seat": 1, "chips": 2100, "kind": "uncalled"}]
    assert at[50]["cards"][0] == ["?", "?"]
    assert (at[26]["phase"], at[74]["phase"], at[74]["pot"]) == ("between", "over", 0)


def test_a_table_under_the_rule_book_has_its_rematch_beside_the_first_deal(service, cast):
    table = sent(service, cast, RULED)
    assert (table["rules"], table["round_terms"], table["net"]) == (RULED["rules"], None, None)
    tied, rematch = table["states"][17], table["states"][19]
    assert (tied["phase"], tied["rematch_cards"]) == ("rematch", None)
    assert (rematch["cards"][0], rematch["shown"][0]) == (["1G", "2Y", "5T"], "1G")
    assert rematch["rematch_cards"] == [["9Y", "9T"], ["3G", "7Y"], [], []]
    assert rematch["specials"] == [{"seat": 1, "name": "ttaengjabi"}]
    assert rematch["live"] == [0, 1, 2]
    assert rematch["presence"] == ["live", "live", "not_in_rematch", "quit"]


@pytest.mark.parametrize(
    ("move", "maker", "status"),
    [
        pytest.param(11, "di", "noted", id="a die in Korean"),
        pytest.param(14, "di", "noted", id="a rejoin"),
        pytest.param(20, "di", "noted", id="a timeout"),
        pytest.param(33, "ann", "noted", id="a show"),
        pytest.param(43, "ann", "noted", id="a pick"),
        pytest.param(53, "ann", "noted", id="a die with unknown cards"),
        pytest.param(44, "ann", "closed", id="another's pick"),
        pytest.param(1, "ann", "closed", id="an ante"),
        pytest.param(13, "ann", "closed", id="a rematch"),
    ],
)
def test_a_report_of_kingmaking_needs_a_move_that_the_accused_made(
    service, cast, move, maker, status
):
    sent(service, cast, CASH_ROOM)
    accused = [getattr(cast, maker), cast.ed]
    report = service.report(cast.cy, accused, "kingmaking", table_id=cast.t, move=move)
    assert report["status"] == status
