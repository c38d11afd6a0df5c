"""Properties of the tests on moves, checked by planting cheating into a simulated club's pairs."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fairplay.analysis.selfcheck.alterations import IN_DUELS, Altered, Plant
from fairplay.analysis.selfcheck.trials import altered
from fairplay.detection.collusion import side_tests
from fairplay.detection.collusion.sides import Request, Sides
from fairplay.detection.data.decisions import PASS, QUIT
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.null_model.baseline import Side, baselines_of
from fairplay.detection.null_model.logits import FOLDS, RAISES, choice_chances
from fairplay.pipeline.scan.detection import with_runner
from fairplay.store.frames import read_site
from tests.detection.sites import opened

pytestmark = pytest.mark.slow

# Honest moves are luck to a Bayes factor, so adding tables that hold some can cost a little.
SLACK = 1.0


@pytest.fixture(scope="module")
def honest(club):
    """The fitted club, and a function that gives honest players' sides with many tables."""
    with opened(club.folder) as workspace:
        site = SiteArrays(*read_site(workspace.db), pd.Series(dtype=float))
        runner = with_runner(workspace, site, lambda runner, load: runner)
    cheats = [site.player_of[name] for group in club.truth["cheats"] for name in group["accounts"]]
    meetings = Meetings(site, site.with_moves)
    is_honest = ~np.isin(meetings.a, cheats) & ~np.isin(meetings.b, cheats)
    sides = Sides(runner, meetings)

    def longest(in_duels: bool, count: int = 2) -> list[Side]:
        tables = meetings.duels if in_duels else meetings.met - meetings.duels
        found = []
        for pair in np.argsort(-tables * is_honest, kind="stable")[:count].tolist():
            shared = meetings.tables_of(pair)
            others = shared[(site.size[shared] == 2) != in_duels]
            found.append(sides.of(Request(int(meetings.a[pair]), (pair,), others)))
        return found

    return runner.fitted, longest


def first_tables(side, count):
    before = np.minimum(side.shared_before, count)
    return Side(side.together[:count], side.partner_seats[:count], side.elsewhere, before)


def alone(side):
    return replace(side, elsewhere=side.elsewhere[:0], shared_before=side.shared_before[:0])


def changed(fitted, side, alter, random):
    model, [side], _ = altered(fitted, [(side, alter, random)])
    return model, side


def nats(fitted, side):
    return side_tests.test_side(fitted, side).overall()


def evidence(fitted, side, family, strength):
    return nats(*changed(fitted, side, Plant(family, strength), np.random.default_rng(0)))


def never_falls(scores):
    """Below zero there is no evidence to lose."""
    scores = np.maximum(scores, 0)
    return bool((scores >= np.maximum.accumulate(scores) - SLACK).all())


FAMILIES = ["throwing", "timeouts", "dumping", "pot_building", "card_sharing", "bet_signalling"]


@pytest.mark.parametrize("family", FAMILIES)
def test_bending_more_moves_never_lowers_the_evidence(honest, family):
    fitted, longest = honest
    for side in longest(family in IN_DUELS):
        scores = [evidence(fitted, side, family, share) for share in (0, 0.25, 0.5, 0.75, 1)]
        assert never_falls(scores), scores
        assert scores[0] < 2, scores


@pytest.mark.parametrize("family", FAMILIES)
def test_bending_every_move_is_strong_evidence(honest, family):
    fitted, longest = honest
    for side in longest(family in IN_DUELS):
        assert evidence(fitted, side, family, 1) > 6


@pytest.mark.parametrize("family", FAMILIES)
def test_cheating_at_more_tables_never_lowers_the_evidence(honest, family):
    fitted, longest = honest
    for side in longest(family in IN_DUELS):
        counts = np.geomspace(2, len(side.together), 5).round().astype(int)
        scores = [evidence(fitted, first_tables(side, count), family, 0.9) for count in counts]
        assert never_falls(scores), scores


@pytest.mark.parametrize("family", ["throwing", "dumping", "timeouts"])
def test_having_no_other_history_is_no_defence(honest, family):
    fitted, longest = honest
    for side in longest(family in IN_DUELS):
        dedicated = alone(first_tables(side, 12))
        assert evidence(fitted, dedicated, family, 0.8) > 5
        assert evidence(fitted, dedicated, family, 0) < 2


