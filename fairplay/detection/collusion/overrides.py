"""Does some scheme explain a player's choices beside its partner better than honest play does?

Given the rate of overrides, cells are independent. So every subset of every scheme's overrides is
weighed at once, as is every honest read and habit.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from fairplay.detection import priors
from fairplay.detection.collusion import cells
from fairplay.detection.collusion.cells import CELL_LOGITS, CELLS, PATTERNS
from fairplay.detection.collusion.schemes import CHEATING, HABITS, NO, READS, YES, Scheme, Stage
from fairplay.detection.data.decisions import (
    HIGH,
    SITUATIONS,
    Bet,
    Company,
    Condition,
    Decisions,
    own_classes,
)
from fairplay.detection.null_model.baseline import Baseline, Expected, like_situations
from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum

_RATES = len(priors.RATES)
_FIRST_LARGER = SITUATIONS.index((Company.ALONE, Bet.NONE))
_TINY = 1e-300


def _by_scheme(ratios: Floats, prior: Floats) -> Floats:
    """``ratios`` are of one condition. The log Bayes factor by selection, rate and scheme."""
    return np.asarray(np.log(ratios @ prior + _TINY).sum(1))


class SchemePrior(NamedTuple):
    patterns: Floats  # By cell, pattern and scheme.
    rates: Floats  # By rate and scheme.


def _prior(schemes: Sequence[Scheme], weights: Sequence[float]) -> SchemePrior:
    """The rates of a scheme sum to its weight."""
    allowed = priors.RATES[:, None] <= [scheme.most_rate for scheme in schemes]
    patterns = np.stack([cells.pattern_prior(scheme) for scheme in schemes], -1)
    return SchemePrior(patterns, allowed / allowed.sum(0) * weights + _TINY)


def _mixed(ratios: Floats, prior: SchemePrior, scale: Floats | float = 0.0) -> Floats:
    """By selection: the log of the Bayes factors of honest schemes, each times its weight."""
    return log_sum(_by_scheme(ratios, prior.patterns) + scale + np.log(prior.rates), (1, 2))


DEFAULT_PRIOR = _prior(CHEATING, [1] * len(CHEATING))
_IN_STAGE = {stage: np.array([scheme.stage == stage for scheme in CHEATING]) for stage in Stage}
_BY_CONDITION = [np.flatnonzero([s.condition == each for s in CHEATING]) for each in Condition]
_READS, _HABITS = (_prior(each, [s.weight for s in each]) for each in (READS, HABITS))
_FACING = np.array([bet != Bet.NONE for _, bet in SITUATIONS], np.intp)
_DEVOTION_POWERS = np.append(np.take(priors.DEVOTION_POWERS, _FACING), np.zeros(len(SITUATIONS)))
_GIVES_UP = (priors.RATES[:, None] > priors.MILD_RATE) & (PATTERNS[:, HIGH] == YES)


class TableSpan(NamedTuple):
    """Some of the shared tables, and some of their rounds."""

    start: int
    end: int
    stage: Stage
    weight: float


def _selections(tables: int) -> list[TableSpan]:
    """The whole history at each stage; then its halves, quarters and so on, each overlapping."""
    periods, length = list[tuple[int, int]](), tables / 2
    while length >= priors.PERIOD_TABLES and len(periods) < priors.MOST_PERIODS:
        starts = np.arange(0, tables - length + 0.5, length / 2)
        periods += [(round(start), round(start + length)) for start in starts]
        length /= 2
    share = priors.IN_ONE_PERIOD / max(len(periods), 1)
    rest = 1 - share * len(periods)
    whole = [TableSpan(0, tables, stage, rest if stage == Stage.ALL else 1) for stage in Stage]
    return whole + [TableSpan(*period, Stage.ALL, share) for period in periods]


def in_stage(decisions: Decisions, stage: Stage) -> Bools:
    late = decisions.last_round | (decisions.progress > priors.LATE)
    return {Stage.ALL: late | True, Stage.LAST: decisions.last_round, Stage.LATE: late}[stage]


def _selected(
    play: Expected, where: tuple[Ints, Ints, Ints, Ints], spans: Ints, stages: Sequence[Stage]
) -> Floats:
    """`count_answers` by selection. ``where`` is rows, and their situations, classes and positions
    in time. Each selection takes the rows whose position is within its span."""
    (rows, situation, classes, position), edges = where, np.unique(spans)
    chunk, chunks = edges.searchsorted(position, "right") - 1, {}
    for stage in set(stages):
        kept = (chunk >= 0) & (chunk < len(edges) - 1)
        if stage != Stage.ALL:  # The schemes of the last rounds need an outsider.
            kept &= in_stage(play.decisions, stage)[rows] & (situation >= _FIRST_LARGER)
        own = rows[kept], situation[kept], classes[:, kept], chunk[kept]
        chunks[stage] = cells.count_answers(play, *own, len(edges) - 1)
    ranges = zip(stages, edges.searchsorted(spans), strict=True)
    return np.stack([chunks[stage][start:end].sum(0) for stage, (start, end) in ranges])


class _Fit(NamedTuple):
    selections: list[TableSpan]
    ratios: Floats
    evidence: Floats  # By selection, rate and scheme, with the prior of the first two.


def _fit(side: Baseline, prior: SchemePrior) -> _Fit:
    """Periods are tried only where the whole history shows a sign, as it would for any."""
    selections = _selections(side.tables)
    fit = _fit_selections(side, prior, selections[: len(Stage)])
    if len(selections) == len(Stage) or fit.evidence.max() < 0:
        return fit
    periods = _fit_selections(side, prior, selections[len(Stage) :])
    return _Fit(selections, *(np.concatenate(x) for x in zip(fit[1:], periods[1:], strict=True)))


def _fit_selections(side: Baseline, prior: SchemePrior, selections: list[TableSpan]) -> _Fit:
    play = side.together
    rows = np.flatnonzero(play.situation >= 0)
    spans, stages = np.array([s[:2] for s in selections]), [s.stage for s in selections]
    where = rows, play.situation[rows], play.classes[:, rows], play.decisions.table[rows]
    counts = _selected(play, where, spans, stages)
    ratios = cells.pattern_ratios(counts, priors.PAIR_SPREAD**2 + side.doubt[CELL_LOGITS].ravel())

    evidence = np.empty((len(selections), _RATES, len(CHEATING)))
    for condition, own in zip(Condition, _BY_CONDITION, strict=True):
        evidence[..., own] = _by_scheme(ratios[:, :, condition], prior.patterns.take(own, -1))
    visible = ratios[:, :, Condition.OWN]
    null = np.logaddexp(0, _mixed(visible, _READS))
    # The rest of the null can only matter where something is left to explain.
    at_stage = np.array([_IN_STAGE[s.stage] for s in selections])
    if (left := (evidence.max(1) * at_stage).max(1) - null > priors.WORTH_THE_FULL_NULL).any():
        chosen = [selection for selection, is_left in zip(selections, left, strict=True) if is_left]
        habits = _to_everyone(side, chosen, counts[left], visible[left])
        null[left] = np.logaddexp(null[left], habits)

    weights = at_stage * [[s.weight] for s in selections]
    evidence += (np.log(weights + _TINY) - null[:, None])[:, None] + np.log(prior.rates)
    return _Fit(selections, ratios, evidence)


def _to_everyone(
    side: Baseline, selections: list[TableSpan], counts: Floats, ratios: Floats
) -> Floats:
    """The log Bayes factor of a habit that the player has with everyone, times its chance given
    the player's other tables. The habit may have begun with the selection, or ended with it."""
    play = side.elsewhere
    situation, rows = np.nonzero(like_situations(play))
    position = side.shared_before[play.decisions.table[rows]]
    where = rows, situation, own_classes(play.decisions)[None, rows], position
    spans = [span for s in selections for span in ((0, s.end), (s.start + 1, side.tables + 1))]
    there = _selected(play, where, np.array(spans), [s.stage for s in selections for _ in range(2)])
    apart = cells.pattern_ratios(there, np.full(CELLS, priors.SITUATION_SPREAD**2))[:, :, 0]

    # Nobody gives up good hands for fun, table after table, against one rival and no other.
    strong_here, strong_there = (
        each[:, :, Condition.OWN, HIGH].sum(-1) for each in (counts.repeat(2, 0), there)
    )
    devotion = 1 + strong_here / (strong_there + priors.DEVOTION_DECISIONS)
    unlikely = np.where(_GIVES_UP, (devotion**-_DEVOTION_POWERS)[..., None, None], 1)
    scale = apart.max((2, 3), keepdims=True)  # Or the product could overflow.
    both = _mixed(apart / scale * ratios.repeat(2, 0) * unlikely, _HABITS, np.log(scale).sum(1))
    alone = _mixed(apart, _HABITS)
    return np.asarray(log_sum((both - np.logaddexp(0, alone)).reshape(-1, 2), 1) - np.log(2))


