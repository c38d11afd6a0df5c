"""Finding partner play: test the pairs, and look again in the light of what was found."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion.findings import Findings, Tested, weigh
from fairplay.detection.collusion.side_tests import WEIGHTS, SideResult, test_side
from fairplay.detection.collusion.sides import Request, Sides, worth_testing
from fairplay.detection.collusion.site_schemes import (
    SchemeFit,
    TrainingExample,
    fit_scheme,
    site_prior,
    site_weights,
)
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.groups import members_by_player, rings_of


def find_partners(sides: Sides, sandbaggers: Collection[int], false_share: float) -> Findings:
    tested, circles, first = _first_look(sides, sandbaggers, false_share)
    sure = {p.request.side: tested[p.request.side] for f in first.sure() for p in f.parts}
    teachers = [*sure.values(), *(c for c in circles if c[1].overall() >= first.threshold.score)]
    weights = site_weights([result for _, result in teachers])

    site, meetings = sides.runner.site, sides.meetings
    lessons = [
        lesson
        for lesson in _lessons(sides.runner, false_share)
        if site.player_of[lesson.accounts[0]] not in sandbaggers
    ]
    examples = [lesson.example for lesson in lessons]
    taught = {frozenset(map(site.player_of.get, lesson.accounts)) for lesson in lessons}
    suspect = [circle for circle, result in circles if result.overall() >= priors.OWN_EVIDENCE]
    by_default, by_site = list[Request](), list[Request]()
    for request in _second_look(sides, first, suspect):
        # No pair is judged by a prior that it taught.
        own = request.side in sure or frozenset(meetings.players(request.pairs[0])) in taught
        (by_default if own else by_site).append(request)
    tested |= _test(sides, by_default, "looking again")
    tested |= _test(sides, by_site, "looking again", examples)
    last = weigh(sides, tested, circles, weights, sandbaggers, false_share)
    return replace(last, examples=examples)


def _test(
    sides: Sides, requests: list[Request], caption: str, examples: Sequence[SchemeFit] = ()
) -> Tested:
    work = partial(test_side, prior=site_prior(examples))
    results = sides.run(SideResult, work, requests, caption, list(examples))
    return {r.side: (r, result) for r, result in zip(requests, results, strict=True)}


def _first_look(
    sides: Sides, sandbaggers: Collection[int], false_share: float
) -> tuple[Tested, list[tuple[Request, SideResult]], Findings]:
    pairs = np.flatnonzero(worth_testing(sides.meetings)).tolist()
    requests = [Request(player, (i,)) for i in pairs for player in sides.meetings.players(i)]
    tested = _test(sides, requests, "testing pairs")
    circles = [*_test(sides, [*_circles(sides, sandbaggers)], "testing rings").values()]
    return tested, circles, weigh(sides, tested, circles, WEIGHTS, sandbaggers, false_share)


def _lessons(runner: Runner, false_share: float) -> list[TrainingExample]:
    """From the sure findings at the tables that the model was learned from, ruled on or not.

    So they change only with the model. Every result of the second look depends on them.
    """
    site = copy(runner.site)

    def learn() -> list[TrainingExample]:
        site.device = np.full_like(site.device, -1)  # Devices can be erased under the same model.
        meetings = Meetings(site, site.training_pool, apply_decisions=False)
        sides = Sides(runner, meetings, site.history_at(site.training_pool))
        _, circles, found = _first_look(sides, (), false_share)
        sure = [part.request for finding in found.sure() for part in finding.parts]
        sure += [circle for circle, result in circles if result.overall() >= found.threshold.score]
        examples = sides.run(SchemeFit, fit_scheme, sure, "learning the schemes")
        return sorted(map(TrainingExample, map(partial(_accounts, meetings), sure), examples))

    stamp = cache_key(false_share, sorted(site.accounts[player] for player in site.house))
    return runner.recall(list[TrainingExample], [stamp], lambda new: [learn() for _ in new])[0]


def _accounts(meetings: Meetings, request: Request) -> list[str]:
    """The player, and its partner unless it is a circle."""
    players = [request.player, sum(meetings.players(request.pairs[0])) - request.player]
    return [meetings.site.accounts[p] for p in players[: 1 if request.pairs[1:] else 2]]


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
