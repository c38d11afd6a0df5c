"""What the viewer shows of rematches, specials, payouts and absent seats, in either form."""

import re

import pytest
from playwright.sync_api import expect

import seotda
from fairplay.moderation.access.roles import OPERATOR
from fairplay.moderation.cases.casework import open_case_by_hand
from fairplay.moderation.cases.reports import file_report
from fairplay.web.console.links import url
from tests.showcase import CASH_ROOM, FULL_TABLE, RULED
from tests.support import import_records
from tests.web.console.harness import SCRIPT, now
from tests.web.console.test_browser import serious_findings

ANN, BO, CY, DI, ED = range(5)


@pytest.fixture(scope="module", autouse=True)
def _tables(console):
    seats = [{"account": "ann"}, {"account": SCRIPT}, *CASH_ROOM["seats"][2:]]
    hostile = CASH_ROOM | {"table_id": "hostile room", "seats": seats}
    unrated = [table | {"rated": False} for table in (CASH_ROOM, FULL_TABLE, RULED, hostile)]
    assert import_records(console.workspace, unrated).stored == 4


def view(page, table, move, **query):
    page.goto(url("/table", id=table, move=move, **query))


def seat(page, number):
    return page.locator(".seat").nth(number)


def cards(page, number):
    held = seat(page, number).locator("[data-card]").all()
    return " ".join(card.get_attribute("data-card") for card in held)


def tags(page, number):
    return seat(page, number).locator(".tag").all_inner_texts()


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def test_a_logged_rematch_shows_the_new_cards_and_who_is_in_it(page):
    view(page, "room", 5)
    assert [tags(page, at) for at in range(5)] == [[], [], ["sits out"], [], []]
    assert page.locator(".seat.out").count() == 1  # The others' cards are on their way.

    view(page, "room", 13)
    assert texts(page, ".showdown") == ["Move 13: the gusa of ann voids the showdown."]
    assert [tags(page, at) for at in (DI, ED)] == [["dies"], ["not in the rematch"]]
    page.keyboard.press("ArrowRight")
    expect(page.locator("#said")).to_have_text("di: rejoins for 350")

    view(page, "room", 25)
    assert [cards(page, at) for at in range(5)] == ["2T 6T", "8G 8Y", "", "5T 10Y", ""]
    assert texts(page, ".hand-name") == ["8-kkeut", "8-ttaeng", "", "5-kkeut", ""]
    assert texts(page, ".first-hand")[0] == "First deal: 3-kkeut + gusa"
    assert tags(page, BO) == ["raises to 500 · 하프", "takes 1,950", "is paid 400 directly"]
    assert tags(page, DI) == ["times out", "pays 200 directly"]
    assert texts(page, ".pot > *") == [
        "Round 1 of 6 · move 25 of 74 · two cards · Rematch 1",
        "Pot 2,050 · rake 100",
    ]


def test_a_rematch_under_the_rule_book_shows_the_new_cards_and_its_special(page):
    view(page, "ruled", 20)
    assert [cards(page, at) for at in range(4)] == ["9Y 9T", "3G 7Y", "", ""]
    assert texts(page, ".hand-name")[:2] == ["9-ttaeng", "0-kkeut + ttaengjabi"]
    assert texts(page, ".showdown") == ["Move 20: the ttaengjabi of bo wins the showdown."]
    assert [tags(page, at) for at in (BO, CY, DI)] == [
        ["takes 49"],
        ["not in the rematch"],
        ["quits"],
    ]
    listed = [int(text.split()[0]) for text in texts(page, ".steps li")]
    assert listed == list(range(9, 21))
    view(page, "ruled", 33)
    assert [tags(page, at) for at in (CY, DI)] == [["out of chips"], ["has quit"]]


def test_an_uncalled_bet_is_handed_back(page):
    view(page, "ruled", 32)
    assert tags(page, ANN) == ["calls 3 · all in", "takes 12"]
    assert tags(page, BO) == ["raises to 52 · all in", "gets back 49 uncalled"]
    assert texts(page, ".pot strong") == ["Pot 12"]
    view(page, "room", 46)
    assert texts(page, "#said") == ["bo: gets back 2,100 uncalled"]
    assert tags(page, ANN) == ["calls 900 · all in", "takes 2,100"]
    view(page, "room", 54)
    assert texts(page, "#said") == ["bo: takes 200 · gets back 200 uncalled"]


def test_the_cards_that_are_picked_make_the_hand(page):
    view(page, "room", 42)
    assert texts(page, ".hand-name")[ANN] == "9-kkeut"
    view(page, "room", 45)
    assert texts(page, ".hand-name")[ANN] == "0-kkeut + ttaengjabi"
    assert seat(page, ANN).locator(".discarded").get_attribute("data-card") == "6Y"
    assert texts(page, ".showdown") == ["Move 45: the ttaengjabi of ann wins the showdown."]
    assert [tags(page, at) for at in (DI, ED)] == [["out of chips"], ["has quit"]]


