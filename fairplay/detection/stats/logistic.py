"""This module fits Bayesian logistic regressions, by Newton's method and Laplace's approximation.

One regression covers all the conditional logits of a choice. Its coefficients are *offsets*, which
are added to log-odds that are already known.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fairplay.detection import priors
from fairplay.detection.stats.arrays import Floats, Ints

_WORST_ODDS = np.float32(-np.log(priors.RAREST))
# A step changes no offset by more log-odds than this, because Newton's method overshoots where an
# answer is nearly certain.
_MAX_STEP = 1.5
_MAX_STEPS = 12  # Most fits need three or four.
# The fit stops after a Newton step that raises the log-posterior by less than this.
_CLOSE_ENOUGH = 0.25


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


@dataclass(frozen=True)
class Design:
    """Some decisions, and the design matrix by which offsets shift their log-odds.

    The last axis of each array is the decision.
    """

    logits: Floats  # A row for each conditional logit.
    answers: Floats  # For each logit: +1 for yes, -1 for no, and 0 if it was not reached.
    matrix: Floats  # A row for each offset, which says how much of it applies.
    logit_of: Ints  # The logit that each offset shifts.

    def part(self, rows: slice) -> "Design":
        """Return the design of some of the decisions."""
        by_row = self.logits[:, rows], self.answers[:, rows], self.matrix[:, rows]
        return Design(*by_row, self.logit_of)

    @cached_property
    def _shifts(self) -> Floats:
        """By logit and offset: 1 where the offset shifts that logit."""
        return np.asarray(self.logit_of == np.arange(len(self.logits))[:, None], np.float32)

    def shifted(self, offsets: Floats) -> Floats:
        """Return the log-odds with these offsets applied."""
        return np.asarray(self.logits + self._shifts * offsets.astype(np.float32) @ self.matrix)

    def _odds_against(self, offsets: Floats) -> Floats:
        """Return the odds against each answer. They are 1 for a logit that was not reached."""
        return np.asarray(np.exp(np.minimum(-self.answers * self.shifted(offsets), _WORST_ODDS)))

    def log_chances(self, offsets: Floats) -> Floats:
        """Return the log-chance of each answer. It is 0 for a logit that was not reached."""
        # NumPy's log1p takes four times as long, for digits that make no difference here.
        return np.asarray(-np.log(1 + self._odds_against(offsets)) * np.abs(self.answers))

    def slope_and_curvature(self, offsets: Floats) -> tuple[Floats, Floats]:
        """Return the gradient of the log-likelihood, and its negated Hessian."""
        odds = self._odds_against(offsets)
        chances = 1 / (1 + odds)
        residuals = odds * chances * self.answers
        slope = (residuals @ self.matrix.T * self._shifts).sum(0)
        weighted = (np.abs(residuals) * chances).take(self.logit_of, 0)
        curvature = np.multiply(weighted, self.matrix, out=weighted) @ self.matrix.T
        return slope, curvature * self._shifts.take(self.logit_of, 0)


def fit(design: Design, prior: Gaussian) -> Gaussian:
    """Return the posterior distribution of the offsets."""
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
