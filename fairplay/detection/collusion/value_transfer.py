"""This module tests whether a player's choices lean toward its partner's chips.

The test needs no list of schemes. A cheat *tilts* its honest policy toward an objective: at some
share of its decisions, the chance of each choice is multiplied by exp(strength * gain). So a move
counts by what it gave away. The Bayes factor compares that with three honest explanations:

- The null model, with free offsets for what it does not know of this player and this pair.
- A mood, which is a tilt toward an honest objective such as boldness.
- A habit, which is the same tilt toward every rival. The player's other tables, and its play
  against outsiders at the shared tables, say how likely that is.

Arrays of evidence have the axes (objective, tilt, table share, period) or a part of them.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from fairplay.detection import priors
from fairplay.detection.collusion import objectives
from fairplay.detection.collusion.objectives import Objectives, SelfInterest
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import (
    FOLD,
    QUIT,
    RAISE,
    SITUATIONS,
    Condition,
    Decisions,
    has_seat,
)
from fairplay.detection.null_model.action_values import ValueModel
from fairplay.detection.null_model.baseline import Baseline, Baselines, Expected
from fairplay.detection.null_model.logits import FOLDS, RAISES, choice_chances, conditional_logits
from fairplay.detection.null_model.player_effects import EFFECT_LOGITS
from fairplay.detection.stats.arrays import Floats, Ints, log_sum, softplus
from fairplay.detection.stats.logistic import Design, Gaussian, fit
from fairplay.detection.stats.segments import Segments

_ANY_TABLE, _DUELS, _LARGER_TABLES = range(3)  # The scopes: the tables at which a cheat acts.
_IN_DUELS = (0, 1, 0)  # Boosting's prior over the scopes.
_BEFORE_OUTSIDERS = (0.2, 0, 0.8)  # Kingmaking's prior over the scopes.

_KNOWING = {
    "give": 0.2,
    "give_by_rule": 0.15,
    "give_by_size": 0.2,
    "give_when_behind": 0.1,
    "give_when_ahead": 0.15,
    "give_on_last_street": 0.1,
    "give_large_pots": 0.1,
}
_KNOWING_OR_LATE = {name: 0.9 * share for name, share in _KNOWING.items()} | {"give_late": 0.1}
_BLIND = {"give_blind": 0.4, "give_large_pots_blind": 0.2}
_BLIND |= {"build_then_fold": 0.3, "bet_big_then_fold": 0.1}
_LATE = {"give_late": 0.5, "give_in_last_round_blind": 0.5}
# For each scheme, its prior over the objectives and its prior over the scopes. All are judgement.
_AIMS: dict[Scheme, tuple[dict[str, float], tuple[float, ...]]] = {
    Scheme("throwing", 4, Condition.AHEAD): (_KNOWING_OR_LATE, _IN_DUELS),
    Scheme("throwing", 2.5, Condition.OWN): (_BLIND, _IN_DUELS),
    Scheme("dumping", 6, Condition.AHEAD): (_KNOWING, _BEFORE_OUTSIDERS),
    Scheme("dumping", 3, Condition.OWN): (_BLIND, _BEFORE_OUTSIDERS),
    Scheme("handover", 1.5, Condition.AHEAD, late=True): (_LATE, _BEFORE_OUTSIDERS),
    Scheme("team_play", 1, Condition.AHEAD): ({"joint_chips": 1}, _BEFORE_OUTSIDERS),
    Scheme("targeting", 0.3, Condition.OWN): ({"attack": 1}, _BEFORE_OUTSIDERS),
}
SCHEMES = tuple(_AIMS)
_PLAIN_GIVING = "give", "give_by_size", "give_blind"  # The objectives of a party's givers.

_STRENGTHS = np.array(priors.TILT_STRENGTHS, np.float32)
_STRENGTH_OF_TILT = _STRENGTHS.searchsorted([strength for strength, _ in priors.TILTS])
_RATES = np.array([rate for _, rate in priors.TILTS], np.float32)[:, None]
_IS_MILD = _STRENGTHS[_STRENGTH_OF_TILT] * _RATES[:, 0] <= priors.MILD_TILT
_LOG_TILTS = np.log(len(priors.TILTS))
_TINY = 1e-300


class _Periods(NamedTuple):
    """Ranges of the shared tables in which a cheat may have acted. The first is the whole
    history."""

    start: Ints
    end: Ints
    log_prior: Floats


@cache
def _periods(tables: int) -> _Periods:
    """Return the whole history, and then its overlapping halves, quarters and so on."""
    lengths = [tables / 2**depth for depth in range(1, priors.MOST_HALVINGS + 1)]
    lengths = [length for length in lengths if length >= priors.SHORTEST_PERIOD]
    periods = [(0, tables, 1 - priors.IN_ONE_PERIOD * bool(lengths))]
    for length in lengths:
        starts = np.arange(0, tables - length + 0.5, length / 2)
        prior = priors.IN_ONE_PERIOD / len(lengths) / len(starts)
        periods += [(round(start), round(start + length), prior) for start in starts]
    start, end, priors_ = map(np.array, zip(*periods, strict=True))
    return _Periods(start, end, np.log(priors_))


def _multipliers(named: Objectives) -> Floats:
    """Return exp(strength * gain), with the axes (objective, strength, choice, decision)."""
    gains = np.array([*named.values()], np.float32).clip(-priors.MOST_GAIN, priors.MOST_GAIN)
    return np.asarray(np.exp(_STRENGTHS[:, None, None] * gains[:, None]))


def _decision_ratios(multipliers: Floats, logits: Floats, decisions: Decisions) -> Floats:
    """Return the likelihood ratio of each choice, with the axes (objective, tilt, decision)."""
    chances = choice_chances(logits, decisions.can_raise)
    made = decisions.choice.astype(np.intp) % QUIT * len(decisions) + np.arange(len(decisions))
    tilted = multipliers.reshape(*multipliers.shape[:2], -1).take(made, 2)
    tilted /= np.einsum("oscd,cd->osd", multipliers, chances)
    tilted -= 1
    ratios = tilted.take(_STRENGTH_OF_TILT, 1)
    ratios *= _RATES * (decisions.choice != QUIT)  # Quits have a test of their own.
    ratios += 1
    return np.asarray(ratios)


def _table_ratios(multipliers: Floats, logits: Floats, decisions: Decisions, tables: int) -> Floats:
    """Return log-likelihood ratios, with the axes (objective, tilt, table)."""
    ratios = np.log(_decision_ratios(multipliers, logits, decisions))
    by_table = np.zeros((*ratios.shape[:2], tables))
    starts = np.flatnonzero(np.diff(decisions.table, prepend=-1))
    if len(starts):
        by_table[..., decisions.table[starts]] = np.add.reduceat(ratios, starts, -1)
    return by_table


def at_shares(by_table: Floats, shares: tuple[float, ...]) -> Floats:
    """Insert an axis before the last, for the share of tables at which the tilt is at work."""
    mixed = [
        by_table if share == 1 else softplus(by_table + logit(share)) + np.log1p(-share)
        for share in shares
    ]
    return np.stack(mixed, -2)


def _by_period(by_table: Floats, shares: tuple[float, ...] = priors.TILTED_TABLES) -> Floats:
    """Sum the log-likelihood ratios over each period.

    The axis of tables becomes two axes, (table share, period). The log-priors of the tilt, the
    share and the period are added.
    """
    return _sum_periods(at_shares(by_table, shares), _periods(by_table.shape[-1]))


def _by_scope_and_period(by_table: Floats, scopes: Floats, periods: _Periods) -> Floats:
    """Return `_by_period` for the tables of each scope, which becomes the second axis."""
    mixed = at_shares(by_table, priors.TILTED_TABLES)
    return _sum_periods(mixed[:, None] * scopes[:, None, None], periods)


def _sum_periods(mixed: Floats, periods: _Periods) -> Floats:
    start, end, log_prior = periods
    totals = np.zeros((*mixed.shape[:-1], mixed.shape[-1] + 1))
    mixed.cumsum(-1, out=totals[..., 1:])
    log_prior = log_prior - np.log(mixed.shape[-2]) - _LOG_TILTS
    return np.asarray(totals.take(end, -1) - totals.take(start, -1) + log_prior)


def _collusive_objectives(play: Expected, values: ValueModel) -> tuple[Objectives, int, Floats]:
    """Return the objectives, with the ``hidden_count`` and the ``own_hidden`` of `_Tilts`."""
    decisions, partner = play.decisions, play.partner
    gains = values.gains(decisions, partner, knows_cards=True)
    hidden = objectives.hidden_objectives(decisions, gains, partner)
    target = np.where(decisions.leader == partner, decisions.runner_up, decisions.leader)
    named = hidden | objectives.visible_objectives(decisions, values, partner, target)
    return named, len(hidden), gains.own


def _scopes(side: Baseline | Baselines) -> Floats:
    """Return, by scope and shared table, 1 where the table is in the scope."""
    is_duel = side.by_table(side.together.decisions.seated == 2) > 0
    return np.array([np.ones_like(is_duel), is_duel, ~is_duel], float)


@dataclass(frozen=True)
class _Tilts:
    """The collusive objectives at one player's decisions beside its partner."""

    side: Baseline
    values: ValueModel
    names: list[str]
    hidden_count: int  # The first this many objectives need hidden cards.
    multipliers: Floats
    own_hidden: Floats  # What each choice gains for the player, given the partner's cards.
    scopes: Floats  # By scope and table: 1 where the table is in the scope.

    @classmethod
    def of(cls, side: Baseline, values: ValueModel) -> "_Tilts":
        named, hidden_count, own = _collusive_objectives(side.together, values)
        return cls(side, values, [*named], hidden_count, _multipliers(named), own, _scopes(side))

    def by_table(self, logits: Floats, multipliers: Floats | None = None) -> Floats:
        """Return `_table_ratios` at these logits, by default for the collusive objectives."""
        multipliers = self.multipliers if multipliers is None else multipliers
        return _table_ratios(multipliers, logits, self.side.together.decisions, self.side.tables)

    @cached_property
    def rough_by_table(self) -> Floats:
        """The ratios of the collusive objectives against the null model, with no offsets."""
        return self.by_table(self.side.together.logits)

    def evidence(self, by_table: Floats) -> Floats:
        """Return evidence with the axes (objective, scope, tilt, table share, period)."""
        return _by_scope_and_period(by_table, self.scopes, _periods(self.side.tables))

    def active_tables(self, evidence: Floats, by_table: Floats) -> tuple[int, int, Floats]:
        """Return the likeliest objective and tilt, and the chance that each table was tilted."""
        best = np.unravel_index(evidence.argmax(), evidence.shape)
        objective, scope, tilt, share_number, period = map(int, best)
        start, end, _ = _periods(self.side.tables)
        tables, share = np.arange(self.side.tables), priors.TILTED_TABLES[share_number]
        active = self.scopes[scope] * (tables >= start[period]) * (tables < end[period])
        if share < 1:
            active *= expit(by_table[objective, tilt] + np.log(share / (1 - share)))
        return objective, tilt, active

    def log_priors(self) -> Floats:
        """Return the log-prior of each objective and scope, for each scheme."""
        return _log_priors(tuple(self.names))


