"""Which rings are queued, so that the share of false flags is the one that was asked for."""

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.findings import Findings, PairFinding
from fairplay.detection.stats.groups import rings_of


def rings_to_queue(findings: Findings, false_share: float) -> list[list[PairFinding]]:
    """The surest rings, while their chances of naming anyone wrongly average within the share.

    A night spends only part of it, since the doubtful flags differ from one night to the next.
    """
    doubt, worst = expit(-findings.accounts), min(priors.WORST_FLAG * false_share, 0.5)

    def members(ring: list[PairFinding]) -> list[int]:
        return sorted({player for finding in ring for player in finding.players})

    def risk(ring: list[PairFinding]) -> float:
        # Context cannot make a case: it never counts for more than even odds.
        by_moves = expit(-sum(finding.evidence for finding in ring))
        return float(max(np.sort(doubt[members(ring)])[1:].sum(), by_moves))

    likely = [f for f in findings.pairs if expit(f.score + findings.base) >= priors.LIKELY_PAIR]
    while True:
        own = np.zeros(len(doubt))
        for finding in likely:
            own[[*finding.players]] += finding.evidence
        # However suspect its company, each member's own tables must show something.
        dropped = {player for player in members(likely) if own[player] < priors.OWN_EVIDENCE}
        rings = sorted(rings_of(likely, lambda finding: finding.players), key=risk)
        risks = np.array([*map(risk, rings)])
        too_risky = (risks > worst) | (np.cumsum(risks - priors.NIGHTLY_SHARE * false_share) > 0)
        too_risky &= risks > false_share
        if not dropped and too_risky.any():
            dropped = {max(members(rings[np.flatnonzero(too_risky)[-1]]), key=doubt.__getitem__)}
        if not dropped:
            return rings
        likely = [finding for finding in likely if dropped.isdisjoint(finding.players)]
