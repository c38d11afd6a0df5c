"""This module defines the player effects: each player's offsets to the network's log-odds."""

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.decisions import Decisions
from fairplay.detection.null_model.logits import FOLDS, GOES_BIG, GOES_SMALL, RAISES, answers_of
from fairplay.detection.stats.arrays import Floats
from fairplay.detection.stats.logistic import Design, Gaussian

# The first twelve offsets form four piecewise-linear curves. Each has three knots, at a low, a
# middle and a high log-odds. The curves adjust folding and raising, each with and without a bet to
# answer. So a player can be tight, loose, sharp or erratic.
CURVES = ((FOLDS, False), (FOLDS, True), (RAISES, False), (RAISES, True))
KNOTS = 3
_CURVE_OFFSETS = len(CURVES) * KNOTS
EFFECT_LOGITS = np.array(
    [logit for logit, _ in CURVES for _ in range(KNOTS)]
    # These effects shift the size of a raise: always, by the strength of the hand, and once someone
    # has raised.
    + [GOES_BIG, GOES_SMALL] * 3
    # These effects shift folding and raising in five contexts: against one rival, on the last
    # street, late in the table, safely ahead, and far behind.
    + [FOLDS, RAISES] * 5
)
EFFECTS = len(EFFECT_LOGITS)


def effect_design(decisions: Decisions, logits: Floats, knots: Floats) -> Design:
    """Return the regression of these decisions on the player effects."""
    facing = decisions.bettor >= 0
    matrix = np.empty((EFFECTS, len(decisions)), np.float32)
    curved = [FOLDS, RAISES]
    low, middle, high = knots[curved].T.take(facing, 1).transpose(0, 2, 1)
    away = logits[curved] - middle
    below, above = (np.minimum(np.maximum(away / (end - middle), 0), 1) for end in (low, high))
    # The axes are (logit, knot, decision).
    nearness = np.stack([below, 1 - below - above, above], axis=1)
    by_curve = nearness[:, None] * np.array([~facing, facing], np.float32)[:, None]
    matrix[:_CURVE_OFFSETS] = by_curve.reshape(_CURVE_OFFSETS, len(decisions))
    contexts: tuple[Floats | float, ...] = (
        1.0,
        2 * decisions.strength - 1.2,
        2 * (decisions.raisers > 0) - 1.0,
        (np.bitwise_count(decisions.rivals) == 1) - 0.5,
        decisions.last_street - 0.5,
        decisions.progress - 0.5,
        3 * np.maximum(decisions.safety, 0),
        3 * np.maximum(-decisions.safety, 0),
    )
    for i, context in enumerate(contexts):
        matrix[_CURVE_OFFSETS + 2 * i : _CURVE_OFFSETS + 2 * i + 2] = context
    return Design(logits, answers_of(decisions.choice, decisions.can_raise), matrix, EFFECT_LOGITS)


def effect_covariance(level: float, slope: float, rest: float) -> Floats:
    """Return a covariance of the effects.

    The arguments are the standard deviations of a curve's level, of its slope, and of each effect
    by itself.
    """
    tilt = np.linspace(-1, 1, KNOTS)
    covariance = rest**2 * np.eye(EFFECTS)
    covariance[:_CURVE_OFFSETS, :_CURVE_OFFSETS] += np.kron(
        np.eye(len(CURVES)), level**2 + slope**2 * np.outer(tilt, tilt)
    )
    sizes = [_CURVE_OFFSETS, _CURVE_OFFSETS + 1]
    covariance[sizes, sizes] += level**2
    return covariance


def default_population() -> Gaussian:
    """Return how effects are assumed to vary among players, before the site is fitted."""
    return Gaussian.of(np.zeros(EFFECTS), effect_covariance(*priors.PLAYER_SPREAD))