@cache
def _log_priors(names: tuple[str, ...]) -> Floats:
    rows = [np.outer([aims.get(name, 0) for name in names], at) for aims, at in _AIMS.values()]
    return np.asarray(np.log(np.array(rows) + _TINY))


class _Offsets:
    """What the null model does not know: the rest of the player's effects, and the pair effects.

    With little other play, the player's effects are as uncertain as those of any newcomer to the
    site. Its decisions against outsiders at the shared tables then help to settle them.
    """

    def __init__(self, side: Baseline, own: SelfInterest) -> None:
        self.play = play = side.together
        cells = (play.situation == np.arange(len(SITUATIONS))[:, None]).astype(np.float32)
        # A player may follow its own interest a little more, or less, than the null model expects.
        slopes = [gains[choice] for gains in own for choice in (FOLD, RAISE)]
        matrix = np.vstack([play.matrix, cells, cells, slopes])
        cell_logits = np.repeat([FOLDS, RAISES], len(SITUATIONS))
        logit_of = np.concatenate([EFFECT_LOGITS, cell_logits, [FOLDS, RAISES] * len(own)])
        self.design = Design(play.logits, play.answers, matrix, logit_of)
        change_of_style = priors.STYLE_BESIDE_PARTNER * side.null.population.covariance
        covariance = block_diag(
            side.effects_covariance + change_of_style,
            np.eye(len(cell_logits)) * priors.PAIR_SPREAD**2,
            np.diag(np.repeat([priors.HIDDEN_SLOPE_SPREAD, priors.VISIBLE_SLOPE_SPREAD], 2) ** 2),
        )
        self.prior = Gaussian.of(np.zeros(len(logit_of)), covariance)

    def log_density(self, offsets: Floats) -> float:
        """Return the log-prior of the offsets plus the log-likelihood of untilted play."""
        log_prior = -offsets @ self.prior.precision @ offsets / 2
        return float(self.design.log_chances(offsets).sum() + log_prior)

    def fit_tilted(self, multipliers: Floats, tilt: int, active: Floats | float) -> Floats:
        """Return the offsets that fit best if this tilt is at work at the ``active`` decisions."""
        chances = choice_chances(self.play.logits, self.play.decisions.can_raise)
        tilted, rate = chances * multipliers[_STRENGTH_OF_TILT[tilt]], _RATES[tilt] * active
        mixed = (1 - rate) * chances + rate * tilted / tilted.sum(0)
        logits = conditional_logits(np.log(np.maximum(mixed, 1e-9)).T).T.astype(np.float32)
        design = Design(logits, self.design.answers, self.design.matrix, self.design.logit_of)
        return fit(design, self.prior).mean


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of each of `SCHEMES`."""
    if sides.values is None:
        return np.zeros((len(sides), len(SCHEMES)))
    by_scheme = _rough_evidence(sides, sides.values) * (sides.here.lengths > 0)[:, None]
    # Most players end here. The honest explanations would take away about half of the evidence.
    halved = np.minimum(by_scheme, by_scheme / 2)
    return sides.refine(halved, by_scheme.max(1) >= priors.WORTH_HONEST_TILTS, _weigh)


def _rough_evidence(sides: Baselines, values: ValueModel) -> Floats:
    """Return each side's log Bayes factor of each scheme, against the null model alone."""
    play, (named, _, _) = sides.together, _collusive_objectives(sides.together, values)
    by_table = _table_ratios(_multipliers(named), play.logits, play.decisions, sides.tables)
    own_periods = [_periods(tables) for tables in sides.shared_tables.lengths.tolist()]
    by_side = Segments.of_lengths([len(own.start) for own in own_periods])
    start, end, log_prior = map(np.concatenate, zip(*own_periods, strict=True))
    first_table = sides.shared_tables.edges[by_side.number]
    periods = _Periods(first_table + start, first_table + end, log_prior)
    by_period = log_sum(_by_scope_and_period(by_table, _scopes(sides), periods), (2, 3))
    by_aim = np.logaddexp.reduceat(by_period, by_side.edges[:-1], -1)
    return log_sum(by_aim + _log_priors(tuple(named))[..., None], (1, 2)).T


