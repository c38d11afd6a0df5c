"""Finding partner play: test the pairs, and look again in the light of what was found."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fairplay._detect import priors
from fairplay._detect.collusion.battery import WEIGHTS, SideResult, test_side
from fairplay._detect.collusion.context import worth_testing
from fairplay._detect.collusion.findings import Findings, Tested, weigh
from fairplay._detect.collusion.sides import Request, Sides
from fairplay._detect.collusion.site_schemes import Example, example_of, site_prior, site_weights
from fairplay._detect.stats.groups import members_by_player, rings_of


def find_partners(sides: Sides, sandbaggers: Collection[int], false_share: float) -> Findings:
    def test(requests: list[Request], caption: str, examples: Sequence[Example] = ()) -> Tested:
        work = partial(test_side, prior=site_prior(examples))
        results = sides.run(SideResult, work, requests, caption, examples)
        return {r.side: (r, result) for r, result in zip(requests, results, strict=True)}

    pairs = np.flatnonzero(worth_testing(sides.meetings)).tolist()
    requests = [Request(player, (i,)) for i in pairs for player in sides.meetings.players(i)]
    tested = test(requests, "testing pairs")
    circles = [*test([*_circles(sides, sandbaggers)], "testing rings").values()]
    first = weigh(sides, tested, circles, WEIGHTS, sandbaggers, false_share)

    sure = {p.request.side: tested[p.request.side] for f in first.sure() for p in f.parts}
    teachers = [*sure.values(), *(c for c in circles if c[1].overall() >= first.threshold.score)]
    examples = sides.run(Example, example_of, [r for r, _ in teachers], "learning the schemes")
    suspect = [circle for circle, result in circles if result.overall() >= priors.OWN_EVIDENCE]
    again = [*_second_look(sides, first, suspect)]
    # No pair is judged by a prior that it taught.
    tested |= test([r for r in again if r.side in sure and len(r.left_out)], "looking again")
    others = (r for r in again if examples or len(r.left_out) or r.side not in tested)
    tested |= test([r for r in others if r.side not in sure], "looking again", examples)
    weights = site_weights([result for _, result in teachers])
    last = weigh(sides, tested, circles, weights, sandbaggers, false_share)
    return replace(last, examples=examples)


def _circles(sides: Sides, sandbaggers: Collection[int]) -> Iterator[Request]:
    """Each account's duels with its regular rivals. In a ring or a service no one pair has many."""
    meetings, site = sides.meetings, sides.runner.site
    rivals = defaultdict(list)
    house = np.isin(meetings.a, site.house) | np.isin(meetings.b, site.house)
    for pair in np.flatnonzero(meetings.regular & (meetings.duels > 1) & ~house).tolist():
        for player in meetings.players(pair):
            rivals[player].append(pair)
    for player, pairs in sorted(rivals.items()):
        if len(pairs) >= priors.CIRCLE_RIVALS and player not in sandbaggers:
            tables = np.concatenate([meetings.tables_of(pair) for pair in pairs])
            yield Request(player, tuple(pairs), np.unique(tables[site.size[tables] > 2]))


def _second_look(sides: Sides, first: Findings, circles: Sequence[Request]) -> Iterator[Request]:
    """The sides that showed anything, and those of suspects' other rivals.

    A suspect's tables with a surer partner are left out. Or a friend who often sits with two cheats
    would be blamed for what they do, and cheating with several would pass for a habit.
    """
    meetings, site = sides.meetings, sides.runner.site
    claimed: dict[int, list[int]] = defaultdict(list)
    for finding in first.sure():
        for part in finding.parts:
            claimed[part.request.player].append(finding.pair)
    ring_of = members_by_player(rings_of(first.sure(), lambda f: f.players), lambda f: f.players)
    in_circle = {circle.player: site.table[sides.seats(circle)[0]] for circle in circles}

    suspect, close = first.accounts > 0, meetings.acquainted | (meetings.duels > 0)
    pairs = {*np.flatnonzero((suspect[meetings.a] | suspect[meetings.b]) & close).tolist()}
    pairs |= {pair for circle in circles for pair in circle.pairs}
    pairs |= {f.pair for f in first.pairs if f.score + first.base > priors.WITHIN_REACH}
    for pair in sorted(pairs):
        shared, players = meetings.tables_of(pair), meetings.players(pair)
        ring = set().union(*(ring_of.get(player, {player}) for player in players))
        harmless = [t for t in shared[~site.at_stake[shared]] if ring >= {*site.players_at(t)}]
        for player in players:
            own = [*map(meetings.tables_of, claimed[player])]
            surer = claimed[player].index(pair) if pair in claimed[player] else len(own)
            weaker = np.concatenate([*own[surer + 1 :], in_circle.get(player, shared)])
            left_out = np.concatenate([*own[:surer], np.setdiff1d(weaker, shared), harmless])
            yield Request(player, (pair,), np.unique(left_out).astype(np.intp))
