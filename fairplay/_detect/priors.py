"""Where to look hardest. Nothing here reads a pair's own moves, so none of it can make a case."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairplay._detect.readings import FIRST, SECOND
from fairplay._detect.schemes import SCHEMES
from fairplay._detect.site import Meetings, Site
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.swaps import log_sum


def _test_prior() -> Floats:
    listed = np.array([scheme.weight for scheme in SCHEMES])
    # Then quitting, and the two general tests.
    weights = np.concatenate([0.7 * listed / listed.sum(), [0.08, 0.14, 0.08]])
    mutual = np.array([scheme.mutual for scheme in SCHEMES] + [0.15, 0.4, 0.4])
    return np.asarray(weights[:, None] * np.stack([(1 - mutual) / 2] * 2 + [mutual], axis=1))


TEST_PRIOR = _test_prior()  # By test and direction; it sums to 1.

# A pair's weight is its tables (up to a limit), times these.
_MOST_TABLES = 12
_ACQUAINTED, _DEVOTED, _SAME_DEVICE = 15.0, 3.0, 3.0
_RARE_DEVICE = 6  # Accounts, at most.
_RING_WEIGHT = 900.0  # What the regulars of an account that is being fed rise to.
_FED_PRIOR = 0.02
_FEEDING_SHARE = 0.6  # Of a fed account's regulars.
_CLEAR_NATS = 8.0
_DEFAULT_VOTES = 4.0


def context_weights(site: Site, meetings: Meetings) -> pd.DataFrame:
    """For each pair, the factors of its weight. A pair with no weight is not tested."""
    device, _ = pd.factorize(site.seats["device"])
    users = site.seats.groupby(device)["player"].transform("nunique").to_numpy()
    rare = (device >= 0) & (users <= _RARE_DEVICE)
    same = (device[meetings.row_a] == device[meetings.row_b]) & rare[meetings.row_a]
    company = np.minimum(meetings.met, _MOST_TABLES) * np.where(meetings.acquainted, _ACQUAINTED, 1)
    return pd.DataFrame(
        {
            "company": company * ((meetings.met > 1) | meetings.devoted),
            "devoted": np.where(meetings.devoted, _DEVOTED, 1),
            "device": np.where(np.bincount(meetings.pair, same, len(company)), _SAME_DEVICE, 1),
        }
    )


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
    terms = support + np.log(TEST_PRIOR)
    evidence = log_sum(terms, (1, 2))[:, None, None]
    votes = np.exp(terms - evidence) * (evidence > _CLEAR_NATS)
    # Which of a pair comes first means nothing.
    votes[..., [FIRST, SECOND]] = votes[..., [FIRST, SECOND]].mean(-1, keepdims=True)
    others = np.maximum(votes.sum(0) - votes, 0) + _DEFAULT_VOTES * TEST_PRIOR
    return np.asarray((TEST_PRIOR + others / others.sum((1, 2), keepdims=True)) / 2)
