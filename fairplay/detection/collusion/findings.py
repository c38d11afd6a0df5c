"""What each pair's moves come to, beside its context and the pairs around it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.pooling import pool, with_partner
from fairplay.detection.collusion.side_tests import SCHEMES, WEIGHTS, SideResult, test_side
from fairplay.detection.collusion.sides import Request, Sides, context_weights, worth_testing
from fairplay.detection.collusion.site_schemes import SchemeFit
from fairplay.detection.data.site import Pair
from fairplay.detection.flags import Threshold
from fairplay.detection.stats.arrays import Floats, log_sum
from fairplay.detection.stats.groups import rings_of
from fairplay.detection.stats.selection import base_rate, sure_log_odds

Tested = dict[tuple[int, int], tuple[Request, SideResult]]  # By `Request.side`.


@dataclass(frozen=True, slots=True, eq=False)
class PlayerFinding:
    """What one of a pair is found to do."""

    request: Request
    scheme: int
    evidence: float
    cards: float


@dataclass(frozen=True, slots=True)
class PairFinding:
    """What a pair's moves show, and the nats that each kind of context adds to it."""

    pair: int
    players: Pair
    parts: tuple[PlayerFinding, ...]  # The stronger first.
    evidence: float
    context: dict[str, float]

    @property
    def score(self) -> float:
        return self.evidence + sum(self.context.values())


@dataclass(frozen=True, slots=True)
class Findings:
    """The pairs with any sign of cheating, strongest first. A score plus ``base`` is log-odds."""

    pairs: list[PairFinding]
    accounts: Floats  # By player: the log-odds that it cheats.
    base: float
    threshold: Threshold
    weights: Floats  # The prior over schemes.
    examples: Sequence[SchemeFit] = ()

    def sure(self) -> list[PairFinding]:
        return [finding for finding in self.pairs if finding.score >= self.threshold.score]


def weigh(
    sides: Sides,
    tested: Tested,
    circles: Sequence[tuple[Request, SideResult]],
    weights: Floats,
    sandbaggers: Collection[int],
    false_share: float,
) -> Findings:
    """``weights`` are the prior over schemes."""
    meetings = sides.meetings
    pairs = np.unique([pair for pair, _ in tested]).astype(np.intp)
    players = np.stack([meetings.a[pairs], meetings.b[pairs]], 1)
    both = [[tested[pair, player] for player in meetings.players(pair)] for pair in pairs.tolist()]
    results = [result for each in both for _, result in each]
    evidence = np.array([result.evidence for result in results]).reshape(-1, 2, len(SCHEMES))
    cards = np.array([result.cards for result in results]).reshape(-1, 2)
    # Whoever loses to everybody implicates nobody, but for an account that it is devoted to.
    devoted = (meetings.acquainted & meetings.devoted)[pairs, None]
    excused = np.isin(players, [*sandbaggers]) & ~devoted
    excused |= np.isin(players[:, ::-1], meetings.site.house)
    evidence[excused] = np.minimum(evidence[excused], np.minimum(cards[excused], 0)[:, None])
    joint = with_partner(evidence, weights)

    factors, candidates = context_weights(meetings), worth_testing(meetings)
    count = int(candidates.sum())
    mean_weight = float(np.prod([*factors.values()], 0)[candidates].mean()) if count else 1.0
    context = {name: np.log(factor[pairs], dtype=float) for name, factor in factors.items()}
    context["company"] -= np.log(mean_weight)
    prior = np.sum([*context.values()], 0)
    fewest = max(priors.USUALLY_CHEATING * meetings.acquainted.sum(), 1)
    base = base_rate(log_sum(joint + np.log(weights / 2), (1, 2)) + prior, count, fewest)

    as_one = np.zeros(len(meetings.played))
    for circle, result in circles:
        as_one[circle.player] = np.exp(min(result.overall(weights), 50))
    pooled = pool(players, joint, np.exp(base + prior), weights, as_one)
    total = pooled.priors.sum((1, 2))
    terms = joint + np.log(pooled.priors / total[:, None, None])
    moves = log_sum(terms, (1, 2))
    context["ring"] = np.log(total) - base - prior

    found = []
    for i in np.flatnonzero(moves > priors.WORTH_KEEPING).tolist():
        pair, nats = int(pairs[i]), {name: float(values[i]) for name, values in context.items()}
        parts = _parts(both[i], evidence[i], terms[i], weights)
        found.append(PairFinding(pair, meetings.players(pair), parts, float(moves[i]), nats))
    found.sort(key=lambda finding: -finding.score)
    threshold = Threshold(sure_log_odds(false_share) - base, count, mean_weight)
    return Findings(found, pooled.accounts, base, threshold, weights)


def weigh_alone(sides: Sides, pairs: Sequence[int], mean_weight: float) -> list[PairFinding]:
    """Each pair by itself, however little it shows."""
    meetings, found = sides.meetings, []
    factors = context_weights(meetings)
    factors["company"] /= mean_weight
    for pair in pairs:
        requests = [Request(player, (pair,)) for player in meetings.players(pair)]
        both = [(r, test_side(sides.runner.fitted, sides.of(r))) for r in requests]
        evidence = np.array([result.evidence for _, result in both])
        terms = with_partner(evidence[None], WEIGHTS)[0] + np.log(WEIGHTS / 2)
        context = {name: float(np.log(factor[pair])) for name, factor in factors.items()}
        parts = _parts(both, evidence, terms, WEIGHTS)
        found.append(
            PairFinding(pair, meetings.players(pair), parts, float(log_sum(terms)), context)
        )
    return found


def _parts(
    both: Sequence[tuple[Request, SideResult]], evidence: Floats, terms: Floats, weights: Floats
) -> tuple[PlayerFinding, ...]:
    """The side that shows most, and the other if it likelier takes part than not."""
    alone = evidence + np.log(weights)
    first = int(np.argmax(log_sum(alone, 1) + log_sum(terms, 1)))
    scheme = int(np.argmax(terms[first] + alone[first]))
    other = 1 - first
    parts = [(first, scheme)]
    if evidence[other, scheme] > (priors.ITS_PART if SCHEMES[scheme].gives else 0):
        parts.append((other, scheme))
    elif log_sum(alone[other]) > priors.ITS_PART:
        parts.append((other, int(alone[other].argmax())))
    return tuple(
        PlayerFinding(both[i][0], s, float(evidence[i, s]), both[i][1].cards) for i, s in parts
    )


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
