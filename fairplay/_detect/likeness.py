"""Whether two accounts play like one person: the same habits, and the same sizes of raise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fairplay._detect.bench import HABIT_TABLES, Bench
from fairplay._detect.gates import GOES_BIG
from fairplay._detect.habits import HABIT_GATES, HABITS
from fairplay._detect.history import mixed
from fairplay._detect.logistic import Belief, fit
from fairplay._detect.norms import Lab, Norms, Styles
from fairplay._detect.quits import count_quits
from fairplay._detect.site import Pair
from fairplay._detect.spots import SIZE_CLASSES, Floats, Ints
from fairplay._detect.spread import Likelihoods
from fairplay._detect.swaps import log_sum

MOST_LIKENESS = 8.0  # Nats. People who learned from each other play alike too.
_LEAST = -6.0  # And one person may play differently on purpose.
# Sizes also follow stakes and moods, so no account's raises count for more than this many.
_MOST_RAISES = 150
_CONCENTRATIONS = np.geomspace(1, 1000, 19)


class Profile(NamedTuple):
    """What one player's tables show."""

    habit: Belief
    sizes: Floats
    quits: Floats  # As `count_quits` gives them.


def profile(lab: Lab, places: Ints) -> Profile:
    spots, design = lab.play(places)
    sizes = np.bincount(spots.size_class, minlength=SIZE_CLASSES)[1:]
    tempered = sizes * _MOST_RAISES / (_MOST_RAISES + sizes.sum())
    return Profile(fit(design, lab.norms.population), tempered, count_quits(spots))


def styles_of(players: Sequence[int], profiles: Sequence[Profile], norms: Norms) -> Styles:
    """``norms`` must hold the population that the profiles were fitted under."""
    seen = Likelihoods.between([norms.population] * len(profiles), [p.habit for p in profiles])
    # One person's habits drift about as much as they do from one company to another. Sizes are
    # compared more finely on their own, so their offsets are blurred away.
    drift = norms.strangers.merged().covariance[:HABITS, :HABITS]
    blurred = seen.less(np.zeros(HABITS), drift + np.diag(25.0 * (HABIT_GATES >= GOES_BIG)))
    return Styles(list(players), blurred, np.array([p.sizes for p in profiles]))


def learn_sizes(sizes: Floats) -> Floats:
    """The Dirichlet distribution that best explains these players' counts of raises."""
    shares = (sizes.sum(0) + 1) / (sizes.sum(0) + 1).sum()
    priors = [concentration * shares for concentration in _CONCENTRATIONS]
    return np.asarray(max(priors, key=lambda prior: _log_chance(sizes, prior).sum()))


def likenesses(bench: Bench, pairs: Sequence[Pair]) -> dict[Pair, float]:
    """The log Bayes factor for one style against two, for the pairs of which both have moves."""
    pairs = [pair for pair in pairs if all(len(bench.sittings(player)) for player in pair)]
    sides = np.array(pairs, np.int64).reshape(-1, 2).T
    stamps = mixed(*(bench.site.history.stamps(side, len(bench.site.tables)) for side in sides))

    def find(new: list[int]) -> list[float]:
        tasks = (
            {player: bench.places[bench.sittings(player)[-HABIT_TABLES:]] for player in pairs[i]}
            for i in new
        )
        return list(bench.run(_likeness, tasks, len(new), "comparing styles"))

    return dict(zip(pairs, bench.recall(float, stamps, find), strict=True))


def _likeness(lab: Lab, places: dict[int, Ints]) -> float:
    norms = lab.norms
    one, other = (styles_of([p], [profile(lab, own)], norms) for p, own in places.items())
    nats = float(_ratios(one, other, norms)[0])
    if nats > 0:
        # Players come in types, so look-alikes are commoner than the priors expect.
        ratios = _ratios(one, norms.decoys, norms)[~np.isin(norms.decoys.players, list(places))]
        usual = log_sum(np.append(np.minimum(ratios, nats), 0)) - np.log(len(ratios) + 1)
        nats -= np.clip(usual, 0, nats)
    return float(np.clip(nats, _LEAST, MOST_LIKENESS))


def _ratios(one: Styles, others: Styles, norms: Norms) -> Floats:
    habits = Likelihoods(*(a + b for a, b in zip(one.habits, others.habits, strict=True)))
    together, *apart = (
        styles.habits.log_averages(*norms.population) + _log_chance(styles.sizes, norms.sizes)
        for styles in (Styles([], habits, one.sizes + others.sizes), one, others)
    )
    return together - apart[0] - apart[1]


def _log_chance(counts: Floats, prior: Floats) -> Floats:
    """Of each row's sequence of raises, under a Dirichlet prior on the sizes' shares."""
    each = (gammaln(counts + prior) - gammaln(prior)).sum(-1)
    return np.asarray(each - gammaln(counts.sum(-1) + prior.sum()) + gammaln(prior.sum()))
