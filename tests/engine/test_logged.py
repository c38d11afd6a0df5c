import random
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seotda import (
    VARIANTS,
    LoggedRound,
    LoggedTable,
    SeotdaError,
    Table,
    Trace,
    parse_logged_event,
    replay_logged,
)
from tests.engine.playing import any_event, state, steps, tables

ANTES = ["0 ante 10", "1 ante 10"]
DEALT = [*ANTES, "0 deal 9T 9Y", "1 deal 5Y 7T"]


def replayed(events, stacks=(100, 100), variant="two-card", **terms):
    return replay_logged(len(stacks), [LoggedRound(variant, stacks, events, **terms)])


def rewritten(table, chance, *, name_winners):
    """Play a table under the rule book, and give its rounds as a site would log them."""
    rounds, due, awards = [], 0, []
    for event in steps(table, chance):
        if table.round > len(rounds):
            antes = {seat: table.paid[seat] for seat in table.live}
            stacks = [n + antes[at] if at in antes else None for at, n in enumerate(table.chips)]
            events = [f"{seat} ante {chips}" for seat, chips in antes.items()]
            rounds.append(LoggedRound("three-card", stacks, events))
            awards.append(table.awards)
        if table.phase == "rematch" and not due:
            rounds[-1].events.append("rematch")
            due = len(table.waiting)
        due -= table.phase == "rematch"
        rounds[-1].events.append(event)
    for logged, won in zip(rounds, awards, strict=True):
        # Without a `win`, the last rematch would take every pot.
        if name_winners or "rematch" in logged.events:
            logged.events.extend(f"{winner} win {chips}" for chips, winner in won)
    return rounds


def rows_of(flat, columns):
    rows = (flat[at : at + len(columns)] for at in range(0, len(flat), len(columns)))
    return [dict(zip(columns, row, strict=True)) for row in rows]


@pytest.mark.slow
@settings(max_examples=400)
@given(tables, st.integers(0, 10**6), st.booleans())
def test_a_table_under_the_rule_book_gives_the_same_chips_and_rows_when_logged(
    terms, seed, name_winners
):
    ruled, logged = Trace(), Trace()
    table = Table(*terms, ruled)
    rounds = rewritten(table, random.Random(seed), name_winners=name_winners)
    again = replay_logged(table.seats, rounds, logged)
    assert again.chips == table.chips
    assert again.net == [chips - table.rules.chips for chips in table.chips]
    assert again.discrepancies == []
    assert logged.hands == ruled.hands

    # A log has more events, so its moves have other numbers. They must name the same events.
    events = [None, *(event for each in rounds for event in each.events)]
    in_both = [
        n for n, e in enumerate(events) if not e or not {"ante", "win", "rematch"} & {*e.split()}
    ]
    rows = rows_of(ruled.decisions, Trace.DECISION_COLUMNS)
    assert rows_of(logged.decisions, Trace.DECISION_COLUMNS) == [
        row | {"move": in_both[row["move"]]} for row in rows
    ]


@pytest.mark.slow
@given(st.integers(2, 10), st.sampled_from(VARIANTS), st.integers(0, 10**6))
def test_no_events_make_or_lose_a_chip_and_a_refused_one_changes_nothing(seats, variant, seed):
    chance, table, raked = random.Random(seed), LoggedTable(seats), 0
    for _ in range(3):
        stacks = [chance.choice([None, 0, 5, 60, 200]) for _ in range(seats)]
        table.start_round(LoggedRound(variant, stacks, [], chance.choice([0, 0, 2])))
        for event in (any_event(chance, seats) for _ in range(chance.randrange(40))):
            before = state(table)
            with suppress(SeotdaError):
                table.apply(event)
                raked += int(event[5:]) if event.startswith("rake") else 0
                assert min(*table.chips, table.pot) >= 0
                continue
            assert state(table) == before
        table.end_round()
    assert sum(table.net) + raked + table.unpaid == 0


@pytest.mark.slow
@given(st.text() | st.from_regex(r"[0-9]{0,2} ?(deal|pay|콜|rake)( [0-9?]{1,2}[GYT]?){0,3}( @\d)?"))
def test_any_text_is_an_event_or_is_refused(text):
    with suppress(SeotdaError):
        assert parse_logged_event(text).verb


@pytest.mark.parametrize(
    ("events", "says"),
    [
        (["0 fold"], "unknown verb 'fold'"),
        (["0 bet"], "bet takes a whole number"),
        (["0 bet -5"], "bet takes a whole number"),
        (["0 rake 5"], "rake takes no seat"),
        ([7], "is not an event"),
        (["0 deal 9T", "1 deal 9T"], "9T is dealt a second time"),
        (["0 deal 9T 9Y", "0 deal 1G"], "is dealt 3 cards, but the variant is two-card"),
        ([*DEALT, "0 show 5Y"], "seat 0 shows 5Y but does not hold it"),
        ([*DEALT, "0 pick 9T 1G"], "seat 0 picks 1G but does not hold it"),
        (["2 ante 10"], "seat 2 has no stack in round 1"),
        (["0 pay 2 10"], "seat 2 has no stack in round 1"),
        (["12 check"], "seat 12 has no stack"),
        ([*DEALT, "0 die", "0 call"], "seat 0 bets, but is not in the round"),
        ([*DEALT, "0 bet 91"], "seat 0 pays 91, but has only 90"),
        ([*DEALT, "0 bet 20", "1 raise 20"], "does not top the bet of 20"),
        ([*DEALT, "0 win 15", "rake 6"], "the rake takes 6 from a pot of 5"),
        ([*DEALT, "0 win 21"], "seat 0 takes 21 from a pot of 20"),
    ],
)
def test_what_no_house_allows_is_refused_at_its_move(events, says):
    with pytest.raises(SeotdaError, match=says) as refusal:
        replayed(events, (100, 100, None))
    assert refusal.value.move == len(events)


