"""The tests on one player's moves, on made-up decisions whose honest chances are known."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit, logsumexp

from fairplay.detection.collusion import bet_signals, hidden_cards, overrides, quitting, shown_card
from fairplay.detection.collusion.schemes import CHEATING
from fairplay.detection.data.decisions import FOLD, PASS, QUIT, RAISE, SITUATIONS, Decisions
from fairplay.detection.null_model.baseline import Baseline, Baselines, Expected
from fairplay.detection.null_model.logits import LOGITS, answers_of
from fairplay.detection.null_model.quits import count_quits, fit_quit_hazard

TURNS = 10  # At each table.


def duels(seed, tables, folds=lambda seen: 0, shift=0.0):
    """Seat 0's play. ``folds`` gives the chance that a choice is overridden by folding."""
    random, count = np.random.default_rng(seed), tables * TURNS
    strength, facing = random.random(count), random.random(count) < 0.5
    ahead = (random.random(count) < strength).astype(float)
    logits = np.zeros((LOGITS, count))
    logits[:2] = np.where(facing, 2 - 6 * strength, -4), 4 * strength - 3
    table = np.arange(count) // TURNS
    seen = SimpleNamespace(ahead=ahead, facing=facing, strength=strength, table=table)
    died, raised, forced = random.random((3, count))
    choice = np.where(raised < expit(logits[1] + shift), RAISE, PASS)
    choice[(died < expit(logits[0] - shift)) | (forced < folds(seen))] = FOLD
    zeros, yes = np.zeros(count, int), np.ones(count, bool)
    decisions = Decisions(
        **dict.fromkeys(("seat", "size_class", "shown_class", "acted", "safety"), zeros),
        **dict.fromkeys(("leader", "runner_up", "depth", "pot_share"), zeros + 1),
        **{"last_digit": zeros - 1, "timed_out": ~yes},
        **dict.fromkeys(("move", "round"), np.arange(count)),
        **dict.fromkeys(("seated", "rivals"), zeros + 2),
        **{"table": table, "choice": choice, "strength": strength, "price": facing / 3},
        **{"raisers": 2 * facing, "bettor": 2 * facing - 1, "standing": zeros + 1.0},
        **{"can_raise": yes, "last_street": yes, "last_round": ~yes, "progress": zeros + 0.5},
        seems=np.stack([strength, strength], 1),
        ahead=np.stack([ahead, ahead], 1),
        holding=np.stack([strength, 0.7 - 0.4 * ahead], 1),
    )
    return Expected(
        decisions, zeros + 1, answers_of(choice, yes), logits, logits, np.zeros((0, count))
    )


