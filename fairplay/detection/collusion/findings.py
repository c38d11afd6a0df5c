"""This module weighs each pair's evidence with its context."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.pooling import SchemePriors, fresh_shares, pool, with_partner
from fairplay.detection.collusion.side_tests import (
    SCHEMES,
    WEIGHTS,
    SideResult,
    evidence_of,
    test_side,
)
from fairplay.detection.collusion.sides import Request, Sides, worth_testing
from fairplay.detection.data.site import Pair
from fairplay.detection.flags import Threshold
from fairplay.detection.stats.arrays import Bools, Floats, Ints, distinct, log_sum
from fairplay.detection.stats.selection import base_rate, sure_log_odds


class TestedSide(NamedTuple):
    """A request, and the result of the tests on it."""

    request: Request
    result: SideResult


Tested = dict[tuple[int, int], TestedSide]  # The keys are `Request.side`.


@dataclass(frozen=True, slots=True, eq=False)
class PlayerFinding:
    """What one player of a pair is found to do. ``scheme`` is a position in `SCHEMES`."""

    request: Request
    scheme: int
    evidence: float
    cards: float


@dataclass(frozen=True, slots=True)
class PairFinding:
    """The nats that a pair's moves show, and the nats that each kind of context adds."""

    pair: int
    players: Pair
    parts: tuple[PlayerFinding, ...]  # The stronger side comes first.
    evidence: float
    context: dict[str, float]
    # The posterior chance that the pair cheats, and that each of its players cheats with anyone.
    # They are unknown for a pair that was weighed alone.
    probability: float = math.nan
    member_probabilities: tuple[float, float] = (math.nan, math.nan)

    @property
    def score(self) -> float:
        return self.evidence + sum(self.context.values())


@dataclass(frozen=True, slots=True)
class Findings:
    """The pairs with any sign of cheating, strongest first, and the results that they rest on.

    A pair's score plus ``base`` is its log-odds of cheating.
    """

    pairs: list[PairFinding]
    accounts: Floats  # By player: the log-odds that it cheats.
    base: float
    threshold: Threshold
    weights: Floats  # The prior over schemes.
    tested: Tested = field(default_factory=dict)
    circles: Sequence[TestedSide] = ()
    # The nats of each tested pair whose moves speak against cheating.
    cleared: dict[Pair, float] = field(default_factory=dict)

    def sure(self) -> list[PairFinding]:
        """Return the pairs that would be queued even if they stood alone."""
        return [finding for finding in self.pairs if finding.score >= self.threshold.score]


def weigh(
    sides: Sides,
    tested: Tested,
    circles: Sequence[TestedSide],
    weights: Floats,
    sandbaggers: Collection[int],
    false_share: float,
    base: float | None = None,
) -> Findings:
    """Turn the results of the tests into findings.

    ``weights`` are the prior over schemes. ``base`` is the prior log-odds of a pair of average
    weight, and by default it is estimated from the results.
    """
    meetings = sides.meetings
    pairs = distinct(np.array([pair for pair, _ in tested], np.intp))
    players = np.stack([meetings.a[pairs], meetings.b[pairs]], 1)
    both = [
        (tested[pair, one], tested[pair, other])
        for pair, (one, other) in zip(pairs.tolist(), players.tolist(), strict=True)
    ]
    results = [result for each in both for _, result in each]
    evidence = evidence_of(results).reshape(-1, 2, len(SCHEMES))
    cards = np.array([result.cards for result in results]).reshape(-1, 2)
    # A sandbagger's losses during its spell implicate nobody, except an acquainted account with
    # which it plays most of its tables. But losing on purpose does not explain following a rival's
    # hidden cards.
    in_spell = np.isin(players, [*sandbaggers])
    for i, side in np.argwhere(in_spell).tolist():
        in_spell[i, side] = not both[i][side].request.outside_spell
    most = np.where(in_spell & ~meetings.inseparable[pairs, None], cards, np.inf)
    # Anyone may learn to read the hand of a house account.
    most = np.where(np.isin(players[:, ::-1], meetings.site.house), np.minimum(cards, 0), most)
    # A superuser's choices follow the cards of any rival, so only the rival's own moves count.
    most[np.isin(players, meetings.superusers)] = 0
    evidence = np.minimum(evidence, most[..., None])
    joint, schemes = with_partner(evidence, weights), SchemePriors.of(meetings, pairs, weights)

    factors, candidates = sides.context_weights, worth_testing(meetings)
    count = int(candidates.sum())
    mean_weight = float(np.prod([*factors.values()], 0)[candidates].mean()) if count else 1.0
    context = context_of(factors, pairs, mean_weight)
    prior = np.sum([*context.values()], 0)
    fewest = max(priors.USUALLY_CHEATING * meetings.acquainted.sum(), 1)
    if base is None:
        scores = log_sum(joint + np.log(schemes.pairs), (1, 2)) + prior
        base = base_rate(scores[_among_strongest(players, scores)], count, fewest)

    as_one = np.zeros(len(meetings.played))
    for circle, result in circles:
        as_one[circle.player] = np.exp(min(result.overall(weights), 50))
    fresh = fresh_shares(meetings, pairs, log_sum(evidence + np.log(weights), 2) > 0)
    pooled = pool(players, joint, np.exp(base + prior), schemes, as_one, fresh)
    total = pooled.priors.sum((1, 2))
    terms = joint + np.log(pooled.priors / total[:, None, None])
    del joint, schemes  # These are among a large site's largest arrays.
    moves = log_sum(terms, (1, 2))
    context["ring"] = np.log(total) - base - prior

    kept, found = np.flatnonzero(moves > priors.WORTH_KEEPING), []
    all_parts = _parts([both[i] for i in kept], evidence[kept], terms[kept], weights)
    probabilities, of_members = expit(moves + np.log(total)), expit(pooled.accounts[players])
    for i, parts in zip(kept.tolist(), all_parts, strict=True):
        pair, nats = int(pairs[i]), {name: float(values[i]) for name, values in context.items()}
        chances = float(probabilities[i]), tuple(of_members[i].tolist())
        found.append(
            PairFinding(pair, meetings.players(pair), parts, float(moves[i]), nats, *chances)
        )
    found.sort(key=lambda finding: -finding.score)
    threshold = Threshold(sure_log_odds(false_share) - base, count, mean_weight)
    against = np.flatnonzero(moves < 0)
    cleared = dict(zip(map(tuple, players[against].tolist()), moves[against].tolist(), strict=True))
    return Findings(found, pooled.accounts, base, threshold, weights, tested, circles, cleared)


