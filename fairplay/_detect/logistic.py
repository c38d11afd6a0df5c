"""Bayesian logistic regression over the gates, by Newton's method and Laplace's approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairplay._detect.gates import GATES
from fairplay._detect.spots import Bools, Floats, Ints

# Anyone can misclick, so no answer counts as rarer than 1 in 500.
_WORST_ODDS = np.float32(np.log(500))
_MAX_STEP = 1.5  # Logits. Newton overshoots where an answer is nearly certain.
_MAX_STEPS = 12
_CLOSE_ENOUGH = 0.25  # Nats. After a Newton step that gains so little, next to nothing is left.


class Belief(NamedTuple):
    """A normal distribution over offsets."""

    mean: Floats
    precision: Floats

    @classmethod
    def of(cls, mean: Floats, covariance: Floats) -> "Belief":
        return cls(mean, np.linalg.inv(covariance))

    @property
    def covariance(self) -> Floats:
        return np.linalg.inv(self.precision)


@dataclass(frozen=True, slots=True)
class Design:
    """Decisions (the last axis), and the ways in which offsets may shift their log-odds."""

    logits: Floats  # By gate.
    answers: Floats  # By gate: +1, -1, or 0 where the gate was not reached.
    basis: Floats  # By offset: how much of it applies.
    gate: Ints  # The gate that each offset shifts.

    def take(self, rows: Ints | Bools) -> "Design":
        return Design(self.logits[:, rows], self.answers[:, rows], self.basis[:, rows], self.gate)

    def widened(self, basis: Floats | Bools, gate: Ints) -> "Design":
        basis = np.concatenate([self.basis, basis], dtype=np.float32)
        return Design(self.logits, self.answers, basis, np.concatenate([self.gate, gate]))

    def shifted(self, offsets: Floats) -> Floats:
        by_gate = (self.gate == np.arange(GATES)[:, None]) * offsets.astype(np.float32)
        shifted: Floats = self.logits + by_gate @ self.basis
        return shifted

    def log_chances(self, offsets: Floats) -> Floats:
        """The log-chance of each answer given; 0 at gates that were not reached."""
        against = np.minimum(-self.answers * self.shifted(offsets), _WORST_ODDS)
        # log1p takes four times as long, for digits that make no difference.
        log_chances: Floats = -np.log(1 + np.exp(against)) * np.abs(self.answers)
        return log_chances

    def slope_and_curvature(
        self, log_chances: Floats, weights: Floats | float = 1.0
    ) -> tuple[Floats, Floats]:
        """The weighted log-likelihood's gradient, and its Hessian negated."""
        chances = np.exp(log_chances)
        missed = (1 - chances) * weights
        slope = (self.basis @ (missed * self.answers).T)[np.arange(len(self.gate)), self.gate]
        weighted = (missed * chances).take(self.gate, 0)
        curvature = np.multiply(weighted, self.basis, out=weighted) @ self.basis.T
        return slope, curvature * (self.gate[:, None] == self.gate)


def newton_step(
    offsets: Floats, slope: Floats, curvature: Floats, prior: Belief
) -> tuple[Belief, float]:
    """The belief after one step, and roughly how many nats the step gains."""
    precision = curvature + prior.precision
    slope = slope - prior.precision @ (offsets - prior.mean)
    step = np.linalg.solve(precision, slope)
    damping = _MAX_STEP / max(np.abs(step).max(), _MAX_STEP)
    return Belief(offsets + damping * step, precision), float(slope @ step) / 2


def fit(design: Design, prior: Belief, start: Floats | None = None) -> Belief:
    """The posterior over offsets."""
    offsets = prior.mean if start is None else start
    for _ in range(_MAX_STEPS):
        slope, curvature = design.slope_and_curvature(design.log_chances(offsets))
        posterior, gain = newton_step(offsets, slope, curvature, prior)
        offsets = posterior.mean
        if gain < _CLOSE_ENOUGH:
            break
    return posterior


def log_evidence(log_chances: Floats, posterior: Belief, prior: Belief) -> float:
    """The log-likelihood averaged over the prior, from the log-chances at the posterior's mean."""
    away = posterior.mean - prior.mean
    narrowing = np.linalg.slogdet(posterior.precision)[1] - np.linalg.slogdet(prior.precision)[1]
    return float(
        log_chances.sum(dtype=np.float64) - (away @ prior.precision @ away + narrowing) / 2
    )