def test_building_pots_and_folding_against_everybody_accuses_no_partner(honest):
    fitted, longest = honest
    plant, random = Plant("pot_building", 0.7), np.random.default_rng(0)

    def against_anyone(own, random):
        rivals = own.rows["rivals"]
        return plant(own._replace(partner=np.bitwise_count((rivals & -rivals) - 1)), random)

    for side in longest(in_duels=False):
        assert nats(*changed(fitted, side, plant, random)) > 10
        model, here = changed(fitted, side, against_anyone, random)
        swapped = Side(here.elsewhere, 0 * here.shared_before, here.together, here.shared_before)
        model, there = changed(model, swapped, against_anyone, random)
        assert nats(model, replace(side, together=there.elsewhere, elsewhere=there.together)) < 2


@pytest.mark.parametrize("least_strength", [0, 0.6])
def test_a_parent_who_does_not_raise_against_its_child_is_no_lead(honest, least_strength):
    fitted, longest = honest

    def lenient(own, random):
        rows = own.rows.copy()
        raised = (rows["choice"] > PASS) & (rows["choice"] < QUIT)
        rows["choice"][raised & (rows["strength"] > least_strength)] = PASS
        return Altered(rows, np.ones(len(rows), bool), 0)

    for side in longest(in_duels=True, count=4):
        assert nats(*changed(fitted, side, lenient, np.random.default_rng(0))) < 1


def test_being_bold_at_first_and_careful_at_the_end_is_a_style_even_with_no_other_history(honest):
    fitted, longest = honest

    def restyled(own, random):
        rows = own.rows.copy()
        logits, shift = rows["logits"].T.astype(float), 1.25 * (2 * rows["last_street"] - 1)
        logits[FOLDS] += shift * (rows["bettor"] >= 0)
        logits[RAISES] -= shift
        below = choice_chances(logits, rows["can_raise"]).cumsum(0)[:-1]
        rows["choice"] = (random.random(len(rows)) > below).sum(0)
        return Altered(rows, np.ones(len(rows), bool), 0)

    for side in map(alone, longest(in_duels=True) + longest(in_duels=False)):
        assert nats(*changed(fitted, side, restyled, np.random.default_rng(0))) < 2.5


def test_the_value_regression_knows_that_folding_a_winner_pays_the_rival(honest):
    fitted, longest = honest
    decisions = fitted.play.at(longest(in_duels=False)[0].elsewhere).decisions
    rival = decisions.main_rival
    gains = fitted.play.network.values.gains(decisions, rival, knows_cards=True)
    ahead = decisions.ahead[np.arange(len(decisions)), rival]
    facing = (decisions.bettor >= 0) & (np.bitwise_count(decisions.rivals) == 1)
    wins, loses = facing & (ahead > 0.99), facing & (ahead < 0.01)
    assert wins.any() and loses.any()
    # A fold gives up the pot less the call if the hand wins, and saves the call if it loses.
    assert gains.own[0, wins] == pytest.approx(decisions.price[wins] - 1, abs=0.15)
    assert gains.rival[0, wins] == pytest.approx(1 - decisions.price[wins], abs=0.15)
    assert gains.own[0, loses] == pytest.approx(decisions.price[loses], abs=0.15)


def test_a_sides_evidence_does_not_depend_on_the_sides_that_are_tested_with_it(honest):
    """A night tests other groups of sides than a full scan does, and must get the same results."""
    fitted, longest = honest
    whole = longest(True) + longest(False)
    sides = [first_tables(side, count) for count in (1, 0, 2, 7, 40) for side in whole]
    sides += [alone(side) for side in sides[::3]]

    def unrounded(group):
        baselines = baselines_of(fitted, group)
        return np.hstack([test.evidence(baselines) for test in side_tests._TESTS])

    one_by_one = np.vstack([unrounded([side]) for side in sides])
    np.testing.assert_allclose(unrounded(sides), one_by_one, rtol=0, atol=1e-10)
