"""Learning how offsets vary across a site, when each is seen only through noisy play."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fairplay._detect.logistic import Belief
from fairplay._detect.spots import Floats

_STEPS = 8
_RULED_OUT = 0.01
_VAST = 1e30


class Likelihoods(NamedTuple):
    """Normal approximations, one to a row: ``exp(pull·x - x·curvature·x / 2)``."""

    curvature: Floats
    pull: Floats

    @classmethod
    def between(cls, priors: Sequence[Belief], posteriors: Sequence[Belief]) -> "Likelihoods":
        """What the data said: each posterior with its prior divided out."""
        pairs = list(zip(priors, posteriors, strict=True))
        curvature = [after.precision - before.precision for before, after in pairs]
        pull = [after.precision @ after.mean - b.precision @ b.mean for b, after in pairs]
        return cls(np.array(curvature), np.array(pull))

    def less(self, mean: Floats, covariance: Floats) -> "Likelihoods":
        """The likelihoods of x, when these are of x plus a normal term that is not of interest."""
        damping = np.linalg.inv(np.eye(self.pull.shape[1]) + self.curvature @ covariance)
        pull = self.pull[..., None] - self.curvature @ mean[..., None]
        return Likelihoods(damping @ self.curvature, (damping @ pull)[..., 0])

    def log_averages(self, mean: Floats, precision: Floats) -> Floats:
        """The log of each likelihood's mean under a normal prior. Leading axes broadcast."""
        prior_pull = (precision @ mean[..., None])[..., 0]
        after, pull = self.curvature + precision, self.pull + prior_pull
        # Bordered by the pull, one factorisation gives both the determinant and the square.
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


class Mixture(NamedTuple):
    """Several normal distributions, one to a row, and their shares."""

    shares: Floats
    means: Floats
    covariances: Floats

    def merged(self) -> Belief:
        """The one normal distribution with the same mean and covariance."""
        mean = self.shares @ self.means
        away = self.means - mean
        within = np.tensordot(self.shares, self.covariances, 1)
        return Belief.of(mean, within + (away.T * self.shares) @ away)

    def given(self, seen: Likelihoods) -> "Mixture":
        """The posterior after one likelihood, without the parts that it all but rules out."""
        precisions = np.linalg.inv(self.covariances)
        shares = softmax(np.log(self.shares) + seen.log_averages(self.means, precisions))
        kept = shares > _RULED_OUT
        covariances = np.linalg.inv(precisions[kept] + seen.curvature)
        pulls = precisions[kept] @ self.means[kept, :, None] + seen.pull[..., None]
        return Mixture(
            shares[kept] / shares[kept].sum(), (covariances @ pulls)[..., 0], covariances
        )


def learn_mixture(seen: Likelihoods, default: Mixture, default_weight: float) -> Mixture:
    """The mixture that best explains the offsets. Each part of ``default`` is where one part
    starts, and counts as ``default_weight`` offsets seen exactly."""
    mixture = default
    for _ in range(_STEPS):
        precisions = np.linalg.inv(mixture.covariances)
        fits = seen.log_averages(mixture.means[:, None], precisions[:, None])
        members = softmax(fits + np.log(mixture.shares)[:, None], axis=0)
        parts = zip(members, mixture.means, mixture.covariances, *default[1:], strict=True)
        means, covariances = zip(*(_step(seen, *p, default_weight) for p in parts), strict=True)
        counts = members.sum(1) + default_weight * len(members) * default.shares
        mixture = Mixture(counts / counts.sum(), np.array(means), np.array(covariances))
    return mixture


def _step(
    seen: Likelihoods,
    members: Floats,
    mean: Floats,
    covariance: Floats,
    default_mean: Floats,
    default_covariance: Floats,
    default_weight: float,
) -> tuple[Floats, Floats]:
    """MacKay's update. It ends where expectation-maximisation would, which needs hundreds of
    steps to find that an offset hardly varies."""
    # In these coordinates the current spread is the identity.
    identity, root = np.eye(len(mean)), np.linalg.cholesky(covariance)
    unroot = np.linalg.inv(root)
    unknown = np.linalg.inv(root.T @ seen.curvature @ root + identity)
    known = np.tensordot(members, identity - unknown, 1) + default_weight * identity
    away = np.einsum("pij,pj->pi", unknown, (seen.pull - seen.curvature @ mean) @ root)
    scatter = (away.T * members) @ away + default_weight * unroot @ default_covariance @ unroot.T
    toward = members @ away + default_weight * unroot @ (default_mean - mean)
    values, vectors = np.linalg.eigh(known)
    rescale = root @ (vectors / np.sqrt(values)) @ vectors.T
    return mean + root @ np.linalg.solve(known, toward), rescale @ scatter @ rescale.T
