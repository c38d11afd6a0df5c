"""Whether two accounts play like one person: the same habits, and the same sizes of raise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fairplay.detection import priors
from fairplay.detection.data.decisions import SIZE_CLASSES
from fairplay.detection.data.history import hash_of
from fairplay.detection.data.site import Pair
from fairplay.detection.null_model.logits import GOES_BIG
from fairplay.detection.null_model.model import FittedModel, JudgedPlay, NullModel, Styles
from fairplay.detection.null_model.player_effects import EFFECT_LOGITS, EFFECTS, effect_covariance
from fairplay.detection.null_model.quits import count_quits
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Floats, Ints, log_sum
from fairplay.detection.stats.logistic import Gaussian, fit
from fairplay.detection.stats.populations import Likelihoods

_CONCENTRATIONS = np.geomspace(1, 1000, 19)


class Profile(NamedTuple):
    """What one player's tables show."""

    effects: Gaussian
    sizes: Floats
    quits: Floats  # As `count_quits` gives them.


def profile(play: JudgedPlay, population: Gaussian, places: Ints) -> Profile:
    decisions, design = play.at(places)
    sizes = np.bincount(decisions.size_class, minlength=SIZE_CLASSES)[1:]
    tempered = sizes * priors.MOST_RAISES / (priors.MOST_RAISES + sizes.sum())
    return Profile(fit(design, population), tempered, count_quits(decisions))


def styles_of(players: Sequence[int], profiles: Sequence[Profile], population: Gaussian) -> Styles:
    """``population`` must be the one that the profiles were fitted under."""
    seen = Likelihoods.between([population] * len(profiles), [p.effects for p in profiles])
    # Sizes are compared more finely on their own, so their offsets are blurred away.
    drift = effect_covariance(*priors.STYLE_DRIFT) + np.diag(25.0 * (EFFECT_LOGITS >= GOES_BIG))
    blurred = seen.less(np.zeros(EFFECTS), drift)
    return Styles(list(players), blurred, np.array([p.sizes for p in profiles]))


def learn_sizes(sizes: Floats) -> Floats:
    """The Dirichlet distribution that best explains these players' counts of raises."""
    shares = (sizes.sum(0) + 1) / (sizes.sum(0) + 1).sum()
    candidates = [concentration * shares for concentration in _CONCENTRATIONS]
    return np.asarray(max(candidates, key=lambda prior: _log_chance(sizes, prior).sum()))


def likenesses(runner: Runner, pairs: Sequence[Pair]) -> dict[Pair, float]:
    """The log Bayes factor for one style against two, for the pairs of which both have moves."""
    pairs = [pair for pair in pairs if all(len(runner.sittings(player)) for player in pair)]
    sides = np.array(pairs, np.int64).reshape(-1, 2).T
    stamps = hash_of(
        *(runner.site.history.digests(side, len(runner.site.tables)) for side in sides)
    )

    def task(i: int) -> dict[int, Ints]:
        latest = {p: runner.sittings(p)[-priors.STYLE_TABLES :] for p in pairs[i]}
        return {int(runner.site.key[p]): runner.places[own] for p, own in latest.items()}

    found = runner.results(float, _likeness, stamps, task, "comparing styles")
    return dict(zip(pairs, found, strict=True))


def _likeness(fitted: FittedModel, places: dict[int, Ints]) -> float:
    null = fitted.null
    one, other = (
        styles_of([p], [profile(fitted.play, null.population, own)], null.population)
        for p, own in places.items()
    )
    nats = float(_ratios(one, other, null)[0])
    if nats > 0:
        # Players come in types, so look-alikes are commoner than the priors expect.
        ratios = _ratios(one, null.reference, null)[
            [key not in places for key in null.reference.players]
        ]
        usual = log_sum(np.append(np.minimum(ratios, nats), 0)) - np.log(len(ratios) + 1)
        nats -= np.clip(usual, 0, nats)
    return float(np.clip(nats, priors.LEAST_LIKENESS, priors.MOST_LIKENESS))


def _ratios(one: Styles, others: Styles, null: NullModel) -> Floats:
    effects = Likelihoods(*(a + b for a, b in zip(one.effects, others.effects, strict=True)))
    together, *apart = (
        styles.effects.log_averages(*null.population) + _log_chance(styles.sizes, null.sizes)
        for styles in (Styles([], effects, one.sizes + others.sizes), one, others)
    )
    return together - apart[0] - apart[1]


def _log_chance(counts: Floats, prior: Floats) -> Floats:
    """Of each row's sequence of raises, under a Dirichlet prior on the sizes' shares."""
    each = (gammaln(counts + prior) - gammaln(prior)).sum(-1)
    return np.asarray(each - gammaln(counts.sum(-1) + prior.sum()) + gammaln(prior.sum()))
