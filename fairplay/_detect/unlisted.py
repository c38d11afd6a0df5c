"""Two tests for schemes that nobody listed.

Both must beat the generous account of honest play outright, since they also look in the
directions in which friends innocently differ.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np
from scipy.linalg import block_diag

from fairplay._detect.conduct import OFFSETS, Conduct
from fairplay._detect.gates import DIES, GOES_BIG, RAISES
from fairplay._detect.logistic import Belief, fit, log_evidence
from fairplay._detect.readings import SIDES, Departure, Reading, independent_sides
from fairplay._detect.scheme_fit import read_scheme
from fairplay._detect.schemes import Scheme, Swap
from fairplay._detect.situations import AXES, DETAILS, LAST_THREE, LAST_TWO, Act, Situation
from fairplay._detect.spots import Floats, Ints, has_seat
from fairplay._detect.swaps import lifts, log_ratios, log_sum

# Each axis's choices with their prior chances: a narrower situation has more to prove.
_COMPANY = {("duel",): 0.2, ("alone",): 0.2, ("crowd",): 0.25, ("crowd", "alone"): 0.25}
_COMPANY |= {("gone",): 0.05, ("gone", "crowd", "alone"): 0.05}
_BET = {(): 0.35, ("none",): 0.2, ("partner",): 0.2, ("outsider",): 0.15}
_BET |= {("partner", "outsider"): 0.1}
_CARDS = {(): 0.4, ("behind",): 0.3, ("ahead",): 0.3}
_DETAILS: list[dict[str, tuple[str, ...]]] = [
    {},
    *({"stage": stage} for stage in (("last",), LAST_TWO, LAST_THREE, ("early",))),
    *(
        dict[str, tuple[str, ...]]({axis: (value,)})
        for axis in DETAILS
        if axis != "stage"
        for value in AXES[axis]
    ),
]
_DETAIL_CHANCES = np.array([0.5] + [0.5 / (len(_DETAILS) - 1)] * (len(_DETAILS) - 1))

_PICKS = list(product(_COMPANY.items(), _BET.items(), _CARDS.items()))
_PLAIN = [Situation(*(values for values, _ in picks)) for picks in _PICKS]
_DETAIL_CELLS = prod(len(AXES[axis]) for axis in DETAILS)
# A cell's number is that of its plain part, times this, plus that of its details.
_IN_PLAIN = np.array([s.cells()[::_DETAIL_CELLS] for s in _PLAIN], np.float32)
_IN_DETAIL = np.array([Situation(**d).cells()[:_DETAIL_CELLS] for d in _DETAILS], np.float32)
# The log-chance of naming a plain situation, a detail and an act.
_LOG_PRIOR = np.log(
    np.outer([prod(chance for _, chance in picks) for picks in _PICKS], _DETAIL_CHANCES)
    / (len(Act) - 1)
)[..., None, None].astype(np.float32)

_MAX_SWAPS = 3
_WORTH_FITTING = 1.0  # Nats beyond its own cost that a swap must promise.
_CARD_EFFECT = 1.5  # The prior deviation, in logits, of play's response to a hidden card.


def _gains(cells: Ints, ratios: Floats) -> Floats:
    """The summed log-ratios of every swap: by plain situation, detail, act and rate."""
    plain, details = np.divmod(cells, _DETAIL_CELLS)
    members = np.zeros((_IN_PLAIN.shape[1], len(_DETAILS), len(cells)), np.float32)
    members[plain, :, np.arange(len(cells))] = _IN_DETAIL.T[details]
    return np.tensordot(_IN_PLAIN, np.tensordot(members, ratios, (-1, -1)), 1)


def _best_swaps(cells: Ints, ratios: Floats, gains: Floats) -> tuple[Scheme, float] | None:
    """Greedily pick swaps that share a rate. Also gives the log of their prior chance."""
    swaps: list[Swap] = []
    log_prior = 0.0
    while len(swaps) < _MAX_SWAPS and (net := gains + _LOG_PRIOR).max() > _WORTH_FITTING:
        plain, detail, act, rate = np.unravel_index(net.argmax(), net.shape)
        situation = replace(_PLAIN[plain], **_DETAILS[detail])
        swaps.append((situation, Act(int(act))))
        # Half the prior goes to stopping at each length.
        log_prior += _LOG_PRIOR[plain, detail].item() - np.log(2)
        # Its neighbours in the grid fit nearly as well, and their prior counts with its own.
        log_prior += float(log_sum(net[..., rate]) - net.max())
        rest = ~situation.cells()[cells]
        cells, ratios = cells[rest], ratios[:, rate : rate + 1, rest]
        gains = _gains(cells, ratios)
    return (Scheme("unlisted", tuple(swaps)), log_prior) if swaps else None


def read_unlisted(conducts: Sequence[Conduct]) -> Reading | None:
    """Search a grid of situations for swaps, and charge each found for the size of the search."""
    # By habit, innocent looseness looks like a scheme; by the innocent fit, half a scheme is gone.
    ratios = [
        log_ratios(
            lifts(c.design.answers, c.design.log_chances((c.prior.mean + c.innocent.mean) / 2))
        )
        for c in conducts
    ]
    gains = [_gains(c.cells, own) for c, own in zip(conducts, ratios, strict=True)]
    found = (
        _best_swaps(
            np.concatenate([conducts[side].cells for side in sides]),
            np.concatenate([ratios[side] for side in sides], axis=-1),
            np.sum([gains[side] for side in sides], axis=0),
        )
        for sides in SIDES.values()
    )
    best = None
    for scheme, log_prior in dict(filter(None, found)).items():
        reading = read_scheme(conducts, scheme, scheme.acts())
        reading = Reading(reading.support + log_prior, reading.departures)
        if best is None or reading.support.max() > best.support.max():
            best = reading
    return best


def read_hidden_cards(conducts: Sequence[Conduct]) -> Reading:
    """Does play follow the partner's hidden cards in any way? Honest play cannot."""
    supports, departures = zip(*map(_follows_hidden_cards, conducts), strict=True)
    return independent_sides(supports, departures)


