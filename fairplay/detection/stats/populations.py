"""This module learns how players' offsets vary across a site, from a noisy estimate of each."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairplay.detection.stats.arrays import Floats
from fairplay.detection.stats.logistic import Gaussian

_STEPS = 8  # MacKay's updates have converged by then.
_VAST = 1e30  # This value in the corner of an extended matrix keeps it positive definite.


class Likelihoods(NamedTuple):
    """Normal approximations of likelihoods, one in each row.

    A row stands for the function ``exp(pull·x - x·curvature·x / 2)``. This is the information form:
    ``curvature`` is the precision matrix, and ``pull`` is the linear term, which is the precision
    times the mean.
    """

    curvature: Floats
    pull: Floats

    @classmethod
    def between(cls, priors: Sequence[Gaussian], posteriors: Sequence[Gaussian]) -> "Likelihoods":
        """Return the likelihoods that turned each prior into its posterior."""
        pairs = list(zip(priors, posteriors, strict=True))
        curvature = [after.precision - before.precision for before, after in pairs]
        pull = [after.precision @ after.mean - b.precision @ b.mean for b, after in pairs]
        return cls(np.array(curvature), np.array(pull))

    def less(self, mean: Floats, covariance: Floats) -> "Likelihoods":
        """Return the likelihoods of x, if these are the likelihoods of x plus some normal noise.

        The noise has this ``mean`` and ``covariance``.
        """
        damping = np.linalg.inv(np.eye(self.pull.shape[1]) + self.curvature @ covariance)
        pull = self.pull[..., None] - self.curvature @ mean[..., None]
        return Likelihoods(damping @ self.curvature, (damping @ pull)[..., 0])

    def log_averages(self, mean: Floats, precision: Floats) -> Floats:
        """Return the log of each likelihood's mean under a normal prior.

        Leading axes broadcast.
        """
        prior_pull = (precision @ mean[..., None])[..., 0]
        after, pull = self.curvature + precision, self.pull + prior_pull
        # The posterior precision is extended by one row and one column that hold the linear term.
        # One Cholesky factorisation then gives both the determinant and the quadratic form.
        size = pull.shape[-1]
        bordered = np.empty((*after.shape[:-2], size + 1, size + 1))
        bordered[..., :size, :size], bordered[..., size, size] = after, _VAST
        bordered[..., size, :size] = bordered[..., :size, size] = pull
        root = np.linalg.cholesky(bordered)
        before = _half_log_determinant(np.linalg.cholesky(precision))
        squares = np.square(root[..., size, :size]).sum(-1) - (prior_pull * mean).sum(-1)
        averages: Floats = squares / 2 + before - _half_log_determinant(root[..., :size, :size])
        return averages


def _half_log_determinant(root: Floats) -> Floats:
    return np.asarray(np.log(np.diagonal(root, 0, -2, -1)).sum(-1))


def fit_population(seen: Likelihoods, default: Gaussian, default_weight: float) -> Gaussian:
    """Return the normal distribution that best explains the players' offsets.

    ``default`` counts as ``default_weight`` players whose offsets are known exactly. The fit uses
    MacKay's updates. They end where expectation-maximisation would, but that method needs hundreds
    of steps to find that an offset hardly varies.
    """
    mean, covariance, identity = default.mean, default.covariance, np.eye(len(default.mean))
    for _ in range(_STEPS):
        # In these coordinates the current spread is the identity.
        root = np.linalg.cholesky(covariance)
        unroot = np.linalg.inv(root)
        unknown = np.linalg.inv(root.T @ seen.curvature @ root + identity)
        known = (identity - unknown).sum(0) + default_weight * identity
        away = np.einsum("pij,pj->pi", unknown, (seen.pull - seen.curvature @ mean) @ root)
        scatter = away.T @ away + default_weight * unroot @ default.covariance @ unroot.T
        toward = away.sum(0) + default_weight * unroot @ (default.mean - mean)
        values, vectors = np.linalg.eigh(known)
        rescale = root @ (vectors / np.sqrt(values)) @ vectors.T
        mean = mean + root @ np.linalg.solve(known, toward)
        covariance = rescale @ scatter @ rescale.T
    return Gaussian.of(mean, covariance)
