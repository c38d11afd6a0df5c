"""Does the card that a player shows tell its hand beside its partner, and not elsewhere?"""

import numpy as np
from scipy.special import betaln

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import SHOWN_CLASSES, Decisions
from fairplay.detection.null_model.baseline import Baseline
from fairplay.detection.stats.arrays import Bools, Floats

SCHEMES = (Scheme("signalling", 0.7),)


def count_shown(decisions: Decisions, rows: Bools | slice = slice(None)) -> Floats:
    """For poor, middling and strong hands: how often it showed the higher card, and the lower."""
    counts = np.bincount(decisions.shown_class[rows], minlength=SHOWN_CLASSES)
    return counts[1:].reshape(-1, 2).astype(float)


def _log_chance(counts: Floats, prior: Floats) -> float:
    return float((betaln(*(counts + prior).T) - betaln(*prior.T)).sum())


def _as_elsewhere(counts: Floats) -> Floats:
    """A beta distribution that no count of tables makes surer than people are steady."""
    known = counts + 0.5
    return np.asarray(known / (1 + known.sum(1, keepdims=True) / priors.SHOWN_CONCENTRATION))


def evidence(side: Baseline) -> Floats:
    here, there = count_shown(side.together.decisions), side.elsewhere.decisions
    if not here.any():
        return np.zeros(1)
    before = side.shared_before[there.table]
    # Its way of showing may have begun with the first shared table, or ended with the last.
    periods = (before >= 0, before > 0, before < side.tables)
    own_way = [_log_chance(here, _as_elsewhere(count_shown(there, rows))) for rows in periods]
    # Showing another card to this company says nothing, if it does not follow the hand.
    blind = _log_chance(here.sum(0, keepdims=True), np.full((1, 2), 0.5))
    weights = 1, priors.TO_EVERYONE, priors.TO_EVERYONE, priors.OTHER_STYLE
    honest = np.logaddexp.reduce(np.log(weights) + np.append(own_way, blind))
    return np.array([_log_chance(here, np.full_like(here, 0.5)) - honest])


def telling(side: Baseline, scheme: int) -> Floats:
    decisions = side.together.decisions
    here, there = (count_shown(each) + 0.5 for each in (decisions, side.elsewhere.decisions))
    ratio = (there / there.sum(1, keepdims=True)) / (here / here.sum(1, keepdims=True))
    return np.append(0, np.maximum(1 - ratio, 0))[decisions.shown_class]