def _weigh(side: Baseline) -> Floats:
    """Return the log Bayes factor of each scheme, against every honest explanation."""
    assert side.values is not None
    tilts = _Tilts.of(side, side.values)
    settings, honest = _explanations(tilts)
    by_setting = [tilts.evidence(tilts.by_table(logits)) + cost for logits, cost in settings]
    cheating = log_sum(np.max(by_setting, 0), (2, 3, 4))
    return log_sum(cheating - honest + tilts.log_priors(), (1, 2))


class Gifts(NamedTuple):
    """What one player seems to have given its partner at each shared table, in nats.

    ``by_table`` has a row for each way of giving, which is an objective and a tilt. Its
    log-likelihood ratios are against untilted play. ``honest`` is the log of how much better than
    untilted play all honest explanations together fit.
    """

    by_table: list[list[float]]
    honest: float


def gifts(side: Baseline) -> Gifts:
    """Return the evidence of plain giving at each shared table, for the test of parties."""
    if side.values is None or not len(side.together.decisions):
        return Gifts([[0.0] * side.tables] * len(_PLAIN_GIVING) * len(priors.TILTS), 0.0)
    tilts = _Tilts.of(side, side.values)
    [(logits, _), *_], honest = _explanations(tilts)
    by_table = tilts.by_table(logits, tilts.multipliers[[*map(tilts.names.index, _PLAIN_GIVING)]])
    return Gifts(np.concatenate(by_table).round(2).tolist(), round(honest, 2))


