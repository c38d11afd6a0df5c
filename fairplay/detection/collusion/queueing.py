"""This module chooses the rings to queue, within a budget of false accusations.

A *ring* is a set of likely pairs that are joined by their players. Its *risk* is the chance that it
names anyone wrongly.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.findings import Findings, PairFinding
from fairplay.detection.stats.arrays import Floats
from fairplay.detection.stats.groups import members_by_player, rings_of

# A ring that is too risky loses this share of its members at a time, and at least one. Losing them
# one by one would take quadratic time in a large farm.
_DROPPED_AT_ONCE = 0.02


def rings_to_queue(findings: Findings, false_share: float) -> list[list[PairFinding]]:
    """Return the rings to queue, surest first.

    Rings are taken while their mean risk stays within ``false_share``. Each scan uses only part of
    that share, because the doubtful flags differ from scan to scan.
    """
    innocence, worst = expit(-findings.accounts), min(priors.WORST_FLAG * false_share, 0.5)
    likely = [f for f in findings.pairs if expit(f.score + findings.base) >= priors.LIKELY_PAIR]
    while True:
        rings = rings_of(likely, lambda finding: finding.players)
        dropped = _without_own_evidence(rings, findings)
        risks = np.array([_risk(ring, innocence, false_share) for ring in rings])
        surest_first = np.argsort(risks, kind="stable")
        rings, risks = [rings[i] for i in surest_first], risks[surest_first]
        too_risky = (risks > worst) | (np.cumsum(risks - priors.NIGHTLY_SHARE * false_share) > 0)
        too_risky &= risks > false_share
        if not dropped and too_risky.any():
            dropped = _most_doubtful(rings[np.flatnonzero(too_risky)[-1]], innocence)
        if not dropped:
            return rings
        likely = [finding for finding in likely if dropped.isdisjoint(finding.players)]


def _members(ring: Sequence[PairFinding]) -> Counter[int]:
    """Return each member's number of pairs in the ring."""
    return Counter(player for finding in ring for player in finding.players)


def _most_doubtful(ring: Sequence[PairFinding], innocence: Floats) -> set[int]:
    """Return the members to drop next. Of two equally doubtful ones, that with fewer pairs goes."""
    pairs = _members(ring)
    members = sorted(pairs, key=lambda player: (-innocence[player], pairs[player], player))
    return set(members[: 1 + int(_DROPPED_AT_ONCE * len(members))])


def _risk(ring: Sequence[PairFinding], innocence: Floats, false_share: float) -> float:
    """Return the expected number of doubtful members that the ring names wrongly.

    A member is doubtful if its chance of being innocent is over ``false_share``. The others are as
    sure as any flag must be, so their chances do not add up. Otherwise a larger farm would need
    surer evidence against each throwaway.
    """
    doubts = np.sort(innocence[[*_members(ring)]])[1:]
    # Context alone cannot make a case, so the prior probability is capped at one half.
    by_moves = expit(-sum(finding.evidence for finding in ring))
    return float(max(doubts[doubts > false_share].sum(), doubts[-1], by_moves))


def _without_own_evidence(rings: Sequence[list[PairFinding]], findings: Findings) -> set[int]:
    """Return the members whose own tables show too little, however suspect their partners are.

    One pair may show enough by itself. Weaker pairs add up, but then the member's pairs in the ring
    that speak against cheating count too. Otherwise a friend of a large ring would be named for the
    few pairs that happened to look odd.
    """
    ring_of = members_by_player(rings, lambda finding: finding.players)
    total, in_strong_pair = dict.fromkeys(ring_of, 0.0), set[int]()
    for finding in (finding for ring in rings for finding in ring):
        for player in finding.players:
            total[player] += max(finding.evidence, 0)
        if finding.evidence >= priors.OWN_EVIDENCE:
            in_strong_pair.update(finding.players)
    for (one, other), nats in findings.cleared.items():
        if other in ring_of.get(one, ()):
            total[one] += nats
            total[other] += nats
    return {p for p, nats in total.items() if nats < priors.OWN_EVIDENCE} - in_strong_pair
