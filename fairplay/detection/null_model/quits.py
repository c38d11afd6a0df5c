"""This module models how often people quit or time out.

A seat leaves a table at most once, so the model is a hazard for each decision. A player's *frailty*
is its own hazard as a multiple of the site's.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from fairplay.detection import priors
from fairplay.detection.data.decisions import Decisions
from fairplay.detection.stats.arrays import Floats, Ints

# People leave more readily when they are losing, and when nobody else is kept waiting.
_CONTEXTS = 2 * (len(priors.QUIT_STANDINGS) + 1)
FRAILTIES = 2.0 ** np.arange(-3, 10)  # A player's hazard, as a multiple of the site's.
_EM_STEPS = 40  # Expectation-maximisation has converged by then.


@dataclass(frozen=True, slots=True)
class QuitHazard:
    """The site's chance of a quit at a decision, and how its players vary around that."""

    hazards: Floats
    shares: Floats  # The share of players with each frailty.

    def by_frailty(self, decisions: Decisions) -> Floats:
        """Return the hazard of each decision, with a row for each frailty."""
        return np.outer(FRAILTIES, self.hazards[_context(decisions)]).clip(0, priors.MOST_HAZARD)

    def frailty(self, decisions: Decisions) -> Floats:
        """Return the posterior chance of each frailty, for the player who made these decisions."""
        quits = np.array(np.sum(decisions.leaves), float)
        fits = _log_likelihoods(quits, np.array(self.hazards[_context(decisions)].sum()))
        return np.asarray(softmax(fits + np.log(self.shares)))


def _context(decisions: Decisions) -> Ints:
    standing = np.digitize(decisions.standing, priors.QUIT_STANDINGS)
    return np.asarray(2 * standing + (decisions.seated == 2))


def _log_likelihoods(quits: Floats | Ints, exposure: Floats | Ints) -> Floats:
    return np.asarray(quits[..., None] * np.log(FRAILTIES) - exposure[..., None] * FRAILTIES)


def count_quits(decisions: Decisions) -> Floats:
    """Return one player's count of decisions, and of quits, in each context."""
    weights = np.ones(len(decisions)), decisions.leaves
    return np.array([np.bincount(_context(decisions), each, _CONTEXTS) for each in weights])


def fit_quit_hazard(counts: Floats) -> QuitHazard:
    """Fit the model to the result of `count_quits` for each player."""
    decisions, quits = counts.sum(0)
    assumed = priors.ASSUMED_QUITS
    overall = (quits.sum() + assumed) / (decisions.sum() + assumed / priors.DEFAULT_HAZARD)
    hazards = (quits + assumed) / (decisions + assumed / overall)
    fits = _log_likelihoods(counts[:, 1].sum(1), counts[:, 0] @ hazards)
    fits = np.exp(fits - fits.max(1, keepdims=True, initial=-np.inf))
    shares = default = softmax(-np.abs(np.log(FRAILTIES)))
    for _ in range(_EM_STEPS):
        # One player is subtracted, so that nobody's own quits make its frailty look common.
        players = np.maximum((fits * shares / (fits @ shares)[:, None]).sum(0) - 1, 0)
        players += priors.DEFAULT_PLAYERS * default
        shares = players / players.sum()
    # People who play only at home are rare in the training tables, and some of them have a very bad
    # connection.
    bad = np.take(priors.BAD_CONNECTIONS, np.digitize(FRAILTIES * overall, priors.BAD_HAZARDS))
    return QuitHazard(hazards, (shares + bad) / (shares + bad).sum())
