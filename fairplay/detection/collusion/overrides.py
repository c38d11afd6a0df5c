"""This module tests whether a listed scheme explains a player's choices beside its partner.

The listed schemes cover what the test of value transfer cannot see, such as soft play. Given the
rate of overrides, the cells are independent. So every subset of a scheme's overrides is weighed at
once, and so is every honest read and habit.
"""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import softmax

from fairplay.detection import priors
from fairplay.detection.collusion import cells
from fairplay.detection.collusion.cells import CELL_LOGITS, CELLS, PATTERNS
from fairplay.detection.collusion.schemes import CHEATING, HABITS, NO, READS, YES, Scheme
from fairplay.detection.data.decisions import HIGH, SITUATIONS, Bet, Condition, own_classes
from fairplay.detection.null_model.baseline import Baseline, Baselines, Expected, like_situations
from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum

SCHEMES = CHEATING

_RATES = len(priors.RATES)
_TINY = 1e-300  # This keeps the logarithm of an impossible case finite.


def _by_scheme(ratios: Floats, patterns: Floats) -> Floats:
    """Return log Bayes factors with the axes (period, rate, scheme).

    ``ratios`` are the `cells.pattern_ratios` of one condition, and ``patterns`` is their prior.
    """
    periods, _, rates, _ = ratios.shape
    by_cell = ratios.swapaxes(0, 1).reshape(CELLS, periods * rates, len(PATTERNS)) @ patterns
    return np.asarray(np.log(by_cell + _TINY).sum(0).reshape(periods, rates, -1))


class _SchemePrior(NamedTuple):
    patterns: Floats  # The axes are (cell, pattern, scheme).
    rates: Floats  # The axes are (rate, scheme). The rates of a scheme sum to its weight.

    @classmethod
    def of(cls, schemes: Sequence[Scheme], weights: Sequence[float]) -> "_SchemePrior":
        allowed = priors.RATES[:, None] <= [scheme.most_rate for scheme in schemes]
        patterns = np.stack([cells.pattern_prior(scheme) for scheme in schemes], -1)
        return cls(patterns, allowed / allowed.sum(0) * weights + _TINY)

    def log_mixture(self, ratios: Floats, log_scale: Floats | float = 0.0) -> Floats:
        """Return, for each period, the log of the weighted sum of the schemes' Bayes factors."""
        return log_sum(_by_scheme(ratios, self.patterns) + log_scale + np.log(self.rates), (1, 2))


_CHEATING = _SchemePrior.of(CHEATING, [1] * len(CHEATING))
_READS = _SchemePrior.of(READS, [scheme.weight for scheme in READS])
_HABITS = _SchemePrior.of(HABITS, [scheme.weight for scheme in HABITS])
_BY_CONDITION = [np.flatnonzero([s.condition == each for s in CHEATING]) for each in Condition]
_FACING = np.array([bet != Bet.NONE for _, bet in SITUATIONS], np.intp)
# The exponent of `priors.DEVOTION_POWERS` for each cell. It is 0 for the cells of raising, because
# only folding gives a good hand up.
_DEVOTION_POWERS = np.append(np.take(priors.DEVOTION_POWERS, _FACING), np.zeros(len(SITUATIONS)))
# By rate and pattern: whether strong hands are often folded.
_GIVES_UP = (priors.RATES[:, None] > priors.MILD_RATE) & (PATTERNS[:, HIGH] == YES)


class _TableRange(NamedTuple):
    """A range of the shared tables, and the prior that a scheme was played in just that range."""

    start: int
    end: int
    weight: float


def _periods(tables: int) -> list[_TableRange]:
    """Return the whole history, and then its overlapping halves, quarters and so on."""
    spans, length = list[tuple[int, int]](), tables / 2
    while length >= priors.PERIOD_TABLES and len(spans) < priors.MOST_PERIODS:
        starts = np.arange(0, tables - length + 0.5, length / 2)
        spans += [(round(start), round(start + length)) for start in starts]
        length /= 2
    share = priors.IN_ONE_PERIOD / max(len(spans), 1)
    return [
        _TableRange(0, tables, 1 - share * len(spans)),
        *(_TableRange(*span, share) for span in spans),
    ]


