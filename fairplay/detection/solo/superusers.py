"""This module finds superusers: accounts whose choices follow the hidden cards of any rival.

`hidden_edge` defines the statistic, and `reading_skill` the null model. The statistic is summed
for each sitting and remembered, so a scan reads only the new tables and the few suspects.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from fairplay.detection import priors
from fairplay.detection.data.decisions import Decisions, has_seat
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.site import SiteArrays
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.null_model.store import Play
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.solo import hidden_edge
from fairplay.detection.solo.hidden_edge import Edges, Tells
from fairplay.detection.solo.reading_skill import HonestResponses, fit_honest_responses
from fairplay.detection.solo.sittings import table_groups, undecided
from fairplay.detection.stats.arrays import Bools, Floats, Ints, evenly
from fairplay.detection.stats.selection import sure_log_odds

# This share of accounts is assumed to be superusers. It is fixed, so that no finding makes
# another one easier.
_USUAL_SHARE = 1 / 150
# An account is a lead from this probability on.
_LEAD_CHANCE = 1 / 3
# A superuser looks at every decision, or only when it faces a bet on the last street. These are
# the probabilities of those two *habits*.
_HABIT_CHANCES = np.array([0.85, 0.15])
# The probability that a superuser could see the cards throughout its history, and not only for a
# period.
_THROUGHOUT = 0.7
# The shortest period has this many tables. Fewer could not hold enough evidence.
_SHORTEST_PERIOD = 16
# Anything can happen at a few tables, so an account with fewer than this many is not tested.
_FEWEST_TABLES = 5
# A period with a lower z-score than this could not matter, and is left out to save time.
_LEAST_Z = 2.5
# A regular rival may be a partner who shares cards. The evidence against a superuser is at most
# what remains without that rival, plus this many nats.
_REGULAR_CREDIT = 1.0
# A stranger is less likely to share cards. The evidence is at most what remains without that
# stranger, plus this many nats.
_STRANGER_CREDIT = 3.0
# The regression on the visible play is fitted to this many tables. More would only cost time.
_TRAINING_TABLES = 1200


@dataclass(frozen=True, slots=True)
class Superuser:
    """An account that seems to see hidden cards, and the period in which it does."""

    player: int
    evidence: float  # Nats.
    queued: bool
    seats: Ints  # Its seats in that period.
    play: Play  # Its decisions there. Their ``table`` is a position in ``seats``.
    edges: Edges  # Its hidden edges, at the decisions that count for its habit.
    rivals: int  # How many different rivals those edges are over.

    @property
    def log_odds(self) -> float:
        """The posterior log-odds that the account sees hidden cards."""
        return self.evidence + float(logit(_USUAL_SHARE))


class _SittingSums(NamedTuple):
    """The three sums of `reading_skill` for each sitting and habit, as half-precision floats."""

    packed: bytes


class _Candidate(NamedTuple):
    """An account with some evidence, and its most telling period and habit."""

    evidence: float
    seats: Ints
    habit: int


class SuperuserTest:
    """The test for superusers, with its null model fitted to one site."""

    def __init__(self, runner: Runner, false_share: float) -> None:
        self._runner, self._tells = runner, _site_tells(runner)
        self._site = site = runner.site
        self._sums = sums = _sums_by_seat(runner, self._tells)
        # The null model includes decided tables, so that a decision changes nobody else's score.
        by_player = np.add.reduceat(sums[site.by_player], np.cumsum(site.played) - site.played)
        self._nulls = [*map(fit_honest_responses, by_player.swapaxes(0, 1).astype(float))]
        self._to_queue = sure_log_odds(false_share) - float(logit(_USUAL_SHARE))
        self._to_lead = min(float(logit(_LEAD_CHANCE) - logit(_USUAL_SHARE)), self._to_queue)
        self._candidates = self._candidates_at(site.history.seats)
        # These players show some sign of following hidden cards.
        self._following = [int(site.player[each.seats[0]]) for each in self._candidates]

    def find(self, seats: Ints | None = None) -> list[Superuser]:
        """Return the accounts to queue and the leads, going by these seats or else by all."""
        candidates = self._candidates if seats is None else self._candidates_at(seats)
        fitted, places = self._runner.fitted, self._runner.places
        return [*self._confirmed(candidates, lambda own: fitted.play.at(places[own]))]

    def would_queue(self, seats: Ints, fitted: FittedModel, places: Ints) -> bool:
        """Tell whether one account would be queued, if it had played otherwise at these seats.

        Its other play is in the store of ``fitted``, with one of the ``places`` for each seat.
        """
        task = places, _house_seats(self._site, seats)
        sums = _unpacked(_sum_sittings(self._tells, fitted, task))
        candidates = _candidates(self._site, seats, sums, self._nulls)
        found = self._confirmed(
            candidates, lambda own: fitted.play.at(places[seats.searchsorted(own)])
        )
        return any(each.queued for each in found)

    @cached_property
    def _meetings(self) -> Meetings:
        return Meetings(self._site, self._site.with_moves)

    def _candidates_at(self, seats: Ints) -> list[_Candidate]:
        return [*_candidates(self._site, seats, self._sums[seats], self._nulls)]

    def _confirmed(
        self, candidates: Iterable[_Candidate], play_at: Callable[[Ints], Play]
    ) -> Iterator[Superuser]:
        """Yield the candidates that are at least leads, once their rivals are allowed for."""
        site = self._site
        for evidence, own, habit in candidates:
            if evidence < self._to_lead:
                continue
            player, play = int(site.player[own[0]]), play_at(own)
            edges = _edges(play.decisions, self._tells, _house_seats(site, own))
            edges = edges.take(_habits(play.decisions)[habit, edges.decision])
            first_seat = site.first_seat[site.table[own]][play.decisions.table[edges.decision]]
            rivals, rival = np.unique(
                site.player[first_seat + edges.rival_seat], return_inverse=True
            )
            is_regular = np.isin(rivals, _regular_rivals(self._meetings, player))
            credit = np.where(is_regular, _REGULAR_CREDIT, _STRANGER_CREDIT)
            # Familiar rivals who all follow hidden cards are far likelier to be a ring that shares
            # them, so leaving such a rival out earns back nothing.
            familiar = _familiar_rivals(self._meetings, player)
            credit[np.isin(rivals, np.intersect1d(familiar, self._following))] = 0
            evidence -= _explained_by_rivals(
                play, edges, rival, is_regular, credit, self._nulls[habit]
            )
            if evidence >= self._to_lead:
                queued = evidence >= self._to_queue
                yield Superuser(player, evidence, queued, own, play, edges, len(rivals))


def find_superusers(runner: Runner, false_share: float) -> tuple[list[Superuser], set[int]]:
    """Return the accounts to queue and the leads, and the players who seem to see hidden cards.

    The players include those whose tables have been decided on. Their rivals remain innocent.
    """
    site, seats, test = runner.site, runner.site.history.seats, SuperuserTest(runner, false_share)
    found = test.find()
    players = {each.player for each in found}
    if len(open_seats := undecided(site, seats)) < len(seats):
        found = test.find(open_seats)
    site.coverage.note("superuser", open_seats, _FEWEST_TABLES)
    return found, players | {each.player for each in found}


def _site_tells(runner: Runner) -> Tells:
    """Fit the regression to the null model's tables, so that it changes only with that model."""
    site = runner.site

    def fit(missing: list[int]) -> Iterator[Tells]:
        for _ in missing:
            seats = site.seats_at(evenly(site.training_pool, _TRAINING_TABLES))
            yield hidden_edge.fit_tells(runner.fitted.play.at(runner.places[seats]).decisions)

    return runner.recall(Tells, [0], fit)[0]


