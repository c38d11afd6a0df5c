"""Which of a player's tables are judged for a pair, and which it is compared with."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from fairplay.detection import priors
from fairplay.detection.data.history import History, hash_of, sum_digests
from fairplay.detection.data.meetings import Meetings
from fairplay.detection.null_model.baseline import Side
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.runner import Runner, cache_key
from fairplay.detection.stats.arrays import Bools, Floats, Ints, ranges

_Result = TypeVar("_Result")


class Request(NamedTuple):
    """A player, its pairs that are judged as one, and tables of its own to leave out."""

    player: int
    pairs: tuple[int, ...]
    left_out: Ints = np.empty(0, np.intp)

    @property
    def side(self) -> tuple[int, int]:
        return self.pairs[0], self.player


class Sides:
    """A player is compared with its other tables in ``history``, which is by default the site's."""

    def __init__(self, runner: Runner, meetings: Meetings, history: History | None = None) -> None:
        self.runner, self.meetings, self._history = runner, meetings, history or runner.site.history
        # A pair is judged by what was known when it last met, or when the model was learned. So
        # its result stands until it meets again, however much each of the two plays with others.
        last_met = meetings.table[meetings.starts[1:] - 1]
        self._horizon = np.maximum(last_met, runner.site.training_pool.max(initial=0)) + 1

    def seats(self, request: Request) -> tuple[Ints, Ints]:
        """The player's seats at the tables that are judged, and the partner's."""
        meetings, entries = self.meetings, self._entries(request)
        entries = entries[meetings.open[entries]]
        if len(request.left_out):
            entries = entries[~np.isin(meetings.table[entries], request.left_out)]
        one, other = meetings.row_a[entries], meetings.row_b[entries]
        first = meetings.site.player[one] == request.player
        return np.where(first, one, other), np.where(first, other, one)

    def of(self, request: Request) -> Side:
        site, places = self.runner.site, self.runner.places
        own, partner = self.seats(request)
        sittings = self._history.sittings(request.player, self._horizon[[*request.pairs]].max())
        shared = self.meetings.table[self._entries(request)]
        others = sittings[~np.isin(site.table[sittings], np.append(shared, request.left_out))]
        others = nearest(others, own, int(np.clip(len(own), *priors.ELSEWHERE_TABLES)))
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
        """``given`` is whatever else the work depends on."""
        stamps = hash_of(cache_key(given), self._stamps(requests))
        return self.runner.results(kind, work, stamps, lambda i: self.of(requests[i]), caption)

    def _entries(self, request: Request) -> Ints:
        starts = self.meetings.starts
        entries = np.concatenate([np.arange(starts[p], starts[p + 1]) for p in request.pairs])
        return entries[np.argsort(self.meetings.table[entries], kind="stable")]

    def _stamps(self, requests: Sequence[Request]) -> Ints:
        """Each changes with anything that could change what `of` fetches."""
        site, meetings = self.runner.site, self.meetings
        players = np.array([request.player for request in requests], np.intp)
        pairs, of_pair = _flat([request.pairs for request in requests])
        horizon = np.zeros_like(players)
        np.maximum.at(horizon, of_pair, self._horizon[pairs])

        entries = ranges(meetings.starts[pairs], meetings.starts[pairs + 1])
        seats = sum(site.seat_number(rows[entries]) for rows in (meetings.row_a, meetings.row_b))
        shared = hash_of(site.digest[meetings.table[entries]], seats, meetings.open[entries])
        left_out, of_table = _flat([request.left_out for request in requests])
        return hash_of(
            self._history.digests(players, horizon),
            sum_digests(of_pair.repeat(meetings.met[pairs]), shared, len(players)),
            sum_digests(
                of_table, site.digest[left_out] * (left_out < horizon[of_table]), len(players)
            ),
        )


def _flat(lists: Sequence[Sequence[int] | Ints]) -> tuple[Ints, Ints]:
    """Their items end to end, and which list each is from."""
    items = np.concatenate([np.empty(0, np.intp), *lists])
    return items, np.repeat(np.arange(len(lists)), [len(each) for each in lists])


def nearest(seats: Ints, to: Ints, count: int) -> Ints:
    """The ``count`` of a player's seats that have the fewest others between them and one of
    ``to``. All are in order of time."""
    if len(seats) <= count or not len(to):
        return seats[:count]
    gaps, position = seats.searchsorted(to) - 0.5, np.arange(len(seats))
    after = gaps.searchsorted(position)
    sides = gaps[np.maximum(after - 1, 0)], gaps[np.minimum(after, len(gaps) - 1)]
    distance = np.minimum(*(np.abs(position - each) for each in sides))
    # Ties are broken evenly over time.
    return seats[np.sort(np.lexsort((hash_of(position), distance))[:count])]


def worth_testing(meetings: Meetings) -> Bools:
    """Two tables of two can show that they were thrown, but too little of anything subtler."""
    follower = meetings.devoted & ((meetings.met > 1) | (meetings.duels > 0))
    known = meetings.acquainted | (meetings.met >= priors.OFTEN_MET)
    return known | follower | (meetings.duels > 1)


def context_weights(meetings: Meetings) -> dict[str, Floats]:
    """For each pair, the factors of its prior weight. The names are keys of stored messages."""
    site, count = meetings.site, len(meetings.site.accounts)
    uses = np.unique((site.device + 1).astype(np.int64) * count + site.player)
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
