"""This module tests whether a party of friends fixes its tables by taking turns to win.

A *party* is three or more regular rivals who sit down at one table. If it fixes its tables, then at
each one a single member is the *taker*, and all the others give to that member. No pair then has
much to show, because each player gives to each rival at only a few tables. But the givers of a
table agree on their taker, and that agreement is evidence.

Let L(a, b) be the likelihood ratio that a gave to b at one table. The party's ratio at that table
is the mean, over the takers b, of the product of L(a, b) over the givers a.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress

import numpy as np
from scipy.special import expit, logit

from fairplay.detection import priors
from fairplay.detection.collusion import value_transfer
from fairplay.detection.collusion.findings import Findings, PairFinding, PlayerFinding, context_of
from fairplay.detection.collusion.side_tests import SCHEMES, evidence_of, in_small_groups
from fairplay.detection.collusion.sides import Request, Sides
from fairplay.detection.collusion.value_transfer import Gifts
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.null_model.baseline import Side, baselines_of
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum
from fairplay.detection.stats.groups import components, rings_of

_FEWEST_MEMBERS = 3  # Two players are a pair, and have tests of their own.
# Judgement: each further member who takes no part makes a party's cheating this much less likely.
_ONE_MORE_OUTSIDER = 0.5
_CERTAIN = 25.0  # Log-odds are capped here, so that a probability can be turned back into them.
_IS_DUMPING = np.array([scheme.family == "dumping" for scheme in SCHEMES])
_SCHEME = int(_IS_DUMPING.argmax())  # A party's givers are described by this scheme.


@dataclass(frozen=True, slots=True)
class PartyPlay:
    """What the members of one party seem to have given each other at each table."""

    ratios: Floats  # Log-likelihood ratios, with the axes (way of giving, table, giver, taker).
    seated: Bools  # The axes are (table, member).
    honest: Floats  # By member: how many nats better than untilted play honest explanations fit.

    def evidence(self) -> float:
        """Return the log Bayes factor that the members fix their tables."""
        is_fixed = self.seated.sum(1) > 1
        seated, by_taker = self.seated[is_fixed], self.ratios[:, is_fixed].sum(2)
        by_table = log_sum(np.where(seated, by_taker, -np.inf), 2) - np.log(seated.sum(1))
        by_way = value_transfer.at_shares(by_table, priors.TILTED_TABLES).sum(-1)
        fit = log_sum(by_way) - np.log(by_way.size) - self.honest.sum()
        return float(fit + self._log_prior_of_members())

    def _log_prior_of_members(self) -> float:
        """Return the log-chance that just these members take part, if the party fixes tables.

        Without it, choosing the likeliest members would make any large party look suspect.
        """
        size = self.seated.shape[1]
        left_out = size - len(self.members())
        total = np.sum(_ONE_MORE_OUTSIDER ** np.arange(size - _FEWEST_MEMBERS + 1))
        return float(np.log(_ONE_MORE_OUTSIDER**left_out / total / math.comb(size, left_out)))

    def without(self, member: int) -> "PartyPlay":
        """Return the play if this member is an outsider, who neither gives nor takes."""
        seated = self.seated.copy()
        seated[:, member] = False
        return replace(self.without_gifts(member), seated=seated)

    def without_gifts(self, giver: int, taker: int | None = None) -> "PartyPlay":
        """Return the play if a member gives nothing, either to anyone or to one ``taker``."""
        ratios, honest = self.ratios.copy(), self.honest.copy()
        ratios[:, :, giver, slice(None) if taker is None else taker] = 0
        honest[giver] *= taker is not None
        return PartyPlay(ratios, self.seated, honest)

    def of_likely_members(self) -> "PartyPlay":
        """Return the play without the members that the party is likelier to cheat without."""
        play = self
        while len(members := play.members()) > _FEWEST_MEMBERS:
            best = max(map(play.without, members), key=PartyPlay.evidence)
            if best.evidence() < play.evidence():
                break
            play = best
        return play

    def members(self) -> list[int]:
        """Return the positions of the members that have not been left out."""
        return [*np.flatnonzero(self.seated.any(0)).tolist()]


def with_parties(
    sides: Sides,
    findings: Findings,
    sandbaggers: Collection[int],
    restrict: Callable[[Request], Request] = lambda request: request,
) -> Findings:
    """Return the findings, with those pairs made surer that belong to a party that fixes tables.

    ``restrict`` may leave more tables out of each request.
    """
    meetings, site = sides.meetings, sides.runner.site
    sides_that_give = _sides_that_give(findings)
    givers = {player for _, player in sides_that_give}
    parties = [
        (party, _requests(meetings, party, restrict))
        for party in parties_of(meetings, [*sandbaggers, *meetings.superusers, *site.house])
        if len(givers.intersection(party)) > 1
    ]
    # A party is tested only if the tests on its pairs show some sign that two members give.
    parties = [
        (party, requests)
        for party, requests in parties
        if len({each.player for each in requests if each.side in sides_that_give}) > 1
    ]
    if not parties or "value_transfer" in sides.runner.fitted.without:
        return findings
    every = [request for _, requests in parties for request in requests]
    results = iter(sides.run_in_bulk(Gifts, _gifts, every, "testing parties"))

    by_pair, accounts = {f.pair: f for f in findings.pairs}, findings.accounts.copy()
    for party, requests in parties:
        play = _play(sides, party, requests, [next(results) for _ in requests])
        for finding in _weigh(meetings, findings, sides.context_weights, party, requests, play):
            if finding.pair not in by_pair or finding.score > by_pair[finding.pair].score:
                by_pair[finding.pair] = finding
                np.maximum.at(accounts, [*finding.players], logit(finding.member_probabilities))
    pairs = sorted(by_pair.values(), key=lambda finding: -finding.score)
    return replace(findings, pairs=pairs, accounts=accounts)


def parties_of(meetings: Meetings, without: Collection[int] = ()) -> list[tuple[int, ...]]:
    """Return the players of each party. The players in ``without`` are in none.

    The parties of different tables are joined if they have two members in common, because a ring
    may be larger than a table. Where that would join a whole club, only the parties that met more
    than once are kept, each by itself.
    """
    is_close = meetings.regular & ~np.isin(meetings.a, [*without])
    is_close &= ~np.isin(meetings.b, [*without])
    entries = np.flatnonzero(is_close[meetings.pair])
    entries = entries[np.bincount(meetings.table[entries])[meetings.table[entries]] > 1]
    # The seats of one table that a chain of regular rivals joins are one party.
    seats, ends = np.unique([meetings.row_a[entries], meetings.row_b[entries]], return_inverse=True)
    one, other = ends.reshape(2, -1)
    groups, seated = components(one, other, len(seats)), defaultdict(list)
    for group, player in zip(groups, meetings.site.player[seats].tolist(), strict=True):
        seated[group].append(player)
    times = Counter(tuple(sorted(each)) for each in seated.values() if len(each) >= _FEWEST_MEMBERS)
    parties = []
    for joined in rings_of(times, lambda party: [*combinations(party, 2)]):
        if len(players := {player for party in joined for player in party}) <= priors.LARGEST_PARTY:
            parties.append(tuple(sorted(players)))
        else:
            parties += [party for party in joined if times[party] > 1]
    return sorted(parties)


def _requests(
    meetings: Meetings, party: Sequence[int], restrict: Callable[[Request], Request]
) -> list[Request]:
    """Return a request for each side of each of the party's pairs, at tables of three or more.

    A table with nothing at stake and no outsider harms nobody, and is left out.
    """
    site, requests = meetings.site, []
    spans = meetings.a.searchsorted(np.array([party, np.add(party, 1)], meetings.a.dtype)).T
    pairs = np.concatenate([np.arange(*span) for span in spans])
    for pair in pairs[np.isin(meetings.b[pairs], party)].tolist():
        shared = meetings.tables_of(pair)
        harmless = [t for t in shared[~site.at_stake[shared]] if {*party} >= {*site.players_at(t)}]
        left_out = np.union1d(shared[site.size[shared] == 2], harmless).astype(np.intp)
        both = (restrict(Request(player, (pair,), left_out)) for player in meetings.players(pair))
        requests += [request for request in both if len(request.left_out) < len(shared)]
    return requests


def _sides_that_give(findings: Findings) -> set[tuple[int, int]]:
    """Return each `Request.side` whose test shows some sign that the player gives."""
    evidence = evidence_of(result for _, result in findings.tested.values())
    gives = evidence[:, _IS_DUMPING].max(1) >= priors.WORTH_TESTING_A_PARTY
    return set(compress(findings.tested, gives))


def _gifts(fitted: FittedModel, tasks: list[Side]) -> list[Gifts]:
    groups = (baselines_of(fitted, group) for group in in_small_groups(tasks))
    return [value_transfer.gifts(sides[i]) for sides in groups for i in range(len(sides))]


def _giver_and_taker(meetings: Meetings, party: Sequence[int], request: Request) -> tuple[int, int]:
    """Return the positions in the party of the request's player, and of its partner."""
    partner = sum(meetings.players(request.pairs[0])) - request.player
    return party.index(request.player), party.index(partner)