def side(together, elsewhere):
    tables, others = (len(play.decisions) // TURNS for play in (together, elsewhere))
    before = np.linspace(0, tables, others).astype(int)
    return Baseline(
        together,
        tables,
        elsewhere,
        before,
        np.full((LOGITS, len(SITUATIONS)), 0.03),
        None,
        None,
        None,
    )


def evidence_of(test, one_side):
    return test.evidence(Baselines.of(one_side))[0]


def by_overrides(together, elsewhere):
    weights = np.array([scheme.weight for scheme in CHEATING])
    weights = weights / weights.sum()
    return logsumexp(evidence_of(overrides, side(together, elsewhere)), b=weights)


def by_cards(together):
    return evidence_of(hidden_cards, side(together, duels(0, 0))).max()


def test_honest_play_has_a_mean_bayes_factor_of_at_most_one():
    assert np.mean([np.exp(by_overrides(duels(s, 20), duels(999 + s, 40))) for s in range(60)]) < 1


@pytest.mark.parametrize("shift", [-0.5, 0.5])
def test_a_small_misfit_does_not_add_up_over_a_long_history(shift):
    together = duels(1, 3000, shift=shift)
    assert by_overrides(together, duels(2, 400)) < 2
    assert by_cards(together) < 2


@pytest.mark.parametrize("elsewhere", [0, 60])
def test_more_cheating_never_lowers_the_evidence(elsewhere):
    def evidence(tables, rate):
        return by_overrides(duels(3, tables, lambda seen: rate), duels(4, elsewhere))

    longer = [evidence(tables, 1.0) for tables in (10, 30, 200, 800)]
    oftener = [evidence(100, rate) for rate in (0.2, 0.6, 0.9, 1.0)]
    assert longer[0] > 6
    assert min(*np.diff(longer), *np.diff(oftener)) > -0.5


def test_what_a_player_does_to_everyone_accuses_no_partner():
    def folds(seen):
        return 0.7 * seen.facing

    assert by_overrides(duels(5, 40, folds), duels(6, 60)) > 8
    assert by_overrides(duels(5, 40, folds), duels(6, 60, folds)) < 1


def test_a_habit_that_began_midway_accuses_no_partner():
    def from_table(first):
        return lambda seen: 0.7 * seen.facing * (seen.table >= first)

    assert by_overrides(duels(7, 60, from_table(30)), duels(8, 80)) > 6
    assert by_overrides(duels(7, 60, from_table(30)), duels(8, 80, from_table(40))) < 3


def test_only_play_that_follows_hidden_cards_is_evidence_of_them():
    assert by_cards(duels(9, 80, lambda seen: 0.4 * seen.ahead)) > 8
    assert by_cards(duels(9, 80, lambda seen: 0.4 * seen.strength)) < 1


def test_reading_a_rival_well_at_tables_of_two_is_no_cheating():
    assert by_cards(duels(9, 400, lambda seen: 0.3 * seen.facing * (1 - seen.ahead))) < 1


def test_digits_that_follow_the_hand_through_the_size_are_no_signal():
    def pressing_buttons(seed, digits):
        """Half a pot is 15 chips at a table of three and 20 at one of four. A pot is 30 or 40."""
        play, random = duels(seed, 60), np.random.default_rng(seed + 100)
        d = play.decisions
        whole_pot = random.random(len(d)) < np.where(d.strength > 0.6, 0.8, 0.2)
        sizes = {"last_digit": np.where(whole_pot, *digits), "size_class": 5 + 5 * whole_pot}
        return replace(play, decisions=replace(d, seated=d.seated + 1, **sizes))

    both = side(pressing_buttons(1, (0, 5)), pressing_buttons(2, (0, 0)))
    assert evidence_of(bet_signals, both)[0] < 1


def test_a_shown_card_is_a_signal_only_where_it_tells_the_hand_to_one_partner():
    def showing(seed, tells, outsiders=1):
        play, random = duels(seed, 10), np.random.default_rng(seed)
        third = random.integers(3, size=len(play.decisions))
        lower = third == 2 if tells else random.random(len(third)) < 0.5
        shown, seated = 1 + 2 * third + lower, play.decisions.seated + outsiders
        return replace(play, decisions=replace(play.decisions, shown_class=shown, seated=seated))

    def evidence(here, there):
        return evidence_of(shown_card, side(showing(1, here), showing(2, there)))[0]

    assert evidence(True, False) > 10
    assert evidence_of(shown_card, side(showing(1, True, outsiders=0), showing(2, False)))[0] == 0
    assert max(evidence(True, True), evidence(False, False)) < 0
    assert evidence(False, True) < 1  # Showing at random to one rival tells it nothing.


@pytest.mark.parametrize("column", ["last_digit", "size_class"])
def test_raises_are_a_signal_only_where_they_tell_the_hand_to_one_partner(column):
    def raising(seed, tells):
        play, random = duels(seed, 12), np.random.default_rng(seed + 100)
        d, count = play.decisions, len(play.decisions)
        code = {name: random.integers(1, 10, count) for name in ("last_digit", "size_class")}
        if tells:
            code[column] = np.where(d.strength > 0.6, 9, 2)
        return replace(play, decisions=replace(d, seated=d.seated + 1, **code))

    def evidence(here, there):
        return evidence_of(bet_signals, side(raising(1, here), raising(2, there)))[0]

    assert evidence(True, False) > 6
    assert max(evidence(True, True), evidence(False, False), evidence(False, True)) < 1


def test_walking_out_on_everybody_accuses_no_partner():
    def quits(seed, tables, turn):
        """It leaves each table at that turn, if there is one."""
        play = duels(seed, tables)
        turns = np.arange(tables * TURNS) % TURNS
        choice = np.where(turns == turn, QUIT, play.decisions.choice)
        decisions = replace(play.decisions, choice=choice, progress=(turns + 1) / TURNS)
        return replace(play, decisions=decisions)

    def evidence(elsewhere):
        null = SimpleNamespace(quits=fit_quit_hazard(np.array([count_quits(steady)] * 50)))
        return evidence_of(quitting, replace(side(quits(1, 20, 9), elsewhere), null=null))[0]

    steady = quits(2, 60, None).decisions
    assert evidence(quits(3, 60, None)) > 15
    assert evidence(quits(3, 60, 9)) < 1
