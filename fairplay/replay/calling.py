"""This module models how a site's players answer a bet: they call, or they fold.

The model is a logistic regression on what the answering seat can see. A raise counts as a call.
"""

from typing import NamedTuple

import numpy as np

from fairplay.replay.deals import ACTIONS, Bools, Floats, Ints
from fairplay.replay.heads_up import heads_up, holdings_of
from fairplay.replay.situations import Situations

# The precision of each coefficient's prior. With it, the default model counts as much as a few
# dozen observed decisions.
_PRIOR_PRECISION = 1.0
_NEWTON_STEPS = 25  # The most steps that the fit takes. It usually converges in under ten.
_CONVERGED = 1e-5  # The fit stops when no coefficient changes by this much in one step.
# No coefficient changes by more than this in one step, so that Newton's method does not overshoot.
_LARGEST_STEP = 1.0
_STRONG_HAND_POWER = 8  # A hand's strength to this power is near 0, except for the best hands.


class CallModel(NamedTuple):
    """The coefficients of the log-odds that a seat which owes chips stays in the round."""

    strength: float  # The hand's chance against one unknown hand.
    strong_hand: float  # That chance to a high power, because the best hands are never folded.
    intercept: float
    price: float  # What the call costs, as a share of the pot that the call would make.
    stack_share: float  # What the call costs, as a share of the seat's chips.
    log_rivals: float  # The logarithm of the number of other live seats.
    opening_bet: float  # 1 if nobody has raised, so that only the house's opening bet is owed.

    def hand_log_odds(self, cards: Ints, variant: Ints) -> Floats:
        """Return the part of the log-odds that depends on the seat's cards."""
        strength, strong_hand = _hand_features(cards, variant)
        return self.strength * strength + self.strong_hand * strong_hand

    def bet_log_odds(self, bet: "BetFaced") -> Floats:
        """Return the part of the log-odds that depends on the bet."""
        terms = (weight * value for weight, value in zip(self[2:], bet.features(), strict=True))
        return np.asarray(sum(terms))


class BetFaced(NamedTuple):
    """A bet as the answering seat sees it. The arrays broadcast against each other."""

    to_call: Floats | Ints
    pot: Floats | Ints
    stack: Floats | Ints
    rivals: Ints
    is_opening_bet: Bools

    def features(self) -> list[Floats]:
        """Return the inputs for the coefficients of `CallModel`, from the intercept on."""
        return [
            np.ones(self.to_call.shape),
            self.to_call / np.maximum(self.pot + self.to_call, 1),
            self.to_call / np.maximum(self.stack, 1),
            np.log(np.maximum(self.rivals, 1), dtype=float),
            self.is_opening_bet.astype(float),
        ]


# These are rounded from fits to simulated sites. They serve until a scan has fitted the site's own.
DEFAULT_CALL_MODEL = CallModel(
    strength=4.6,
    strong_hand=3.0,
    intercept=0.1,
    price=-6.5,
    stack_share=-0.4,
    log_rivals=-1.2,
    opening_bet=0.0,
)


def answers_in(situations: Situations) -> Situations:
    """Return the decisions in which the actor owed chips, and neither quit nor timed out."""
    is_choice = situations.action <= ACTIONS.index("raise")
    return situations.take(is_choice & (situations.owed > 0))


def fit_call_model(situations: Situations) -> CallModel:
    """Fit the model to the decisions in which the actor owed chips.

    The default model is the prior, so a few decisions give nearly the default.
    """
    answers = answers_in(situations)
    to_call = np.minimum(answers.owed, answers.stack)
    bet = BetFaced(to_call, answers.pot, answers.stack, answers.rivals.sum(1), answers.bettor < 0)
    hand = _hand_features(answers.of_actor(answers.cards), answers.variant)
    features = np.stack([*hand, *bet.features()], 1)
    stayed = answers.action != ACTIONS.index("die")

    prior = np.array(DEFAULT_CALL_MODEL)
    weights = prior.copy()
    for _ in range(_NEWTON_STEPS):
        chance = logistic(features @ weights)
        gradient = features.T @ (stayed - chance) - _PRIOR_PRECISION * (weights - prior)
        curvature = features.T * (chance * (1 - chance)) @ features
        step = np.linalg.solve(curvature + _PRIOR_PRECISION * np.eye(len(prior)), gradient)
        weights += step / max(np.abs(step).max() / _LARGEST_STEP, 1)
        if np.abs(step).max() < _CONVERGED:
            break
    return CallModel(*weights.round(3).tolist())


def logistic(log_odds: Floats) -> Floats:
    """Turn log-odds into probabilities. This is several times faster than SciPy's ``expit``."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * log_odds))


def _hand_features(cards: Ints, variant: Ints) -> tuple[Floats, Floats]:
    odds, first_row = heads_up(variant.ravel())
    row = holdings_of(cards) + first_row.reshape(variant.shape)
    return odds.blind.take(row), (odds.blind**_STRONG_HAND_POWER).take(row)