def _play(
    sides: Sides, party: Sequence[int], requests: Sequence[Request], results: Sequence[Gifts]
) -> PartyPlay:
    """Join the results for the sides of a party's pairs."""
    own: list[Ints] = [sides.runner.site.table[sides.seats(request)[0]] for request in requests]
    tables, size = np.unique(np.concatenate(own)), len(party)
    ratios = np.zeros((len(results[0].by_table), len(tables), size, size))
    shared, honest = np.zeros((len(tables), size, size), np.bool_), np.zeros((size, size))
    for request, at, result in zip(requests, map(tables.searchsorted, own), results, strict=True):
        giver, taker = _giver_and_taker(sides.meetings, party, request)
        ratios[:, at, giver, taker], shared[at, giver, taker] = result.by_table, True
        honest[giver, taker] = result.honest
    # A member's sides cover the same tables several times, and its mood there counts only once.
    seated = np.asarray(shared.any(2))
    in_all = honest.sum(1) * seated.sum(0) / np.maximum(shared.sum((0, 2)), 1)
    return PartyPlay(_limited(ratios), seated, np.maximum(in_all, honest.max(1)))


def _limited(ratios: Floats) -> Floats:
    """Limit what each giver's strangest tables count for, because anything can happen there."""
    rank = np.argsort(np.argsort(-ratios.max((0, 3)), 0, kind="stable"), 0, kind="stable")
    limit = np.where(rank < priors.STRANGE_TABLES, priors.ONE_TABLE, np.inf)
    return np.minimum(ratios, limit[:, :, None])