def _sums_by_seat(runner: Runner, tells: Tells) -> Floats:
    """Return the three sums for each seat and habit."""
    site, groups = runner.site, table_groups(runner.site, runner.site.with_moves)
    seats = [site.seats_at(tables) for tables in groups]
    house = [_house_seats(site, each) for each in seats]
    keys = [
        cache_key(site.digest[tables].tobytes(), masks.tobytes())
        for tables, masks in zip(groups, house, strict=True)
    ]
    results = runner.results(
        _SittingSums,
        partial(_sum_sittings, tells),
        keys,
        lambda i: (runner.places[seats[i]], house[i]),
        "testing accounts",
    )
    sums = np.zeros((len(site.player), len(_HABIT_CHANCES), 3), np.float32)
    for own, result in zip(seats, results, strict=True):
        sums[own] = _unpacked(result)
    return sums


def _unpacked(sums: _SittingSums) -> Floats:
    return np.frombuffer(sums.packed, "<f2").reshape(-1, len(_HABIT_CHANCES), 3)


def _sum_sittings(tells: Tells, fitted: FittedModel, task: tuple[Ints, Ints]) -> _SittingSums:
    """Return the three sums of `reading_skill` for each sitting and habit.

    The observed variance is summed by round, because one set of hidden cards lasts a round.
    """
    places, house = task
    play = fitted.play.at(places)
    decisions, edges = play.decisions, _edges(play.decisions, tells, house)
    edge = np.bincount(edges.decision, edges.edge, len(decisions))
    bold, variance = hidden_edge.boldness(play)
    is_first = hidden_edge.first_in_round(decisions)
    sitting = decisions.table[is_first > 0]
    sums = np.zeros((len(places), len(_HABIT_CHANCES), 3), "<f2")
    for habit, counts in enumerate(_habits(decisions)):
        by_round = np.bincount(np.cumsum(is_first) - 1, edge * bold * counts)
        sums[:, habit, 0] = np.bincount(sitting, by_round, len(places))
        sums[:, habit, 1] = np.bincount(decisions.table, edge**2 * variance * counts, len(places))
        sums[:, habit, 2] = np.bincount(sitting, by_round**2, len(places))
    return _SittingSums(sums.tobytes())


