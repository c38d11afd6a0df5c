"""This module says what to expect of an honest player at the tables that it shared with another."""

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
from fairplay.detection.stats.logistic import fit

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

    def take(self, rows: Ints | Bools) -> "Expected":
        """Return the chosen decisions."""
        by_logit = (each[:, rows] for each in (self.answers, self.usual, self.logits, self.matrix))
        return Expected(self.decisions.take(rows), self.partner[rows], *by_logit)


@dataclass(frozen=True, slots=True)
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


def baseline_of(fitted: FittedModel, side: Side) -> Baseline:
    """Fit the player's effects to its other tables, and apply them to the shared ones.

    Nothing that the player did beside the partner goes into what is expected of it there.
    """
    here, there = fitted.play.at(side.together), fitted.play.at(side.elsewhere)
    effects = fit(there.design, fitted.null.population)
    together = _expected(here, side.partner_seats[here.decisions.table], effects.mean)
    elsewhere = _expected(there, there.decisions.main_rival, effects.mean)

    rows = (together.situation == _IN_SITUATION).astype(np.float32)
    typical = (rows @ here.design.matrix.T) / np.maximum(rows.sum(1, keepdims=True), 1) * _OF_LOGIT
    prior = priors.SITUATION_SPREAD**2 + ((typical @ effects.covariance) * typical).sum(-1)
    # What the effects miss in a situation at other tables, they probably miss here too.
    alike = like_situations(elsewhere).astype(np.float32).T
    variances = elsewhere.chances * (1 - elsewhere.chances) * np.abs(elsewhere.answers)
    uncertainty = 1 / (1 / prior + variances @ alike)
    missed = uncertainty * (elsewhere.residuals @ alike)
    together, elsewhere = (
        replace(each, logits=each.logits + missed[:, each.situation] * (each.situation >= 0))
        for each in (together, elsewhere)
    )
    return Baseline(
        together,
        len(side.together),
        elsewhere,
        side.shared_before,
        uncertainty,
        fitted.null,
        effects.covariance,
        fitted.play.network.values,
    )


def like_situations(elsewhere: Expected) -> Bools:
    """Return whether each decision at the other tables is comparable with each situation.

    The axes are (situation, decision). Those tables have no partner, so any raise with several
    rivals in the pot stands for both the partner's raise and an outsider's.
    """
    alike = elsewhere.situation == _IN_SITUATION
    alike[-1] = alike[-1 - Bet.OUTSIDER + Bet.PARTNER]
    return np.asarray(alike)


def _expected(play: Play, partner: Ints, effects: Floats) -> Expected:
    design = play.design
    return Expected(
        play.decisions,
        partner,
        design.answers,
        design.logits,
        design.shifted(effects),
        design.matrix,
    )
