"""This module finds partner play: it tests the pairs, and tests again in the light of the results.

The search ignores moderators' decisions, which are applied at the end and only to the pairs that
they cover. So deciding one case never weakens the evidence against anybody else.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fairplay.detection import priors
from fairplay.detection.collusion.findings import (
    Findings,
    PairFinding,
    Tested,
    TestedSide,
    weigh,
)
from fairplay.detection.collusion.parties import with_parties
from fairplay.detection.collusion.queueing import rings_to_queue
from fairplay.detection.collusion.retesting import test_in_steps
from fairplay.detection.collusion.side_tests import SCHEMES, WEIGHTS, SideResult
from fairplay.detection.collusion.sides import Request, Sides, worth_testing
from fairplay.detection.flags import Threshold
from fairplay.detection.stats.arrays import Floats
from fairplay.detection.stats.groups import members_by_player, rings_of

_SAME_FAMILY = np.array([[one.family == other.family for one in SCHEMES] for other in SCHEMES])


class PartnerPlay(NamedTuple):
    """The rings to queue and the leads. In each ring the strongest pair comes first."""

    rings: list[list[PairFinding]]
    leads: list[PairFinding]
    threshold: Threshold


def select_partners(sides: Sides, spells: Mapping[int, range], false_share: float) -> PartnerPlay:
    """Return the partner play to report, with moderators' decisions applied.

    ``spells`` has the `Sandbagger.spell` of each player who sandbags.
    """
    findings = find_partners(sides, spells, false_share)
    pairs = findings.pairs
    queued = [finding for ring in rings_to_queue(findings, false_share) for finding in ring]
    meetings = sides.meetings
    if settled := set(meetings.pair[~meetings.open].tolist()):
        since = _without_settled_tables(sides, findings, settled, spells.keys(), false_share)
        again = [finding for ring in rings_to_queue(since, false_share) for finding in ring]
        pairs, queued = (
            [f for f in before if f.pair not in settled] + [f for f in after if f.pair in settled]
            for before, after in ((pairs, since.pairs), (queued, again))
        )

    rings = rings_of(sorted(queued, key=lambda f: -f.score), lambda f: f.players)
    # A decision can leave a weak pair between two decided accounts, which is no case by itself.
    rings = [ring for ring in rings if sum(f.evidence for f in ring) >= priors.OWN_EVIDENCE]
    ring_of = members_by_player(rings, lambda finding: finding.players)
    leads = [
        finding
        for finding in pairs
        if finding.evidence >= priors.LEAD_EVIDENCE
        and finding.probability >= priors.LEAD_CHANCE
        and not ring_of.get(finding.players[0], set()).issuperset(finding.players)
    ]
    return PartnerPlay(rings, leads, findings.threshold)


def find_partners(sides: Sides, spells: Mapping[int, range], false_share: float) -> Findings:
    """Test the pairs in two passes, whatever moderators have decided."""
    meetings, sandbaggers = sides.meetings, spells.keys()
    pairs = np.flatnonzero(worth_testing(meetings)).tolist()
    requests = [Request(player, (pair,)) for pair in pairs for player in meetings.players(pair)]
    tested = _test_around_spells(sides, requests, spells, "testing pairs")
    circles = [*_test(sides, _circles(sides, sandbaggers), "testing rings").values()]
    first = weigh(sides, tested, circles, WEIGHTS, sandbaggers, false_share)

    # Each ring counts once in the prior over schemes, so that one large ring does not outweigh
    # every other way of cheating.
    rings = rings_of(first.sure(), lambda finding: finding.players)
    sure = [[tested[part.request.side].result for f in ring for part in f.parts] for ring in rings]
    sure.append([c.result for c in circles if c.result.overall() >= first.threshold.score])
    weights = _site_weights([results for results in sure if results])
    suspect = [each.request for each in circles if each.result.overall() >= priors.CLEAR_EVIDENCE]
    again = _second_pass(sides, first, suspect)
    tested = tested | _test_around_spells(sides, again, spells, "looking again")
    del first, again  # A large site has no memory to spare for the second weighing.
    findings = weigh(sides, tested, circles, weights, sandbaggers, false_share)
    return with_parties(sides, findings, sandbaggers)


def _test(sides: Sides, requests: Iterable[Request], caption: str) -> Tested:
    requests = list(requests)
    results = test_in_steps(sides, requests, caption)
    return {each.request.side: each for each in map(TestedSide, requests, results)}


def _test_around_spells(
    sides: Sides, requests: Iterable[Request], spells: Mapping[int, range], caption: str
) -> Tested:
    """Return `_test`, with each sandbagger judged outside its spell if it shows more there.

    During the spell only its use of hidden cards is evidence against a pair. Without this, losing
    to strangers for a week would hide anything that it did with a partner at another time.
    """
    tested, outside = _test(sides, requests, caption), []
    for request in (each.request for each in tested.values() if each.request.player in spells):
        shared, spell = sides.meetings.tables_of(request.pairs[0]), spells[request.player]
        during = shared[(shared >= spell.start) & (shared < spell.stop)]
        request = request._replace(
            left_out=np.union1d(request.left_out, during), outside_spell=True
        )
        if len(sides.seats(request)[0]) and not sides.meetings.inseparable[request.pairs[0]]:
            outside.append(request)
    for side, each in _test(sides, outside, caption).items():
        if each.result.overall() > tested[side].result.cards:
            tested[side] = each
    return tested


def _without_settled_tables(
    sides: Sides,
    findings: Findings,
    settled: set[int],
    sandbaggers: Collection[int],
    false_share: float,
) -> Findings:
    """Weigh the site again, testing the ``settled`` pairs only at tables that no decision
    covers."""

    def retested(before: Iterable[TestedSide]) -> Tested:
        tested = {each.request.side: each for each in before}
        covered = (each.request for each in tested.values() if settled & {*each.request.pairs})
        return tested | _test(sides, map(sides.at_open_tables, covered), "applying decisions")

    tested, circles = retested(findings.tested.values()), [*retested(findings.circles).values()]
    since = weigh(sides, tested, circles, findings.weights, sandbaggers, false_share, findings.base)
    return with_parties(sides, since, sandbaggers, sides.at_open_tables)


def _site_weights(rings: Sequence[Sequence[SideResult]]) -> Floats:
    """Return the prior over schemes, given the results of the rings that are surely cheating.

    Cheats copy each other, so those rings say what to expect of the other pairs. A scheme that is
    new to the site keeps a share of its default weight.
    """
    votes = priors.DEFAULT_VOTES * WEIGHTS
    for results in rings:
        evidence = np.array([result.evidence for result in results])
        votes += softmax(evidence + np.log(WEIGHTS), 1).mean(0)
    # Each vote counts once more for the scheme's whole family.
    votes += _SAME_FAMILY @ votes * WEIGHTS / (_SAME_FAMILY @ WEIGHTS)
    return np.asarray(WEIGHTS + (1 - priors.DEFAULT_SHARE) * (votes / votes.sum() - WEIGHTS))


def _circles(sides: Sides, sandbaggers: Collection[int]) -> Iterator[Request]:
    """Yield each account's *circle*: its tables of two with all of its regular rivals.

    In a ring that takes turns, or a boosting service, no single pair has many tables.
    """
    meetings, site = sides.meetings, sides.runner.site
    rivals, excused = defaultdict(list), {*sandbaggers, *meetings.superusers}
    house = np.isin(meetings.a, site.house) | np.isin(meetings.b, site.house)
    for pair in np.flatnonzero(meetings.regular & (meetings.duels > 1) & ~house).tolist():
        for player in meetings.players(pair):
            rivals[player].append(pair)
    for player, pairs in sorted(rivals.items()):
        if len(pairs) >= priors.CIRCLE_RIVALS and player not in excused:
            tables = np.concatenate([meetings.tables_of(pair) for pair in pairs])
            yield Request(player, tuple(pairs), np.unique(tables[site.size[tables] > 2]))


def _second_pass(sides: Sides, first: Findings, circles: Sequence[Request]) -> Iterator[Request]:
    """Yield the requests for the second pass of tests.

    They cover the pairs that had some evidence in the first pass, and the pairs of a suspect with
    its other rivals.

    A suspect's tables with a surer partner are left out. Otherwise a friend who often sits with two
    cheats would be blamed for what they do. A suspect's tables with its other partners are left out
    of the comparison too, or cheating with several accounts would pass for a habit.
    """
    meetings, site = sides.meetings, sides.runner.site
    sure_pairs: dict[int, list[int]] = defaultdict(list)  # By player, with the surest first.
    for finding in first.sure():
        for part in finding.parts:
            sure_pairs[part.request.player].append(finding.pair)
    ring_of = members_by_player(rings_of(first.sure(), lambda f: f.players), lambda f: f.players)
    in_circle = {circle.player: site.table[sides.seats(circle)[0]].tolist() for circle in circles}
    tables_of = {f.pair: meetings.tables_of(f.pair).tolist() for f in first.sure()}

    suspect, close = first.accounts > 0, (meetings.met > 1) | (meetings.duels > 0)
    pairs = {*np.flatnonzero((suspect[meetings.a] | suspect[meetings.b]) & close).tolist()}
    pairs |= {pair for circle in circles for pair in circle.pairs}
    pairs |= {f.pair for f in first.pairs if f.score + first.base > priors.WITHIN_REACH}
    for pair in sorted(pairs):
        shared, players = meetings.tables_of(pair), meetings.players(pair)
        ring = set().union(*(ring_of.get(player, {player}) for player in players))
        # A table with nothing at stake and no outsider harms nobody.
        harmless = [t for t in shared[~site.at_stake[shared]] if ring >= {*site.players_at(t)}]
        for player in players:
            own = sure_pairs[player]
            surer = own.index(pair) if pair in own else len(own)
            tables = [tables_of[each] for each in own]
            weaker = set(in_circle.get(player, ())).union(*tables[surer + 1 :])
            left_out = weaker.difference(shared.tolist()) if weaker else set()
            left_out.update(harmless, *tables[:surer])
            yield Request(player, (pair,), np.array(sorted(left_out), np.intp))
