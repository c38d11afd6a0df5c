"""This module tests whether a player's raises reveal its hand only when its partner is present.

A *code* is a yes-or-no property of a raise, such as an odd amount or a large size. The test looks
at the log odds ratio between a code and holding a good hand. Honest players have such a ratio too,
above all for size, so the ratio beside the partner is compared with the player's own elsewhere.
If the player's raises may always reveal its hand, how often it uses the code is compared too.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import log_expit, softmax

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import SIZE_CLASSES, Decisions
from fairplay.detection.null_model.baseline import Baseline, Baselines
from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum
from fairplay.detection.stats.segments import Segments

SCHEMES = (Scheme("bet_signalling", 1.5),)

# A raise is large above one of these size classes, which are about 0.3, 0.5 and 0.85 of the pot.
_SIZE_CUTS = 3, 6, 9
# Each code's name is the last part of a message key.
CODES = ("raise_odd", "raise_round", "raise_high_digit", *["raise_large"] * len(_SIZE_CUTS))
_CODE_PRIOR = np.array([0.35, 0.1, 0.1, 0.15, 0.15, 0.15])  # Judgement.
_IS_SIZE = np.array(CODES) == "raise_large"

_LOG_ODDS = np.arange(-5, 5.1, 0.5)  # The grid for the log-odds of a code, given a kind of hand.
_RATIOS = np.arange(-10, 10.1, 0.5)  # The grid for the log odds ratio.
# A *point* of the grid is two log-odds of a code: with a poor hand, and with a good one. Their
# difference is the point's ratio, and their mean is its *level*.
_POOR, _GOOD = (each.ravel() for each in np.meshgrid(_LOG_ODDS, _LOG_ODDS, indexing="ij"))
_LEVEL = (_POOR + _GOOD) / 2
_RATIO_OF_POINT = np.abs((_GOOD - _POOR)[:, None] - _RATIOS).argmin(1)
_LEAST_LOG_LIKELIHOOD = -200  # This floor keeps the product of two likelihoods above zero.
_LEVEL_SPREAD = 2.0  # Judgement: the standard deviation of a level of which nothing is known.


def _normal(mean: Floats | float, deviation: float) -> Floats:
    return np.asarray(softmax(-(((_RATIOS - mean) / deviation) ** 2) / 2, -1))


def _points_by_ratio(level: Floats | float, deviation: float) -> Floats:
    """Return the chance of each point given its ratio, for levels around ``level``."""
    weights = np.exp(-(((_LEVEL - level) / deviation) ** 2) / 2) + 1e-30
    totals = weights @ (_RATIO_OF_POINT[:, None] == np.arange(len(_RATIOS)))
    return np.asarray(weights / totals[..., _RATIO_OF_POINT])


def _ratio_drift(drift: float) -> Floats:
    """Return the chance of each honest ratio beside the partner, given each ratio elsewhere.

    People drift, and with some rivals they hide their hands better.
    """
    return 0.9 * _normal(_RATIOS[:, None], drift) + 0.1 * _normal(_RATIOS[:, None] / 3, 2 * drift)


class _HonestCode(NamedTuple):
    """How one kind of code, a size or a digit, follows the hand of an honest player.

    An *ordinary* player's code says little. A *transparent* player's says as much as a signal does.
    That is a fixed habit, so it has about the same level beside every rival.
    """

    ordinary: Floats  # The prior of each point.
    transparent: Floats  # The prior of each point. Together with ``ordinary`` it adds up to 1.
    ordinary_drift: Floats  # The axes are (point elsewhere, point beside the partner).
    transparent_drift: Floats

    @classmethod
    def of(cls, ratio: tuple[float, float, float], drift: float, level: float) -> "_HonestCode":
        mean, deviation, share = ratio
        by_ratio = _ratio_drift(drift)[np.ix_(_RATIO_OF_POINT, _RATIO_OF_POINT)]
        return cls(
            (1 - share) * _normal(mean, deviation)[_RATIO_OF_POINT] * _ANY_LEVEL,
            share * _SIGNALLED,
            by_ratio * _ANY_LEVEL,
            by_ratio * _points_by_ratio(_LEVEL[:, None], level),
        )

    def predict(self, elsewhere: Floats) -> Floats:
        """Return the chance of each point beside the partner, given its likelihood elsewhere."""
        rows = elsewhere.reshape(-1, elsewhere.shape[-1])  # One product is quicker than many.
        ordinary, transparent = rows * self.ordinary, rows * self.transparent
        joint = ordinary @ self.ordinary_drift + transparent @ self.transparent_drift
        return np.asarray(joint / joint.sum(-1, keepdims=True)).reshape(elsewhere.shape)


_ANY_LEVEL = _points_by_ratio(0, _LEVEL_SPREAD)
_SIGNALLED = ((_normal(-3, 2) + _normal(3, 2)) * (np.abs(_RATIOS) >= 1))[_RATIO_OF_POINT]
_SIGNALLED *= _ANY_LEVEL / (_SIGNALLED @ _ANY_LEVEL)
_UNRELATED = _ANY_LEVEL * (_GOOD == _POOR)  # At these points a code does not follow the hand.


@cache
def _honest_codes() -> tuple[_HonestCode, _HonestCode]:
    """Return the models of digits and of sizes."""
    return (
        _HonestCode.of(
            priors.HONEST_DIGIT_RATIO, priors.DIGIT_RATIO_DRIFT, priors.DIGIT_LEVEL_DRIFT
        ),
        _HonestCode.of(priors.HONEST_SIZE_RATIO, priors.SIZE_RATIO_DRIFT, priors.SIZE_LEVEL_DRIFT),
    )


class Raises(NamedTuple):
    """The ways to read some decisions as signals. The last axis of each array is the decision."""

    counted: Bools  # One row selects every raise, and one only those before the last street.
    good: Bools  # Whether the hand is good, with a row for each threshold of a good hand.
    says_yes: Bools  # By code.
    size_class: Ints

    @classmethod
    def of(cls, decisions: Decisions) -> "Raises":
        digit, hand = (
            decisions.last_digit,
            decisions.holding[np.arange(len(decisions)), decisions.seat],
        )
        raised = digit >= 0
        codes = [digit % 2 == 1, digit % 5 == 0, digit >= 5]
        codes += [decisions.size_class > cut for cut in _SIZE_CUTS]
        good = hand > np.array(priors.GOOD_HAND_CUTS)[:, None]
        return cls(
            np.stack([raised, raised & ~decisions.last_street]),
            good,
            np.stack(codes),
            decisions.size_class,
        )

    def counts(self, rows: Bools, *, beyond_size: bool = True) -> Floats:
        """Return counts with the axes (code, street, cut, good hand, answer).

        With ``beyond_size``, whatever the sizes of the raises explain of a digit is taken out. A
        player who presses the buttons for half a pot and for a pot has last digits that follow its
        hand, in a way that changes with the number of seats. That is no signal.
        """
        by_size = self._by_size(rows)
        counts: Floats = by_size.sum(3)
        if not beyond_size:
            return counts
        # Counts are moved between the diagonals, so the totals of each hand and answer stay.
        excess, variance = _association(counts)
        within, within_variance = (each.sum(-1) for each in _association(by_size))
        # This gives the table the z-score of the Mantel-Haenszel test within classes of size.
        wanted = within * np.sqrt(variance / np.maximum(within_variance, variance / 4 + 1e-9))
        lowest = -np.minimum(counts[..., 0, 0], counts[..., 1, 1])
        highest = np.minimum(counts[..., 0, 1], counts[..., 1, 0])
        moved = (wanted - excess).clip(lowest, highest) * ~_IS_SIZE[:, None, None]
        return np.asarray(counts + moved[..., None, None] * np.array([[1, -1], [-1, 1]]))

    def counts_by_side(self, rows: Bools, sides: Segments) -> Floats:
        """Return the `counts` of each side, with nothing taken out for the sizes of the raises."""
        hands, answers = self._hands_and_answers(rows)
        flat = (np.concatenate(each, dtype=np.float32) for each in (answers, np.vstack([*hands])))
        counts = sides.products(*flat).reshape(len(sides), *answers.shape[:2], *hands.shape[:3])
        return np.moveaxis(counts, 2, -1).astype(float)

    def _hands_and_answers(self, rows: Bools) -> tuple[Bools, Bools]:
        """Return masks of the decisions, by (street, cut, good hand) and by (code, answer)."""
        hands = np.stack([~self.good, self.good], 1) & (self.counted & rows)[:, None, None]
        return hands, np.stack([~self.says_yes, self.says_yes], 1)

    def _by_size(self, rows: Bools) -> Floats:
        """Return counts with the axes (code, street, cut, class of size, good hand, answer)."""
        chosen = np.flatnonzero(self.counted[0] & rows)
        raises = Raises._make(each.take(chosen, -1) for each in self)
        hands, answers = raises._hands_and_answers(rows[chosen])
        in_class = raises.size_class == np.arange(SIZE_CLASSES)[:, None, None, None]
        by_class = (answers & in_class).astype(np.float32)
        counts = np.tensordot(by_class, hands.astype(np.float32), (-1, -1))
        # The axes of the 2x2 tables are the slowest in memory, which makes sums over them quick.
        return counts.transpose(5, 2, 0, 1, 3, 4).astype(float, "C").transpose(3, 4, 5, 2, 0, 1)


def _association(counts: Floats) -> tuple[Floats, Floats]:
    """Return how far the last count of each 2x2 table is above chance, and its variance."""
    total = np.maximum(counts.sum((-1, -2)), 2)
    margins = counts.sum(-1).prod(-1) * counts.sum(-2).prod(-1)
    determinant = counts[..., 0, 0] * counts[..., 1, 1] - counts[..., 0, 1] * counts[..., 1, 0]
    return determinant / total, margins / total**2 / (total - 1)


def _likelihoods(counts: Floats) -> Floats:
    """Replace the last two axes of `Raises.counts` with the likelihood of each point."""
    logs = counts @ log_expit(np.stack([-_LOG_ODDS, _LOG_ODDS]))
    each = np.exp(np.maximum(logs - logs.max(-1, keepdims=True), _LEAST_LOG_LIKELIHOOD))
    both = each[..., 0, :, None] * each[..., 1, None, :]
    return np.asarray(both.reshape(*both.shape[:-2], -1))


def _by_reading(side: Baseline, beside_partner: Raises) -> Floats:
    """Return the log Bayes factor plus the log-prior of each way in which raises could signal.

    The axes are the code, the streets that are counted, and the threshold of a good hand.
    """
    here = _likelihoods(beside_partner.counts(side.together.decisions.seated > 2))
    there = side.elsewhere.decisions
    # A way of betting may have begun with the first shared table, or ended with the last.
    before, raises = side.shared_before[there.table], Raises.of(there)
    periods = before >= 0, before > 0, before < side.tables
    own = _likelihoods(np.stack([raises.counts(rows) for rows in periods]))
    for is_size, model in enumerate(_honest_codes()):
        own[:, is_size == _IS_SIZE] = model.predict(own[:, is_size == _IS_SIZE])
    own = np.tensordot([1, priors.TO_EVERYONE, priors.TO_EVERYONE], own, 1)
    # Raises that stop following the hand in this company tell the partner nothing.
    signalled, honest = here @ _SIGNALLED, (here * (own + priors.OTHER_STYLE * _UNRELATED)).sum(-1)
    prior = _CODE_PRIOR[:, None, None] / signalled[0].size
    return np.asarray(np.log(prior * signalled / honest))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of signalling by raises."""
    decisions = sides.together.decisions
    # At a table of two, a signal would have nobody to deceive.
    counts = Raises.of(decisions).counts_by_side(decisions.seated > 2, sides.here)
    excess, variance = _association(counts)
    is_associated = np.asarray((excess**2 > priors.WORTH_WEIGHING_A_CODE * variance).any((1, 2, 3)))
    # If no code is associated with the hand, that speaks against signalling, and more so after many
    # raises.
    return sides.refine(-np.log1p(counts[:, :1, 0, 0].sum((2, 3)) / 10), is_associated, _weigh)


