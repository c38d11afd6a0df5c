"""A choice as a chain of yes-or-no gates, so that every later fit is a logistic regression.

die? ─ no ─ raise? ─ yes ─ big? ─ no ─ small?
"""

import numpy as np
from scipy.special import expit

from fairplay.detection.data.decisions import BIG_RAISE, FOLD, PASS, RAISE, SMALL_RAISE, Decisions
from fairplay.detection.stats.arrays import Bools, Floats, Ints

FOLDS, RAISES, GOES_BIG, GOES_SMALL = range(4)
LOGITS = 4
_LOGIT_LIMIT = 9.0

# By choice and gate: +1 for yes, -1 for no, 0 where the gate is never reached.
_ANSWERS = np.array(
    [[1, 0, 0, 0], [-1, -1, 0, 0], [-1, 1, -1, 1], [-1, 1, -1, -1], [-1, 1, 1, 0], [0, 0, 0, 0]],
    np.float32,
)


def answers_of(choice: Ints, can_raise: Bools) -> Floats:
    """Each choice's answers, a row for each gate. A quit answers none: quits are counted apart."""
    answers: Floats = np.ascontiguousarray(_ANSWERS[choice].T)
    answers[RAISES] *= can_raise
    return answers


def conditional_logits(scores: Floats) -> Floats:
    """Turn a softmax's scores for the five choices into the gates' log-odds."""
    odds = np.exp(np.maximum(scores - scores.max(1, keepdims=True), -30)).T
    usual = odds[SMALL_RAISE] + odds[RAISE]
    raises = usual + odds[BIG_RAISE]
    yes = odds[FOLD], raises, odds[BIG_RAISE], odds[SMALL_RAISE]
    no = odds[PASS] + raises, odds[PASS], usual, odds[RAISE]
    return np.asarray(np.log(np.stack(yes, 1) / np.stack(no, 1)).clip(-_LOGIT_LIMIT, _LOGIT_LIMIT))


def usual_chances(logits: Floats, decisions: Decisions) -> Floats:
    """The chance that an average player makes each choice. Only a big raise's size counts."""
    answers = answers_of(decisions.choice, decisions.can_raise)
    answers[GOES_SMALL] = 0
    answers[GOES_BIG] *= decisions.choice == BIG_RAISE
    return np.asarray(np.where(answers, expit(answers * logits), 1).prod(0))
