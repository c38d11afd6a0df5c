import random
from contextlib import suppress
from dataclasses import fields, replace

import numpy as np
import pytest

import seotda
from fairplay.records.play import LoggedPlay, RuledPlay
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel, fit_call_model
from fairplay.replay.deals import ACTIONS, cards_of
from fairplay.replay.readings import read_options, read_play, read_transfers
from fairplay.replay.situations import Situations
from fairplay.replay.steps import round_at
from fairplay.replay.valuation import (
    EVERY_SEAT,
    FOLD,
    PRECISE_SCENARIOS,
    QUIT,
    standard_payments,
    value_actions,
)
from tests.engine.playing import any_event
from tests.replay import brute_force

ALWAYS_CALLS = CallModel(0, 0, 100, 0, 0, 0, 0)
NEVER_CALLS = CallModel(0, 0, -100, 0, 0, 0, 0)


def logged(events, stacks=(1000, 1000), variant="two-card", opening_bet=0):
    return LoggedPlay((seotda.LoggedRound(variant, stacks, events.split(", "), opening_bet),))


def last_decision(play):
    seats = len(play.rounds[0].stacks)
    return read_play(play, seats)[0].take(slice(-1, None))


def random_round(seed, variant, seats, streets=2):
    """Return a logged round of sensible random play, with short stacks and often an opening bet."""
    dice, table, events = random.Random(seed), seotda.LoggedTable(seats), []
    stacks = [dice.choice([2, 3, 9, 20, 60, 60]) for _ in range(seats)]
    logged_round = seotda.LoggedRound(variant, stacks, events, dice.choice([0, 2]))
    table.start_round(logged_round)
    deck = dice.sample(seotda.DECK, 20)

    def do(event):
        table.apply(event)
        events.append(event)

    for seat in range(seats):
        do(f"{seat} ante {min(3, stacks[seat])}")
    size = 2 if variant == "two-card" else 3
    for count in [size - 1, 1] if streets == 2 else [size]:
        for seat in table.live:
            cards = [deck.pop() for _ in range(count)]
            do(f"{seat} deal {' '.join(cards)}")
            if count > 1:
                do(f"{seat} show {cards[0]}")
        waiting = list(table.live)
        while waiting and len(table.live) > 1:
            seat, bet = waiting.pop(0), table.bet
            if table.chips[seat]:
                verb = dice.choices(
                    ["call", "die", f"raise {bet + dice.randint(1, 12)}"], [5, 1, 2]
                )
                try:
                    do(f"{seat} {verb[0]}")
                except seotda.IllegalMoveError:
                    do(f"{seat} call")
            if table.bet > bet:
                waiting = [each for each in table.live if each != seat]
    return LoggedPlay((logged_round,))


def brute_force_endings(play, seats, move, payment, known):
    steps = [step for step in round_at(play, seats, move).steps if step.move <= move]
    street = [step for step in steps[:-1] if step.after.street == steps[-1].before.street]
    bets = [step for step in street if step.verb in ("call", "raise")]
    street_bets = [sum(step.spent for step in bets if step.seat == seat) for seat in range(seats)]
    return brute_force.endings(
        *(steps[-1].before, steps[-1].seat, None if payment == FOLD else payment, known),
        street_bets=street_bets,
        bet=max(*street_bets, play.rounds[0].opening_bet),
        raised=any(step.verb == "raise" for step in bets),
        ante=3,
        calls=DEFAULT_CALL_MODEL,
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variant", "seats", "streets", "view", "seeds"),
    [
        ("two-card", 5, 1, "all", 12),
        ("three-card", 4, 1, "all", 6),
        ("three-card-pick", 3, 1, "all", 4),
        ("two-card", 2, 1, "actor", 6),
        ("two-card", 3, 1, "pair", 4),
        pytest.param("three-card", 2, 2, "all", 5, marks=pytest.mark.slow),
        pytest.param("three-card-pick", 2, 1, "actor", 6, marks=pytest.mark.slow),
    ],
)
def test_values_equal_those_of_playing_out_every_ending(variant, seats, streets, view, seeds):
    compared = 0
    for seed in range(seeds):
        play = random_round(seed, variant, seats, streets)
        situations, _ = read_play(play, seats)
        actor, partner = 1 << situations.seat, 1 << (situations.seat + 1) % seats
        known = {"all": actor | EVERY_SEAT, "actor": actor, "pair": actor | partner}[view]
        payments = standard_payments(situations, (0.5, 3))
        values = value_actions(situations, payments, known, scenarios=PRECISE_SCENARIOS)
        assert values.exact.all()
        for (row, action), payment in np.ndenumerate(payments):
            seen = [seat for seat in range(seats) if known[row] >> seat & 1]
            endings = brute_force_endings(play, seats, situations.move[row], payment, seen)
            expected = sum(chance * net for chance, net in endings)
            assert values.chips[row, action] == pytest.approx(expected, abs=1e-3)
            compared += 1
    assert compared >= 8