def _weigh(
    meetings: Meetings,
    findings: Findings,
    factors: dict[str, Floats],
    party: Sequence[int],
    requests: Sequence[Request],
    play: PartyPlay,
) -> Iterator[PairFinding]:
    """Yield a finding for each pair of members who both give.

    A member that only takes is not named, because it may be an honest friend of careless players.
    """
    play = play.of_likely_members()
    evidence, members = play.evidence(), play.members()
    own = {member: evidence - play.without_gifts(member).evidence() for member in members}
    request_of = {_giver_and_taker(meetings, party, request): request for request in requests}
    ends = [(one, other) for one, other in request_of if one < other and {one, other} <= {*own}]
    pairs = np.array([request_of[each].pairs[0] for each in ends], np.intp)
    contexts = context_of(factors, pairs, findings.threshold.mean_weight)
    prior = np.sum([*contexts.values()], 0)
    odds = evidence + findings.base + prior.max(initial=-np.inf) + np.log(priors.FIXING_PARTY)
    # A member is guilty if the party cheats, and if the member is one of its givers.
    guilt = {m: -np.logaddexp(-odds, -logit(priors.PARTNER_CHANCE) - own[m]) for m in members}
    # A member whose own moves show too little is never more likely guilty than not.
    most = {member: _CERTAIN * (own[member] >= priors.OWN_EVIDENCE) for member in members}

    for i, both in enumerate(ends):
        if min(own[member] for member in both) < priors.LEAD_EVIDENCE:
            continue
        given = {way: evidence - play.without_gifts(*way).evidence() for way in (both, both[::-1])}
        parts = tuple(
            PlayerFinding(request_of[way], _SCHEME, nats, 0.0)
            for way, nats in sorted(given.items(), key=lambda item: -item[1])
            if nats > priors.LEAD_EVIDENCE
        )
        if parts:
            pair, moves = int(pairs[i]), sum(part.evidence for part in parts)
            one, other = (min(float(guilt[member]), most[member]) for member in both)
            context = {name: float(nats[i]) for name, nats in contexts.items()}
            context["ring"] = min(one, other) - findings.base - float(prior[i]) - moves
            chances = float(expit(min(one, other))), (float(expit(one)), float(expit(other)))
            yield PairFinding(pair, meetings.players(pair), parts, moves, context, *chances)