def context_of(factors: dict[str, Floats], pairs: Ints, mean_weight: float) -> dict[str, Floats]:
    """Return the nats that each of the `Sides.context_weights` adds to these pairs."""
    context = {name: np.log(factor[pairs], dtype=float) for name, factor in factors.items()}
    context["company"] -= np.log(mean_weight)
    return context


def _among_strongest(players: Ints, scores: Floats) -> Bools:
    """Return whether each pair is among the few strongest of both of its players.

    Only these count toward the site's rate of cheating. One large farm says little about the rest.
    """
    ranks = pd.Series(scores.repeat(2)).groupby(players.ravel()).rank("first", ascending=False)
    return np.asarray(ranks.to_numpy().reshape(-1, 2).max(1) <= priors.USUAL_PARTNERS)


def weigh_alone(sides: Sides, pairs: Sequence[int], mean_weight: float) -> list[PairFinding]:
    """Return a finding for each pair, however little it shows, with no regard to other pairs."""
    meetings, found = sides.meetings, []
    chosen = np.array(pairs, np.intp)
    contexts = context_of(sides.context_weights, chosen, mean_weight)
    schemes = SchemePriors.of(meetings, chosen, WEIGHTS)
    for i, pair in enumerate(pairs):
        requests = [Request(player, (pair,)) for player in meetings.players(pair)]
        both = [TestedSide(r, test_side(sides.runner.fitted, sides.of(r))) for r in requests]
        evidence = np.array([result.evidence for _, result in both])
        terms = with_partner(evidence[None], WEIGHTS)[0] + np.log(schemes.pairs[i])
        context = {name: float(nats[i]) for name, nats in contexts.items()}
        [parts] = _parts([both], evidence[None], terms[None], WEIGHTS)
        found.append(
            PairFinding(pair, meetings.players(pair), parts, float(log_sum(terms)), context)
        )
    return found


def _parts(
    tested: Sequence[Sequence[TestedSide]], evidence: Floats, terms: Floats, weights: Floats
) -> Iterator[tuple[PlayerFinding, ...]]:
    """Yield, for each pair, the finding about the player with the stronger evidence.

    A finding about the other player follows it if that player probably takes part too. The arrays
    have the axes (pair, player of the pair, scheme).
    """
    alone = evidence + np.log(weights)
    by_itself, likeliest = log_sum(alone, 2), (terms + alone).argmax(2)
    firsts = (by_itself + log_sum(terms, 2)).argmax(1).tolist()
    for pair, (both, first) in enumerate(zip(tested, firsts, strict=True)):
        scheme, other, nats = int(likeliest[pair, first]), 1 - first, evidence[pair]
        parts = [(first, scheme)]
        if nats[other, scheme] > (priors.TAKING_PART if SCHEMES[scheme].gives else 0):
            parts.append((other, scheme))
        elif by_itself[pair, other] > priors.TAKING_PART:
            parts.append((other, int(alone[pair, other].argmax())))
        yield tuple(
            PlayerFinding(both[i][0], s, float(nats[i, s]), both[i][1].cards) for i, s in parts
        )