class _Explanations(NamedTuple):
    """The settings of the offsets at which to judge a hypothesis, and how well honest play fits."""

    # Each has its log-odds and the nats that it adds. The first fits untilted play best.
    settings: list[tuple[Floats, float]]
    # The log Bayes factor of untilted play, every mood and every habit, against untilted play.
    honest: float


def _explanations(tilts: _Tilts) -> _Explanations:
    """Choose the settings of the offsets, and weigh every honest explanation.

    Each hypothesis is judged at the best of a few settings of the offsets: those that fit untilted
    play, and those that fit the likeliest hidden, visible and honest tilts. This is Laplace's
    approximation, with the same curvature for every hypothesis.
    """
    play, values = tilts.side.together, tilts.values
    decisions, partner = play.decisions, play.partner
    rival = np.where(has_seat(decisions.rivals, partner), partner, decisions.main_rival)
    own = SelfInterest(tilts.own_hidden, values.gains(decisions, rival, knows_cards=False).own)
    chances = choice_chances(play.logits, decisions.can_raise)
    named_moods = objectives.mood_objectives(decisions, partner, chances, own)
    moods = _multipliers(named_moods)
    habits = _multipliers(objectives.habit_objectives(decisions, values, rival))

    offsets = _Offsets(tilts.side, own)
    settings = [fit(offsets.design, offsets.prior).mean]
    by_table, rough = tilts.rough_by_table, tilts.evidence(tilts.rough_by_table)
    for group in (slice(tilts.hidden_count), slice(tilts.hidden_count, None)):
        if rough[group].max() > 0:
            objective, tilt, active = tilts.active_tables(rough[group], by_table[group])
            multipliers = tilts.multipliers[group][objective]
            settings.append(offsets.fit_tilted(multipliers, tilt, active[decisions.table]))
    by_mood = tilts.by_table(play.logits, moods).sum(-1)
    if by_mood.max() > 0:
        mood, tilt = divmod(int(by_mood.argmax()), len(priors.TILTS))
        settings.append(offsets.fit_tilted(moods[mood], tilt, 1))

    densities = [offsets.log_density(setting) for setting in settings]
    judged_at = [
        (offsets.design.shifted(setting), density - densities[0])
        for setting, density in zip(settings, densities, strict=True)
    ]
    in_mood, by_habit = [], []
    for logits, cost in judged_at:
        in_mood.append(_by_period(tilts.by_table(logits, moods), priors.MOODY_TABLES) + cost)
        by_habit.append(_by_period(tilts.by_table(logits, habits)) + cost)

    mood_evidence = np.max(in_mood, 0)
    # Anyone is away for part of a few tables. Being away at most tables is a habit.
    mood_evidence[[*named_moods].index("away"), ~_IS_MILD, :-1] = -np.inf
    mood_priors = np.log([priors.MOOD_PRIORS[name] for name in named_moods])
    honest = np.logaddexp(
        log_sum(log_sum(mood_evidence, (1, 2, 3)) + mood_priors),
        log_sum(np.max(by_habit, 0) + _habit_log_odds(tilts.side, values)),
    )
    return _Explanations(judged_at, float(np.logaddexp(0, honest)))


