"""Throwing by quitting. A quit happens once at a table, so it is modelled as a hazard."""

from dataclasses import dataclass

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.readings import Departure
from fairplay._detect.spots import QUIT, Floats, Ints, Spots
from fairplay._detect.swaps import PATTERN_PRIOR, by_pattern, in_use, log_sum

# People leave more readily when they are losing, and when nobody else is kept waiting.
_STANDINGS = (0.3, 0.7, 1.0)
_CONTEXTS = 2 * (len(_STANDINGS) + 1)
# A player's hazard, as a multiple of the site's.
_FRAILTIES = 2.0 ** np.arange(-3, 8)
_DEFAULT_SHARES = np.exp(-np.abs(np.log2(_FRAILTIES)) * 0.8)
_DEFAULT_PLAYERS, _EM_STEPS = 5, 40
_DEFAULT_HAZARD, _DEFAULT_DECISIONS = 0.002, 1000
_DEFAULT_QUITS = 3  # In each context, at the overall hazard.
_MAX_HAZARD = 0.1
# The chance that a player's line is worse in this company: another house, or a shared bad one.
_OTHER_LINE = 0.1
_MOST_FOR_ONE_QUIT = 2.5  # Nats: too few to queue. Anyone's line can drop once.
_THROWING_HAZARDS = np.array([0.03, 0.08, 0.2, 0.5])


@dataclass(frozen=True, slots=True)
class Quitting:
    """The site's chance of a quit at a decision, by context, and its players' spread around it."""

    hazards: Floats
    shares: Floats  # Of players, by frailty.

    def exposure(self, spots: Spots) -> Floats:
        return self.hazards[_context(spots)]


DEFAULT_QUITTING = Quitting(
    np.full(_CONTEXTS, _DEFAULT_HAZARD), _DEFAULT_SHARES / _DEFAULT_SHARES.sum()
)


def _context(spots: Spots) -> Ints:
    return np.asarray(2 * np.digitize(spots.standing, _STANDINGS) + (spots.seated == 2))


def _log_likelihoods(quits: Floats | Ints, exposure: Floats | Ints) -> Floats:
    return np.asarray(quits[..., None] * np.log(_FRAILTIES) - exposure[..., None] * _FRAILTIES)


def count_quits(spots: Spots) -> Floats:
    """A player's decisions and quits, in each context."""
    weights = np.ones(len(spots)), spots.choice == QUIT
    return np.array([np.bincount(_context(spots), each, _CONTEXTS) for each in weights])


def learn_quitting(counts: Floats) -> Quitting:
    """``counts`` has `count_quits` for each player."""
    decisions, quits = counts.sum(0)
    overall = (quits.sum() + _DEFAULT_HAZARD * _DEFAULT_DECISIONS) / (
        decisions.sum() + _DEFAULT_DECISIONS
    )
    hazards = (quits + _DEFAULT_QUITS) / (decisions + _DEFAULT_QUITS / overall)
    fits = _log_likelihoods(counts[:, 1].sum(1), counts[:, 0] @ hazards)
    fits = np.exp(fits - fits.max(1, keepdims=True, initial=-np.inf))
    shares = default = DEFAULT_QUITTING.shares
    for _ in range(_EM_STEPS):
        players = (fits * shares / (fits @ shares)[:, None]).sum(0) + _DEFAULT_PLAYERS * default
        shares = players / players.sum()
    return Quitting(hazards, shares)


def read_quits(conduct: Conduct, elsewhere: Spots, quitting: Quitting) -> tuple[float, Departure]:
    """Compare quits beside the partner with the player's own rate ``elsewhere``."""
    quits_elsewhere = np.array(np.sum(elsewhere.choice == QUIT), float)
    own = _log_likelihoods(quits_elsewhere, np.array(quitting.exposure(elsewhere).sum()))
    own += np.log(quitting.shares)
    frailty = (1 - _OTHER_LINE) * np.exp(own - log_sum(own)) + _OTHER_LINE * quitting.shares

    quit = conduct.spots.choice == QUIT
    hazard = np.minimum(_FRAILTIES[:, None] * quitting.exposure(conduct.spots), _MAX_HAZARD)
    honest = np.log(frailty) + np.where(quit, np.log(hazard), np.log1p(-hazard)).sum(1)
    honest -= log_sum(honest)
    extra = _THROWING_HAZARDS[:, None, None]
    ratios = np.where(quit, np.log1p(extra * (1 / hazard - 1)), np.log1p(-extra))
    tables = conduct.by_table(ratios)
    support = by_pattern(tables) + PATTERN_PRIOR + honest[:, None] - np.log(len(extra))

    rate, level, pattern = np.unravel_index(support.argmax(), support.shape)
    used = in_use(tables[rate, level], int(pattern)) * (conduct.by_table(quit) > 0)
    # Leaving while ahead says more than leaving a lost table.
    telling = quit * used[conduct.table] * (0.9 + 0.05 * np.minimum(conduct.spots.standing, 2))
    most = np.inf if quit.sum() > 1 else _MOST_FOR_ONE_QUIT
    return min(float(log_sum(support)), most), Departure(telling, used)
