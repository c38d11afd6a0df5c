"""This module tests pairs at their last step, and again at all their tables if the result is close.

Most pairs that meet again show nothing, and a few are far beyond doubt. Both kinds keep their
cached result until their next step (see `data.steps`). That is what makes a nightly scan cheap.
"""

from collections.abc import Sequence

import numpy as np

from fairplay.detection.collusion.side_tests import WEIGHTS, SideResult, evidence_of, test_sides
from fairplay.detection.collusion.sides import Request, Sides
from fairplay.detection.stats.arrays import Bools, log_sum

# If any pair of a player shows this many nats, all of its pairs are tested at every new table. The
# others are included because evidence is pooled over a player's pairs, and because a friend must
# not be blamed for tables at which the real partner has not been tested yet.
_SOME_SIGN = 0.5
# A pair whose two sides have this many nats together is far above what the queue requires, so more
# tables would only raise its score. Its flag still describes all of its tables.
_BEYOND_DOUBT = 12.0


def test_in_steps(sides: Sides, requests: Sequence[Request], caption: str) -> list[SideResult]:
    """Return the result of each request. One that is clear may ignore its newest tables."""
    tested = sides.at_last_step(requests)
    results = sides.run_in_bulk(SideResult, test_sides, tested, caption)
    close = np.flatnonzero(_is_close(sides, requests, results)).tolist()
    behind = [i for i in close if tested[i] is not requests[i]]
    again = sides.run_in_bulk(SideResult, test_sides, [requests[i] for i in behind], caption)
    for i, result in zip(behind, again, strict=True):
        tested[i], results[i] = requests[i], result
    sides.note_examined(tested)
    return results


def _is_close(sides: Sides, requests: Sequence[Request], results: Sequence[SideResult]) -> Bools:
    """Tell for each request whether a few more tables could change what is queued."""
    meetings = sides.meetings
    nats = log_sum(evidence_of(results) + np.log(WEIGHTS), 1)
    pairs = np.array([request.pairs[0] for request in requests], np.intp)
    # A request of several pairs is about its player alone, and a single pair is about both players.
    is_single = np.array([len(request.pairs) == 1 for request in requests], np.bool_)
    player = np.array([request.player for request in requests], np.intp)
    partner = np.where(is_single, meetings.a[pairs] + meetings.b[pairs] - player, player)

    shows_signs = np.zeros(len(meetings.played), np.bool_)
    shows_signs[player[nats >= _SOME_SIGN]] = shows_signs[partner[nats >= _SOME_SIGN]] = True
    by_pair = np.bincount(pairs, np.maximum(nats, 0) * is_single)
    is_sure = np.where(is_single, by_pair[pairs], nats) >= _BEYOND_DOUBT
    return np.asarray((shows_signs[player] | shows_signs[partner]) & ~is_sure)