def evidence(side: Baseline, prior: SchemePrior = DEFAULT_PRIOR) -> Floats:
    return log_sum(_fit(side, prior).evidence, (0, 1))


class Posterior(NamedTuple):
    """How one player seems to play one scheme."""

    selection: TableSpan
    rates: Floats
    patterns: Floats  # By cell.


def posterior(side: Baseline, scheme: int) -> Posterior:
    fit = _fit(side, DEFAULT_PRIOR)
    selection = int(log_sum(fit.evidence[..., scheme], 1).argmax())
    rates = softmax(fit.evidence[selection, :, scheme])
    prior = DEFAULT_PRIOR.patterns[:, None, :, scheme]
    patterns = fit.ratios[selection, :, CHEATING[scheme].condition] * prior
    patterns /= patterns.sum(-1, keepdims=True)
    return Posterior(fit.selections[selection], rates, rates @ patterns)


def telling(side: Baseline, scheme: int) -> Floats:
    """For each decision, the chance that the scheme changed it."""
    (start, end, stage, _), rates, patterns = posterior(side, scheme)
    # The chance of each forced answer: by gate, situation, class, and 0, YES or NO.
    forced = np.tensordot(patterns, PATTERNS[..., None] == np.arange(3), 1)
    forced, rate = forced.reshape(len(CELL_LOGITS), -1, 3, 3), rates @ priors.RATES
    play, yes = side.together, side.together.answers[CELL_LOGITS] > 0
    table, cards = play.decisions.table, play.classes[CHEATING[scheme].condition]
    matches = forced[np.array(CELL_LOGITS)[:, None], play.situation, cards, np.where(yes, YES, NO)]
    honest = np.where(yes, play.chances[CELL_LOGITS], 1 - play.chances[CELL_LOGITS])
    changed = (
        matches * (1 - honest / (honest + rate * (1 - honest))) * (play.answers[CELL_LOGITS] != 0)
    )
    chosen = (play.situation >= 0) & (table >= start) & (table < end)
    return np.asarray((1 - (1 - changed).prod(0)) * chosen * in_stage(play.decisions, stage))