def _count_by_span(
    play: Expected, rows: Ints, situation: Ints, classes: Ints, position: Ints, spans: Ints
) -> Floats:
    """Return `cells.count_answers` for each span, from the rows whose position is within it."""
    edges = np.unique(spans)
    piece = edges.searchsorted(position, "right") - 1
    kept = (piece >= 0) & (piece < len(edges) - 1)
    chosen = rows[kept], situation[kept], classes[:, kept], piece[kept]
    counts = cells.count_answers(play, *chosen, max(len(edges) - 1, 1))
    return np.stack([counts[start:end].sum(0) for start, end in edges.searchsorted(spans)])


class _Fit(NamedTuple):
    periods: list[_TableRange]
    ratios: Floats  # As `cells.pattern_ratios` returns them.
    evidence: Floats  # The axes are (period, rate, scheme). The priors of the first two are added.


# A side's fit is needed first for its evidence, and then to find its strangest tables.
_FITS = WeakKeyDictionary[Baseline, _Fit]()


def _fit(side: Baseline) -> _Fit:
    if side not in _FITS:
        _FITS[side] = _new_fit(side)
    return _FITS[side]


def _new_fit(side: Baseline) -> _Fit:
    """Weigh every scheme. Shorter periods are tried only if the whole history has some evidence."""
    periods = _periods(side.tables)
    whole = _fit_periods(side, periods[:1])
    if len(periods) == 1 or whole.evidence.max() < 0:
        return whole
    parts = _fit_periods(side, periods[1:])
    ratios = np.concatenate([whole.ratios, parts.ratios])
    return _Fit(periods, ratios, np.concatenate([whole.evidence, parts.evidence]))


def _weigh_counts(counts: Floats, uncertainty: Floats) -> tuple[Floats, Floats, Floats, Bools]:
    """Weigh the schemes and the honest reads, for each group of `cells.count_answers`.

    Return the `cells.pattern_ratios`, the log Bayes factors by rate and scheme, the log Bayes
    factor of all honest reads, and whether habits must be weighed too.
    """
    variance = priors.PAIR_SPREAD**2 + uncertainty[:, CELL_LOGITS].reshape(-1, CELLS)
    ratios = cells.pattern_ratios(counts, variance)
    evidence = np.empty((len(counts), _RATES, len(CHEATING)))
    for condition, own in zip(Condition, _BY_CONDITION, strict=True):
        evidence[..., own] = _by_scheme(ratios[:, :, condition], _CHEATING.patterns.take(own, -1))
    honest = np.logaddexp(0, _READS.log_mixture(ratios[:, :, Condition.OWN]))
    # Habits can only matter where something is left to explain.
    return ratios, evidence, honest, evidence.max((1, 2)) - honest > priors.WORTH_THE_FULL_NULL


def _fit_periods(side: Baseline, periods: list[_TableRange]) -> _Fit:
    play, spans = side.together, np.array([period[:2] for period in periods])
    rows = np.flatnonzero(play.situation >= 0)
    situation, classes = play.situation[rows], play.classes[:, rows]
    counts = _count_by_span(play, rows, situation, classes, play.decisions.table[rows], spans)
    ratios, evidence, honest, unexplained = _weigh_counts(counts, side.uncertainty[None])
    visible = ratios[:, :, Condition.OWN]
    if unexplained.any():
        habits = _to_everyone(side, spans[unexplained], counts[unexplained], visible[unexplained])
        honest[unexplained] = np.logaddexp(honest[unexplained], habits)

    log_priors = np.log([period.weight for period in periods])
    evidence += (log_priors - honest)[:, None, None] + np.log(_CHEATING.rates)
    return _Fit(periods, ratios, evidence)


