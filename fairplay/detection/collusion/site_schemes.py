"""Cheats copy each other, so a site's sure findings say what to expect of its other pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fairplay.detection import priors
from fairplay.detection.collusion import overrides
from fairplay.detection.collusion.overrides import DEFAULT_PRIOR, SchemePrior
from fairplay.detection.collusion.schemes import CHEATING
from fairplay.detection.collusion.side_tests import SCHEMES, WEIGHTS, SideResult
from fairplay.detection.null_model.baseline import Side, baseline_of
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Floats

_SAME_FAMILY = np.array([[one.family == other.family for one in SCHEMES] for other in SCHEMES])


class SchemeFit(NamedTuple):
    """How one sure finding plays its likeliest scheme of overrides."""

    scheme: int
    rates: list[float]
    patterns: list[list[float]]


class TrainingExample(NamedTuple):
    accounts: list[str]  # Whose play it is, and then its partner if it had just one.
    example: SchemeFit


def fit_scheme(fitted: FittedModel, task: Side) -> SchemeFit:
    side = baseline_of(fitted, task)
    allowed = np.array([scheme.family not in fitted.without for scheme in CHEATING])
    scheme = int(np.argmax(softmax(overrides.evidence(side)) * WEIGHTS[: len(CHEATING)] * allowed))
    _, rates, patterns = overrides.posterior(side, scheme)
    return SchemeFit(scheme, rates.round(3).tolist(), patterns.round(3).tolist())


def site_prior(examples: Sequence[SchemeFit]) -> SchemePrior:
    """The default counts as one example of each scheme."""
    patterns, rates = DEFAULT_PRIOR.patterns.copy(), DEFAULT_PRIOR.rates.copy()
    for example in examples:
        patterns[..., example.scheme] += example.patterns
        rates[:, example.scheme] += example.rates
    return SchemePrior(patterns / patterns.sum(1, keepdims=True), rates / rates.sum(0))


def site_weights(sure: Sequence[SideResult]) -> Floats:
    """The prior over schemes. One that is new to the site keeps a share of its weight."""
    evidence = np.array([result.evidence for result in sure]).reshape(-1, len(SCHEMES))
    votes = softmax(evidence + np.log(WEIGHTS), 1).sum(0) + priors.DEFAULT_VOTES * WEIGHTS
    votes += _SAME_FAMILY @ votes * WEIGHTS / (_SAME_FAMILY @ WEIGHTS)  # Variants get as many.
    return np.asarray(WEIGHTS + (1 - priors.DEFAULT_SHARE) * (votes / votes.sum() - WEIGHTS))