@pytest.mark.slow
def test_places_after_the_last_round_equal_those_of_playing_out_every_ending():
    # Seed 8 has a rematch in each of two pots. For places, one rematch is taken to decide both.
    for seed in set(range(12)) - {8}:
        play = random_round(seed, "two-card", 3, streets=1)
        situations, standings = read_play(play, 3)
        payments = standard_payments(situations, (1,))
        values = value_actions(situations, payments, EVERY_SEAT, standings=standings)
        for (row, action), payment in np.ndenumerate(payments):
            endings = list(brute_force_endings(play, 3, situations.move[row], payment, range(3)))
            places = sum(p * (2 + np.sign(net - net[:, None]).sum(1) / 2) for p, net in endings)
            first = sum(p * (net == net.max()) / sum(net == net.max()) for p, net in endings)
            assert values.places[row, action] == pytest.approx(places, abs=1e-4)
            assert values.first[row, action] == pytest.approx(first, abs=1e-4)


@pytest.fixture(scope="module")
def varied():
    """Decisions of every variant at tables of five, none of them raked."""
    plays = (random_round(seed, seotda.VARIANTS[seed % 3], 5) for seed in range(90))
    return Situations.joined([read_play(play, 5)[0] for play in plays])


@pytest.mark.slow
def test_values_sum_to_zero_without_a_rake_and_to_a_small_loss_with_one(varied):
    payments = standard_payments(varied)
    for known in (1 << varied.seat, EVERY_SEAT):
        assert value_actions(varied, payments, known).chips.sum(2) == pytest.approx(0, abs=1e-9)
    raked = value_actions(replace(varied, rake=varied.rake + 0.05), payments, EVERY_SEAT)
    everything = varied.pot + varied.stacks.sum(1)
    assert (-raked.chips.sum(2) >= 0.05 * varied.sunk.sum(1)[:, None] - 1e-9).all()
    assert (-raked.chips.sum(2) <= 0.05 * everything[:, None] + 1e-9).all()


def test_folding_a_sure_winner_always_costs_at_least_the_antes(varied):
    best = sum(1 << card for card in seotda.parse_cards("3G 8G"))
    folds = varied.take((varied.variant == 1) & (np.bitwise_count(varied.cards) != 1).all(1))
    folds = folds.take(~(folds.cards & best * folds.rivals).any(1))
    folds.cards[:] &= ~best
    folds.cards[np.arange(len(folds)), folds.seat] = best
    folds = replace(folds, action=np.full(len(folds), ACTIONS.index("die")))
    assert len(folds) > 10
    for calls in (DEFAULT_CALL_MODEL, ALWAYS_CALLS, NEVER_CALLS):
        assert (read_transfers(folds, calls).cost >= folds.sunk.sum(1)).all()


def test_a_value_depends_neither_on_its_batch_nor_on_what_is_not_known(varied):
    payments, known = standard_payments(varied), 1 << varied.seat
    together = value_actions(varied, payments, known).chips
    for row in range(0, len(varied), 53):
        one = slice(row, row + 1)
        alone = value_actions(varied.take(one), payments[one], known[one]).chips
        assert alone == pytest.approx(together[one])

    cards = varied.cards.copy()
    for row, seat in enumerate(varied.seat):
        fixed = int(varied.face_up[row] | cards[row, seat])
        free = list(cards_of(~fixed))
        for rival in set(range(5)) - {seat}:
            hidden = int(cards[row, rival] & ~fixed).bit_count()
            cards[row, rival] = cards[row, rival] & fixed | sum(
                1 << free.pop() for _ in range(hidden)
            )
    other = replace(varied, cards=cards, action=varied.action * 0, spent=varied.spent * 0)
    assert value_actions(other, standard_payments(other), known).chips == pytest.approx(together)


def test_narrow_integers_give_the_same_values(varied):
    def narrowed(column):
        is_whole = column.dtype.kind == "i"
        return column.astype(np.min_scalar_type(-1 - column.max())) if is_whole else column

    narrow = Situations(*(narrowed(getattr(varied, field.name)) for field in fields(varied)))
    found = [value_actions(s, standard_payments(s), 1 << varied.seat) for s in (varied, narrow)]
    assert found[0].chips == pytest.approx(found[1].chips)


def test_a_small_sample_is_close_to_a_large_one(varied):
    some = varied.take(slice(None, None, 12))
    payments, rows = standard_payments(some, ()), np.arange(len(some))
    small, large = (value_actions(some, payments, 1 << some.seat, scenarios=n) for n in (32, 2000))
    pots = some.pot + some.owes.sum(1)
    error = (small.chips - large.chips)[rows, 1, some.seat] / pots
    assert abs(error.mean()) < 0.02
    assert error.std() < 0.08


