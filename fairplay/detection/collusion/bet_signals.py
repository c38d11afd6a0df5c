"""This module tests whether a player's raises reveal its hand only when its partner is present.

A *code* is a yes-or-no property of a raise, such as an odd amount or a large size. The test looks
at the log odds ratio between a code and holding a good hand. Honest players have such a ratio too,
above all for size, so the ratio beside the partner is compared with the player's own elsewhere.
"""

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


def _grid_by_ratio() -> Floats:
    """Return the prior of each pair of log-odds (poor hand, good hand), given their difference."""
    poor, good = (each.ravel() for each in np.meshgrid(_LOG_ODDS, _LOG_ODDS, indexing="ij"))
    weights = (
        np.isclose((good - poor)[:, None], _RATIOS) * np.exp(-((good + poor) ** 2) / 32)[:, None]
    )
    return np.asarray(weights / weights.sum(0))


def _normal(mean: Floats | float, deviation: float) -> Floats:
    return np.asarray(softmax(-(((_RATIOS - mean) / deviation) ** 2) / 2, -1))


def _honest_ratios(mean: float, deviation: float, transparent: float) -> Floats:
    return np.asarray((1 - transparent) * _normal(mean, deviation) + transparent * _SIGNALLED)


_GRID_BY_RATIO = _grid_by_ratio()
_SIGNALLED = (_normal(-3, 2) + _normal(3, 2)) * (np.abs(_RATIOS) >= 1)
_SIGNALLED /= _SIGNALLED.sum()
_HONEST = np.where(
    _IS_SIZE[:, None],
    _honest_ratios(*priors.HONEST_SIZE_RATIO),
    _honest_ratios(*priors.HONEST_DIGIT_RATIO),
)
# This is the chance of each honest ratio beside the partner, given the ratio elsewhere. The axes
# are (code, ratio elsewhere, ratio beside the partner). People drift, and with some rivals they
# hide their hands better.
_DRIFT = np.array(
    [
        0.9 * _normal(_RATIOS[:, None], drift) + 0.1 * _normal(_RATIOS[:, None] / 3, 2 * drift)
        for drift in np.where(_IS_SIZE, priors.SIZE_RATIO_DRIFT, priors.DIGIT_RATIO_DRIFT)
    ]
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
        hands, answers = self._hands_and_answers(rows)
        counts = np.tensordot(answers.astype(np.float32), hands.astype(np.float32), (-1, -1))
        counts = np.moveaxis(counts, 1, -1).astype(float)
        if not beyond_size:
            return counts
        # Counts are moved between the diagonals, so the totals of each hand and answer stay.
        excess, variance = _association(counts)
        within, within_variance = (
            each.sum(-1) for each in _association(self._by_size(hands, answers))
        )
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

    def _by_size(self, hands: Bools, answers: Bools) -> Floats:
        """Return counts with the axes (code, street, cut, class of size, good hand, answer)."""
        raised = self.counted[0]
        in_class = self.size_class[raised] == np.arange(SIZE_CLASSES)[:, None, None, None]
        by_class = (answers[..., raised] & in_class).astype(np.float32)
        counts = np.tensordot(by_class, hands[..., raised].astype(np.float32), (-1, -1))
        return counts.transpose(1, 3, 4, 0, 5, 2).astype(float)


def _association(counts: Floats) -> tuple[Floats, Floats]:
    """Return how far the last count of each 2x2 table is above chance, and its variance."""
    total = np.maximum(counts.sum((-1, -2)), 2)
    margins = counts.sum(-1).prod(-1) * counts.sum(-2).prod(-1)
    determinant = counts[..., 0, 0] * counts[..., 1, 1] - counts[..., 0, 1] * counts[..., 1, 0]
    return determinant / total, margins / total**2 / (total - 1)


def _ratio_likelihoods(counts: Floats) -> Floats:
    """Replace the last two axes of `Raises.counts` with the likelihood of each log odds ratio."""
    logs = counts @ log_expit(np.stack([-_LOG_ODDS, _LOG_ODDS]))
    each = np.exp(logs - logs.max(-1, keepdims=True))
    both = each[..., 0, :, None] * each[..., 1, None, :]
    return np.asarray(both.reshape(*both.shape[:-2], -1) @ _GRID_BY_RATIO + 1e-200)


def _by_reading(side: Baseline, beside_partner: Raises) -> Floats:
    """Return the log Bayes factor plus the log-prior of each way in which raises could signal.

    The axes are the code, the streets that are counted, and the threshold of a good hand.
    """
    here = _ratio_likelihoods(beside_partner.counts(side.together.decisions.seated > 2))
    there = side.elsewhere.decisions
    # A way of betting may have begun with the first shared table, or ended with the last.
    before, raises = side.shared_before[there.table], Raises.of(there)
    periods = before >= 0, before > 0, before < side.tables
    own = _ratio_likelihoods(np.stack([raises.counts(rows) for rows in periods]))
    own *= _HONEST[:, None, None]
    own /= own.sum(-1, keepdims=True)
    own = np.tensordot([1, priors.TO_EVERYONE, priors.TO_EVERYONE], own, 1)
    signalled, honest = here @ _SIGNALLED, (own @ _DRIFT[:, None] * here).sum(-1)
    # Raises that stop following the hand in this company tell the partner nothing.
    honest += priors.OTHER_STYLE * here[..., len(_RATIOS) // 2]
    prior = _CODE_PRIOR[:, None, None] / signalled[0].size
    return np.asarray(np.log(prior * signalled / honest))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of signalling by raises."""
    decisions = sides.together.decisions
    # At a table of two, a signal would have nobody to deceive.
    counts = Raises.of(decisions).counts_by_side(decisions.seated > 2, sides.here)
    excess, variance = _association(counts)
    is_associated = (excess**2 > priors.WORTH_WEIGHING_A_CODE * variance).any((1, 2, 3))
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
