"""The unseen families. Whoever works on detection should not read on.

The tests' names give nothing away, and `--tb=no` keeps a failure from showing their code.
"""

from collections import Counter
from dataclasses import replace
from functools import cache
from random import Random
from statistics import mean
from types import SimpleNamespace

import pytest

from fairplay.simulator.families import DEFAULT_FAMILIES, UNSEEN_FAMILIES
from fairplay.simulator.plan import PRESETS, SitePlan
from fairplay.simulator.play import unseen
from fairplay.simulator.play.dealer import Dealer
from fairplay.simulator.play.plots import Plot
from fairplay.simulator.play.tactics import AHEAD, STRONG
from fairplay.simulator.world import World
from tests.simulator.test_play import DONOR, GAINER, PAIR, RULES, regulars


class WatchedPlot(Plot):
    """Notes each decision that is made with the partner in the pot."""

    def __init__(self, pair, tactic):
        super().__init__("test", "kingmaking", pair, pair[0], tactic, rate=0.9)
        self.decisions = []

    def decide(self, turn, moves, rng):
        move = super().decide(turn, moves, rng)
        if turn.partners:
            self.decisions.append(describe(turn, move))
        return move


def describe(turn, move):
    table, partner = turn.table, turn.partners[0]
    return SimpleNamespace(
        verb=next(verb for verb in ("raise", "die", "quit", "") if verb in move),
        seat=turn.seat,
        round=table.round,
        owed=turn.view.owed,
        raises=turn.view.raises,
        chance=turn.view.chance,
        alone=not turn.outsiders,
        opening=bool(turn.outsiders) and not table.street,
        faces_partner=turn.view.owed and turn.bettor == partner,
        faces_outsider=turn.view.owed and turn.bettor in turn.outsiders,
        ahead=turn.chance_against(partner) >= AHEAD,
        weak_gainer=turn.chance_against_outsiders(GAINER) < AHEAD,
        most_chips=max(map(turn.holding, PAIR)),
    )


def honest(turn):
    return None


@cache
def play(tactic):
    rng, players = Random(3), regulars(4)
    pair = [players[seat] for seat in PAIR]
    plot = WatchedPlot(pair, tactic)
    for number in range(200):
        dealer = Dealer(players, RULES, 0.5, rng)
        dealer.assign_plot(plot, pair, plot.begin_table(str(number), pair))
        dealer.play()
    return plot.decisions


def excess(tactic, verb, where):
    """How much commoner the verb is than in honest play."""
    cheating, usual = (mean(d.verb == verb for d in play(t) if where(d)) for t in (tactic, honest))
    return cheating - usual


@pytest.mark.slow
def test_avocet():
    assert excess(unseen.avocet, "die", lambda d: d.faces_outsider and d.ahead) < -0.15
    assert excess(unseen.avocet, "die", lambda d: d.faces_outsider and not d.ahead) > 0.15


@pytest.mark.slow
def test_dunlin():
    def covering(d):
        return d.seat == DONOR and d.weak_gainer and not d.raises

    def left_with_gainer(d):
        return d.seat == DONOR and d.alone and d.raises and not d.owed

    assert excess(unseen.dunlin, "raise", covering) > 0.15
    assert excess(unseen.dunlin, "die", left_with_gainer) > 0.15


@pytest.mark.slow
def test_linnet():
    def on_shift(d):
        return (d.seat == GAINER) == bool(d.round % 2)

    def resting(d):
        return d.opening and not on_shift(d) and d.owed and d.chance <= STRONG

    assert (
        excess(unseen.linnet, "raise", lambda d: d.opening and on_shift(d) and not d.raises) > 0.15
    )
    assert excess(unseen.linnet, "die", resting) > 0.15


@pytest.mark.slow
def test_pipit():
    def raised_back(d):
        return d.seat == DONOR and d.faces_partner and d.raises > 1

    assert excess(unseen.pipit, "raise", lambda d: d.seat == DONOR and not d.raises) > 0.15
    assert excess(unseen.pipit, "raise", lambda d: d.seat == GAINER and d.faces_partner) > 0.15
    assert excess(unseen.pipit, "die", raised_back) > 0.15


@pytest.mark.slow
def test_siskin():
    def pooling(d):
        return d.alone and 2 * d.round <= RULES.rounds and d.most_chips <= 1.5 * RULES.chips

    assert excess(unseen.siskin, "raise", lambda d: pooling(d) and not d.owed) > 0.15
    assert excess(unseen.siskin, "die", lambda d: pooling(d) and d.faces_partner) < -0.15
    assert excess(unseen.siskin, "raise", lambda d: 2 * d.round > RULES.rounds) < 0.1


@pytest.mark.slow
def test_wren():
    def speaking(d):
        return d.seat == DONOR and d.opening and not d.raises

    def warned(d):
        return d.seat == GAINER and d.opening and d.faces_partner and d.raises == 1

    assert excess(unseen.wren, "raise", lambda d: speaking(d) and 0.34 < d.chance < 0.5) > 0.15
    assert excess(unseen.wren, "die", lambda d: warned(d) and d.chance < STRONG) > 0.15


@pytest.mark.slow
def test_the_preset_is_a_site_with_its_groups_shared_evenly():
    plan = PRESETS["unseen"]
    assert replace(plan, families=SitePlan().families) == PRESETS["site"]
    groups = Counter(plot.family for plot in World(plan).plots)
    assert groups.keys() == {*list(DEFAULT_FAMILIES)[:12], *UNSEEN_FAMILIES}
    assert set(groups.values()) == {3, 4}


def test_no_other_preset_has_an_unseen_family():
    for plan in (SitePlan(), *(plan for name, plan in PRESETS.items() if name != "unseen")):
        assert UNSEEN_FAMILIES.keys().isdisjoint(plan.families)
