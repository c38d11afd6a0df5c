"""This module estimates each player's strength from results alone, by a Bradley-Terry model.

A player beats a rival with the probability ``expit(own strength - rival's strength)``. The
numbers were tuned on simulated sites and on three real result histories.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from fairplay.detection.stats.arrays import Bools, Floats, Ints, log_sum

# Strengths have this standard deviation in logits until results say otherwise. Assuming a game
# of skill is the cautious choice, because skill explains one-sided results.
_DEFAULT_SPREAD = 1.0
# The default counts as much as this many players whose strengths are known exactly.
_DEFAULT_PLAYERS = 4
# Even in a game of luck, strengths are taken to differ by this many logits.
_LEAST_SPREAD = 0.35
# One pair's honest results differ from what their strengths predict, because some styles suit each
# other. This is the standard deviation of that difference, in logits.
_MATCHUP_SPREAD = 0.4

_STEPS = 60  # The fit has settled by this many Newton steps.
_SETTLED = 2e-4  # The fit ends early once no strength moves by this many logits in a step.
# A step is at most this many logits, because Newton's method overshoots for a player who has won
# everything.
_LONGEST_STEP = 2
_GRID = np.linspace(-4, 4, 33)  # Strengths, in the site's standard deviations.
_LOG_NORMAL = -(_GRID**2) / 2
# A three-point Gauss-Hermite rule stands in for the normal distribution of matchups.
_MATCHUPS = _MATCHUP_SPREAD * np.sqrt(3) * np.array([-1, 0, 1])
_MATCHUP_CHANCES = np.array([1, 4, 1]) / 6


@dataclass(frozen=True, slots=True)
class Records:
    """Each pair's results, once from each side, in order of ``player``.

    A tie is half a loss. A meeting at a larger table counts as less than one game, because the
    results at one table are not independent.
    """

    player: Ints
    rival: Ints
    pair: Ints  # The pair's position in `Meetings`.
    games: Floats
    losses: Floats

    def of(self, player: int) -> slice:
        """Return the rows of one player."""
        return slice(*self.player.searchsorted(np.array([player, player + 1], self.player.dtype)))


def fit_strengths(
    records: Records, players: int, counted: Bools | bool = True
) -> tuple[Floats, float]:
    """Return each player's strength in logits, and the standard deviation of the strengths.

    Only the rows that are ``counted`` are used.
    """
    # On a site with many games, few of the players have played this one.
    seen = records.player[np.flatnonzero(np.diff(records.player, prepend=-1))]
    once = (records.player < records.rival) & counted
    column_of = seen.searchsorted(np.arange(players))
    one, other = column_of[records.player[once]], column_of[records.rival[once]]

    def summed(by_pair: Floats, sign: int) -> Floats:
        """Sum the values for each pair's second player, and with this sign for its first."""
        first, second = (np.bincount(side, by_pair, len(seen)) for side in (one, other))
        return np.asarray(second + sign * first)

    games, net_wins = records.games[once], summed(records.losses[once], -1)

    def expected(odds: Floats) -> tuple[Floats, Floats]:
        """Return each player's expected ``net_wins`` at these odds, and their variance."""
        # The work is done in place, because a large site has millions of pairs.
        win_chance, both = odds[one], odds[other]
        win_chance /= np.add(both, win_chance, out=both)
        losses = np.subtract(games, np.multiply(games, win_chance, out=both), out=both)
        return summed(losses, -1), summed(np.multiply(losses, win_chance, out=win_chance), 1)

    strength, variance = np.zeros(len(seen)), _DEFAULT_SPREAD**2
    for _ in range(_STEPS):
        expected_wins, information = expected(np.exp(strength))
        slope = net_wins - expected_wins - strength / variance
        # Both players of a pair move at once, so each takes half a step.
        step = np.clip(slope / (information + 1 / variance), -_LONGEST_STEP, _LONGEST_STEP) / 2
        strength += step
        # This is MacKay's update: a player counts as far as its strength has been measured.
        measured = (information * variance / (information * variance + 1)).sum() + _DEFAULT_PLAYERS
        scatter = (strength**2).sum() + _DEFAULT_PLAYERS * _DEFAULT_SPREAD**2
        variance = max(scatter / measured, _LEAST_SPREAD**2)
        if np.abs(step).max(initial=0) < _SETTLED:
            break
    return np.asarray(np.bincount(seen, strength, players), float), float(np.sqrt(variance))


class Skill:
    """The posterior of each player's strength on a grid, with its rivals' strengths as fitted."""

    def __init__(self, records: Records, strength: Floats, spread: float) -> None:
        self._records, self._strength, self._grid = records, strength, spread * _GRID
        starts = np.flatnonzero(np.diff(records.player, prepend=-1, append=len(strength)))
        self._seen = seen = records.player[starts[:-1]].astype(np.intp)
        column_of = seen.searchsorted(np.arange(len(strength))).astype(np.int32)
        by_player = records.games, column_of[records.rival], starts.astype(np.int32)
        games = csr_array(by_player, shape=(len(seen), len(seen)))
        losses = np.add.reduceat(records.losses, starts[:-1])
        log_wins = log_expit(self._grid - strength[seen, None])
        self._beliefs = _LOG_NORMAL + games @ log_wins - np.outer(losses, self._grid)
        # The axes are the player's strength, the rival's strength and the matchup.
        self._edge = (self._grid[:, None] - self._grid)[..., None] + _MATCHUPS
        self._log_wins = log_expit(self._edge)

    def belief(self, player: int, without: Ints) -> Floats:
        """Return the log-probability of each strength, leaving out these rows of the player's."""
        records = self._records
        left_out = self._log_likelihoods(
            records.rival[without], records.games[without], records.losses[without]
        )
        belief = self._beliefs[self._seen.searchsorted(player)] - left_out.sum(0)
        return np.asarray(belief - log_sum(belief))

    def against(self, rows: Ints) -> tuple[Floats, Floats]:
        """Return the log-probability of each row's results, and its player's chance to win a game.

        Both have a column for each strength of that player. The rival's strength is judged only
        by its results against other people.
        """
        records = self._records
        games, losses = records.games[rows], records.losses[rows]
        rival = self._beliefs[self._seen.searchsorted(records.rival[rows])]
        rival -= self._log_likelihoods(records.player[rows], games, games - losses)
        rival -= log_sum(rival, 1)[:, None]
        priors = rival[..., None] + np.log(_MATCHUP_CHANCES)
        log_chances = [
            log_sum(self._log_wins * played - self._edge * lost + prior, (1, 2))
            for played, lost, prior in zip(games, losses, priors, strict=True)
        ]
        return np.array(log_chances), np.exp(rival) @ (np.exp(self._log_wins) @ _MATCHUP_CHANCES).T

    def _log_likelihoods(self, rivals: Ints, games: Floats, losses: Floats) -> Floats:
        """Return each result's log-likelihood at each strength on the grid, up to a constant."""
        log_wins = log_expit(self._grid - self._strength[rivals, None])
        return np.asarray(games[:, None] * log_wins - np.outer(losses, self._grid))
