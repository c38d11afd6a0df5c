"""Where to look, and how hard. Nothing here reads a move, so none of it can make a case."""

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.stats.arrays import Bools, Floats


def worth_testing(meetings: Meetings) -> Bools:
    """Two tables of two can show that they were thrown, but too little of anything subtler."""
    follower = meetings.devoted & ((meetings.met > 1) | (meetings.duels > 0))
    known = meetings.acquainted | (meetings.met >= priors.OFTEN_MET)
    return known | follower | (meetings.duels > 1)


def context_weights(meetings: Meetings) -> dict[str, Floats]:
    """For each pair, the factors of its prior weight. The names are keys of stored messages."""
    site, count = meetings.site, len(meetings.site.accounts)
    uses = np.unique((site.device + 1).astype(np.int64) * count + site.player)
    users = np.bincount(uses // max(count, 1))
    device = site.device[meetings.row_a]
    same = (device >= 0) & (device == site.device[meetings.row_b])
    same &= users[device + 1] <= priors.RARE_DEVICE
    tables = np.minimum(meetings.met, priors.MOST_TABLES)
    on_one_device = np.bincount(meetings.pair, same, len(tables)) > 0
    factors = {
        "company": tables * np.where(meetings.acquainted, priors.ACQUAINTED, 1),
        "devoted": np.maximum(priors.DEVOTED * meetings.share, 1),
        "same_device": np.where(on_one_device, priors.SAME_DEVICE, 1),
    }
    return {name: factor.astype(np.float32) for name, factor in factors.items()}
