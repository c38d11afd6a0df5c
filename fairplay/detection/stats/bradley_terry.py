"""How strong each player is, going by results alone (a Bradley-Terry model)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit

from fairplay.detection import priors
from fairplay.detection.stats.arrays import Floats, Ints, log_sum

_STEPS = 60
_GRID = np.linspace(-4, 4, 33)  # Strengths, in the site's standard deviations.
_LOG_NORMAL = -(_GRID**2) / 2
# Three points stand in for the normal spread of matchups.
_MATCHUPS, _MATCHUP_CHANCES = priors.MATCHUP * 3**0.5 * np.arange(-1, 2), 1 / np.array([6, 1.5, 6])


@dataclass(frozen=True, slots=True)
class Records:
    """Each pair's record from both sides, in order of ``player``. A tie is half a loss, and a
    meeting at a larger table counts for less, since its results are not independent."""

    player: Ints
    rival: Ints
    pair: Ints  # In `Meetings`.
    games: Floats
    losses: Floats

    def of(self, player: int) -> slice:
        return slice(*np.searchsorted(self.player, [player, player + 1]))


def fit_strengths(records: Records, players: int) -> tuple[Floats, float]:
    """Each player's strength in logits, and their standard deviation across the site."""
    seen = records.player[np.flatnonzero(np.diff(records.player, prepend=-1))]  # Few, in a game.
    once = records.player < records.rival
    games, losses = records.games[once], records.losses[once]
    ends = seen.searchsorted(np.stack([records.player[once], records.rival[once]], 1)).ravel()
    by_pair = np.tile([-1.0, 1.0], len(games)), ends, np.arange(0, len(ends) + 1, 2)
    rival_less_own = csr_array(by_pair, shape=(len(games), len(seen)))
    either, net_losses = abs(rival_less_own), losses @ rival_less_own
    strength, variance = np.zeros(len(seen)), priors.SKILL_SPREAD**2
    for _ in range(_STEPS):
        wins = 1 / (1 + np.exp(rival_less_own @ strength))
        expected_losses = games - games * wins
        slope, known = (
            net_losses - expected_losses @ rival_less_own,
            expected_losses * wins @ either,
        )
        # Both of a pair move at once, so each takes half a step.
        strength += np.clip((slope - strength / variance) / (known + 1 / variance), -2, 2) / 2
        measured = (known * variance / (known * variance + 1)).sum() + priors.DEFAULT_PLAYERS
        scatter = (strength**2).sum() + priors.DEFAULT_PLAYERS * priors.SKILL_SPREAD**2
        variance = max(scatter / measured, priors.LEAST_SKILL_SPREAD**2)
    return np.asarray(np.bincount(seen, strength, players), float), float(np.sqrt(variance))


class Skill:
    """What is known of each player's strength, on a grid, with its rivals' taken as fitted."""

    def __init__(self, records: Records, strength: Floats, spread: float) -> None:
        self._records, self._strength, self._grid = records, strength, spread * _GRID
        starts = np.flatnonzero(np.diff(records.player, prepend=-1, append=len(strength)))
        self._seen = seen = records.player[starts[:-1]]
        by_player = records.games, seen.searchsorted(records.rival), starts
        games = csr_array(by_player, shape=(len(seen), len(seen)))
        losses = np.add.reduceat(records.losses, starts[:-1])
        wins = log_expit(self._grid - strength[seen, None])
        self._beliefs = _LOG_NORMAL + games @ wins - np.outer(losses, self._grid)
        self._edge = (self._grid[:, None] - self._grid)[..., None] + _MATCHUPS
        self._wins = log_expit(self._edge)

    def belief(self, player: int, without: Ints) -> Floats:
        """The log-chance of each strength, from all of the player's records but these."""
        records = self._records
        part = self._part(records.rival[without], records.games[without], records.losses[without])
        belief = self._beliefs[self._seen.searchsorted(player)] - part.sum(0)
        return np.asarray(belief - log_sum(belief))

    def against(self, rows: Ints) -> tuple[Floats, Floats]:
        """By record and its player's strength: the log-chance of the record, and the chance to
        win. The rival is known only by its other records."""
        records = self._records
        games, losses = records.games[rows], records.losses[rows]
        rival = self._beliefs[self._seen.searchsorted(records.rival[rows])]
        rival -= self._part(records.player[rows], games, games - losses)
        rival -= log_sum(rival, 1)[:, None]
        chances = [
            log_sum(self._wins * n - self._edge * lost + prior, (1, 2))
            for n, lost, prior in zip(
                games, losses, rival[..., None] + np.log(_MATCHUP_CHANCES), strict=True
            )
        ]
        return np.array(chances), np.exp(rival) @ (np.exp(self._wins) @ _MATCHUP_CHANCES).T

    def _part(self, rivals: Ints, games: Floats, losses: Floats) -> Floats:
        """What each record adds to a belief, up to a constant."""
        wins = log_expit(self._grid - self._strength[rivals, None])
        return np.asarray(games[:, None] * wins - np.outer(losses, self._grid))
