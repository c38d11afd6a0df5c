"""Finding partner play: test the pairs, hold the threshold over all of them, clear bystanders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from fairplay._detect.examiner import FAMILIES, Examination, Examiner, Excused
from fairplay._detect.flags import Bar
from fairplay._detect.priors import TEST_PRIOR, context_weights, outlook
from fairplay._detect.readings import Departure
from fairplay._detect.shortlist import shortlist
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.swaps import log_sum
from fairplay._detect.threshold import threshold

# Wraps a long loop, such as with a progress bar.
Tracker = Callable[[list[int]], Iterable[int]]

# However suspect the company, the moves themselves must show this much.
_MOVES_TO_QUEUE = 3.0
_MOVES_FOR_LEAD = 2.0


@dataclass(frozen=True, slots=True)
class Finding:
    """What a pair's moves show, and the nats that each kind of context adds to it."""

    pair: int
    examination: Examination
    terms: Floats  # Log of prior times Bayes factor, by test and direction.
    context: dict[str, float]

    @property
    def evidence(self) -> float:
        return float(log_sum(self.terms))

    @property
    def score(self) -> float:
        return self.evidence + sum(self.context.values())

    @property
    def best(self) -> tuple[int, int]:
        """The likeliest test and direction."""
        test, way = np.unravel_index(self.terms.argmax(), self.terms.shape)
        return int(test), int(way)

    @property
    def family(self) -> str:
        return FAMILIES[self.best[0]]

    @property
    def departures(self) -> dict[int, Departure]:
        """By side of the pair, under the likeliest reading."""
        test, way = self.best
        reading = self.examination.readings.get(test)
        return reading.departures[way] if reading else {}


def find_partners(
    examiner: Examiner, false_share: float, track: Tracker = iter
) -> tuple[list[Finding], list[Finding], Bar]:
    """The findings that go to moderators, the weaker leads, and the bar between them."""
    meetings = examiner.meetings
    factors = context_weights(examiner.site, meetings)
    weight = factors.prod(axis=1).to_numpy()
    close = meetings.acquainted
    pairs = np.union1d(np.flatnonzero(close), shortlist(examiner, (weight > 0) & ~close))
    support = np.array([examiner.examine(pair).support for pair in track(pairs.tolist())])
    support = support.reshape(len(pairs), *TEST_PRIOR.shape)

    expected = outlook(meetings, pairs, support, weight[pairs])
    ring = np.ones(len(weight))
    ring[pairs] += expected.ring_weight / weight[pairs]
    factors["ring"], weight = ring, weight * ring
    tested = int(np.count_nonzero(weight))
    mean_weight = weight.sum() / tested if tested else 1.0
    factors["company"] /= mean_weight
    log_priors = np.log(expected.tests)
    evidence = log_sum(support + log_priors, (1, 2))
    scores = evidence + np.log(weight[pairs] / mean_weight)
    first_bar = threshold(scores, tested, false_share)

    # Second look, strongest first, without the play that stronger findings account for.
    rings = DisjointSet(range(len(examiner.site.accounts)))
    for pair in pairs[scores >= first_bar]:
        rings.merge(meetings.a[pair], meetings.b[pair])
    findings, excused = [], dict[int, Excused]()
    for i in np.argsort(-evidence, kind="stable")[: np.sum(evidence >= _MOVES_FOR_LEAD)]:
        pair = int(pairs[i])
        examination = examiner.examine(pair, _unrated_within(examiner, pair, rings), excused)
        context = {str(name): float(np.log(f)) for name, f in factors.iloc[pair].items()}
        finding = Finding(pair, examination, examination.support + log_priors[i], context)
        if finding.evidence >= _MOVES_FOR_LEAD:
            findings.append(finding)
            if finding.score >= first_bar:
                _excuse(examiner, finding, excused)

    shown = [finding for finding in findings if finding.evidence >= _MOVES_TO_QUEUE]
    bar = threshold(np.array([finding.score for finding in shown]), tested, false_share)
    queued = {finding.pair: finding for finding in shown if finding.score >= bar}
    leads = [finding for finding in findings if finding.pair not in queued]
    return list(queued.values()), leads, Bar(bar, tested, float(mean_weight))


def _unrated_within(examiner: Examiner, pair: int, rings: DisjointSet) -> Ints:
    """Unrated tables with no outsider: nothing is gained there, and nobody is harmed."""
    meetings, site = examiner.meetings, examiner.site
    members = rings.subset(meetings.a[pair]) | rings.subset(meetings.b[pair])
    tables = meetings.table[meetings.entries(pair)]
    unrated = tables[~site.rated[tables]]
    return np.array([t for t in unrated if members.issuperset(site.players_at(t))], np.intp)


def _excuse(examiner: Examiner, finding: Finding, excused: dict[int, Excused]) -> None:
    """Set aside the situations in which a player was acting for this partner."""
    examination = finding.examination
    for side, departure in finding.departures.items():
        player, conduct = examination.players[side], examination.conducts[side]
        tables = examination.tables[departure.in_use > 0.5]
        touched = np.isin(conduct.spots.table, tables)
        if departure.swaps:
            touched &= np.any([s.cells()[conduct.cells] for s, _ in departure.swaps], axis=0)
        own = examiner.play.of(player)[0]
        decisions = np.isin(own.keys(), conduct.spots.keys()[touched])
        if player in excused:
            tables = np.union1d(tables, excused[player].tables)
            decisions |= excused[player].decisions
        excused[player] = Excused(tables, decisions)