def _habit_log_odds(side: Baseline, values: ValueModel) -> Floats:
    """Return the log-chance of each habit, given the player's other tables.

    The axes are (objective, tilt, table share, period). The prior over the last three axes is not
    included. A habit may have begun with a period, or ended with it.
    """
    play, other_tables = side.elsewhere, len(side.shared_before)
    decisions = play.decisions
    habits = objectives.habit_objectives(decisions, values, decisions.main_rival)
    by_table = _table_ratios(_multipliers(habits), play.logits, decisions, other_tables)
    start, end, _ = _periods(side.tables)
    position = side.shared_before[:, None]
    until_and_since = np.stack([position <= end, position > start]).astype(float)
    mixed = at_shares(by_table, priors.TILTED_TABLES)
    seen = np.array([np.tensordot(mixed, is_counted, 1) for is_counted in until_and_since])

    # Someone who loses on purpose to everybody does not keep to one rival. So the less the player
    # meets others, the less such a habit can excuse it.
    assumed = priors.ASSUMED_OTHER_DECISIONS
    elsewhere = (len(decisions) + assumed) / (
        len(decisions) + len(side.together.decisions) + assumed
    )
    strong = priors.STRONG_HABIT * elsewhere**priors.STRONG_HABIT_POWER
    prior = np.tile(np.where(_IS_MILD, priors.MILD_HABIT, strong), (len(habits), 1))
    # Being bold at first and careful at the end need not lose a chip. Short of the extreme it is a
    # style, which a player with one rival is as likely to have as anyone.
    style = prior[[*habits].index("build_then_fold"), :-1]
    np.maximum(style, priors.STRONG_HABIT, out=style)
    odds = seen + np.log(prior)[..., None, None]
    any_habit = log_sum(odds, (2, 3)) - _LOG_TILTS - np.log(len(priors.TILTED_TABLES))
    return np.asarray(log_sum(odds - np.logaddexp(0, any_habit)[:, :, None, None], 0) - np.log(2))


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that the scheme's likeliest tilt changed it."""
    assert side.values is not None  # Without values no scheme of this test has any evidence.
    tilts, play = _Tilts.of(side, side.values), side.together
    log_priors = tilts.log_priors()[scheme][..., None, None, None]
    weighed = tilts.evidence(tilts.rough_by_table) + log_priors
    objective, tilt, active = tilts.active_tables(weighed, tilts.rough_by_table)
    ratios = _decision_ratios(tilts.multipliers[[objective]], play.logits, play.decisions)
    return np.asarray(np.maximum(1 - 1 / ratios[0, tilt], 0) * active[play.decisions.table])
