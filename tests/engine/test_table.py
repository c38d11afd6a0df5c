import copy
import pickle
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seotda import (
    DECK,
    IllegalMoveError,
    NotationError,
    Rules,
    SeotdaError,
    Table,
    Trace,
    parse_event,
    replay,
)
from tests.engine.playing import state, steps, tables

OPENING = ["0 deal 2Y 6T", "1 deal 9Y 9T", "0 show 2Y", "1 show 9T"]
ONE_ROUND = Rules(chips=50, ante=1, rounds=1)


@given(tables, st.integers(0, 10**6))
def test_any_legal_play_keeps_the_chips_and_replays_to_the_same_end(terms, seed):
    table, rounds = Table(*terms), {}
    total = table.seats * table.rules.chips
    for event in steps(table, random.Random(seed)):
        assert sum(table.chips) + table.pot == total
        assert min(table.chips) >= 0
        rounds.setdefault(table.round, []).append(event)
    trace = Trace()
    again = replay(*terms, rounds.values(), trace)
    assert sum(table.chips) == total
    assert (again.chips, again.places()) == (table.chips, table.places())
    assert all(place == 1 + sum(p < place for p in table.places()) for place in table.places())
    bets = [e for events in rounds.values() for e in events if e.split()[1] not in ("deal", "show")]
    assert len(trace.decisions) == len(bets) * len(Trace.DECISION_COLUMNS)


@pytest.mark.slow
@given(tables, st.integers(0, 10**6))
def test_only_the_listed_actions_are_accepted_and_a_refusal_changes_nothing(terms, seed):
    table, chance = Table(*terms), random.Random(seed)
    for _ in steps(table, chance):
        legal, seat, amount = table.legal_actions(), chance.randrange(7), chance.randrange(32)
        seat = chance.choice([seat, *table.waiting[:1]])
        verb = chance.choice(["die", "check", "call", "raise", "quit"])
        event = f"{seat} raise {amount}" if verb == "raise" else f"{seat} {verb}"
        allowed = legal and seat == legal.seat and verb in legal.verbs
        if allowed and (verb != "raise" or amount in legal.raise_to):
            copy.deepcopy(table).apply(event)
            continue
        before = state(table)
        with pytest.raises(IllegalMoveError) as refusal:
            table.apply(event)
        assert refusal.value.move == table.move + 1
        assert state(table) == before


@pytest.mark.slow
@given(st.text() | st.from_regex(r"[0-9]{1,3} ?(deal|show|raise|call)( [0-9]{1,2}[GYT]?){0,3}"))
def test_any_text_is_an_event_or_a_notation_error(text):
    try:
        event = parse_event(text)
    except NotationError:
        return
    words = [str(event.amount)] if event.verb == "raise" else [DECK[card] for card in event.cards]
    assert " ".join([str(event.seat), event.verb, *words]) == text


@pytest.mark.parametrize(
    "event",
    [
        "0 Check",
        "0  check",
        "00 check",
        "0 check\n",
        "0 raise 03",
        "0 raise +3",
        "0 raise ³",
        5,
        [],
    ],
)
def test_events_are_read_strictly(event):
    with pytest.raises(NotationError) as refusal:
        replay(2, ONE_ROUND, [[*OPENING, event]])
    assert refusal.value.move == 5


@pytest.mark.parametrize(
    ("rounds", "move", "says"),
    [
        ([[*OPENING, "1 check"]], 5, "expected seat 0 to die, check, raise 1 to 49 or quit"),
        ([[*OPENING, "0 call"]], 5, "may not call as a street's first action"),
        ([[*OPENING, "0 check", "1 check"]], 6, "expected seat 1 to die, call,"),
        ([[*OPENING, "0 raise 50"]], 5, "may not raise to 50"),
        ([[*OPENING, "0 raise 49", "1 raise 50"]], 6, "expected seat 1 to die, call or quit"),
        ([["0 deal 2Y 6T", "1 deal 2Y 9T"]], 2, "2Y is dealt a second time"),
        ([[*OPENING[:2], "0 show 9Y"]], 3, "does not hold it"),
        ([OPENING], 5, "round 1 ends too soon"),
        ([], 1, "expected round 1 to start"),
        ([[*OPENING, "0 die"], []], 6, "the table is over"),
        ([[*OPENING, "0 die", "1 die"]], 6, "the table is over"),
    ],
)
def test_an_illegal_event_names_its_move_and_what_was_expected(rounds, move, says):
    trace = Trace()
    with pytest.raises(IllegalMoveError, match=says) as refusal:
        replay(2, ONE_ROUND, rounds, trace)
    assert refusal.value.move == move
    assert pickle.loads(pickle.dumps(refusal.value)).move == move
    assert trace.decisions == trace.hands == []


def test_a_short_seat_wins_the_main_pot_and_the_side_pot_has_its_own_rematch():
    first = ["0 deal 2Y 6T", "1 deal 9Y 9T", "2 deal 5Y 3T", "0 show 2Y", "1 show 9T", "2 show 5Y"]
    first += ["0 raise 5", "1 raise 6", "2 die", "0 die"]
    second = [
        "0 deal 10Y 10T",
        "1 deal 1T 2Y",
        "2 deal 1G 2T",
        "0 show 10Y",
        "1 show 1T",
        "2 show 2T",
    ]
    second += ["1 raise 8", "2 call", "0 call", "0 deal 5Y", "1 deal 6T", "2 deal 7T"]
    second += ["2 deal 8G 8Y", "1 deal 10Y 3T"]
    table = replay(3, Rules(chips=10, ante=1, rounds=2), [first, second])
    assert table.awards == [(12, 0), (10, 2)]
    assert (table.chips, table.lead) == ([12, 8, 10], 0)


def test_a_seat_that_quits_places_last_however_many_chips_it_has():
    first = ["0 deal 2Y 6T", "1 deal 9Y 9T", "2 deal 5Y 3T", "0 show 2Y", "1 show 9T", "2 show 5Y"]
    first += ["0 quit", "1 raise 9", "2 call", "1 deal 7T", "2 deal 10Y"]
    table = replay(3, Rules(chips=10, ante=1, rounds=5), [first])
    assert (table.chips, table.places()) == ([9, 21, 0], [3, 1, 2])


@pytest.mark.parametrize("chips", [0, 10**9 + 1, 1.0, True, "5", None])
def test_rules_are_whole_numbers_in_range(chips):
    with pytest.raises(SeotdaError, match=r"rules\.chips"):
        Rules(chips, 1, 1)
