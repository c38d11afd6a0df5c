"""Bayesian logistic regression over the gates, by Newton's method and Laplace's approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairplay.detection import priors
from fairplay.detection.stats.arrays import Floats, Ints

_WORST_ODDS = np.float32(-np.log(priors.RAREST))
_MAX_STEP = 1.5  # Logits. Newton overshoots where an answer is nearly certain.
_MAX_STEPS = 12
_CLOSE_ENOUGH = 0.25  # Nats. After a Newton step that gains so little, next to nothing is left.


class Gaussian(NamedTuple):
    """A normal distribution over offsets."""

    mean: Floats
    precision: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> "Gaussian":
        return cls(mean, np.linalg.inv(covariance))

    @property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.precision)


@dataclass(frozen=True, slots=True)
class Design:
    """Decisions (the last axis), and the ways in which offsets may shift their log-odds."""

    logits: Floats  # By gate.
    answers: Floats  # By gate: +1, -1, or 0 where the gate was not reached.
    matrix: Floats  # By offset: how much of it applies.
    logit_of: Ints  # The gate that each offset shifts.

    def shifted(self, offsets: Floats) -> Floats:
        by_gate = (self.logit_of == np.arange(len(self.logits))[:, None]) * offsets.astype(
            np.float32
        )
        return np.asarray(self.logits + by_gate @ self.matrix)

    def log_chances(self, offsets: Floats) -> Floats:
        """The log-chance of each answer given; 0 at gates that were not reached."""
        against = np.minimum(-self.answers * self.shifted(offsets), _WORST_ODDS)
        # log1p takes four times as long, for digits that make no difference.
        return np.asarray(-np.log(1 + np.exp(against)) * np.abs(self.answers))

    def slope_and_curvature(self, offsets: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood's gradient, and its Hessian negated."""
        chances = np.exp(self.log_chances(offsets))
        missed = 1 - chances
        slope = (self.matrix @ (missed * self.answers).T)[
            np.arange(len(self.logit_of)), self.logit_of
        ]
        weighted = (missed * chances).take(self.logit_of, 0)
        curvature = np.multiply(weighted, self.matrix, out=weighted) @ self.matrix.T
        return slope, curvature * (self.logit_of[:, None] == self.logit_of)


def fit(design: Design, prior: Gaussian) -> Gaussian:
    """The posterior over offsets."""
    offsets = prior.mean
    for _ in range(_MAX_STEPS):
        slope, curvature = design.slope_and_curvature(offsets)
        precision = curvature + prior.precision
        slope = slope - prior.precision @ (offsets - prior.mean)
        step = np.linalg.solve(precision, slope)
        offsets = offsets + _MAX_STEP / max(np.abs(step).max(), _MAX_STEP) * step
        if slope @ step / 2 < _CLOSE_ENOUGH:
            break
    return Gaussian(offsets, precision)
