"""This module asks whether two accounts play like one person, by their habits and raise sizes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fairplay.detection import priors
from fairplay.detection.data.decisions import SIZE_CLASSES
from fairplay.detection.data.history import hash_of
from fairplay.detection.data.site import Pair
from fairplay.detection.data.steps import step_horizons
from fairplay.detection.null_model.logits import GOES_BIG
from fairplay.detection.null_model.model import FittedModel, JudgedPlay, NullModel, Styles
from fairplay.detection.null_model.player_effects import EFFECT_LOGITS, EFFECTS, effect_covariance
from fairplay.detection.null_model.quits import count_quits
from fairplay.detection.runner import Runner
from fairplay.detection.stats.arrays import Floats, Ints, log_sum
from fairplay.detection.stats.logistic import Gaussian, fit
from fairplay.detection.stats.populations import Likelihoods

# A likeness counts for at most this many nats, because two people can learn the game together.
MOST_LIKENESS = 8.0
# A likeness also counts for at most this many nats for each table of the less active account. One
# evening's mood can make any two players look alike.
_LIKENESS_OF_A_TABLE = 1.5
# Different styles lower the score by at most this many nats, because one person can pretend to be
# another.
_LEAST_LIKENESS = -6.0
# The next three are standard deviations, in log-odds, of how much one person's play differs between
# accounts. They were tuned on simulated sites.
_LEVEL_DRIFT = 0.2  # This is for the level of a curve of `player_effects`.
_SLOPE_DRIFT = 0.15  # This is for the slope of such a curve.
_OTHER_DRIFT = 0.1  # This is for each effect by itself.
# This large variance removes the player effects on raise sizes from the comparison, because sizes
# are compared separately.
_SIZE_BLUR = 25.0
# Sizes also follow stakes and moods, so a player's raises count as this many at most. It is tuned.
_MOST_RAISES = 150
# The concentration of the Dirichlet distribution of raise sizes is chosen from this grid.
_CONCENTRATIONS = np.geomspace(1, 1000, 19)


class Profile(NamedTuple):
    """A summary of one player's style of play."""

    effects: Gaussian
    sizes: Floats  # Its raises, counted by size.
    quits: Floats  # The result of `count_quits`.


def profile(play: JudgedPlay, population: Gaussian, places: Ints) -> Profile:
    """Summarise one player's style. ``places`` locates its decisions in the decision store."""
    decisions, design = play.at(places)
    sizes = np.bincount(decisions.size_class, minlength=SIZE_CLASSES)[1:]
    tempered = sizes * _MOST_RAISES / (_MOST_RAISES + sizes.sum())
    return Profile(fit(design, population), tempered, count_quits(decisions))


def styles_of(players: Sequence[int], profiles: Sequence[Profile], population: Gaussian) -> Styles:
    """Turn profiles into styles. They must have been fitted with ``population`` as the prior."""
    seen = Likelihoods.between([population] * len(profiles), [p.effects for p in profiles])
    drift = effect_covariance(_LEVEL_DRIFT, _SLOPE_DRIFT, _OTHER_DRIFT)
    drift = drift + np.diag(_SIZE_BLUR * (EFFECT_LOGITS >= GOES_BIG))
    blurred = seen.less(np.zeros(EFFECTS), drift)
    return Styles(list(players), blurred, np.array([p.sizes for p in profiles]))


def learn_sizes(sizes: Floats) -> Floats:
    """Return the Dirichlet distribution that best explains these players' counts of raises."""
    shares = (sizes.sum(0) + 1) / (sizes.sum(0) + 1).sum()
    candidates = [concentration * shares for concentration in _CONCENTRATIONS]
    return np.asarray(max(candidates, key=lambda prior: _log_chance(sizes, prior).sum()))


def likenesses(runner: Runner, pairs: Sequence[Pair]) -> dict[Pair, float]:
    """Return the log Bayes factor for one style against two, where both accounts have moves."""
    pairs = [pair for pair in pairs if all(len(runner.sittings(player)) for player in pair)]
    if not pairs:  # This is asked once for each boosting flag, and the steps cover the whole site.
        return {}
    sides = np.array(pairs, np.int64).T
    # A style changes slowly, so an account is compared again only at its next step, however long.
    site, seats = runner.site, runner.site.history.seats
    before = step_horizons(site, site.table[seats], site.player[seats], len(site.accounts), None)
    stamps = hash_of(*(site.history.digests(side, before[side]) for side in sides))

    def task(i: int) -> dict[int, Ints]:
        latest = {p: runner.sittings(p, before[p])[-priors.STYLE_TABLES :] for p in pairs[i]}
        return {int(runner.site.key[p]): runner.places[own] for p, own in latest.items()}

    found = runner.results(float, _likeness, stamps, task, "comparing styles")
    return dict(zip(pairs, found, strict=True))


def _likeness(fitted: FittedModel, places: dict[int, Ints]) -> float:
    """Return the log Bayes factor that two accounts have one style.

    ``places`` maps each account's `SiteArrays.key` to the locations of its decisions in the store.
    """
    null = fitted.null
    one, other = (
        styles_of([p], [profile(fitted.play, null.population, own)], null.population)
        for p, own in places.items()
    )
    nats = float(_ratios(one, other, null)[0])
    if nats > 0:
        # Players come in types, so strangers with similar styles are commoner than the priors
        # expect.
        is_stranger = [key not in places for key in null.reference.players]
        ratios = _ratios(one, null.reference, null)[is_stranger]
        usual = log_sum(np.append(np.minimum(ratios, nats), 0)) - np.log(len(ratios) + 1)
        nats -= np.clip(usual, 0, nats)
    most = min(MOST_LIKENESS, _LIKENESS_OF_A_TABLE * min(map(len, places.values())))
    return float(np.clip(nats, _LEAST_LIKENESS, most))


def _ratios(one: Styles, others: Styles, null: NullModel) -> Floats:
    """Return the log Bayes factor that ``one`` is the same person as each of the ``others``."""
    effects = Likelihoods(*(a + b for a, b in zip(one.effects, others.effects, strict=True)))
    together, *apart = (
        styles.effects.log_averages(*null.population) + _log_chance(styles.sizes, null.sizes)
        for styles in (Styles([], effects, one.sizes + others.sizes), one, others)
    )
    return together - apart[0] - apart[1]


def _log_chance(counts: Floats, prior: Floats) -> Floats:
    """Return the log-probability of each row's raises, under a Dirichlet prior on their sizes."""
    each = (gammaln(counts + prior) - gammaln(prior)).sum(-1)
    return np.asarray(each - gammaln(counts.sum(-1) + prior.sum()) + gammaln(prior.sum()))
