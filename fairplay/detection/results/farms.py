"""This module weighs how many of an account's losing opponents are feeding it.

A *follower* is an account that played at least three quarters of its tables with one other account.
An honest follower is a pupil or a relative. A *farm* is a set of followers that exist only to lose,
and its members are *throwaways*. A *host* is an honest account that attracts followers, as a
streamer or a teacher does. Its followers arrive much as throwaways do, so only their results tell
a host from the owner of a farm.

Nothing here has an upper limit on the size of a group, and the work is linear in that size. The
numbers were tuned on simulated sites and on three real result histories.
"""

from typing import NamedTuple

import numpy as np
import scipy  # It loads a subpackage on first use, which the workers are spared.
from scipy.special import gammaln

from fairplay.detection.stats.arrays import Floats, Ints, log_sum

# This share of the accounts with regular opponents is assumed to be boosted. It was tuned.
_USUALLY_BOOSTED = 0.005
# Even the smallest site is assumed to have this many boosted accounts, on average.
_FEWEST_BOOSTED = 0.5

# Followers are counted in classes. A new class begins at each of these numbers of tables.
CLASS_STARTS = (2, 3, 5, 9)
CLASSES = len(CLASS_STARTS) + 1
# A farm uses each throwaway either briefly or for long. These are the shares of each class.
_CLASS_SHARES = np.array([[0.55, 0.27, 0.12, 0.05, 0.01], [0.04, 0.08, 0.28, 0.33, 0.27]])
# These are the probabilities of those two sorts of farm.
_SORT_CHANCES = np.array([0.35, 0.65])
# These are the same probabilities for a host. Most hosts play each newcomer only briefly.
_HOST_SORT_CHANCES = np.array([0.9, 0.1])
# At most this share of accounts are hosts, however few play the game.
_MOST_HOST_SHARE = 0.02
# With this probability a host's followers are beginners, whom it beats whatever its own strength.
_BEGINNERS_CHANCE = 0.5
# Beginners lose one of these shares of their tables. A simulated expert beats them at 65%.
_BEGINNERS_LOSE = np.array([0.6, 0.7, 0.8])
# A whole farm loses one of these shares, because luck wins a thrown table now and then. They lie
# close together, or the misfit would add up over a large farm.
_FARM_LOSES = 1 - np.geomspace(0.002, 0.15, 16)

# The weight of a farm of one is small, because a single follower who always loses is a pupil.
_WEIGHT_OF_ONE = 0.05
# Two followers who always lose may still be siblings, so they weigh less than three.
_WEIGHT_OF_TWO = 0.7
# From this size on, the weight of a farm starts at 1 and falls with the square of its size.
_USUAL_FARM = 3
_TOTAL_WEIGHT = _WEIGHT_OF_ONE + _WEIGHT_OF_TWO + _USUAL_FARM**2 * (np.pi**2 / 6 - 1 - 1 / 4)

# Honest followers arrive in groups, such as a family or a school class. So their rate has a gamma
# distribution with this shape.
_CLUSTERING = 0.7
# An opponent is named only if it is this many times likelier to be in the group than not.
_ODDS_TO_NAME = 3.5


class Group(NamedTuple):
    """The candidates that are named, and the log Bayes factor that they feed the account."""

    members: Ints
    evidence: float
    log_odds: Floats  # Each member's log-odds of belonging, given that the others belong.


def usually_boosted(tested: int) -> float:
    """Return how many of the ``tested`` accounts are expected to be boosted, before any result."""
    return max(_USUALLY_BOOSTED * tested, _FEWEST_BOOSTED)


