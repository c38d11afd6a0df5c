"""This module tests whether a player's shown card reveals its hand only beside its partner."""

import numpy as np
from scipy.special import betaln

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import SHOWN_CLASSES, Decisions
from fairplay.detection.null_model.baseline import Baseline, Baselines
from fairplay.detection.stats.arrays import Bools, Floats, Ints
from fairplay.detection.stats.segments import Segments

SCHEMES = (Scheme("signalling", 1),)


def _before_outsiders(decisions: Decisions) -> Ints:
    """Return `Decisions.shown_class`, but 0 at a table of two, where a signal deceives nobody."""
    return decisions.shown_class * (decisions.seated > 2)


def count_shown(decisions: Decisions) -> Floats:
    """Count how often the higher and the lower card were shown, by poor, middling and strong
    hand."""
    counts = np.bincount(_before_outsiders(decisions), minlength=SHOWN_CLASSES)
    return counts[1:].reshape(-1, 2).astype(float)


def _count_by_side(decisions: Decisions, sides: Segments, rows: Bools | None = None) -> Floats:
    """Return `count_shown` for each side."""
    cell = sides.number * SHOWN_CLASSES + _before_outsiders(decisions)
    counts = np.bincount(cell, rows, len(sides) * SHOWN_CLASSES).reshape(len(sides), -1)
    return counts[:, 1:].reshape(len(sides), -1, 2).astype(float)


def _log_chance(counts: Floats, prior: Floats) -> Floats:
    """Return each side's beta-binomial log-likelihood of the counts, without its constant."""
    return np.asarray((betaln(*(counts + prior).T) - betaln(*prior.T)).sum(0))


def _as_elsewhere(counts: Floats) -> Floats:
    """Return a beta distribution for each class of hand, given the counts at other tables.

    People are not perfectly steady, so no number of tables makes the distribution very narrow.
    """
    known = counts + 0.5
    return np.asarray(known / (1 + known.sum(-1, keepdims=True) / priors.SHOWN_CONCENTRATION))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of signalling by the shown card."""
    here, there = _count_by_side(sides.together.decisions, sides.here), sides.elsewhere.decisions
    before = sides.shared_before[there.table]
    # The player's way of showing may have begun with the first shared table, or ended with the
    # last.
    periods = (before >= 0, before > 0, before < sides.shared_tables.lengths[sides.there.number])
    elsewhere = (_count_by_side(there, sides.there, rows) for rows in periods)
    own_way = [_log_chance(here, _as_elsewhere(counts)) for counts in elsewhere]
    # A different way of showing in this company is no signal if it does not follow the hand.
    blind = _log_chance(here.sum(1, keepdims=True), np.full((1, 1, 2), 0.5))
    weights = 1, priors.TO_EVERYONE, priors.TO_EVERYONE, priors.OTHER_STYLE
    honest = np.logaddexp.reduce(np.log(weights)[:, None] + [*own_way, blind])
    signalled = _log_chance(here, np.full_like(here, 0.5))
    return np.where(here.any((1, 2)), signalled - honest, 0)[:, None]


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that the card shown before it was a signal."""
    decisions = side.together.decisions
    here, there = (count_shown(each) + 0.5 for each in (decisions, side.elsewhere.decisions))
    ratio = (there / there.sum(1, keepdims=True)) / (here / here.sum(1, keepdims=True))
    return np.append(0, np.maximum(1 - ratio, 0))[_before_outsiders(decisions)]
