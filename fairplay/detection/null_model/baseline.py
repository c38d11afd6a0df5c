"""This module says what to expect of an honest player at the tables that it shared with another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import SITUATIONS, Bet, Decisions, classes_of, situations_of
from fairplay.detection.null_model.action_values import ValueModel
from fairplay.detection.null_model.logits import LOGITS
from fairplay.detection.null_model.model import FittedModel, NullModel
from fairplay.detection.null_model.player_effects import EFFECT_LOGITS
from fairplay.detection.null_model.store import Play
from fairplay.detection.stats.arrays import Bools, Floats, Ints
from fairplay.detection.stats.logistic import Gaussian, fit
from fairplay.detection.stats.segments import Segments

_IN_SITUATION = np.arange(len(SITUATIONS))[:, None]
_OF_LOGIT = np.arange(LOGITS)[:, None, None] == EFFECT_LOGITS


@dataclass(frozen=True, slots=True)
class Side:
    """The stored decisions that a worker must fetch to test one player of a pair."""

    together: Ints  # Where the player's decisions at the shared tables are stored, by time.
    partner_seats: Ints
    elsewhere: Ints  # Where its decisions at the other tables that are nearest in time are stored.
    shared_before: Ints  # For each other table, how many shared tables came before it.


@dataclass(frozen=True)
class Expected:
    """Decisions, each with a partner's seat, and the null model's log-odds at them.

    A *logit* here is one question of `logits`, such as "does the player fold?". An *answer* is +1
    for yes, -1 for no, and 0 if the question did not arise.
    """

    decisions: Decisions
    partner: Ints
    answers: Floats  # This and the next two fields have a row for each logit.
    usual: Floats  # The log-odds of the site's average player.
    logits: Floats
    matrix: Floats  # The design matrix of the player effects.

    @cached_property
    def situation(self) -> Ints:
        """The situation of each decision, or -1 if the partner is out of the round."""
        return situations_of(self.decisions, self.partner)

    @cached_property
    def classes(self) -> Ints:
        """The class of each condition at each decision."""
        return classes_of(self.decisions, self.partner)

    @cached_property
    def chances(self) -> Floats:
        """The chance of a yes at each logit."""
        return np.asarray(expit(self.logits).clip(priors.RAREST, 1 - priors.RAREST))

    @cached_property
    def residuals(self) -> Floats:
        """Each answer, as 1 or 0, less its chance. It is 0 where the logit was not reached."""
        return np.asarray((self.answers > 0) - self.chances * np.abs(self.answers))

    def take(self, rows: Ints | Bools | slice) -> "Expected":
        """Return the chosen decisions."""
        by_logit = (each[:, rows] for each in (self.answers, self.usual, self.logits, self.matrix))
        return Expected(self.decisions.take(rows), self.partner[rows], *by_logit)


@dataclass(frozen=True, eq=False)
class Baseline:
    """Everything that the tests need to know about one player beside one partner."""

    together: Expected
    tables: int
    elsewhere: Expected  # At the other tables, the main rival stands in for the partner.
    shared_before: Ints
    # The variance of the log-odds that the player's effects leave unexplained, by logit and
    # situation.
    uncertainty: Floats
    null: NullModel
    effects_covariance: Floats  # The posterior covariance of the player's effects.
    values: ValueModel | None

    def without(self, tables: Ints) -> "Baseline":
        """Return the baseline without some of the shared tables."""
        kept = ~np.isin(self.together.decisions.table, tables)
        return replace(self, together=self.together.take(kept))

    def by_table(self, values: Floats | Bools) -> Floats:
        """Return the sum of the values at each shared table."""
        return np.asarray(np.bincount(self.together.decisions.table, values, self.tables), float)


@dataclass(frozen=True)
class Baselines:
    """The baselines of several sides, joined end to end.

    Most sides have few decisions, and NumPy takes longer to start an operation on them than to do
    it. So each test first screens many sides together. ``baselines[i]`` is one side's `Baseline`.
    """

    together: Expected  # The tables are numbered through all the sides, here and in ``elsewhere``.
    shared_tables: Segments
    elsewhere: Expected
    other_tables: Segments
    shared_before: Ints
    uncertainty: Floats  # The first axis is the side.
    null: NullModel
    effects_covariances: Sequence[Floats]
    values: ValueModel | None

    @classmethod
    def of(cls, side: Baseline) -> "Baselines":
        """Return the baselines of just one side."""
        return cls(
            side.together,
            Segments.of_lengths([side.tables]),
            side.elsewhere,
            Segments.of_lengths([len(side.shared_before)]),
            side.shared_before,
            side.uncertainty[None],
            side.null,
            [side.effects_covariance],
            side.values,
        )

    def __len__(self) -> int:
        return len(self.shared_tables)

    def __getitem__(self, i: int) -> Baseline:
        if i not in self._made:
            self._made[i] = self._make(i)
        return self._made[i]

    @cached_property
    def _made(self) -> dict[int, Baseline]:
        """The baselines that were asked for. The tests share what each of them has worked out."""
        return {}

    def _make(self, i: int) -> Baseline:
        shared, others = self.shared_tables.slices[i], self.other_tables.slices[i]
        return Baseline(
            _part_of(self.together, self.here.slices[i], shared.start),
            shared.stop - shared.start,
            _part_of(self.elsewhere, self.there.slices[i], others.start),
            self.shared_before[others],
            self.uncertainty[i],
            self.null,
            self.effects_covariances[i],
            self.values,
        )

    @cached_property
    def here(self) -> Segments:
        """Each side's decisions in ``together``."""
        return self.shared_tables.of_items(self.together.decisions.table)

    @cached_property
    def there(self) -> Segments:
        """Each side's decisions in ``elsewhere``."""
        return self.other_tables.of_items(self.elsewhere.decisions.table)

    @property
    def tables(self) -> int:
        """The number of shared tables of all the sides."""
        return int(self.shared_tables.edges[-1])

    def by_table(self, values: Floats | Bools) -> Floats:
        """Return the sum of the values at each shared table."""
        return np.asarray(np.bincount(self.together.decisions.table, values, self.tables), float)

    def refine(self, rough: Floats, chosen: Bools, test: Callable[[Baseline], Floats]) -> Floats:
        """Replace each ``chosen`` side's row of ``rough`` with the result of a fuller test."""
        for i in np.flatnonzero(chosen).tolist():
            rough[i] = test(self[i])
        return rough


