"""This module chooses the pairs to test, and the tables at which to test each of their players.

A *side* is one player of a pair. Each side is tested by itself: its play beside the partner is
compared with its play at other tables.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from fairplay.detection import priors
from fairplay.detection.data.history import hash_of, sum_digests
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.data.steps import step_horizons
from fairplay.detection.null_model.baseline import Side
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.arrays import Bools, Floats, Ints, distinct, is_in_few, ranges

_Result = TypeVar("_Result")


class Request(NamedTuple):
    """A request to test one player's play in one or more of its pairs, taken together.

    ``left_out`` lists the tables to ignore. The tables from row ``before`` on are ignored too.
    ``outside_spell`` is set if the player sandbags, and ``left_out`` has the shared tables of that
    spell.
    """

    player: int
    pairs: tuple[int, ...]
    left_out: Ints = np.empty(0, np.intp)
    before: int = sys.maxsize
    outside_spell: bool = False

    @property
    def side(self) -> tuple[int, int]:
        """The first pair and the player, which together identify the request."""
        return self.pairs[0], self.player


class Sides:
    """Fetches the tables of each side of a pair, and runs work on them through the cache."""

    def __init__(self, runner: Runner, meetings: Meetings) -> None:
        self.runner, self.meetings, self._history = runner, meetings, runner.site.history
        # A pair's test uses no table after its last meeting or the last training table, whichever
        # is later. So its cached result stays valid until the two meet again, however much each
        # plays with others.
        last_met = meetings.table[meetings.starts[1:] - 1]
        self._horizon = np.maximum(last_met + 1, runner.site.trained_before)
        # For each entry of the meetings, whether a test has covered it.
        self.examined: Bools = np.zeros(len(meetings.table), np.bool_)

    @cached_property
    def context_weights(self) -> dict[str, Floats]:
        """The factors of each pair's prior weight. Their names are parts of message keys."""
        return _context_weights(self.meetings)

    def seats(self, request: Request) -> tuple[Ints, Ints]:
        """Return the player's seats at the tables that are tested, and the partner's seats
        there."""
        meetings, entries = self.meetings, self._entries(request)
        if len(request.left_out):
            entries = entries[~is_in_few(meetings.table[entries], request.left_out)]
        one, other = meetings.row_a[entries], meetings.row_b[entries]
        first = meetings.site.player[one] == request.player
        return np.where(first, one, other), np.where(first, other, one)

    def at_open_tables(self, request: Request) -> Request:
        """Return the request without the shared tables that a moderator's decision covers."""
        entries = self._entries(request)
        settled = self.meetings.table[entries[~self.meetings.open[entries]]]
        return request._replace(left_out=np.union1d(request.left_out, settled))

    def at_last_step(self, requests: Sequence[Request]) -> list[Request]:
        """Return each request without the tables since its last step, or itself if it has none."""
        entries, of_entry = self._counted_entries(requests)
        span = len(self.runner.site.tables)
        series, tables = np.divmod(np.sort(of_entry * span + self.meetings.table[entries]), span)
        horizons = step_horizons(self.runner.site, tables, series, len(requests))
        stepped = list(requests)
        for i in np.unique(series[tables >= horizons[series]]).tolist():
            stepped[i] = requests[i]._replace(before=int(horizons[i]))
        return stepped

    def note_examined(self, requests: Sequence[Request]) -> None:
        """Record in `examined` that these requests have been tested."""
        self.examined[self._counted_entries(requests)[0]] = True

    def of(self, request: Request) -> Side:
        """Return what a worker must fetch to test the request."""
        site, places = self.runner.site, self.runner.places
        own, partner = self.seats(request)
        horizon = min(int(self._horizon[[*request.pairs]].max()), request.before)
        sittings = self._history.sittings(request.player, horizon)
        shared = self.meetings.table[self._entries(request)]
        others = sittings[~is_in_few(site.table[sittings], np.append(shared, request.left_out))]
        fewest, most = priors.ELSEWHERE_TABLES
        others = nearest(others, own, min(max(len(own), fewest), most))
        shared_before = own.searchsorted(others)
        return Side(places[own], site.seat_number(partner), places[others], shared_before)

    def run(
        self,
        kind: type[_Result],
        work: Callable[[FittedModel, Side], _Result],
        requests: Sequence[Request],
        caption: str,
        given: object = None,
    ) -> list[_Result]:
        """Return the result of the work for each request, from the cache where possible.

        ``given`` is whatever else the result depends on.
        """
        digests = hash_of(cache_key(given), self._digests(requests))
        return self.runner.results(kind, work, digests, lambda i: self.of(requests[i]), caption)

    def run_in_bulk(
        self,
        kind: type[_Result],
        work: Callable[[FittedModel, list[Side]], list[_Result]],
        requests: Sequence[Request],
        caption: str,
    ) -> list[_Result]:
        """Return what `run` would, for work that takes several sides at once."""
        # One player's sides need many of the same sittings, so they are sent out together.
        order = np.argsort([request.player for request in requests], kind="stable")
        ordered = [requests[i] for i in order.tolist()]
        results = self.runner.results_in_bulk(
            kind, work, self._digests(ordered), lambda i: self.of(ordered[i]), caption
        )
        return [results[i] for i in np.argsort(order).tolist()]

    def _entries(self, request: Request) -> Ints:
        """Return the positions in `Meetings` of the shared tables of the request's pairs, by
        time."""
        starts = self.meetings.starts
        entries = np.concatenate([np.arange(starts[p], starts[p + 1]) for p in request.pairs])
        entries = entries[self.meetings.table[entries].astype(np.intp) < request.before]
        return np.asarray(entries[np.argsort(self.meetings.table[entries], kind="stable")])

    def _all_entries(self, requests: Sequence[Request]) -> tuple[Ints, Ints]:
        """Return the `_entries` of all the requests in any order, and the request of each."""
        meetings = self.meetings
        pairs, of_pair = _flat([request.pairs for request in requests])
        entries = ranges(meetings.starts[pairs], meetings.starts[pairs + 1])
        of_entry = of_pair.repeat(meetings.met[pairs])
        before = np.array([request.before for request in requests], np.intp)
        is_in_time = meetings.table[entries] < before[of_entry]
        return entries[is_in_time], of_entry[is_in_time]

    def _counted_entries(self, requests: Sequence[Request]) -> tuple[Ints, Ints]:
        """Return `_all_entries` without the tables that are left out."""
        (entries, of_entry), span = self._all_entries(requests), len(self.runner.site.tables)
        left_out, of_table = _flat([request.left_out for request in requests])
        codes = pd.Index(of_entry * span + self.meetings.table[entries])
        kept = ~codes.isin(of_table * span + left_out)
        return entries[kept], of_entry[kept]

    def _digests(self, requests: Sequence[Request]) -> Ints:
        """Return a digest for each request that changes with anything that `of` would fetch."""
        site, meetings = self.runner.site, self.meetings
        players = np.array([request.player for request in requests], np.intp)
        pairs, of_pair = _flat([request.pairs for request in requests])
        horizon = np.zeros_like(players)
        np.maximum.at(horizon, of_pair, self._horizon[pairs])
        horizon = np.minimum(horizon, np.array([request.before for request in requests], np.intp))

        entries, of_entry = self._all_entries(requests)
        seats = sum(site.seat_number(rows[entries]) for rows in (meetings.row_a, meetings.row_b))
        shared = hash_of(site.digest[meetings.table[entries]], seats)
        left_out, of_table = _flat([request.left_out for request in requests])
        return hash_of(
            self._history.digests(players, horizon),
            sum_digests(of_entry, shared, len(players)),
            sum_digests(
                of_table, site.digest[left_out] * (left_out < horizon[of_table]), len(players)
            ),
        )


