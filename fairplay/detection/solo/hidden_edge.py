"""This module measures how far a player's choices follow the hidden cards of its rivals.

A player's *hidden edge* over a rival is its chance against that rival's real cards, less what the
visible play says of that chance. Its *boldness* is how much more it raised, and how much less it
folded, than the null model expects. The statistic is the sum of edge times boldness, which is a
generalised covariance (Shah and Peters, 2020). Neither luck nor a style of play can move its mean.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from fairplay.detection.data.decisions import Decisions, has_seat
from fairplay.detection.null_model.logits import FOLDS, RAISES
from fairplay.detection.null_model.store import Play
from fairplay.detection.stats.arrays import Bools, Floats, Ints
from fairplay.replay.deals import ArrayRows

# A rival has done nothing, raised earlier, acted on this street, done both, or made the open bet.
_RIVAL_STATES = 5
# The regression is fitted separately for each such state and each of 32 states of the round.
_CELLS = _RIVAL_STATES * 2**5
# This penalty keeps the coefficients of a rare cell near zero. It is worth a few decisions.
_RIDGE = 3.0
# No rival is taken to be surer of winning than this, so that the others' cards still count.
_LEAST_CHANCE = 0.02


class Tells(NamedTuple):
    """The site's regression that predicts a rival's hidden cards from the visible betting.

    There is a list of coefficients for each cell, which is a state of the rival and of the round.
    """

    coefficients: list[list[float]]


@dataclass(frozen=True, slots=True)
class Edges(ArrayRows):
    """The hidden edges, with a row for each decision and each rival who was still in the round."""

    decision: Ints
    rival_seat: Ints
    edge: Floats  # What this rival's hidden cards add to the player's chance of beating everyone.


class _Design(NamedTuple):
    """The rows of `Edges`, as the regression sees them."""

    decision: Ints
    rival_seat: Ints
    cell: Ints
    features: Floats  # There is a row for each feature.
    seems: Floats  # The chance against the rival, going by the cards in view.
    ahead: Floats  # The chance against the rival's real cards.


def fit_tells(decisions: Decisions) -> Tells:
    """Learn how the betting so far changes a player's chance against a rival."""
    design = _design(decisions)
    features, surprise = design.features, design.ahead - design.seems
    gram = [[np.bincount(design.cell, a * b, _CELLS) for a in features] for b in features]
    moments = [np.bincount(design.cell, a * surprise, _CELLS) for a in features]
    penalised = np.transpose(gram) + _RIDGE * np.eye(len(features))
    return Tells(np.linalg.solve(penalised, np.transpose(moments)[..., None])[..., 0].tolist())


def hidden_edges(decisions: Decisions, tells: Tells) -> Edges:
    """Return the hidden edge over each rival at each decision."""
    design = _design(decisions)
    coefficients = np.array(tells.coefficients, np.float32)[design.cell]
    expected = design.seems + np.einsum("rf,fr->r", coefficients, design.features)
    # Being ahead of one rival matters only as far as the player also beats the others.
    log_chance = np.log(expected.clip(_LEAST_CHANCE, 1))
    beats_others = np.exp(np.bincount(design.decision, log_chance)[design.decision] - log_chance)
    return Edges(design.decision, design.rival_seat, (design.ahead - expected) * beats_others)


def beyond_own_reading(play: Play, edges: Edges, is_regular: Bools) -> Floats:
    """Return the residuals of one player's edges, regressed on what that player could see.

    The site's `Tells` are wrong for a player whose rivals bet unusually. This second regression is
    fitted separately for regular rivals and strangers, and for bettors and other rivals.
    """
    decisions, at = play.decisions, edges.decision
    seems = decisions.seems[at, edges.rival_seat]
    usual_choices = expit(play.design.logits[[FOLDS, RAISES]][:, at])
    features = np.column_stack([np.ones(len(at)), seems, seems**2, *usual_choices])
    group = 2 * is_regular + (decisions.bettor[at] == edges.rival_seat)
    left = edges.edge.astype(float)
    for rows in (group == each for each in np.unique(group)):
        left[rows] -= features[rows] @ np.linalg.lstsq(features[rows], left[rows])[0]
    return left


def boldness(play: Play) -> tuple[Floats, Floats]:
    """Return each decision's boldness, and its variance under the null model.

    Boldness is the residual of raising minus the residual of folding.
    """
    answers = play.design.answers[[FOLDS, RAISES]]
    chances = expit(play.design.logits[[FOLDS, RAISES]]) * np.abs(answers)
    folded, raised = (answers > 0) - chances
    return raised - folded, np.sum(chances * (1 - chances), 0)


def first_in_round(decisions: Decisions) -> Ints:
    """Return 1 for a player's first decision in each round, and 0 for its others."""
    new_table = np.diff(decisions.table, prepend=-1) != 0
    return np.asarray(new_table | (np.diff(decisions.round, prepend=-1) != 0), np.intp)


def _design(d: Decisions) -> _Design:
    in_round = has_seat(d.rivals[:, None], np.arange(d.ahead.shape[1], dtype=np.int16))
    decision, seat = np.nonzero(in_round)
    has_raised, has_acted = (has_seat(seats[decision], seat) for seats in (d.raisers, d.acted))
    rival_state = np.where(d.bettor[decision] == seat, 4, has_raised + 2 * has_acted)
    facts = (
        d.last_street,
        d.bettor >= 0,
        has_seat(d.raisers, d.seat),
        np.bitwise_count(d.rivals) > 1,
        first_in_round(d),
    )
    round_state = np.sum([fact.astype(np.intp) << bit for bit, fact in enumerate(facts)], 0)
    cell = rival_state + _RIVAL_STATES * round_state[decision]

    seems, own_hand = d.seems[decision, seat], d.holding[np.arange(len(d)), d.seat][decision]
    # A bet moves a chance most where that chance is near one half. Each factor lies within about -1
    # to 1.
    doubt = 4 * seems * (1 - seems)
    factors = np.ones_like(seems), 2 * seems - 1, 2 * own_hand - 1, 3 * d.price[decision]
    return _Design(decision, seat, cell, doubt * np.array(factors), seems, d.ahead[decision, seat])