def _part_of(play: Expected, rows: slice, first_table: int) -> Expected:
    """Return some of the decisions, with their tables numbered from 0."""
    if rows == slice(0, len(play.decisions)) and not first_table:
        return play
    part = play.take(rows)
    decisions = replace(part.decisions, table=part.decisions.table - first_table)
    return replace(part, decisions=decisions)


def baseline_of(fitted: FittedModel, side: Side) -> Baseline:
    """Return the baseline of one side. See `baselines_of`."""
    return baselines_of(fitted, [side])[0]


def baselines_of(fitted: FittedModel, sides: Sequence[Side]) -> Baselines:
    """Fit each player's effects to its other tables, and apply them to the shared ones.

    Nothing that the player did beside the partner goes into what is expected of it there.
    """
    shared_tables = Segments.of_lengths([len(side.together) for side in sides])
    other_tables = Segments.of_lengths([len(side.elsewhere) for side in sides])
    shared = fitted.play.at(np.concatenate([side.together for side in sides]))
    others = fitted.play.at(np.concatenate([side.elsewhere for side in sides]))
    here = shared_tables.of_items(shared.decisions.table)
    there = other_tables.of_items(others.decisions.table)
    effects = [fit(others.design.part(rows), fitted.null.population) for rows in there.slices]
    covariances = np.linalg.inv([each.precision for each in effects])
    partner = np.concatenate([side.partner_seats for side in sides])[shared.decisions.table]
    together = _expected(shared, here, partner, effects)
    elsewhere = _expected(others, there, others.decisions.main_rival, effects)

    rows = (together.situation == _IN_SITUATION).astype(np.float32)
    means = here.products(rows, together.matrix) / np.maximum(here.sums(rows), 1)[..., None]
    typical = means[:, None] * _OF_LOGIT  # The axes are (side, logit, situation, effect).
    prior = priors.SITUATION_SPREAD**2 + ((typical @ covariances[:, None]) * typical).sum(-1)
    # What the effects miss in a situation at other tables, they probably miss here too.
    alike = like_situations(elsewhere).astype(np.float32)
    variances = elsewhere.chances * (1 - elsewhere.chances) * np.abs(elsewhere.answers)
    uncertainty = 1 / (1 / prior + there.products(variances, alike))
    missed = uncertainty * there.products(elsewhere.residuals, alike)
    return Baselines(
        _shifted_by_situation(together, here, missed),
        shared_tables,
        _shifted_by_situation(elsewhere, there, missed),
        other_tables,
        np.concatenate([side.shared_before for side in sides]),
        uncertainty,
        fitted.null,
        list(covariances),
        fitted.play.network.values,
    )


def _shifted_by_situation(play: Expected, sides: Segments, shifts: Floats) -> Expected:
    """Add to the log-odds. ``shifts`` has the axes (side, logit, situation)."""
    by_logit = shifts.swapaxes(0, 1).reshape(LOGITS, -1)
    shift = by_logit.take(sides.number * len(SITUATIONS) + play.situation, 1)
    return replace(play, logits=play.logits + shift * (play.situation >= 0))


def like_situations(elsewhere: Expected) -> Bools:
    """Return whether each decision at the other tables is comparable with each situation.

    The axes are (situation, decision). Those tables have no partner, so any raise with several
    rivals in the pot stands for both the partner's raise and an outsider's.
    """
    alike = elsewhere.situation == _IN_SITUATION
    alike[-1] = alike[-1 - Bet.OUTSIDER + Bet.PARTNER]
    return np.asarray(alike)


def _expected(play: Play, sides: Segments, partner: Ints, effects: Sequence[Gaussian]) -> Expected:
    design = play.design
    logits = [
        design.part(rows).shifted(own.mean) for rows, own in zip(sides.slices, effects, strict=True)
    ]
    return Expected(
        play.decisions, partner, design.answers, design.logits, np.hstack(logits), design.matrix
    )
