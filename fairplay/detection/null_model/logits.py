"""This module writes a choice as a chain of conditional logits, so that every fit is logistic.

The questions are: does the player fold? If not, does it raise? If so, is the raise big? If not, is
it small?
"""

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import BIG_RAISE, FOLD, PASS, RAISE, SMALL_RAISE, Decisions
from fairplay.detection.stats.arrays import Bools, Floats, Ints

FOLDS, RAISES, GOES_BIG, GOES_SMALL = range(4)
LOGITS = 4
_LOGIT_LIMIT = 9.0  # The network is not trusted to be surer than this.

# By choice and logit: +1 for yes, -1 for no, and 0 where the logit is not reached.
_ANSWERS = np.array(
    [[1, 0, 0, 0], [-1, -1, 0, 0], [-1, 1, -1, 1], [-1, 1, -1, -1], [-1, 1, 1, 0], [0, 0, 0, 0]],
    np.float32,
)


def answers_of(choice: Ints, can_raise: Bools) -> Floats:
    """Return each choice's answers, with a row for each logit.

    A quit answers none of them, because quits have a model of their own.
    """
    answers: Floats = np.ascontiguousarray(_ANSWERS[choice].T)
    answers[RAISES] *= can_raise
    return answers


def conditional_logits(scores: Floats) -> Floats:
    """Turn a softmax's scores for the five choices into the log-odds of the four logits."""
    odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30)).T
    usual = odds[SMALL_RAISE] + odds[RAISE]
    raises = usual + odds[BIG_RAISE]
    yes = odds[FOLD], raises, odds[BIG_RAISE], odds[SMALL_RAISE]
    no = odds[PASS] + raises, odds[PASS], usual, odds[RAISE]
    return np.asarray(np.log(np.stack(yes, 1) / np.stack(no, 1)).clip(-_LOGIT_LIMIT, _LOGIT_LIMIT))


def choice_chances(logits: Floats, can_raise: Bools) -> Floats:
    """Return the chance of each of the five choices, with the axes (choice, decision)."""
    folds, raises, big, small = expit(logits).clip(priors.RAREST, 1 - priors.RAREST)
    raises = (1 - folds) * raises * can_raise
    not_big = raises * (1 - big)
    chances = folds, 1 - folds - raises, not_big * small, not_big * (1 - small), raises * big
    return np.array(chances, np.float32)


def usual_chances(logits: Floats, decisions: Decisions) -> Floats:
    """Return the chance that an average player makes each choice that was made.

    A raise of any size counts as the same choice, as it does in the table viewer.
    """
    answers = answers_of(decisions.choice, decisions.can_raise)
    answers[[GOES_BIG, GOES_SMALL]] = 0
    return np.asarray(np.where(answers, expit(answers * logits), 1).prod(0))