@pytest.mark.parametrize(
    ("events", "terms", "net"),
    [
        ([*DEALT, "1 bet 5", "0 call", "0 win 28", "rake 2"], {}, [13, -15]),
        ([*DEALT, "1 die", "0 win 20", "1 pay 0 30"], {}, [40, -40]),
        ([*DEALT, "0 삥 10", "1 따당 20", "0 올인 10 @2.5"], {}, [30, -30]),
        ([*DEALT, "0 call", "1 콜"], {"opening_bet": 7}, [17, -17]),
        ([*DEALT, "0 timeout"], {}, [-10, 10]),
        (["0 deal 9T 9Y", "1 deal 5Y 7T", "1 bet 4", "0 call 4"], {}, [4, -4]),
        (["0 ante 10", "1 ante 9", "0 deal 2Y 3T", "1 deal 2T 3G"], {}, [0, 0]),
        (
            [*ANTES, "0 deal 1G 2Y 5T", "1 deal 9Y 9T 3T", "1 pick 9Y 3T"],
            {"variant": "three-card-pick"},
            [10, -10],
        ),
        ([*ANTES, "0 deal 1T 2T 3T", "1 deal 9Y 9T 5T"], {"variant": "three-card"}, [10, -10]),
        ([*ANTES, "0 deal 1T 2T 3T", "1 deal 9Y 9T 5T"], {"variant": "three-card-pick"}, [-10, 10]),
        ([*ANTES, "0 deal A B C D E", "1 deal A", "1 win 20"], {"variant": "other"}, [-10, 10]),
    ],
)
def test_the_chips_follow_the_log_or_else_our_showdown(events, terms, net):
    table = replayed(events, **terms)
    assert (table.net, table.discrepancies) == (net, [])


def test_a_short_seat_wins_the_main_pot_and_a_tie_splits_the_side_pot():
    deals = ["0 deal 9T 9Y", "1 deal 2Y 3T", "2 deal 2T 3G"]
    table = replayed([*deals, "1 bet 50", "2 call", "0 call"], (10, 100, 100))
    assert table.net == [20, -10, -10]


def test_a_seat_may_pay_to_join_a_rematch_that_is_bet_on():
    first = ["2 ante 10", *ANTES, "0 deal 4T 9T", "1 deal 1G 2Y", "2 deal 5Y 7T", "2 die"]
    second = ["rematch", "2 rejoin 15", "0 deal 1G 5Y", "1 deal 2Y 3T", "2 deal 9T 9Y"]
    table = replayed([*first, *second, "2 bet 20", "1 call", "0 die"], (100, 100, 100))
    assert (table.net, table.discrepancies) == ([-10, -30, 40], [])


def test_chips_that_are_bought_are_not_won():
    lost = LoggedRound("two-card", [100, 10, 7], DEALT)
    table = replay_logged(3, [lost, LoggedRound("two-card", [110, 500, None], DEALT)])
    assert (table.chips, table.net, table.places()) == ([120, 490, 7], [20, -20, 0], [1, 3, 2])


@pytest.mark.parametrize(
    ("events", "found"),
    [
        ([*DEALT, "0 win 17"], ("unpaid", 3, "", "")),
        ([*ANTES, "0 deal ? ?", "1 deal 5Y 7T"], ("undecided", 20, "", "")),
        ([*DEALT, "0 die", "1 quit"], ("unpaid", 20, "", "")),
        ([*DEALT, "0 die", "0 win 20"], ("dead_seat", 20, "", "")),
        ([*DEALT, "1 win 20"], ("showdown", 20, "ttaeng", "kkeut")),
        ([*ANTES, "0 deal 4T 9T", "1 deal 1G 2Y", "1 win 20"], ("showdown", 20, "4+9", "ali")),
    ],
)
def test_a_payout_that_we_would_not_make_is_a_discrepancy(events, found):
    assert replayed(events).discrepancies == [(1, len(events), *found)]


def test_a_round_with_an_unknown_card_is_followed_but_not_judged():
    table = replayed([*ANTES, "0 deal ? ?", "1 deal 5Y 7T", "0 show 9T", "0 win 20"])
    assert (table.net, table.unjudged, table.discrepancies) == ([10, -10], 1, [])


def test_a_seat_that_quit_and_is_dealt_in_again_is_back():
    table = replayed([*DEALT, "1 quit", "rematch", "0 deal 9T 9Y", "1 deal 5Y 7T"])
    assert table.presence(1) == "live"