def _follows_hidden_cards(conduct: Conduct) -> tuple[float, Departure]:
    spots, partner = conduct.spots, conduct.partner_seat
    rows = np.arange(len(spots))
    live = has_seat(spots.rivals, partner)
    alone = live & (np.bitwise_count(spots.rivals) == 1)
    # The partner's raises give some of its hand away honestly: compare only like with like.
    alike = 4 * live + 2 * has_seat(spots.raisers, partner) + (spots.bettor == partner)

    def unseen(by_seat: Floats) -> Floats:
        values = by_seat[rows, partner].astype(np.float32)
        means = np.bincount(alike, values, 8) / np.maximum(np.bincount(alike, minlength=8), 1)
        return np.asarray(values - means[alike])

    surprise, strength = unseen(spots.surprise), 2 * unseen(spots.hidden_strength)
    hints = np.array([surprise * alone, surprise * (live & ~alone), strength * (live & ~alone)])
    gates = np.repeat([DIES, RAISES, GOES_BIG], len(hints))
    design = conduct.design.widened(np.tile(hints, (3, 1)), gates)
    none = np.zeros(len(gates))
    prior = Belief(
        np.concatenate([conduct.prior.mean, none]),
        block_diag(conduct.prior.precision, np.eye(len(gates)) / _CARD_EFFECT**2),
    )
    posterior = fit(design, prior, np.concatenate([conduct.innocent.mean, none]))
    log_chances = design.log_chances(posterior.mean)
    offsets = Belief.of(posterior.mean[:OFFSETS], posterior.covariance[:OFFSETS, :OFFSETS])
    support = log_evidence(log_chances, posterior, prior) + conduct.mixture_gain(offsets)
    support -= conduct.null + conduct.oddness
    telling = np.maximum(-np.expm1((conduct.log_chances - log_chances).sum(0)), 0)
    return support, Departure(telling, (conduct.by_table(live) > 0).astype(float))
