"""One player's decisions at the tables shared with a partner, and the innocent account of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from fairplay._detect.gates import DIES, GOES_BIG, RAISES
from fairplay._detect.habits import CURVES, HABITS, KNOTS, habit_covariance
from fairplay._detect.logistic import Belief, Design, fit, log_evidence, newton_step
from fairplay._detect.situations import FORCED, When, facts_of, holds
from fairplay._detect.spots import Bools, Floats, Ints, Spots
from fairplay._detect.spread import Likelihoods, Mixture
from fairplay._detect.swaps import (
    PATTERN_PRIOR,
    RATES,
    by_pattern,
    in_use,
    lifts,
    log_ratios,
    log_sum,
    swap_chances,
)

# Friends may treat each other differently in ways that need no hidden card.
_TOWARD_PARTNER = (
    *((gate, When.IN_ROUND) for gate in (DIES, RAISES, GOES_BIG)),
    *((gate, when) for when in (When.LAST_RIVAL, When.BET_PARTNER) for gate in (DIES, RAISES)),
)
_PARTNER_GATES, _PARTNER_SITUATIONS = np.array(_TOWARD_PARTNER).T
OFFSETS = HABITS + len(_TOWARD_PARTNER)

_GENEROUS_SHARE = 0.01
_REFIT_STEPS = 6
_REFIT_CLOSE_ENOUGH = 0.05


def _looser() -> Floats:
    looser = np.zeros(OFFSETS)
    looser[: len(CURVES) * KNOTS] = np.repeat([-1 if g == DIES else 1 for g, _ in CURVES], KNOTS)
    return looser


def _straying() -> Floats:
    toward_partner = 0.2**2 * np.eye(len(_TOWARD_PARTNER))
    apart = block_diag(habit_covariance(level=0.25, slope=0.1, rest=0.08), toward_partner)
    return np.asarray(apart + 0.35**2 * np.outer(_looser(), _looser()))


def default_manner(friendly_share: float) -> Mixture:
    """How play in company strays from habit, before the site says more: hardly, or as friends'."""
    return Mixture(
        np.array([1 - friendly_share, friendly_share]),
        np.array([np.zeros(OFFSETS), 0.2 * _looser()]),
        np.array([0.1 * _straying(), _straying()]),
    )


_GENEROUS_EXTRA = 4 * _straying()


@dataclass(frozen=True, slots=True)
class Refit:
    """A scheme fitted together with the offsets, so that they cannot absorb it."""

    lift: Floats  # By decision.
    tables: Floats  # Log-likelihood ratios by rate and table.
    cost: float  # The log-evidence for honest play at these offsets, less the null's.


