"""Whether two accounts play like one person: the same habits, and the same sizes of raise."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fairplay._detect.examiner import Examiner
from fairplay._detect.gates import GOES_BIG
from fairplay._detect.habits import HABIT_GATES, HABITS
from fairplay._detect.site import evenly
from fairplay._detect.spots import SIZE_CLASSES, Floats
from fairplay._detect.spread import Likelihoods
from fairplay._detect.swaps import log_sum

_DECOYS = 300
_MOST = 8.0  # Nats. People who learned from each other play alike too.
_LEAST = -6.0  # And one person may play differently on purpose.
# Sizes also follow stakes and moods, so no account's raises count for more than this many.
_MOST_RAISES = 150
_CONCENTRATIONS = np.geomspace(1, 1000, 19)


class _Styles(NamedTuple):
    habits: Likelihoods
    sizes: Floats  # Counts of raises, by player and size.


class Likeness:
    def __init__(self, examiner: Examiner) -> None:
        self._examiner = examiner
        self._population = examiner.norms.population
        # One person's habits drift about as much as they do from one company to another. Sizes
        # are compared more finely below, so their offsets are blurred away here.
        drift = examiner.norms.strangers.merged().covariance[:HABITS, :HABITS]
        self._drift = drift + np.diag(25.0 * (HABIT_GATES >= GOES_BIG))

    def has_seen(self, players: Iterable[int]) -> bool:
        return all(self._examiner.meetings.played[player] for player in players)

    def of(self, one: int, other: int) -> float:
        """The log Bayes factor for one style, against two drawn from the site."""
        style = self._styles([one])
        nats = float(self._ratios(style, self._styles([other]))[0])
        if nats > 0:
            # Players come in types, so look-alikes are commoner than the priors expect.
            players, decoys = self._decoys
            ratios = np.minimum(self._ratios(style, decoys), nats)[~np.isin(players, [one, other])]
            nats -= np.clip(log_sum(np.append(ratios, 0)) - np.log(len(ratios) + 1), 0, nats)
        return float(np.clip(nats, _LEAST, _MOST))

    @cached_property
    def _decoys(self) -> tuple[list[int], _Styles]:
        players = evenly(np.flatnonzero(self._examiner.meetings.played), _DECOYS).tolist()
        return players, self._styles(players)

    @cached_property
    def _size_prior(self) -> Floats:
        """The Dirichlet distribution that best explains how the site's players size raises."""
        sizes = self._decoys[1].sizes
        shares = (sizes.sum(0) + 1) / (sizes.sum(0) + 1).sum()
        priors = [concentration * shares for concentration in _CONCENTRATIONS]
        return np.asarray(max(priors, key=lambda prior: _log_chance(sizes, prior).sum()))

    def _styles(self, players: list[int]) -> _Styles:
        habits = [self._examiner.habit(player) for player in players]
        seen = Likelihoods.between([self._population] * len(habits), habits)
        classes = (self._examiner.play.of(player)[0].size_class for player in players)
        sizes = np.array([np.bincount(own, minlength=SIZE_CLASSES)[1:] for own in classes], float)
        sizes *= _MOST_RAISES / (_MOST_RAISES + sizes.sum(1, keepdims=True))
        return _Styles(seen.less(np.zeros(HABITS), self._drift), sizes)

    def _ratios(self, one: _Styles, others: _Styles) -> Floats:
        habits = Likelihoods(*(a + b for a, b in zip(one.habits, others.habits, strict=True)))
        together, *apart = (
            styles.habits.log_averages(*self._population)
            + _log_chance(styles.sizes, self._size_prior)
            for styles in (_Styles(habits, one.sizes + others.sizes), one, others)
        )
        return together - apart[0] - apart[1]


def _log_chance(counts: Floats, prior: Floats) -> Floats:
    """Of each row's sequence of raises, under a Dirichlet prior on the sizes' shares."""
    each = (gammaln(counts + prior) - gammaln(prior)).sum(-1)
    return np.asarray(each - gammaln(counts.sum(-1) + prior.sum()) + gammaln(prior.sum()))
