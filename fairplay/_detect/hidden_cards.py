"""Does play follow the partner's hidden cards? Honest play cannot."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.conduct import OFFSETS, Conduct
from fairplay._detect.gates import DIES, GOES_BIG, RAISES
from fairplay._detect.logistic import Belief, Design, fit, log_evidence, newton_step
from fairplay._detect.readings import Departure, Reading, independent_sides
from fairplay._detect.schemes import HIDDEN_CARDS, KNOWN_CARDS
from fairplay._detect.situations import When, holds
from fairplay._detect.spots import Floats, has_seat
from fairplay._detect.spread import Likelihoods

# Three hints may each shift three gates: how much better the seat's chance is than it looks,
# as the last rival and in a crowd, and how much better the partner's hand is than it looks.
_HINTS = 3
_GATES = np.repeat([DIES, RAISES, GOES_BIG], _HINTS)
_NO_RESPONSE = np.zeros(len(_GATES))
# One who plays its own game with the partner's cards in view dies less and raises more when ahead.
_SENSIBLE = np.array([-1, -1, 0, 1, 1, 0, 0, 0, 0.0])
_PRIORS = {
    HIDDEN_CARDS: Belief.of(_NO_RESPONSE, 1.5**2 * np.eye(len(_GATES))),
    KNOWN_CARDS: Belief.of(
        2 * _SENSIBLE, np.outer(_SENSIBLE, _SENSIBLE) + 0.5**2 * np.eye(len(_GATES))
    ),
}
_CROWD_SCALE = 1.5  # Chances are smaller in a crowd.
WORTH_FITTING = 4.5  # Nats that the first step of the fit promises. Honest pairs average 3.


def read_hidden_cards(conducts: Sequence[Conduct], worth_fitting: float) -> dict[int, Reading]:
    """By test: a response of any kind, and the sensible one."""
    models = [_with_hints(conduct) for conduct in conducts]
    steps = []
    for conduct, (design, prior) in zip(conducts, models, strict=True):
        start = np.concatenate([conduct.innocent.mean, _NO_RESPONSE])
        steps.append(newton_step(start, *design.slope_and_curvature(conduct.log_chances), prior))
    if sum(gain for _, gain in steps) < worth_fitting:
        return {}
    sides = [
        _read_side(conduct, design, prior, fit(design, prior, step.mean))
        for conduct, (design, prior), (step, _) in zip(conducts, models, steps, strict=True)
    ]
    departures = [departure for _, departure in sides]
    return {test: independent_sides([s[test] for s, _ in sides], departures) for test in _PRIORS}


def _with_hints(conduct: Conduct) -> tuple[Design, Belief]:
    spots, partner = conduct.spots, conduct.partner_seat
    at = np.arange(len(spots)), partner
    alone, crowd = holds([When.LAST_RIVAL, When.CROWD], conduct.facts)
    # The partner's raises give some of its hand away honestly: compare only like with like.
    alike = 4 * (alone | crowd) + 2 * has_seat(spots.raisers, partner) + (spots.bettor == partner)

    def unseen(values: Floats) -> Floats:
        means = np.bincount(alike, values, 8) / np.maximum(np.bincount(alike, minlength=8), 1)
        return np.asarray(values - means[alike])

    surprise, strength = unseen(spots.surprise[at]), 2 * unseen(spots.hidden_strength[at])
    at_stake = _CROWD_SCALE * spots.against_outsiders(partner)
    hints = np.array([surprise * alone, surprise * at_stake * crowd, strength * crowd])
    precision = np.pad(conduct.prior.precision, (0, len(_GATES)))
    precision[OFFSETS:, OFFSETS:] = _PRIORS[HIDDEN_CARDS].precision
    prior = Belief(np.concatenate([conduct.prior.mean, _NO_RESPONSE]), precision)
    return conduct.design.widened(np.tile(hints, (len(_GATES) // _HINTS, 1)), _GATES), prior


def _read_side(
    conduct: Conduct, design: Design, prior: Belief, posterior: Belief
) -> tuple[dict[int, float], Departure]:
    log_chances, covariance = design.log_chances(posterior.mean), posterior.covariance
    offsets, response = (
        Belief.of(posterior.mean[part], covariance[part, part])
        for part in (slice(OFFSETS), slice(OFFSETS, None))
    )
    support = log_evidence(log_chances, posterior, prior) + conduct.mixture_gain(offsets)
    support -= conduct.null + conduct.oddness
    # The one fit serves both tests, weighed under each one's prior.
    seen = Likelihoods.between([_PRIORS[HIDDEN_CARDS]], [response])
    averages = {test: float(seen.log_averages(*belief)[0]) for test, belief in _PRIORS.items()}
    telling = np.maximum(-np.expm1((conduct.log_chances - log_chances).sum(0)), 0)
    in_use = conduct.by_table(holds(When.IN_ROUND, conduct.facts)) > 0
    supports = {test: support + each - averages[HIDDEN_CARDS] for test, each in averages.items()}
    return supports, Departure(telling, in_use.astype(float))
