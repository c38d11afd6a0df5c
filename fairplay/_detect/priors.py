"""Where to look hardest. Nothing here reads a pair's own moves, so none of it can make a case."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairplay._detect.meetings import Meetings
from fairplay._detect.readings import FIRST, SECOND
from fairplay._detect.schemes import TEST_PRIOR
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.swaps import log_sum

# A pair's weight is its tables (up to a limit), times these.
_MOST_TABLES = 12
_ACQUAINTED, _DEVOTED, _SAME_DEVICE = 15.0, 3.0, 3.0
_RARE_DEVICE = 6  # Accounts, at most.
_RING_WEIGHT = 900.0  # What the regulars of an account that is being fed rise to.
_FED_PRIOR = 0.02
_FEEDING_SHARE = 0.6  # Of a fed account's regulars.
_CLEAR_NATS = 8.0
_DEFAULT_VOTES = 4.0


def context_weights(meetings: Meetings) -> dict[str, Floats]:
    """For each pair, the factors of its weight. A pair with no weight is not tested."""
    site, count = meetings.site, len(meetings.site.accounts)
    uses = np.unique((site.device + 1).astype(np.int64) * count + site.player)
    users = np.bincount(uses // max(count, 1))
    device = site.device[meetings.row_a]
    same = (device >= 0) & (device == site.device[meetings.row_b])
    same &= users[device + 1] <= _RARE_DEVICE
    company = np.minimum(meetings.met, _MOST_TABLES) * np.where(meetings.acquainted, _ACQUAINTED, 1)
    # Two tables can show that they were thrown, but too little of anything subtler.
    duels = np.bincount(meetings.pair[site.size[meetings.table] == 2], minlength=len(company))
    factors = {
        "company": company * ((meetings.met > 2) | (duels > 1) | meetings.devoted),
        "devoted": np.where(meetings.devoted, _DEVOTED, 1),
        "device": np.where(np.bincount(meetings.pair, same, len(company)), _SAME_DEVICE, 1),
    }
    return {name: factor.astype(np.float32) for name, factor in factors.items()}


@dataclass(frozen=True, slots=True)
class Outlook:
    """For each examined pair: the prior over tests, and the weight added for a likely ring."""

    tests: Floats
    ring_weight: Floats


def outlook(meetings: Meetings, pairs: Ints, support: Floats, weight: Floats) -> Outlook:
    """The *other* pairs say what to expect of each: cheats copy each other, and come in rings."""
    tests = _site_fashion(support)
    ring = np.zeros_like(tests)
    regulars = defaultdict(list)
    for i in np.flatnonzero((meetings.acquainted | meetings.devoted)[pairs]):
        regulars[meetings.b[pairs[i]]].append((i, FIRST))
        regulars[meetings.a[pairs[i]]].append((i, SECOND))
    for members in regulars.values():
        rows, ways = np.array(members).T
        terms = np.logaddexp(
            np.log1p(-_FEEDING_SHARE), np.log(_FEEDING_SHARE) + support[rows, :, ways]
        )
        scheme = tests[rows, :, ways]
        others = terms.sum(0) - terms + np.log(scheme / scheme.sum(1, keepdims=True))
        evidence = log_sum(others, 1)
        fed = expit(evidence + np.log(_FED_PRIOR))
        ring[rows, :, ways] += (_RING_WEIGHT * fed)[:, None] * np.exp(others - evidence[:, None])
    ring_weight = ring.sum((1, 2))
    blended = (weight[:, None, None] * tests + ring) / (weight + ring_weight)[:, None, None]
    return Outlook(blended, ring_weight)


def _site_fashion(support: Floats) -> Floats:
    """Half the default prior, and half what the clear findings among other pairs look like."""
    evidence = log_sum(support + np.log(TEST_PRIOR), (1, 2))
    clear = evidence > _CLEAR_NATS
    votes = np.exp(support[clear] + np.log(TEST_PRIOR) - evidence[clear, None, None])
    # Which of a pair comes first means nothing.
    votes[..., [FIRST, SECOND]] = votes[..., [FIRST, SECOND]].mean(-1, keepdims=True)

    def blended(others: Floats) -> Floats:
        others = others + _DEFAULT_VOTES * TEST_PRIOR
        return np.asarray((TEST_PRIOR + others / others.sum((-2, -1), keepdims=True)) / 2)

    fashion = np.broadcast_to(blended(votes.sum(0)), support.shape).copy()
    fashion[clear] = blended(np.maximum(votes.sum(0) - votes, 0))
    return fashion
