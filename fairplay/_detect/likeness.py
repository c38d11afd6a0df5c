"""Whether two accounts play like one person."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from fairplay._detect.examiner import Examiner
from fairplay._detect.habits import HABITS
from fairplay._detect.site import evenly
from fairplay._detect.spots import Floats
from fairplay._detect.spread import Likelihoods
from fairplay._detect.swaps import log_sum

_DECOYS = 300
_MOST = 8.0  # Nats. People who learned from each other play alike too.
_LEAST = -6.0  # And one person may play differently on purpose.


class Likeness:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._population = examiner.norms.population
        # One person's habits drift about as much as they do from one company to another.
        self._drift = examiner.norms.strangers.merged().covariance[:HABITS, :HABITS]

    def has_seen(self, players: Iterable[int]) -> bool:
        return all(self._examiner.meetings.played[player] for player in players)

    def of(self, one: int, other: int) -> float:
        """The log Bayes factor for one set of habits, against two drawn from the site."""
        seen = self._seen([one])
        nats = float(self._ratios(seen, self._seen([other]))[0])
        if nats > 0:
            # Players come in types, so look-alikes are commoner than a normal spread expects.
            players, decoys = self._decoys
            ratios = self._ratios(seen, decoys)[~np.isin(players, [one, other])]
            nats -= np.clip(log_sum(np.append(ratios, 0)) - np.log(len(ratios) + 1), 0, nats)
        return float(np.clip(nats, _LEAST, _MOST))

    @cached_property
    def _decoys(self) -> tuple[list[int], Likelihoods]:
        players = evenly(np.flatnonzero(self._examiner.meetings.played), _DECOYS).tolist()
        return players, self._seen(players)

    def _seen(self, players: list[int]) -> Likelihoods:
        habits = [self._examiner.habit(player) for player in players]
        seen = Likelihoods.between([self._population] * len(habits), habits)
        return seen.less(np.zeros(HABITS), self._drift)

    def _ratios(self, one: Likelihoods, others: Likelihoods) -> Floats:
        both = Likelihoods(one.curvature + others.curvature, one.pull + others.pull)
        together, *apart = (seen.log_averages(*self._population) for seen in (both, one, others))
        return together - apart[0] - apart[1]
