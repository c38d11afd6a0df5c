"""Does a player quit or time out more beside its partner than its own line explains?"""

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import QUIT, Decisions
from fairplay.detection.null_model.baseline import Baseline
from fairplay.detection.stats.arrays import Floats, log_sum

SCHEMES = (Scheme("quitting", 1.5),)


def _on_purpose(decisions: Decisions, hazard: Floats) -> Floats:
    """The log-likelihood ratio, by way of quitting and frailty. A bad line drops at any time.
    Whoever means to quit picks one, and is not just giving up."""
    start, end = np.array(priors.QUIT_PHASES).T[..., None]
    in_phase = (decisions.progress > start) & (decisions.progress <= end)
    # The hazard of a time picked evenly within the phase rises toward its end.
    left = np.abs(end - decisions.progress) + priors.QUIT_SLACK
    rising = np.divide.outer(priors.QUIT_PACES, left)
    extra = np.minimum(rising, priors.MOST_HAZARD)[:, :, None] * in_phase[:, None]
    extra = np.vstack([extra * (decisions.standing >= x) for x in (priors.STILL_IN_IT, 1)])
    ratios = np.log1p(np.where(decisions.choice == QUIT, extra * (1 / hazard - 1), -extra))
    tables = np.add.reduceat(ratios, np.flatnonzero(np.diff(decisions.table, prepend=-1)), -1)
    ways = np.log1p(np.multiply.outer(priors.QUITS_AT_TABLES, np.expm1(tables))).sum(-1)
    return np.asarray(ways.reshape(-1, len(hazard)))


def evidence(side: Baseline) -> Floats:
    here, there, quits = side.together.decisions, side.elsewhere.decisions, side.null.quits
    if not np.any((here.choice == QUIT) & (here.standing >= priors.STILL_IN_IT)):
        return np.array([-priors.ONE_TABLE])
    line = np.log((1 - priors.OTHER_LINE) * quits.frailty(there) + priors.OTHER_LINE * quits.shares)
    hazard = quits.by_frailty(here)
    fits = np.where(here.choice == QUIT, np.log(hazard), np.log1p(-hazard)).sum(1)
    thrown, honest = fits + _on_purpose(here, hazard), log_sum(line + fits)
    if np.any(there.choice == QUIT):  # It may walk out on everybody in the same way.
        habit = line + _on_purpose(there, quits.by_frailty(there))
        habit += np.log(priors.TO_EVERYONE / len(habit))
        honest = np.logaddexp(honest, log_sum(habit + thrown) - np.logaddexp(0, log_sum(habit)))
    return np.array([log_sum(line + thrown) - np.log(len(thrown)) - honest])


def telling(side: Baseline, scheme: int) -> Floats:
    """Leaving while ahead says more than leaving a lost table."""
    decisions = side.together.decisions
    return np.asarray((decisions.choice == QUIT) * (0.9 + 0.05 * np.minimum(decisions.standing, 2)))
