"""This module tells a good reader of bets from a player who sees the cards.

An account's *response* is how strongly its choices follow its hidden edge, in logits for each unit
of win chance. Honest responses are above zero, because people read bets better than a regression
does. So the null model is a distribution of responses that is fitted to the site. However much an
account plays, it is measured against that distribution and never against zero.

Any stretch of play is given by three *sums*, which lie along the last axis of an array: the
statistic, its variance under the null model, and its observed variance. The first over the second
estimates the response, and the third gives the sandwich estimate of that estimate's variance.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from fairplay.detection.stats.arrays import Floats, log_sum

# The site's mean response is one of these. A high one means that its log omits some shown cards.
_MEANS = np.array([-0.1, 0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1, 1.4, 2, 2.8])
# The prior on the site's mean response is a Cauchy distribution around this value. Real hold'em
# players have 0.28.
_USUAL_MEAN = 0.15
# The scale of that Cauchy prior. The means of the simulated sites range from 0 to 0.15.
_MEAN_SCALE = 0.15
# Honest responses have at least this standard deviation. It is about the largest that was measured.
_LEAST_SPREAD = 0.12
# The standard deviation of honest responses is also at least this share of their mean, because
# skill matters more where bets reveal more.
_SPREAD_PER_MEAN = 0.3
# The site's spread is one of these multiples of the least, with these prior probabilities.
_SPREAD_FACTORS = {1: 0.9, 1.5: 0.09, 2.5: 0.01}
# This share of honest players is exceptional, and spreads twice as widely.
_EXCEPTIONAL = 0.01

# A superuser's response exceeds the site's mean by about one of these, from careful to greedy.
_EXCESSES = np.array([0.8, 1.2, 1.8, 2.7, 4.0])
# Each of `_EXCESSES` has this share of itself as its standard deviation, so that together they
# cover the range.
_EXCESS_SPREAD = 0.22
# The fit allows for this share of superusers, or they would widen the null model that judges them.
_SUPERUSER_SHARE = 0.02
# The fit allows for this share of accounts that lose hands on purpose. Their responses are as far
# below the site's mean as a superuser's are above it.
_THROWER_SHARE = 0.05
# The fit uses this many accounts at most, those with the most play. More would only cost time.
_MOST_FITTED = 1500
# Pairs of a mean and a spread with less posterior probability than this are dropped, to save time.
_NEGLIGIBLE = 1e-6
# A few decisions can all go as expected. This floor on the variance keeps them from seeming exact.
_LEAST_VARIANCE = 1.0


@dataclass(frozen=True, slots=True)
class HonestResponses:
    """The posterior over the site's mean and spread, as weighted points."""

    mean: Floats
    spread: Floats
    log_weight: Floats

    def evidence(self, sums: Floats) -> Floats:
        """Return the log Bayes factor of a superuser against an honest player, for each row."""
        honest, seeing = _log_likelihoods(sums, self.mean, self.spread)
        return log_sum(seeing + self.log_weight, 1) - log_sum(honest + self.log_weight, 1)


def fit_honest_responses(sums: Floats) -> HonestResponses:
    """Fit the null model to the sums of all the site's accounts."""
    sums = sums[np.argsort(-sums[:, 1], kind="stable")[:_MOST_FITTED]]
    mean, factor = np.array(list(product(_MEANS, _SPREAD_FACTORS))).T
    spread = factor * np.maximum(_LEAST_SPREAD, _SPREAD_PER_MEAN * mean)
    mean_prior = np.gradient(_MEANS) / (1 + ((_MEANS - _USUAL_MEAN) / _MEAN_SCALE) ** 2)
    prior = np.outer(mean_prior, list(_SPREAD_FACTORS.values())).ravel()

    honest, seeing = _log_likelihoods(sums, mean, spread)
    _, throwing = _log_likelihoods(sums * [-1, 1, 1], -mean, spread)
    shares = np.log([1 - _SUPERUSER_SHARE - _THROWER_SHARE, _SUPERUSER_SHARE, _THROWER_SHARE])
    log_weight = np.log(prior) + log_sum(np.stack([honest, seeing, throwing], -1) + shares, -1).sum(
        0
    )
    log_weight -= log_sum(log_weight)
    kept = log_weight > np.log(_NEGLIGIBLE)
    return HonestResponses(mean[kept], spread[kept], log_weight[kept])


def _log_likelihoods(sums: Floats, mean: Floats, spread: Floats) -> tuple[Floats, Floats]:
    """Return the log-likelihoods of honest play and of a superuser.

    Each has a row for each account, and a column for each candidate ``mean`` and ``spread``.
    """
    statistic, expected, observed = sums.T[:, :, None]
    scale = expected / np.maximum(observed, _LEAST_VARIANCE)
    total, information = statistic * scale, expected * scale

    def averaged(centre: Floats, deviation: Floats | float) -> Floats:
        """Average the likelihood ``exp(total * r - information * r**2 / 2)`` over a normal r."""
        widening = 1 + information * deviation**2
        at_centre = total * centre - information * centre**2 / 2
        gain = (deviation * (total - information * centre)) ** 2 / widening
        return np.asarray(at_centre + (gain - np.log(widening)) / 2)

    honest = np.logaddexp(
        averaged(mean, spread) + np.log1p(-_EXCEPTIONAL),
        averaged(mean, 2 * spread) + np.log(_EXCEPTIONAL),
    )
    seeing = [averaged(mean + each, np.hypot(spread, _EXCESS_SPREAD * each)) for each in _EXCESSES]
    return honest, log_sum(np.array(seeing), 0) - np.log(len(_EXCESSES))
