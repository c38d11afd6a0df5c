"""This module tests whether a player quits or times out more beside its partner than elsewhere."""

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import Decisions
from fairplay.detection.null_model.baseline import Baseline, Baselines
from fairplay.detection.stats.arrays import Floats, log_sum

SCHEMES = (Scheme("quitting", 1.5),)


def _on_purpose(decisions: Decisions, hazard: Floats) -> Floats:
    """Return the log-likelihood ratio of quitting on purpose against losing the connection.

    There is a row for each way of quitting, and a column for each frailty (the player's own rate of
    quitting, as a multiple of the site's). A bad connection drops at any time. A player who means
    to quit picks a phase of the table, and is not simply giving up a lost one.
    """
    start, end = np.array(priors.QUIT_PHASES).T[..., None]
    in_phase = (decisions.progress > start) & (decisions.progress <= end)
    # If the time to quit is uniform within the phase, the hazard rises toward the phase's end.
    left = np.abs(end - decisions.progress) + priors.QUIT_SLACK
    rising = np.divide.outer(priors.QUIT_PACES, left)
    extra = (np.minimum(rising, priors.MOST_HAZARD) * in_phase).reshape(-1, len(decisions))
    extra = np.vstack([extra * (decisions.standing >= x) for x in (priors.STILL_IN_IT, 1)])
    # The frailty matters only at the few decisions where the player left.
    starts, leaves = np.flatnonzero(np.diff(decisions.table, prepend=-1)), decisions.leaves
    staying = np.add.reduceat(np.log1p(-extra) * ~leaves, starts, -1)
    tables = staying[:, None].repeat(len(hazard), 1)
    for at in np.flatnonzero(leaves).tolist():
        table = starts.searchsorted(at, "right") - 1
        tables[..., table] += np.log1p(np.outer(extra[:, at], 1 / hazard[:, at] - 1))
    has_left = np.logical_or.reduceat(leaves, starts)

    def at_some_tables(by_table: Floats) -> Floats:
        shares = np.multiply.outer(priors.QUITS_AT_TABLES, np.expm1(by_table))
        return np.asarray(np.log1p(shares).sum(-1))

    ways = at_some_tables(tables[..., has_left]) + at_some_tables(staying[:, None, ~has_left])
    return np.asarray(ways.reshape(-1, len(hazard)))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of quitting on purpose."""
    here = sides.together.decisions
    has_left = sides.here.sums(here.leaves & (here.standing >= priors.STILL_IN_IT)) > 0
    return sides.refine(np.full((len(sides), 1), -priors.ONE_TABLE, float), has_left, _weigh)


def _weigh(side: Baseline) -> Floats:
    """Return the evidence for a player who has left a table that was not yet lost."""
    here, there, quits = side.together.decisions, side.elsewhere.decisions, side.null.quits
    connection = np.log(
        (1 - priors.OTHER_CONNECTION) * quits.frailty(there)
        + priors.OTHER_CONNECTION * quits.shares
    )
    hazard = quits.by_frailty(here)
    fits = np.where(here.leaves, np.log(hazard), np.log1p(-hazard)).sum(1)
    thrown, honest = fits + _on_purpose(here, hazard), log_sum(connection + fits)
    if np.any(there.leaves):  # The player may quit like this against everybody.
        habit = connection + _on_purpose(there, quits.by_frailty(there))
        habit += np.log(priors.TO_EVERYONE / len(habit))
        honest = np.logaddexp(honest, log_sum(habit + thrown) - np.logaddexp(0, log_sum(habit)))
    return np.array([log_sum(connection + thrown) - np.log(len(thrown)) - honest])


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that it was a quit on purpose.

    Leaving while ahead says more than leaving a lost table.
    """
    decisions = side.together.decisions
    return np.asarray(decisions.leaves * (0.9 + 0.05 * np.minimum(decisions.standing, 2)))
