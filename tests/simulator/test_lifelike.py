"""Honest players with habits, moods and memories."""

from dataclasses import replace
from random import Random

import pytest

from fairplay.simulator.people.characters import Character, chance_of_first, draw_character
from fairplay.simulator.people.clock import DAY, MINUTE, WEEK
from fairplay.simulator.people.minds import Mind
from fairplay.simulator.people.styles import draw_style
from fairplay.simulator.play.dealer import Dealer
from fairplay.simulator.play.moods import Mood
from fairplay.simulator.play.policy import FOLD, PASS, SHOVE, honest_choice
from seotda import DECK, parse_cards
from tests.simulator.test_play import FACING_A_BET, RULES, regulars

STYLE = draw_style(Random(0), 0, "regular")
GOOD_HAND = replace(FACING_A_BET, chance=0.8)
LEVEL = (50, 50, 50)


def seated(mind, chips=LEVEL, round=1, *, for_places=True):
    mood = Mood(mind, 0, ("me", "one", "other"), RULES, Random(0))
    mood.begin_round(round, chips, range(3), for_places=for_places)
    return mood


def choice(mood, view=FACING_A_BET, rival=1):
    view = replace(view)
    mood.adjust_view(view, 0, [rival], rival)
    return mood.adjust_choice(honest_choice(STYLE, view), view, [rival])


def test_a_leader_throws_good_hands_away_only_once_the_lead_is_safe():
    def dies(chips, round, **house):
        return choice(seated(Mind(Character(locks=1)), chips, round, **house), GOOD_HAND)[FOLD]

    assert dies((60, 45, 45), 7) > 0.9
    assert dies((60, 45, 45), 2) < 0.1
    assert dies((45, 60, 45), 7) < 0.1
    assert dies((60, 45, 45), 7, for_places=False) < 0.1


@pytest.mark.parametrize(("way", "action"), [("dies", FOLD), ("shoves", SHOVE)])
def test_a_player_gives_up_when_far_behind(way, action):
    far, near = (
        choice(seated(Mind(Character(gives_up=way)), chips, 6), GOOD_HAND)[action]
        for chips in ((10, 90, 50), (40, 60, 50))
    )
    assert far > 0.5 > 0.1 > near


def test_absence_lasts_for_rounds():
    mood, away = seated(Mind(Character(wanders=0.02))), ""
    for _ in range(3000):
        mood.begin_round(1, LEVEL, range(3), for_places=True)
        away += "a" if mood.away else " "
        assert (choice(mood, GOOD_HAND)[FOLD] > 0.99) == mood.away
    assert 3 < away.count("a") / len(away.split()) < 5


def dies_after_a_big_loss(character, later):
    """The chance of dying to the one who took the pot, and to another, at a later table."""
    mind = Mind(character)
    mind.sit_down(STYLE, 0, Random(0))
    seated(mind).end_round((20, 80, 50))
    mind.sit_down(STYLE, later, Random(0))
    return [choice(seated(mind), rival=rival)[FOLD] for rival in (1, 2)]


def test_tilt_lasts_the_evening_and_is_against_everybody():
    calm = honest_choice(STYLE, FACING_A_BET)[FOLD]
    foe, other = dies_after_a_big_loss(Character(steams=0.3), 10 * MINUTE)
    assert foe == other < calm - 0.1
    assert dies_after_a_big_loss(Character(steams=0.3), DAY) == [calm, calm]


def test_a_grudge_is_against_one_rival_and_fades_over_weeks():
    foe, other = dies_after_a_big_loss(Character(resents=0.3), DAY)
    faded, _ = dies_after_a_big_loss(Character(resents=0.3), 30 * WEEK)
    assert foe < other - 0.3
    assert faded == pytest.approx(other, abs=0.01)


def test_a_reader_calls_down_a_rival_who_always_raises():
    mood = seated(Mind(Character(reads=1)))
    for _ in range(50):
        mood.see(1, "raise 5", facing_a_bet=False)
    assert choice(mood, rival=1)[FOLD] < choice(mood, rival=2)[FOLD] - 0.15


def test_a_player_spares_only_someone_dear():
    mood = seated(Mind(Character(), dear={"one": 0.5}))
    dear, other = (sum(choice(mood, GOOD_HAND, rival)[PASS + 1 :]) for rival in (1, 2))
    assert dear == pytest.approx(other / 2)


@pytest.mark.parametrize(
    ("character", "trait"),
    [
        (Character(learns=20), "sharpness"),
        (Character(drinks=1), "looseness"),
        (Character(tires=0.01), "lapse"),
    ],
)
def test_a_style_changes_from_table_to_table(character, trait):
    mind = Mind(character)
    first, *_, last = (mind.sit_down(STYLE, table * MINUTE, Random(0)) for table in range(10))
    assert getattr(last, trait) > 1.1 * getattr(first, trait)


def test_the_shown_card_may_follow_ones_own_hand():
    good, poor = parse_cards("9T 10Y"), parse_cards("3T 8Y")
    assert chance_of_first("boastful", *good) < 0.5 < chance_of_first("boastful", *poor)


def first_moves(rival):
    """Seat 0's first move, in many characters, against a rival who shows the later month."""
    dealt, players, moves = parse_cards(f"1G 2T {rival}"), regulars(2), []
    deck = [card for card in range(len(DECK)) if card not in dealt] + list(reversed(dealt))
    players[1].style = replace(players[1].style, shows_high=1)
    for rng in map(Random, range(200)):
        players[0].mind = Mind(draw_character(rng), foe=players[1].id, grudge=1)
        dealer = Dealer(players, RULES, 0.5, rng)
        dealer.start_moods(0)
        dealer.play_round(deck.copy())
        moves.append(dealer.rounds[0][4])
        for player in players:
            player.tilt = 0
    return moves


def test_no_habit_follows_a_hidden_card():
    assert first_moves("8G 3G") == first_moves("8G 2Y") != first_moves("10Y 2Y")
