"""This module tests whether a player's choices follow its partner's hidden cards.

No mood can make them do so. The statistic is a generalised covariance (Shah and Peters,
2020): the residual of a choice under the null model, times the residual of the hidden cards given
the visible play. Its mean is zero if *either* model is right. Its variance is summed by round,
because one hidden hand lasts a round.
"""

import numpy as np

from fairplay.detection import priors
from fairplay.detection.collusion.schemes import Scheme
from fairplay.detection.data.decisions import Company, Condition, has_seat
from fairplay.detection.null_model.baseline import Baseline, Baselines, Expected
from fairplay.detection.null_model.logits import FOLDS, GOES_BIG, RAISES
from fairplay.detection.stats.arrays import Floats
from fairplay.detection.stats.populations import Likelihoods
from fairplay.detection.stats.segments import Segments

_LOGITS = [FOLDS, RAISES, GOES_BIG]
# A *hint* is a fact that the player should not know. There is one for each `Company`, which is how
# far the player is ahead of the partner. The last is the strength of the partner's hand when an
# outsider is in the pot too.
_HINTS = len(Company) + 1
_RIDGE = 0.05  # This penalty keeps the regression solvable on a few decisions.


def _response(ahead: tuple[float, float, float], spread: float) -> tuple[Floats, Floats]:
    """Return the mean and the precision of a prior on the log-odds for each unit of each hint.

    ``ahead`` has a number for each `Company`. It is positive where the player folds less and raises
    more with the better hand.

    Each coefficient varies independently, by ``spread`` times `priors.CARD_RESPONSE`. A shared
    factor, with variance 1/3, also scales the whole response.

    A scheme is played either at tables of two or at larger ones, and ``spread`` applies only to
    that kind of table. Otherwise the scheme would take credit for a response at the other kind.
    """
    mean = priors.CARD_RESPONSE * np.outer([-1, 1, 0], [*ahead, 0]).ravel()
    applies = np.tile(
        (np.arange(_HINTS) == Company.DUEL) == bool(ahead[Company.DUEL]), len(_LOGITS)
    )
    own = (applies * spread * priors.CARD_RESPONSE) ** 2 + priors.CARD_ALLOWANCE**2
    return mean, np.linalg.inv(np.outer(mean, mean) / 3 + np.diag(own))


_RESPONSES = {
    Scheme("hidden_cards", 0.5, Condition.AHEAD): _response((0, 0, 0), 1),
    Scheme("card_sharing", 1.5, Condition.AHEAD): _response((0, 1, 1), priors.CARD_SPREAD),
    Scheme("dumping", 2, Condition.AHEAD): _response((0, -1, -0.5), priors.CARD_SPREAD),
    Scheme("throwing", 3, Condition.AHEAD): _response((-1, 0, 0), priors.CARD_SPREAD),
}
SCHEMES = tuple(_RESPONSES)
# The last row is for honest play, in which people read some clues that the regression misses.
_MEANS, _PRECISIONS = map(np.array, zip(*_RESPONSES.values(), _response((0, 0, 0), 0), strict=True))
# The sign of each response at a table of two, for a player who plays better by the cards.
_READING_WELL = np.outer([-1, 1, 1], np.arange(_HINTS) == Company.DUEL).ravel()


def _hints(play: Expected, sides: Segments) -> Floats:
    """Return each hint's residual, after regressing it on what the player could see.

    Each side has a regression of its own. The axes are (hint, decision).
    """
    d, partner = play.decisions, play.partner
    at = np.arange(len(d)), partner
    seems, partners_bet = d.seems[at], d.bettor == partner
    acts = [
        has_seat(d.raisers, partner),
        partners_bet,
        partners_bet * d.price,
        has_seat(d.acted, partner),
    ]
    acts += [d.last_street, d.last_street & acts[0], d.last_street & acts[3], np.ones(len(d))]
    # A bet says most about who is ahead where the visible chance is near one half.
    doubt = 4 * seems * (1 - seems)
    seen = np.array([seems, d.holding[at[0], d.seat], *acts], np.float32)
    hidden = [d.ahead[at] - seems] * len(Company) + [2 * d.holding[at] - 1]
    hints = np.zeros((_HINTS, len(d)))
    for i, company in enumerate([*Company, Company.CROWD]):
        if (rows := play.situation // 2 - (play.situation == 6) == company).any():
            x = seen[:, rows] * (doubt[rows] if i < len(Company) else 1)
            y, parts = hidden[i][None, rows], sides.of_items(np.flatnonzero(rows))
            normal = parts.products(x, x) + _RIDGE * np.eye(len(x))
            fitted = np.linalg.solve(normal, parts.products(x, y))[..., 0]
            hints[i, rows] = y[0] - (fitted.T[:, parts.number] * x).sum(0)
    # The two hints in a crowd overlap. The statistic needs them to be uncorrelated.
    ahead = hints[Company.CROWD]
    overlap = sides.sums(ahead * hints[-1]) / (sides.sums(ahead * ahead) + _RIDGE)
    hints[-1] -= ahead * overlap[sides.number]
    return hints


def _statistic(sides: Baselines) -> tuple[Likelihoods, Floats]:
    """Return each side's likelihood of the responses to the hints, and each decision's term."""
    play, d = sides.together, sides.together.decisions
    hints = _hints(play, sides.here)
    terms = (play.residuals[_LOGITS, None] * hints).reshape(len(_LOGITS) * _HINTS, len(d))
    starts = np.flatnonzero(np.diff(d.table, prepend=-1) | np.diff(d.round, prepend=-1))
    by_round, rounds = np.add.reduceat(terms, starts, 1), sides.here.of_items(starts)
    variances = (play.chances * (1 - play.chances) * np.abs(play.answers))[_LOGITS]
    curvature = sides.here.products(variances, np.square(hints)).reshape(len(sides), -1) + 1e-9
    # Where the terms scatter more than the model expects, the evidence is scaled down to match.
    total, count = rounds.sums(by_round), np.maximum(rounds.lengths, 1)[:, None]
    scatter = rounds.sums(np.square(by_round)) - np.square(total) / count
    scale = curvature / np.maximum(scatter, curvature)
    return Likelihoods((curvature * scale)[..., None] * np.eye(len(terms)), total * scale), terms


def evidence(sides: Baselines) -> Floats:
    """Return each side's log Bayes factor of each of `SCHEMES`."""
    (curvature, pull), _ = _statistic(sides)
    # Someone may read a familiar rival very well, by timing or by a face across the room. At a
    # table of two that harms no outsider, so it may lower the evidence but never raise it.
    not_reading = np.where(pull * _READING_WELL > 0, 0, pull)
    both = (Likelihoods(curvature[:, None], each[:, None]) for each in (pull, not_reading))
    averages = np.array([each.log_averages(_MEANS, _PRECISIONS) for each in both])
    return np.asarray((averages[..., :-1] - averages[..., -1:]).min(0))


def collusive_chances(side: Baseline, scheme: int) -> Floats:
    """Return, for each decision, the chance that the hidden cards changed it."""
    ([curvature], [pull]), terms = _statistic(Baselines.of(side))
    precision = _PRECISIONS[scheme]
    response = np.linalg.solve(curvature + precision, pull + precision @ _MEANS[scheme])
    return np.asarray(np.maximum(-np.expm1(-response @ terms), 0))
