"""Finding partner play: test the pairs, hold the threshold over all of them, clear bystanders."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from fairplay._detect.bench import stamp_of
from fairplay._detect.flags import Bar
from fairplay._detect.meetings import Meetings
from fairplay._detect.pair_files import Excuse, PairFiles
from fairplay._detect.priors import context_weights, outlook
from fairplay._detect.rings import members_by_player, rings_of
from fairplay._detect.schemes import TEST_PRIOR
from fairplay._detect.shortlist import shortlist
from fairplay._detect.site import Pair
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.studies import Part, Study, study
from fairplay._detect.swaps import log_sum
from fairplay._detect.threshold import threshold

# However suspect the company, the moves themselves must show this much.
_MOVES_TO_QUEUE = 3.0
_MOVES_FOR_LEAD = 2.0
_WORST_ODDS = 4.0  # To one, for any finding that is queued.
_USUALLY_CHEATING = 0.005  # Of acquainted pairs, where the site shows no sign of more.


@dataclass(frozen=True)
class Finding:
    """What a pair's moves show, and the nats that each kind of context adds to it."""

    meetings: Meetings
    pair: int
    study: Study
    prior: Floats  # By test and direction.
    context: dict[str, float]

    @cached_property
    def terms(self) -> Floats:
        return self.study.support + np.log(self.prior)

    @cached_property
    def evidence(self) -> float:
        return float(log_sum(self.terms))

    @property
    def score(self) -> float:
        return self.evidence + sum(self.context.values())

    @property
    def players(self) -> Pair:
        return self.meetings.players(self.pair)

    @property
    def tables(self) -> Ints:
        return self.meetings.table[self.meetings.entries(self.pair)]

    @property
    def family(self) -> str:
        return self.study.family

    @property
    def parts(self) -> dict[int, Part]:
        return self.study.parts or {}

    def partner_seats(self, side: int) -> Ints:
        rows = self.meetings.row_a if side else self.meetings.row_b
        return self.meetings.site.seat_number(rows[self.meetings.entries(self.pair)])


def find_partners(files: PairFiles, false_share: float) -> tuple[list[Finding], list[Finding], Bar]:
    """The findings that go to moderators, the weaker leads, and the bar between them."""
    bench, meetings = files.bench, files.meetings
    factors = context_weights(meetings)
    weight = factors["company"] * factors["devoted"] * factors["device"]
    strangers = shortlist(files, np.flatnonzero((weight > 0) & ~meetings.acquainted))
    pairs = np.union1d(np.flatnonzero(meetings.acquainted), strangers)
    studies = bench.recall(
        Study,
        files.stamps(pairs),
        lambda new: bench.run(study, map(files.of, pairs[new]), len(new), "testing pairs"),
    )

    support = np.array([each.support for each in studies]).reshape(-1, *TEST_PRIOR.shape)
    expected = outlook(meetings, pairs, support, weight[pairs])
    tested = int(np.count_nonzero(weight))
    mean_weight = float(weight.sum() + expected.ring_weight.sum()) / tested if tested else 1.0
    context = {name: factor[pairs] for name, factor in factors.items()}
    context["company"] = context["company"] / mean_weight
    context["ring"] = 1 + expected.ring_weight / weight[pairs]
    evidence = log_sum(support + np.log(expected.tests), (1, 2))
    fewest = max(_USUALLY_CHEATING * meetings.acquainted.sum(), 1)
    bar_for = partial(
        threshold, tested=tested, false_share=false_share, fewest=fewest, worst_odds=_WORST_ODDS
    )
    first_bar = bar_for(evidence + np.log([*context.values()]).sum(0))
    findings = [
        Finding(
            *(meetings, int(pairs[i]), studies[i], expected.tests[i]),
            {name: float(np.log(factor[i])) for name, factor in context.items()},
        )
        for i in np.argsort(-evidence, kind="stable")
        if evidence[i] >= _MOVES_FOR_LEAD and studies[i].parts
    ]

    findings = _second_look(files, findings, first_bar)
    findings = [f for f in findings if f.evidence >= _MOVES_FOR_LEAD and f.parts]
    shown = [f for f in findings if f.evidence >= _MOVES_TO_QUEUE and not _fed_nothing(f)]
    bar = bar_for(np.array([finding.score for finding in shown]))
    queued = {finding.pair: finding for finding in shown if finding.score >= bar}
    leads = [finding for finding in findings if finding.pair not in queued]
    return list(queued.values()), leads, Bar(bar, tested, mean_weight)


def _fed_nothing(finding: Finding) -> bool:
    """Whether one is said to have thrown tables of two to the other, and yet won most of them."""
    if len(finding.parts) != 1:
        return False
    ((side, part),) = finding.parts.items()
    meetings, site = finding.meetings, finding.meetings.site
    duel = site.size[finding.tables] == 2
    thrown = [table for table in part.tables if duel[table]]
    rows = (meetings.row_a, meetings.row_b)
    giver, taker = (rows[s][meetings.entries(finding.pair)][thrown] for s in (side, 1 - side))
    mostly_duels = bool((2 * duel - 1) @ part.telling > 0)
    return mostly_duels and int(np.sum(site.rank[giver] < site.rank[taker])) > len(thrown) / 2


def _second_look(files: PairFiles, findings: Sequence[Finding], bar: float) -> list[Finding]:
    """Judge again, without the play that a stronger finding accounts for.

    Otherwise a friend who often sits with two cheats would be blamed for what they do.
    """
    rings = rings_of((f for f in findings if f.score >= bar), lambda finding: finding.players)
    ring_of = members_by_player(rings, lambda finding: finding.players)
    excuses: dict[int, list[Excuse]] = defaultdict(list)
    again, stamps = [], []
    first_stamps = files.stamps(np.array([f.pair for f in findings], np.intp)).tolist()
    for i, finding in enumerate(findings):
        own = {player: list(excuses[player]) for player in finding.players}
        skip = _harmless(finding, set().union(*(ring_of.get(p, {p}) for p in own)))
        if len(skip) or any(own.values()):
            again.append((i, files.of(finding.pair, skip, own)))
            table_stamps = files.bench.site.stamp
            told = [[replace(e, tables=table_stamps[e.tables]) for e in es] for es in own.values()]
            stamps.append(stamp_of(first_stamps[i], table_stamps[skip], told))
        for side, part in finding.parts.items() if finding.score >= bar else ():
            where = finding.tables[part.tables], finding.partner_seats(side)[part.tables]
            excuses[finding.players[side]].append(Excuse(*where, part.swaps))

    bench = files.bench
    studies = bench.recall(
        Study,
        stamps,
        lambda new: bench.run(study, (again[i][1] for i in new), len(new), "clearing bystanders"),
    )
    revised = {i: each for (i, _), each in zip(again, studies, strict=True)}
    return [replace(f, study=revised[i]) if i in revised else f for i, f in enumerate(findings)]


def _harmless(finding: Finding, members: set[int]) -> Ints:
    """Tables with no outsider, and neither rating nor cash at stake."""
    site = finding.meetings.site
    friendly = finding.tables[~site.at_stake[finding.tables]]
    return np.array([t for t in friendly if members.issuperset(site.players_at(t))], np.intp)