@pytest.mark.parametrize(
    ("move", "why"),
    [(20, "the site folded"), (53, "the log lacks some"), (59, "in this variant the chips")],
)
def test_a_move_that_is_not_judged_says_why(page, move, why):
    view(page, "room", move)
    (reading,) = texts(page, ".reading")
    assert f"This move is not judged: {why}" in reading and "%" not in reading


def test_a_logged_bet_has_its_chances_and_its_time(page):
    view(page, "room", 11)
    assert "Took 14.8 s." in texts(page, ".reading")[0]
    view(page, "room", 21)  # Against one rival, with 8-kkeut of a fresh deck.
    seen = seotda.win_chance(seotda.parse_cards("2T 6T"), [()], (), "two-card")
    assert texts(page, ".rates b")[:2] == [f"{float(seen):.0%}", "0%"]
    view(page, "ten", 21)
    page.get_by_role("link", name="Work it out").click()
    expect(page.locator(".rates b").first).to_have_text(re.compile(r"^about \d+%$"))


def test_each_action_has_its_worth_and_a_seats_view_uses_no_hidden_card(page):
    view(page, "room", 21)  # ann calls 500 with 8-kkeut against 8-ttaeng, at a cash table.
    assert texts(page, ".options tbody tr")[:2] == [
        "Die 0",
        "Call 500 chosen \N{MINUS SIGN}500.0",
    ]
    view(page, "room", 21, eye="ann")
    assert texts(page, ".options tbody tr")[1].startswith("Call 500 chosen +")


def test_a_logs_faults_and_its_net_chips_are_shown(page):
    view(page, "room", 50)
    assert seat(page, ANN).locator(".card.unknown").count() == 2
    assert "cash table" in texts(page, ".heading")[0]
    assert texts(page, ".even td.number") == [
        "+650",
        "+150",
        *(f"\N{MINUS SIGN}{n}" for n in (100, 200, 650)),
    ]
    assert page.locator("#viewer .banner").count() == 0
    page.get_by_role("link", name="Round 5").click()
    expect(page.locator("#viewer .banner")).to_have_text(
        [re.compile(r"4\+9 against ali: paid the ali"), re.compile("left in the pot: 50")]
    )
    view(page, "room", 74)
    assert [tags(page, at)[-1] for at in (ANN, BO)] == ["takes 100", "takes 100"]
    assert "The log names no winner" in texts(page, ".showdown")[0]


@pytest.mark.parametrize("table", [CASH_ROOM, RULED], ids=["logged", "ruled"])
def test_one_seats_view_holds_nothing_of_a_rivals_hidden_cards(moderator, table):
    rounds = (each["events"] if isinstance(each, dict) else each for each in table["rounds"])
    visible, move, seen = set(), 0, set()
    for events in rounds:
        visible.clear()
        for event in events:
            move += 1
            if event.startswith("1 deal") or " show " in event:
                visible.update(event.split()[2:])
            query = {"id": table["table_id"], "move": move, "eye": "bo"}
            text = moderator.get("/table", params=query).raise_for_status().text
            faces = set(re.findall('data-card="(.+?)"', text))
            assert faces <= visible, move
            seen |= faces
            assert text.count("card unknown") == 0 and text.count('discarded"') <= 1, move
            for told in ("gusa", "amhaengeosa", "4+9", "every card known"):
                assert told not in text, move
            assert len(re.findall(r'hand-name"><strong>', text)) <= 1, move
            assert text.count("first-hand") <= 1 and "wins the showdown" not in text, move
    assert {"9Y", "9T"} <= seen


@pytest.mark.parametrize(("language", "width"), [("en", 1280), ("ko", 360)])
def test_logged_tables_are_accessible_and_fit_the_screen(page, language, width):
    page.set_viewport_size({"width": width, "height": 800})
    for table, move in ("ten", 22), ("room", 25), ("room", 46), ("room", 59), ("room", 68):
        view(page, table, move, lang=language)
        assert serious_findings(page) == [], move
        assert page.evaluate("document.documentElement.scrollWidth") <= width, move


def test_an_account_that_a_move_names_stays_text(page):
    view(page, "hostile room", 24)
    assert texts(page, "#said") == [f"ann: pays 200 to {SCRIPT}"]


def test_a_seats_view_of_a_table_without_that_seat_shows_no_hidden_card(page):
    view(page, "ruled", 9, eye="a stranger")
    expect(page.get_by_text("has no seat at this table")).to_be_visible()
    expect(page.locator(".card.back")).to_have_count(4)
    page.get_by_role("columnheader", name="Place").click()
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("move=10&eye=a"))


def test_stepping_past_another_cited_move_does_not_lose_ones_place(page, console):
    case = open_case_by_hand(console.workspace, ["ann", "bo"], "A hunch.", by=OPERATOR, now=now())
    for move in 37, 27, 9:
        file_report(
            console.workspace, "z", ["ann", "bo"], "other", "ruled", move, by=OPERATOR, now=now()
        )
    view(page, "ruled", 27, case=case)
    page.keyboard.press("[")
    page.locator("#move-9").click()
    expect(page.get_by_text("Cited move 3 of 3")).to_be_visible()
    page.keyboard.press("n")
    expect(page.get_by_text("Cited move 2 of 3")).to_be_visible()