OPENED = "0 ante 50, 1 ante 50, 2 ante 50, 0 deal 3G 8G, 1 deal 5Y 7T, 2 deal 2T 6Y"


@pytest.mark.parametrize(("calls", "won"), [(ALWAYS_CALLS, 350), (NEVER_CALLS, 150)])
def test_rivals_who_owe_an_opening_bet_pay_it_or_fold(calls, won):
    for verb, cost in (("call", -won), ("die", won)):
        play = logged(f"{OPENED}, 0 {verb}", (1000,) * 3, opening_bet=100)
        assert read_transfers(last_decision(play), calls).cost[0] == cost


def test_the_rake_is_that_of_the_table_and_spares_a_bet_that_nobody_called():
    dealt = "0 ante 50, 1 ante 50, 0 deal 3G 8G, 1 deal 5Y 7T"
    situations, _ = read_play(logged(f"{dealt}, 0 bet 400, 1 die, rake 10, 0 win 490"), 2)
    bet = situations.take(slice(1)), np.array([[400]]), EVERY_SEAT
    assert value_actions(*bet, NEVER_CALLS).chips[0, 0] == pytest.approx([40, -50])
    assert value_actions(*bet, ALWAYS_CALLS).chips[0, 0] == pytest.approx([360, -450])


def test_once_all_have_picked_the_picked_cards_play():
    dealt = "0 ante 5, 1 ante 5, 0 deal 10Y 10T 2T, 1 deal 5Y 3T 1T, 0 pick 10Y 2T, 1 pick 5Y 3T"
    play = logged(f"{dealt}, 1 bet 20, 0 call", variant="three-card-pick")
    assert read_transfers(last_decision(play)).cost[0] == 20


def test_a_seat_that_quits_comes_last_under_the_rule_book():
    cards = ["0 deal 3G 8G", "1 deal 5Y 6Y", "2 deal 2T 7T", "0 show 3G", "1 show 5Y", "2 show 2T"]
    play = RuledPlay(seotda.Rules(50, 1, 5), ([*cards, "0 quit", "1 quit"],))
    situations, standings = read_play(play, 3)
    payments = np.array([[QUIT, FOLD]] * 2)
    places = value_actions(situations, payments, EVERY_SEAT, standings=standings).places
    assert places[0, :, 0] == pytest.approx([3, 2], abs=0.1)
    assert places[1, 0] == pytest.approx([3, 2, 1])


def test_the_options_of_a_last_round_show_who_hands_over_first_place():
    play = logged("0 ante 5, 1 ante 5, 0 deal 3G 8G, 1 deal 5Y 7T, 1 bet 20, 0 die", (100, 100))
    fold, call, *raises = read_options(play, 2, 6, every_card=True)
    assert (fold, call) == (("fold", 0, True, 0, 2), ("call", 20, False, 30, 1))
    assert [option.pays for option in raises] == [33, 58, 95]
    assert read_options(play, 2, 3, every_card=True) == []


def test_the_call_model_learns_how_a_site_answers_bets(varied):
    assert fit_call_model(varied.take(slice(0))) == DEFAULT_CALL_MODEL
    # These players fold one time in eight, whatever they hold.
    fitted = fit_call_model(Situations.joined([varied] * 5))
    assert abs(fitted.strength) < 1.5 < fitted.intercept


@pytest.mark.parametrize("seed", range(25))
def test_any_valid_log_has_finite_values_and_places_that_add_up(seed):
    dice, seats = random.Random(seed), 2 + seed % 9
    table, rounds = seotda.LoggedTable(seats), []
    for _ in range(4):
        stacks = [dice.choice([None, 0, 5, 60, 200, 200, 10**15]) for _ in range(seats)]
        variant = dice.choice(seotda.VARIANTS)
        rounds.append(seotda.LoggedRound(variant, stacks, [], dice.choice([0, 0, 2])))
        table.start_round(rounds[-1])
        for event in (any_event(dice, seats).replace("?", "1G") for _ in range(80)):
            with suppress(seotda.SeotdaError):
                table.apply(event)
                rounds[-1].events.append(event)
        table.end_round()
    situations, standings = read_play(LoggedPlay(tuple(rounds)), seats)
    payments = standard_payments(situations)
    with np.errstate(all="raise", under="ignore"):
        values = value_actions(situations, payments, 1 << situations.seat, standings=standings)
    assert np.isfinite(values.chips).all()
    assert values.places.sum(2) == pytest.approx(seats * (seats + 1) / 2)
