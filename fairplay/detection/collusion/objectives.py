"""This module says what each choice gains for the aims that a player may pursue.

An *objective* gives every choice at every decision a gain, in pots. The test of value transfer asks
whether a player's choices lean toward the gains of a collusive objective. Honest objectives, such
as boldness or carelessness, compete with them as explanations.
"""

from typing import NamedTuple

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.decisions import FOLD, PASS, RAISE, Decisions, has_seat
from fairplay.detection.null_model.action_values import Gains, ValueModel
from fairplay.detection.stats.arrays import Floats, Ints

# Each array of gains has the axes (choice, decision). The choices are a fold, a check or call, and
# three sizes of raise.
Objectives = dict[str, Floats]


def _by_choice(*gains: float) -> Floats:
    return np.array(gains, np.float32)[:, None]


# The gains of the objectives that do not depend on cards. Only their proportions matter much,
# because the test tries several strengths.
_FOLDING = _by_choice(0.6, 0, 0, 0, 0)
_BIG_RAISES = _by_choice(0, 0, 0, 0, 0.3)
_PRESSING = _by_choice(-0.3, 0, 0.15, 0.3, 0.3)
_RETREATING = _by_choice(0.4, 0, -0.2, -0.2, -0.2)
_PASSING = _by_choice(0, 0, -0.3, -0.3, -0.3)
_CALLING = _by_choice(-0.5, 0, -0.3, -0.3, -0.3)
# A careful cheat keeps its usual sizes of raise. Indexing by this values every raise alike.
_AS_MEDIUM_RAISE = [FOLD, PASS, RAISE, RAISE, RAISE]
# How often a player who ignores its cards makes each choice.
_BLIND_SHARES = _by_choice(0.25, 0.45, 0.1, 0.15, 0.05)


class SelfInterest(NamedTuple):
    """What each choice gains for the actor, with and without the partner's hidden cards."""

    hidden: Floats
    visible: Floats


def hidden_objectives(decisions: Decisions, gains: Gains, partner: Ints) -> Objectives:
    """Return the collusive objectives of a player who knows its partner's hidden cards."""
    sized = _transfer(gains)
    transfer = sized[_AS_MEDIUM_RAISE]
    is_ahead = decisions.ahead[np.arange(len(decisions)), partner] > 0.5
    return {
        "give": transfer,
        "give_by_size": sized,
        "give_when_behind": transfer * ~is_ahead,
        "give_when_ahead": transfer * is_ahead,
        "give_on_last_street": transfer * decisions.last_street,
        "give_large_pots": sized * _pot_weight(decisions),
        "give_late": transfer * decisions.is_late,
        "joint_chips": 2 * (gains.own + gains.rival)[_AS_MEDIUM_RAISE],
    }


def visible_objectives(
    decisions: Decisions, values: ValueModel, partner: Ints, target: Ints
) -> Objectives:
    """Return the collusive objectives that need no hidden card.

    ``target`` is the seat that stands most in the partner's way.
    """
    sized = _transfer(values.gains(decisions, partner, knows_cards=False))
    transfer = sized[_AS_MEDIUM_RAISE]
    pot_weight, in_round = _pot_weight(decisions), has_seat(decisions.rivals, partner)
    was_reraised = has_seat(decisions.raisers, decisions.seat) & (decisions.bettor >= 0)
    target_gains = values.gains(decisions, target, knows_cards=False).rival[_AS_MEDIUM_RAISE]
    return {
        "give_blind": transfer,
        "give_large_pots_blind": sized * pot_weight,
        "give_in_last_round_blind": transfer * decisions.last_round,
        # The valuation looks one bet ahead. These two stand for a plan to pay now and fold later.
        "build_then_fold": np.where(decisions.last_street, _RETREATING, _PRESSING) * in_round,
        "bet_big_then_fold": np.where(was_reraised, _FOLDING * pot_weight, _BIG_RAISES) * in_round,
        "attack": -1.5 * target_gains * (decisions.seated > 2),
    }


def habit_objectives(decisions: Decisions, values: ValueModel, rival: Ints) -> Objectives:
    """Return the objectives of a player who treats every rival as a cheat treats its partner."""
    habits = visible_objectives(decisions, values, rival, decisions.leader)
    return habits | {"fold": _FOLDING * np.ones(len(decisions), np.float32)}


def mood_objectives(
    decisions: Decisions, partner: Ints, chances: Floats, own: SelfInterest
) -> Objectives:
    """Return the honest objectives, by the names in `priors.MOOD_PRIORS`.

    ``chances`` are those of each choice under the null model.
    """
    always = np.ones(len(decisions), np.float32)
    in_crowd = np.bitwise_count(decisions.rivals) > 1
    # At the greatest strength this objective cancels the null model, and leaves a blind player.
    careless = np.log(_BLIND_SHARES / np.maximum(chances, 1e-4)) / priors.TILT_STRENGTHS[-1]
    return {
        "careless": careless,
        "wild": _PRESSING * always,
        "shoving": 2 * _BIG_RAISES * always,
        "calling": _CALLING * always,
        "gentle": _PASSING * (decisions.strength > priors.GOOD),
        "grudge": _PRESSING * has_seat(decisions.rivals, partner),
        "reading": own.hidden[_AS_MEDIUM_RAISE],
        "skilled": 1.5 * own.visible[_AS_MEDIUM_RAISE],
        "bullying": (own.hidden + own.visible)[_AS_MEDIUM_RAISE] * in_crowd,
        "away": _FOLDING * always,
    }


def _transfer(gains: Gains) -> Floats:
    share = priors.PARTNER_GAIN_SHARE
    return 2 * (share * gains.rival - (1 - share) * gains.own)


def _pot_weight(decisions: Decisions) -> Floats:
    """Return the pot's size in units of a large pot, so that a gain counts by its chips."""
    return np.asarray(np.minimum(decisions.pot_share / priors.LARGE_POT, priors.MOST_POT_WEIGHT))