class Conduct:
    """``habit`` comes from the player's other tables, and ``manner`` is the site's spread of
    innocent changes in company. ``partner_seats`` has one for each shared table."""

    def __init__(
        self,
        spots: Spots,
        design: Design,
        partner_seats: Ints,
        habit: Mixture,
        manner: Mixture,
    ) -> None:
        self.spots, self.habit = spots, habit
        self.table, self.shared_tables = spots.table, len(partner_seats)
        self.partner_seat = partner_seats[self.table]
        self.facts = facts_of(spots, self.partner_seat)
        self.design = design.widened(holds(_PARTNER_SITUATIONS, self.facts), _PARTNER_GATES)
        self._played = np.bincount(self.table, minlength=len(partner_seats)) > 0
        self._firsts = np.searchsorted(self.table, np.flatnonzero(self._played))
        self._rows = np.arange(len(spots))

        # Every type of player that it may be, in every manner that it may take.
        extra = (0, OFFSETS - HABITS)
        means = np.pad(habit.means, ((0, 0), extra))[:, None] + manner.means
        covariances = (
            np.pad(habit.covariances, ((0, 0), extra, extra))[:, None] + manner.covariances
        )
        self._mixture = Mixture(
            np.outer(habit.shares, manner.shares).ravel(),
            means.reshape(-1, OFFSETS),
            covariances.reshape(-1, OFFSETS, OFFSETS),
        )
        # Fits are made under this one prior, and then weighed under the whole mixture.
        self.prior = self._mixture.merged()
        self.innocent = fit(self.design, self.prior)
        self.log_chances = self.design.log_chances(self.innocent.mean)

    @cached_property
    def null(self) -> float:
        """The log-likelihood of honest play. Most pairs promise nothing, and never need it."""
        shares = np.log([1 - _GENEROUS_SHARE, _GENEROUS_SHARE])
        return float(log_sum(shares + np.array([self._usual, self._odd])))

    @cached_property
    def _usual(self) -> float:
        return self.evidence(self.log_chances, self.innocent)

    @cached_property
    def _odd(self) -> float:
        """Some honest pairs are far odder than the site's spread allows."""
        generous = Belief.of(self.prior.mean, self.prior.covariance + _GENEROUS_EXTRA)
        odd = fit(self.design, generous, self.innocent.mean)
        return log_evidence(self.design.log_chances(odd.mean), odd, generous)

    @cached_property
    def _parts(self) -> tuple[Floats, Floats]:
        """The means and precisions of the mixture, and last of the prior."""
        precisions = [*np.linalg.inv(self._mixture.covariances), self.prior.precision]
        return np.array([*self._mixture.means, self.prior.mean]), np.array(precisions)

    def evidence(self, log_chances: Floats, posterior: Belief) -> float:
        """The log-likelihood averaged over habits and manners, from a fit under ``prior``."""
        return log_evidence(log_chances, posterior, self.prior) + self.mixture_gain(posterior)

    def mixture_gain(self, posterior: Belief) -> float:
        averages = Likelihoods.between([self.prior], [posterior]).log_averages(*self._parts)
        return float(log_sum(np.log(self._mixture.shares) + averages[:-1]) - averages[-1])

    @property
    def oddness(self) -> float:
        """The nats that a test forgoes if it must also beat the generous account outright."""
        return max(self._odd - self.null, 0)

    @cached_property
    def lifts_by_habit(self) -> Floats:
        return lifts(self.design.answers, self.design.log_chances(self.prior.mean))

    @cached_property
    def fair_lifts(self) -> Floats:
        """By habit, innocent looseness looks like a scheme; by the innocent fit, half of a scheme
        is gone. These are taken midway."""
        offsets = (self.prior.mean + self.innocent.mean) / 2
        return lifts(self.design.answers, self.design.log_chances(offsets))

    def by_table(self, values: Floats | Bools) -> Floats:
        """Sum the last axis, of decisions, over each shared table."""
        sums = np.zeros((*values.shape[:-1], len(self._played)), np.float32)
        sums[..., self._played] = np.add.reduceat(values, self._firsts, -1, dtype=np.float32)
        return sums

    def lift_of(self, acts: Ints, all_lifts: Floats) -> Floats:
        """Each decision's lift, given its act. Decisions are the last axis."""
        return all_lifts.take(acts.astype(np.intp) * len(self._rows) + self._rows)

    def refit(self, acts: Ints) -> Refit:
        """Expectation-maximisation: a decision informs the offsets as far as it was honest."""
        forced = np.abs(FORCED)[acts].T
        offsets, gain, posterior = self.prior.mean, np.inf, self.prior
        for step in range(_REFIT_STEPS + 1):
            log_chances = self.design.log_chances(offsets)
            lift = self.lift_of(acts, lifts(self.design.answers, log_chances))
            tables = self.by_table(log_ratios(lift))
            if gain < _REFIT_CLOSE_ENOUGH or step == _REFIT_STEPS:
                break
            support = by_pattern(tables) + PATTERN_PRIOR
            if step == 0 and support.max() < 0:  # Then it would hardly move the innocent fit.
                lift = self.lift_of(acts, lifts(self.design.answers, self.log_chances))
                return Refit(lift, self.by_table(log_ratios(lift)), self._usual - self.null)
            rate, pattern = divmod(int(support.argmax()), len(PATTERN_PRIOR))
            swapped = swap_chances(lift, RATES[rate])
            swapped *= in_use(tables[rate], pattern)[self.table]
            slopes = self.design.slope_and_curvature(log_chances, 1 - swapped * forced)
            posterior, gain = newton_step(offsets, *slopes, self.prior)
            offsets = posterior.mean
        return Refit(lift, tables, self.evidence(log_chances, posterior) - self.null)
