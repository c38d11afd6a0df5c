"""Each player's habits: offsets to the model's log-odds, shrunk toward the site's spread."""

import numpy as np

from fairplay._detect.gates import DIES, GOES_BIG, GOES_SMALL, RAISES, answers_of
from fairplay._detect.logistic import Design
from fairplay._detect.spots import Floats, Spots
from fairplay._detect.spread import Mixture

# Twelve offsets bend four curves at a low, a middling and a high log-odds: dying and raising,
# each for free and against a bet. So a habit can be tight, loose, sharp or erratic.
CURVES = ((DIES, False), (DIES, True), (RAISES, False), (RAISES, True))
KNOTS = 3
_CURVE_OFFSETS = len(CURVES) * KNOTS
HABIT_GATES = np.array(
    [gate for gate, _ in CURVES for _ in range(KNOTS)]
    + [GOES_BIG, GOES_SMALL] * 3  # Raise sizes; how they follow the hand; once the pot is raised.
    + [DIES, RAISES] * 3  # One against one; on the last street; late in the table.
)
HABITS = len(HABIT_GATES)


def habit_design(spots: Spots, logits: Floats, knots: Floats) -> Design:
    facing = spots.bettor >= 0
    basis = np.empty((HABITS, len(spots)), np.float32)
    curved = [DIES, RAISES]
    low, middle, high = knots[curved].T.take(facing, 1).transpose(0, 2, 1)
    away = logits[curved] - middle
    below, above = (np.minimum(np.maximum(away / (end - middle), 0), 1) for end in (low, high))
    nearness = np.stack([below, 1 - below - above, above], axis=1)  # By gate and knot.
    by_curve = nearness[:, None] * np.array([~facing, facing], np.float32)[:, None]
    basis[:_CURVE_OFFSETS] = by_curve.reshape(_CURVE_OFFSETS, len(spots))
    contexts: tuple[Floats | float, ...] = (
        1.0,
        2 * spots.strength - 1.2,
        2 * (spots.raisers > 0) - 1.0,
        (np.bitwise_count(spots.rivals) == 1) - 0.5,
        spots.last_street - 0.5,
        spots.progress - 0.5,
    )
    for i, context in enumerate(contexts):
        basis[_CURVE_OFFSETS + 2 * i : _CURVE_OFFSETS + 2 * i + 2] = context
    return Design(logits, answers_of(spots.choice, spots.can_raise), basis, HABIT_GATES)


def habit_covariance(level: float, slope: float, rest: float) -> Floats:
    """A covariance of habits, from the deviations of a curve's level and slope and of the rest."""
    tilt = np.linspace(-1, 1, KNOTS)
    covariance = rest**2 * np.eye(HABITS)
    covariance[:_CURVE_OFFSETS, :_CURVE_OFFSETS] += np.kron(
        np.eye(len(CURVES)), level**2 + slope**2 * np.outer(tilt, tilt)
    )
    sizes = [_CURVE_OFFSETS, _CURVE_OFFSETS + 1]
    covariance[sizes, sizes] += level**2
    return covariance


def default_population() -> Mixture:
    """How habits vary among players, before the site says more."""
    spread = habit_covariance(level=0.7, slope=0.6, rest=0.25)
    return Mixture(np.ones(1), np.zeros((1, HABITS)), spread[None])
