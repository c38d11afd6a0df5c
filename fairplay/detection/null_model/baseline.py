"""What to expect of one player at the tables that it shared with another, if it is honest."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.data.decisions import SITUATIONS, Bet, Decisions, classes_of, situations_of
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
    """One player's part in a pair: which sittings a worker must fetch to judge it."""

    together: Ints  # Places in the decision store, in order of time.
    partner_seats: Ints
    elsewhere: Ints  # Its other tables that are nearest in time.
    shared_before: Ints  # For each of those, how many of the shared tables came before it.


@dataclass(frozen=True)
class Expected:
    """Decisions, each beside a partner, and the player's own log-odds at them."""

    decisions: Decisions
    partner: Ints
    answers: Floats  # By logit, as are the next two.
    usual: Floats  # For the site's average player.
    logits: Floats

    @cached_property
    def situation(self) -> Ints:
        return situations_of(self.decisions, self.partner)

    @cached_property
    def classes(self) -> Ints:
        return classes_of(self.decisions, self.partner)

    @cached_property
    def chances(self) -> Floats:
        """Of a yes."""
        return np.asarray(expit(self.logits).clip(priors.RAREST, 1 - priors.RAREST))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray((self.answers > 0) - self.chances * np.abs(self.answers))

    def take(self, rows: Ints | Bools) -> "Expected":
        by_logit = (each[:, rows] for each in (self.answers, self.usual, self.logits))
        return Expected(self.decisions.take(rows), self.partner[rows], *by_logit)


@dataclass(frozen=True, slots=True)
class Baseline:
    together: Expected
    tables: int
    elsewhere: Expected  # Here the main rival stands in for the partner.
    shared_before: Ints
    doubt: Floats  # By logit and situation: the variance of what the player's effects miss.
    null: NullModel

    def without(self, tables: Ints) -> "Baseline":
        kept = ~np.isin(self.together.decisions.table, tables)
        return replace(self, together=self.together.take(kept))

    def by_table(self, values: Floats | Bools) -> Floats:
        return np.asarray(np.bincount(self.together.decisions.table, values, self.tables), float)


def baseline_of(fitted: FittedModel, side: Side) -> Baseline:
    """Nothing that the player did beside the partner goes into what is expected of it there."""
    here, there = fitted.play.at(side.together), fitted.play.at(side.elsewhere)
    effects = fit(there.design, fitted.null.population)
    together = _expected(here, side.partner_seats[here.decisions.table], effects.mean)
    elsewhere = _expected(there, there.decisions.main_rival, effects.mean)

    rows = (together.situation == _IN_SITUATION).astype(np.float32)
    typical = (rows @ here.design.matrix.T) / np.maximum(rows.sum(1, keepdims=True), 1) * _OF_LOGIT
    prior = priors.SITUATION_SPREAD**2 + ((typical @ effects.covariance) * typical).sum(-1)
    # What the effects miss in a situation elsewhere, they miss here too.
    alike = like_situations(elsewhere).astype(np.float32).T
    variances = elsewhere.chances * (1 - elsewhere.chances) * np.abs(elsewhere.answers)
    doubt = 1 / (1 / prior + variances @ alike)
    missed = doubt * (elsewhere.residuals @ alike)
    together, elsewhere = (
        replace(each, logits=each.logits + missed[:, each.situation] * (each.situation >= 0))
        for each in (together, elsewhere)
    )
    return Baseline(together, len(side.together), elsewhere, side.shared_before, doubt, fitted.null)


def like_situations(elsewhere: Expected) -> Bools:
    """By situation and decision. With no partner, a raise in a crowd is like anybody's."""
    alike = elsewhere.situation == _IN_SITUATION
    alike[-1] = alike[-1 - Bet.OUTSIDER + Bet.PARTNER]
    return np.asarray(alike)


def _expected(play: Play, partner: Ints, effects: Floats) -> Expected:
    design = play.design
    return Expected(play.decisions, partner, design.answers, design.logits, design.shifted(effects))