class Crowd(NamedTuple):
    """How well three explanations fit all of an account's followers, winners and losers alike.

    Each is in nats, against followers who arrive at the site's rate and lose as strengths predict.
    """

    as_farm: float  # Every follower is a throwaway.
    as_host: float  # The account is a host. This includes the prior odds of being one.
    by_skill: float  # The part of ``as_host`` in which the followers lose as strengths predict.

    @classmethod
    def of(
        cls, arrival: Floats, lost: float, won: float, by_strength: float, tested: int
    ) -> "Crowd":
        """Weigh followers who lost and won these numbers of games.

        ``arrival`` is the evidence from their existence, for each sort of farm. ``by_strength`` is
        the log-probability of their results under the model of strengths. Hosts are assumed to be
        as common among the ``tested`` accounts as boosted ones are.
        """

        def at_rates(loses: Floats) -> float:
            fits = lost * np.log(loses) + won * np.log1p(-loses)
            return float(log_sum(fits) - np.log(len(loses)) - by_strength)

        host_share = min(usually_boosted(tested) / tested, _MOST_HOST_SHARE)
        hosting = float(log_sum(arrival + np.log(host_share * _HOST_SORT_CHANCES)))
        by_skill = hosting + np.log1p(-_BEGINNERS_CHANCE)
        beginners = hosting + np.log(_BEGINNERS_CHANCE) + at_rates(_BEGINNERS_LOSE)
        as_farm = float(log_sum(arrival + sort_priors())) + at_rates(_FARM_LOSES)
        return cls(as_farm, float(np.logaddexp(by_skill, beginners)), float(by_skill))


def class_rarity(expected: Floats) -> Floats:
    """Return, for each class of follower, how much more it suggests a farm than honest play.

    The value is the log of the class's share in a farm, divided by its expected number of honest
    followers. There is a row for each sort of farm. Neighbouring classes are pooled wherever a row
    would fall, so that a throwaway never looks more honest for having lost more tables.
    """
    rising = [
        scipy.optimize.isotonic_regression(row / expected, weights=expected).x
        for row in _CLASS_SHARES
    ]
    return np.asarray(np.log(rising))


def sort_priors() -> Floats:
    """Return the log-probability of each row of `class_rarity`."""
    return np.asarray(np.log(_SORT_CHANCES))


def farm_priors(candidates: int, followers: int, expected: float) -> Floats:
    """Return the log-weight of one particular farm of 1, 2, 3... of the candidates.

    The null model says that all of the account's ``followers`` are honest, and that their number
    is negative binomial with the mean ``expected``.
    """
    size = np.arange(1, candidates + 1)
    weight = np.select(
        [size == 1, size == 2], [_WEIGHT_OF_ONE, _WEIGHT_OF_TWO], (_USUAL_FARM / size) ** 2
    )
    shape = _CLUSTERING + followers
    fewer_honest = gammaln(shape - size) - gammaln(shape) + size * np.log(_CLUSTERING + expected)
    return np.asarray(np.log(weight / _TOTAL_WEIGHT) + gammaln(size + 1) + fewer_honest)


def feeder_priors(candidates: int, regulars: int) -> Floats:
    """Return the log-weight of one particular set of 1, 2, 3... regular opponents that throw.

    The probability that k of them throw is 1 / (k (k + 1)), and all sets of k are equally likely.
    """
    size = np.arange(1, candidates + 1)
    sets = gammaln(regulars + 1) - gammaln(size + 1) - gammaln(regulars - size + 1)
    return np.asarray(-np.log(size * (size + 1)) - sets)


def likeliest_group(ratios: Floats, priors: Floats, set_priors: Floats) -> Group:
    """Choose the candidates to name.

    ``ratios`` has a row for each candidate, with its log-likelihood ratio under each value of what
    is unknown, such as the beneficiary's strength. ``priors`` are the log-probabilities of those
    values, and ``set_priors`` comes from `farm_priors` or `feeder_priors`.

    Only the sets that consist of the most suspect candidates are summed. That leaves out some
    unlikely sets, so the evidence is slightly too low and never too high.
    """
    order = np.argsort(-log_sum(ratios + priors, 1), kind="stable")
    by_size = log_sum(np.cumsum(ratios[order], 0) + priors, 1) + set_priors
    last_is_likely = np.diff(by_size, prepend=-np.inf) >= np.log(_ODDS_TO_NAME)
    size = int(np.argmax(np.where(last_is_likely, by_size, -np.inf))) + 1
    members, log_odds = order[:size], np.full(size, np.inf)
    if size > 1:
        without_each = ratios[members].sum(0) - ratios[members]
        log_odds = by_size[size - 1] - log_sum(without_each + priors, 1) - set_priors[size - 2]
    return Group(members, float(log_sum(by_size[:size])), log_odds)