def _to_everyone(side: Baseline, spans: Ints, counts: Floats, ratios: Floats) -> Floats:
    """Return, for each span, the log Bayes factor of a habit that the player has with everyone.

    Each habit is weighted by its chance given the player's other tables. The habit may have begun
    with the span, or ended with it.
    """
    play = side.elsewhere
    situation, rows = np.nonzero(like_situations(play))
    classes = own_classes(play.decisions)[None, rows]
    position = side.shared_before[play.decisions.table[rows]]
    until_and_since = [s for start, end in spans for s in ((0, end), (start + 1, side.tables + 1))]
    # Many spans share a start or an end, and each distinct range is weighed once.
    distinct = {span: i for i, span in enumerate(dict.fromkeys(until_and_since))}
    which = [distinct[span] for span in until_and_since]
    there = _count_by_span(play, rows, situation, classes, position, np.array([*distinct]))
    apart = cells.pattern_ratios(there, np.full(CELLS, priors.SITUATION_SPREAD**2))[which, :, 0]
    there = there[which]

    # An honest habit of folding strong hands is implausible if most of those hands were held
    # against this one rival, so its prior is reduced.
    strong_here, strong_there = (
        each[:, :, Condition.OWN, HIGH].sum(-1) for each in (counts.repeat(2, 0), there)
    )
    devotion = 1 + strong_here / (strong_there + priors.DEVOTION_DECISIONS)
    unlikely = np.where(_GIVES_UP, (devotion**-_DEVOTION_POWERS)[..., None, None], 1)
    scale = apart.max((2, 3), keepdims=True)  # Without scaling, the product could overflow.
    joint = apart / scale * ratios.repeat(2, 0) * unlikely
    both, alone = _HABITS.log_mixture(joint, np.log(scale).sum(1)), _HABITS.log_mixture(apart)
    return np.asarray(log_sum((both - np.logaddexp(0, alone)).reshape(-1, 2), 1) - np.log(2))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of each of `SCHEMES`.

    For most sides, `_fit` would weigh neither habits nor shorter periods. Those are done together.
    """
    play = sides.together
    rows = np.flatnonzero(play.situation >= 0)
    chosen = rows, play.situation[rows], play.classes[:, rows], sides.here.number[rows]
    counts = cells.count_answers(play, *chosen, len(sides))
    _, whole, honest, unexplained = _weigh_counts(counts, sides.uncertainty)
    periods = [_periods(tables) for tables in sides.shared_tables.lengths.tolist()]
    log_priors = np.log([own[0].weight for own in periods])
    whole += (log_priors - honest)[:, None, None] + np.log(_CHEATING.rates)
    needs_periods = (whole.max((1, 2)) >= 0) & [len(own) > 1 for own in periods]
    return sides.refine(log_sum(whole, 1), unexplained | needs_periods, _weigh)


def _weigh(side: Baseline) -> Floats:
    return log_sum(_fit(side).evidence, (0, 1))


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that the scheme changed it."""
    fit, condition = _fit(side), CHEATING[scheme].condition
    period = int(log_sum(fit.evidence[..., scheme], 1).argmax())
    rates = softmax(fit.evidence[period, :, scheme])
    patterns = fit.ratios[period, :, condition] * _CHEATING.patterns[:, None, :, scheme]
    patterns = rates @ (patterns / patterns.sum(-1, keepdims=True))
    # The chance of each forced answer has the axes (logit, situation, class, 0 or YES or NO).
    forced = np.tensordot(patterns, PATTERNS[..., None] == np.arange(3), 1)
    forced, rate = forced.reshape(len(CELL_LOGITS), -1, 3, 3), rates @ priors.RATES

    play, logits = side.together, np.array(CELL_LOGITS)[:, None]
    answers, chances = play.answers[CELL_LOGITS], play.chances[CELL_LOGITS]
    answer = np.where(answers > 0, YES, NO)
    is_forced = forced[logits, play.situation, play.classes[condition], answer] * (answers != 0)
    honest = np.where(answers > 0, chances, 1 - chances)
    changed = is_forced * (1 - honest / (honest + rate * (1 - honest)))
    (start, end, _), table = fit.periods[period], play.decisions.table
    in_period = (play.situation >= 0) & (table >= start) & (table < end)
    return np.asarray((1 - (1 - changed).prod(0)) * in_period)
