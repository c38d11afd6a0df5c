"""How strong each player is, going by results alone (a Bradley-Terry model)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from fairplay._detect import priors
from fairplay._detect.stats.arrays import Floats, Ints

_STEPS = 60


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
    seen, player = np.unique(records.player, return_inverse=True)  # A game may have few of them.
    rival, strength, variance = (
        seen.searchsorted(records.rival),
        np.zeros(len(seen)),
        priors.SKILL_SPREAD**2,
    )
    for _ in range(_STEPS):
        loses = expit(strength[rival] - strength[player])
        slope = np.bincount(player, records.games * loses - records.losses)
        known = np.bincount(player, records.games * loses * (1 - loses))
        # Both of a pair move at once, so each takes half a step.
        strength += np.clip((slope - strength / variance) / (known + 1 / variance), -2, 2) / 2
        measured = (known * variance / (known * variance + 1)).sum() + priors.DEFAULT_PLAYERS
        scatter = (strength**2).sum() + priors.DEFAULT_PLAYERS * priors.SKILL_SPREAD**2
        variance = max(scatter / measured, priors.LEAST_SKILL_SPREAD**2)
    return np.asarray(np.bincount(seen, strength, players), float), float(np.sqrt(variance))
