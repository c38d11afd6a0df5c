"""This module counts a player's choices by situation, and weighs each way of overriding them.

An *answer* is the yes or no to one question: did the player fold, or did it raise? A *cell* is one
of those questions in one situation. In each cell, honest play has a *pair effect*, which is a
heavy-tailed random shift of the log-odds beside this one rival. A *pattern* is the answer that a
scheme forces in a cell, for each class (low, middle, high) of the scheme's condition.
"""

import math
from functools import cache
from itertools import product

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import NO, WHOLE, YES, Scheme
from fairplay.detection.data.decisions import HIGH, LOW, SITUATIONS
from fairplay.detection.null_model.baseline import Expected
from fairplay.detection.null_model.logits import FOLDS, RAISES
from fairplay.detection.stats.arrays import Floats, Ints

CELL_LOGITS = [FOLDS, RAISES]
CELLS = len(CELL_LOGITS) * len(SITUATIONS)
# The pair effect is integrated over this grid of log-odds.
_SHIFTS = np.array([-3, -1.9, -1.2, -0.7, -0.3, 0, 0.3, 0.7, 1.2, 1.9, 3])
_STEPS = np.gradient(_SHIFTS)[:, None]
_BIN = 0.5  # Decisions are counted in bins of this many log-odds.
_HALF_BINS = 12  # This many bins on each side of zero reach the rarest answers.
# The log-odds of each bin, once for a no and once for a yes.
_LOGITS = np.repeat(np.arange(-_HALF_BINS, _HALF_BINS + 1) * _BIN, 2)
_IS_YES = np.arange(len(_LOGITS)) % 2 == 1
# The bins form three bands, in which a yes is unlikely, about as likely as a no, or likely. The
# log-likelihood is scaled down (tempered) separately in each band.
_BANDS = np.digitize(_LOGITS, (-1.9, 1.9))[:, None] == np.arange(3)
_VARIANCE, _SQUARED_RESIDUAL = expit(_LOGITS) * expit(-_LOGITS), (_IS_YES - expit(_LOGITS)) ** 2
PATTERNS = np.array(list(product((0, YES, NO), repeat=3)))  # The forced answer for each class.
_RATES = len(priors.RATES)


def _log_ratios() -> Floats:
    """Return the log-likelihood ratio of an answer, against the null model with no pair effect.

    There is a row for each bin and answer. There is a column for each forced answer (none, then yes
    and no at each rate) with each pair effect.
    """
    yes = expit(_LOGITS[:, None, None] + _SHIFTS).clip(priors.RAREST, 1 - priors.RAREST)
    rates = priors.RATES[:, None]
    yes = np.concatenate([yes, yes + rates * (1 - yes), yes * (1 - rates)], 1)
    logs = np.log(np.where(_IS_YES[:, None, None], yes, 1 - yes))
    return np.asarray(logs - logs[:, :1, len(_SHIFTS) // 2, None]).reshape(len(logs), -1)


_LOG_RATIOS = _log_ratios()
# By rate and forced answer: the position in the second axis of `_log_ratios`.
_FORCED = np.stack([np.zeros(_RATES, int), *(1 + np.arange(2 * _RATES).reshape(2, -1))], 1)


@cache
def pattern_prior(scheme: Scheme) -> Floats:
    """Return the scheme's prior chance of each pattern in each cell."""
    prior = np.zeros((len(CELL_LOGITS), len(SITUATIONS), 3, 3, 3))
    for logit, situation in np.ndindex(prior.shape[:2]):
        here = [o for o in scheme.overrides if (o.act.logit, o.situation) == (logit, situation)]
        low, high, blind = ([o.act.answer for o in here if o.cards == c] for c in (LOW, HIGH, None))
        options = [[(a, a, a)] for a in blind]
        # Where a scheme draws its line is unknown, so the middle class may go either way.
        ends = [pair for pair in product([0, *low], [0, *high]) if any(pair)]
        if scheme.share == WHOLE:
            ends = [pair for pair in ends if np.count_nonzero(pair) == bool(low) + bool(high)]
        options += [[(a, middle, b) for middle in {0, a, b}] for a, b in ends]
        for patterns in options:
            for pattern in patterns:
                prior[logit, situation][pattern] += scheme.share / len(options) / len(patterns)
        prior[logit, situation, 0, 0, 0] = 1 - prior[logit, situation].sum()
    return prior.reshape(CELLS, len(PATTERNS))


def count_answers(
    play: Expected, rows: Ints, situation: Ints, classes: Ints, group: Ints, groups: int
) -> Floats:
    """Count answers, with the axes (group, cell, condition, class, bin and answer).

    ``situation``, ``classes`` and ``group`` have an element for each of the ``rows`` of ``play``.
    """
    answers = play.answers[: len(CELL_LOGITS), rows]
    logits = play.logits[: len(CELL_LOGITS), rows]
    bins = np.rint(logits / _BIN + _HALF_BINS).clip(0, 2 * _HALF_BINS)
    shape = groups, CELLS, len(classes), 3, len(_LOGITS)
    cell = np.arange(len(CELL_LOGITS))[:, None] * len(SITUATIONS) + situation + group * CELLS
    first = cell * (3 * len(classes) * len(_LOGITS)) + 2 * bins.astype(np.intp) + (answers > 0)
    within = (3 * np.arange(len(classes))[:, None] + classes) * len(_LOGITS)
    weights = np.abs(answers)[:, None].repeat(len(classes), 1).ravel()
    counts = np.bincount((first[:, None] + within).ravel(), weights, math.prod(shape))
    return np.asarray(counts, float).reshape(shape)


def pattern_ratios(counts: Floats, spread: Floats) -> Floats:
    """Return Bayes factors with the axes (group, cell, condition, rate, pattern).

    ``spread`` is the squared scale of the pair effect, by cell or by group and cell.
    """
    ratios = np.ones((*counts.shape[:3], _RATES, len(PATTERNS)))
    totals = counts[:, :, 0].sum(2)
    used = totals.any(-1)
    counts, totals = counts[used], totals[used]
    # No model is exact. Beyond this much information, more play says little more.
    information = np.maximum((totals * _VARIANCE) @ _BANDS, (totals * _SQUARED_RESIDUAL) @ _BANDS)
    weights = np.maximum(information / priors.MOST_INFORMATION, 1) ** -priors.TEMPERING @ _BANDS.T
    # The cells and conditions go last, where NumPy is quick.
    size = len(counts) * counts.shape[1]
    tempered = (counts * weights[:, None, None]).reshape(size, 3, len(_LOGITS)).transpose(1, 2, 0)
    fits = np.exp(_LOG_RATIOS.T @ tempered).reshape(3, 1 + 2 * _RATES, len(_SHIFTS), size)
    tails = priors.PAIR_TAILS
    spread = np.broadcast_to(spread, used.shape)[used]
    shifts = (1 + _SHIFTS[:, None] ** 2 / spread / tails) ** (-(tails + 1) / 2) * _STEPS
    fits[0] *= shifts.repeat(counts.shape[1], 1)
    low, middle, high = fits[:, _FORCED]
    joint = np.einsum("rabsn,rcsn->rabcn", low[:, :, None] * middle[:, None], high)
    joint = joint.reshape(_RATES, len(PATTERNS), *counts.shape[:2])
    ratios[used] = (joint / joint[:, :1]).transpose(2, 3, 0, 1)
    return ratios