def _flat(lists: Sequence[Sequence[int] | Ints]) -> tuple[Ints, Ints]:
    """Return the items of all the lists in one array, and the list that each came from."""
    items = np.concatenate([np.empty(0, np.intp), *filter(len, lists)])
    return items, np.repeat(np.arange(len(lists)), [len(each) for each in lists])


def nearest(seats: Ints, to: Ints, count: int) -> Ints:
    """Return the ``count`` of a player's seats that are nearest in its history to one of ``to``.

    Both arrays must be in order of time.
    """
    if len(seats) <= count or not len(to):
        return seats[:count]
    gaps, position = seats.searchsorted(to) - 0.5, np.arange(len(seats))
    after = gaps.searchsorted(position)
    sides = gaps[np.maximum(after - 1, 0)], gaps[np.minimum(after, len(gaps) - 1)]
    distance = np.minimum(*(np.abs(position - each) for each in sides))
    # Ties are broken by a hash, so that neither early nor late tables are favoured.
    return seats[np.sort(np.lexsort((hash_of(position), distance))[:count])]


def worth_testing(meetings: Meetings) -> Bools:
    """Return whether each pair is tested in the first pass.

    Two heads-up tables can be enough to show losing on purpose. Subtler cheating needs more tables,
    or an account that plays hardly anyone else.
    """
    follower = meetings.devoted
    known = meetings.acquainted | (meetings.met >= priors.OFTEN_MET)
    return known | follower | (meetings.duels > 1)


def _context_weights(meetings: Meetings) -> dict[str, Floats]:
    """Return `Sides.context_weights`. None depends on a move, so none can make a case alone."""
    site, count = meetings.site, len(meetings.site.accounts)
    uses = distinct((site.device + 1).astype(np.int64) * count + site.player)
    users = np.bincount(uses // max(count, 1))
    device = site.device[meetings.row_a]
    same = (device >= 0) & (device == site.device[meetings.row_b])
    same &= users[device + 1] <= priors.RARE_DEVICE
    tables = np.minimum(meetings.met, priors.MOST_TABLES)
    on_one_device = np.bincount(meetings.pair, same, len(tables)) > 0
    factors = {
        "company": tables * np.where(meetings.acquainted, priors.ACQUAINTED, 1),
        "devoted": np.maximum(priors.DEVOTED * meetings.share, 1),
        "same_device": np.where(on_one_device, priors.SAME_DEVICE, 1),
    }
    return {name: factor.astype(np.float32) for name, factor in factors.items()}
