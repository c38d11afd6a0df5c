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
_YIELDING = _by_choice(0.4, 0, -0.4, -0.4, -0.4)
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
    ahead = decisions.ahead[np.arange(len(decisions)), partner]
    sized, is_ahead = _by_size(_transfer(gains)), ahead > 0.5
    # This is the rule of thumb "yield when ahead, and press when behind".
    lead = np.tanh((ahead - 0.5) / priors.CLEAR_LEAD) * has_seat(decisions.rivals, partner)
    by_rule, by_value = _YIELDING * lead, _by_direction(_transfer(gains))
    transfer = _discreetly(decisions, (by_rule + by_value) / 2)
    return {
        "give": transfer,
        "give_by_rule": _discreetly(decisions, by_rule),
        "give_by_size": sized,
        "give_when_behind": transfer * ~is_ahead,
        "give_when_ahead": by_value * is_ahead,
        "give_on_last_street": transfer * decisions.last_street,
        "give_large_pots": sized * _pot_weight(decisions),
        "give_late": transfer * decisions.is_late,
        "joint_chips": _by_direction(2 * (gains.own + gains.rival)),
    }


def visible_objectives(
    decisions: Decisions, values: ValueModel, partner: Ints, target: Ints
) -> Objectives:
    """Return the collusive objectives that need no hidden card.

    ``target`` is the seat that stands most in the partner's way.
    """
    in_pots = _transfer(values.gains(decisions, partner, knows_cards=False))
    sized, transfer = _by_size(in_pots), _by_direction(in_pots)
    pot_weight, in_round = _pot_weight(decisions), has_seat(decisions.rivals, partner)
    was_reraised = has_seat(decisions.raisers, decisions.seat) & (decisions.bettor >= 0)
    target_gains = values.gains(decisions, target, knows_cards=False).rival
    return {
        "give_blind": transfer,
        "give_large_pots_blind": sized * pot_weight,
        "give_in_last_round_blind": transfer * decisions.last_round,
        # The valuation looks one bet ahead. These two stand for a plan to pay now and fold later.
        "build_then_fold": np.where(decisions.last_street, _RETREATING, _PRESSING) * in_round,
        "bet_big_then_fold": np.where(was_reraised, _FOLDING * pot_weight, _BIG_RAISES) * in_round,
        "attack": _by_direction(-1.5 * target_gains) * (decisions.seated > 2),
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
        "reading": _by_direction(2 * own.hidden),
        "skilled": _by_direction(2 * own.visible),
        "bullying": _by_direction(own.hidden + own.visible) * in_crowd,
        "away": _FOLDING * always,
    }


def _transfer(gains: Gains) -> Floats:
    share = priors.PARTNER_GAIN_SHARE
    return 2 * (share * gains.rival - (1 - share) * gains.own)


def _by_direction(gains: Floats) -> Floats:
    """Return the gains as seen by a player who cares more for their direction than for their size.

    People follow rules such as "call when behind", and keep their usual sizes of raise. So a gain
    levels off, and every raise is valued alike.
    """
    levelled = np.tanh(gains[_AS_MEDIUM_RAISE] / priors.CLEAR_GAIN)
    return np.asarray(priors.LEVELLED_GAIN * levelled)


def _discreetly(decisions: Decisions, gains: Floats) -> Floats:
    """Return the gains as seen by a giver who wants its moves to look ordinary.

    It sees no gain in folding when it could check for free, because anyone would notice that.
    """
    folding = np.where(decisions.price > 0, gains[FOLD], np.minimum(gains[FOLD], 0))
    return np.vstack([folding, gains[PASS:]])


def _by_size(gains: Floats) -> Floats:
    """Return the gains as seen by a player who also chooses the size of a raise for them.

    A large gain grows only as its logarithm, because the values of large raises are rough.
    """
    return np.asarray(priors.CLEAR_GAIN * np.arcsinh(2 * gains / priors.CLEAR_GAIN))


def _pot_weight(decisions: Decisions) -> Floats:
    """Return the pot's size in units of a large pot, so that a gain counts by its chips."""
    return np.asarray(np.minimum(decisions.pot_share / priors.LARGE_POT, priors.MOST_POT_WEIGHT))