def _weigh(side: Baseline) -> Floats:
    return log_sum(_by_reading(side, Raises.of(side.together.decisions)))


class LikeliestCode(NamedTuple):
    """A code, with counts that have the axes (good hand, answer)."""

    name: str
    together: Floats
    elsewhere: Floats
    chances: Floats  # For each decision beside the partner: the chance that the code changed it.


def likeliest_code(side: Baseline) -> LikeliestCode:
    """Return the code that the player most likely uses, and how it follows the hand."""
    decisions, there = side.together.decisions, side.elsewhere.decisions
    raises = Raises.of(decisions)
    by_reading = _by_reading(side, raises)
    reading = code, street, cut = np.unravel_index(by_reading.argmax(), by_reading.shape)
    here = raises.counts(decisions.seated > 2, beyond_size=False)[reading]
    elsewhere = Raises.of(there).counts(there.seated > 0, beyond_size=False)[reading]
    usual, now = ((each + 0.5) / (each + 0.5).sum(1, keepdims=True) for each in (elsewhere, here))
    cell = raises.good[cut].astype(int), raises.says_yes[code].astype(int)
    counted = raises.counted[street] & (decisions.seated > 2)
    return LikeliestCode(
        CODES[code], here, elsewhere, np.maximum(1 - usual / now, 0)[cell] * counted
    )


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that the code changed it."""
    return likeliest_code(side).chances