def _habits(decisions: Decisions) -> Bools:
    """Tell for each habit at which decisions a superuser with that habit looks."""
    always = np.ones(len(decisions), np.bool_)
    return np.array([always, decisions.last_street & (decisions.bettor >= 0)])


def _house_seats(site: SiteArrays, seats: Ints) -> Ints:
    """Return a bit mask of the house accounts at each of these seats' tables."""
    if not site.house:
        return np.zeros(len(seats), np.int16)
    tables, position = np.unique(site.table[seats], return_inverse=True)
    seated = site.seats_at(tables)
    house = seated[np.isin(site.player[seated], site.house)]
    bits = 1 << site.seat_number(house)
    masks = np.bincount(tables.searchsorted(site.table[house]), bits, len(tables))
    return masks.astype(np.int16)[position]


def _edges(decisions: Decisions, tells: Tells, house: Ints) -> Edges:
    """Return the hidden edges over rivals other than house accounts.

    Those are left out because anyone may learn to read the hand of a house bot.
    """
    edges = hidden_edge.hidden_edges(decisions, tells)
    return edges.take(~has_seat(house[decisions.table[edges.decision]], edges.rival_seat))


def _candidates(
    site: SiteArrays, seats: Ints, sums: Floats, nulls: list[HonestResponses]
) -> Iterator[_Candidate]:
    """Yield the accounts with evidence above zero, averaged over periods and habits.

    ``seats`` are in order of player and time, and ``sums`` has a row for each.
    """
    start, end, log_prior = _periods(site.player[seats])
    running = np.concatenate([np.zeros_like(sums[:1]), np.cumsum(sums, 0, dtype=float)])
    weighed = np.full((len(nulls), len(start)), -np.inf)
    for habit, null in enumerate(nulls):
        by_period = running[end, habit] - running[start, habit]
        telling = by_period[:, 0] > _LEAST_Z * np.sqrt(by_period[:, 2])
        evidence = null.evidence(by_period[telling])
        weighed[habit, telling] = evidence + log_prior[telling] + np.log(_HABIT_CHANCES[habit])

    owner, totals = site.player[seats[start]], np.full(len(site.accounts), -np.inf)
    np.logaddexp.at(totals, owner, np.logaddexp.reduce(weighed))
    for player in np.flatnonzero(totals > 0):
        own = np.flatnonzero(owner == player)
        best_habit, best = divmod(int(weighed[:, own].argmax()), len(own))
        yield _Candidate(
            float(totals[player]), seats[start[own[best]] : end[own[best]]], best_habit
        )


