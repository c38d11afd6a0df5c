"""This module tests whether a player folds through whole heads-up tables against its partner.

Such a table is *thrown*. The honest explanation is that the player was away from the keyboard, so
the test allows for how often that happens at the player's other tables.
"""

import numpy as np
from scipy.special import expit

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import FOLD, Decisions
from fairplay.detection.null_model import folding
from fairplay.detection.null_model.baseline import Baseline, Baselines
from fairplay.detection.stats.arrays import Floats, log_sum

SCHEMES = (Scheme("throwing", 1.5),)
_AWAY, _AWAY_PRIOR = np.array([*priors.AWAY_AT_TABLES.items()]).T
_THROWN = np.array(priors.THROWN_TABLES)


def _counts(d: Decisions, tables: int) -> Floats:
    return folding.count_folds(d.table, tables, d.choice, d.price, d.strength, d.safety)


def _duels(side: Baseline | Baselines) -> Floats:
    """Return the fold counts of each shared table, with zeros for tables of more than two."""
    decisions = side.together.decisions
    return _counts(decisions, side.tables) * (side.by_table(decisions.seated == 2) > 0)[:, None]


def _odd(counts: Floats) -> Floats:
    """Return the log-chance of each table's play, if the table was thrown."""
    return log_sum(counts @ folding.AT_ANY_TURN - np.log(folding.AT_ANY_TURN.shape[1]), 1)


def _by_share(counts: Floats, shares: Floats) -> Floats:
    """Return the log-likelihood of the play at these tables.

    There is a row for each share of tables that are thrown, and a column for each honest style at
    the other tables.
    """
    counts = counts[counts.any(1)]
    odd, usual = _odd(counts)[:, None, None], (counts @ folding.HONEST)[:, None]
    top = np.maximum(odd, usual)
    either = shares[:, None] * np.exp(odd - top) + (1 - shares[:, None]) * np.exp(usual - top)
    return np.asarray((np.log(either) + top).sum(0))


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of throwing whole tables."""
    here, by_side = _duels(sides), sides.shared_tables
    oddness = by_side.sums(np.maximum(_odd(here) - (here @ folding.ORDINARY)[:, 0], 0))
    if_none_looks_thrown = -np.log1p(by_side.sums(here.sum(1) > 0))[:, None]
    return sides.refine(if_none_looks_thrown, oddness >= priors.ONE_TABLE, _weigh)


def _weigh(side: Baseline) -> Floats:
    """Return the evidence for a player of whom some table looks thrown."""
    here = _duels(side)
    there = _counts(side.elsewhere.decisions, len(side.shared_before))
    own = _by_share(there, _AWAY) + np.log(_AWAY_PRIOR)[:, None] + folding.HONEST_PRIOR
    # People may play in another style with a friend.
    other_style = log_sum(own, 1)[:, None] + folding.HONEST_PRIOR + np.log(priors.OTHER_STYLE)
    own = np.logaddexp(own, other_style)
    # Moods last for many tables, so a long history counts as at most `MOST_DUELS` independent
    # tables.
    weight = min(priors.MOST_DUELS / here.any(1).sum(), 1)
    honest = log_sum(own + weight * _by_share(here, _AWAY))
    thrown = log_sum(log_sum(own, 0) + weight * _by_share(here, _THROWN)) - np.log(len(_THROWN))
    return np.array([thrown - honest])


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that it was a needless fold at a thrown table."""
    here, play = _duels(side), side.together
    thrown = expit(_odd(here) - (here @ folding.ORDINARY)[:, 0]) * here.any(1)
    needless = (play.decisions.choice == FOLD) * (1 - play.chances[0] / 2) * (play.usual[0] < 0)
    return np.asarray(thrown[play.decisions.table] * needless)