def _periods(player: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the start, the end and the log-prior of each period, as positions in ``player``.

    Each account has its whole history, and runs of 16, 32, 64... tables that overlap by half. So
    honest play before or afterwards does not hide the cheating.
    """
    _, first, tables = np.unique(player, return_index=True, return_counts=True)
    first, tables = first[tables >= _FEWEST_TABLES], tables[tables >= _FEWEST_TABLES]
    lengths = np.ceil(np.log2(tables / _SHORTEST_PERIOD)).astype(np.intp)
    periods = [(first, first + tables, np.where(lengths > 0, np.log(_THROUGHOUT), 0))]
    for doublings in range(lengths.max(initial=0)):
        length = _SHORTEST_PERIOD << doublings
        runs = np.where(tables > length, -(-2 * tables // length) - 1, 0)
        account = np.repeat(np.arange(len(runs)), runs)
        run = np.arange(len(account)) - (np.cumsum(runs) - runs)[account]
        start = first[account] + np.minimum(run * length // 2, tables[account] - length)
        chance = (1 - _THROUGHOUT) / (lengths * runs)[account]
        periods.append((start, start + length, np.log(chance)))
    start, end, log_prior = map(np.concatenate, zip(*periods, strict=True))
    return start, end, log_prior


def _regular_rivals(meetings: Meetings, player: int) -> Ints:
    return _rivals(meetings, player, meetings.regular | meetings.devoted)


def _familiar_rivals(meetings: Meetings, player: int) -> Ints:
    """Return the regular rivals, and the others that the player has often met.

    On a small site a ring is much of the play, so chance seems to explain its meetings.
    """
    is_familiar = meetings.regular | meetings.devoted | (meetings.met >= priors.OFTEN_MET)
    return _rivals(meetings, player, is_familiar)


def _rivals(meetings: Meetings, player: int, is_close: Bools) -> Ints:
    pairs = np.flatnonzero(is_close & ((meetings.a == player) | (meetings.b == player)))
    return np.asarray(meetings.a[pairs] + meetings.b[pairs] - player)


def _explained_by_rivals(
    play: Play, edges: Edges, rival: Ints, is_regular: Bools, credit: Floats, null: HonestResponses
) -> float:
    """Return the nats that come from whom the account plays, and not from seeing every card.

    ``rival`` numbers the rival of each edge. There are two such explanations.

    First, its rivals may bet oddly, as throwaways do who raise with nothing, and it may know that.
    So whatever its own play shows of its rivals' betting is taken out of the edges.

    Second, it may share cards with a few partners. So rivals are left out one by one, the most
    telling first. Each earns back its ``credit``, because it is unlikely to be a partner.
    """
    decisions = play.decisions
    bold, variance = (part[edges.decision] for part in hidden_edge.boldness(play))
    round_of = np.cumsum(hidden_edge.first_in_round(decisions))[edges.decision]
    keys, in_round = np.unique(round_of * len(is_regular) + rival, return_inverse=True)

    def sums_by_rival(edge: Floats) -> Floats:
        observed = np.bincount(keys % len(is_regular), np.bincount(in_round, edge * bold) ** 2)
        parts = np.bincount(rival, edge * bold), np.bincount(rival, edge**2 * variance), observed
        return np.column_stack(parts)

    sums = sums_by_rival(hidden_edge.beyond_own_reading(play, edges, is_regular[rival]))
    total = sums.sum(0, keepdims=True)

    most_telling = np.argsort(null.evidence(total - sums), kind="stable")
    least = null.evidence(total)[0]
    for most_credit in _STRANGER_CREDIT, _REGULAR_CREDIT, 0:
        order = most_telling[credit[most_telling] <= most_credit]
        rest = null.evidence(total - np.cumsum(sums[order], 0))
        least = np.min(rest + np.cumsum(credit[order]), initial=least)
    at_first = null.evidence(sums_by_rival(edges.edge).sum(0, keepdims=True))[0]
    return max(float(at_first - least), 0)
