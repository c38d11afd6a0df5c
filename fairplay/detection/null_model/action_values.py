"""This module predicts what each choice at a decision is worth to the actor and to one rival.

`fairplay.replay.valuation` is the one source of those values, but it takes some 30 microseconds
for a decision, and a scan needs millions. So each model values a sample of the site's decisions
in full, and fits a linear regression to the results. The regression reads only stored columns.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from fairplay.detection.data.decisions import PASS, QUIT, Decisions, has_seat
from fairplay.detection.stats.arrays import Floats, Ints
from fairplay.replay.calling import CallModel
from fairplay.replay.situations import Situations
from fairplay.replay.valuation import RAISE_SIZES, standard_payments, value_actions

CHOICES = QUIT  # The five betting choices are numbered below `QUIT`.
_RIDGE = 0.01  # The penalty only keeps the equations solvable where a site lacks some situation.
# Chips are split into this many parts, so that a quarter of a pot needs no rounding.
_PARTS_OF_A_UNIT = 20
# Each decision is valued from this many sampled deals. The regression averages away the sampling
# error.
_SCENARIOS = 16


class Gains(NamedTuple):
    """Expected chips, in pots and relative to checking or calling. The axes are (choice, row)."""

    own: Floats
    rival: Floats


@dataclass(frozen=True, slots=True)
class ValueModel:
    """Regression weights, with a row for each gain and choice and a column for each feature."""

    hidden: Floats  # For an actor who knows the rival's hidden cards.
    visible: Floats  # For an actor who sees only its own cards and those that are face up.

    def gains(self, decisions: Decisions, rival: Ints, *, knows_cards: bool) -> Gains:
        """Return the gains of each choice. They are zero where ``rival`` is out of the round."""
        weights = self.hidden if knows_cards else self.visible
        # In single precision the last bits would vary with a decision's place among the others.
        gains = (weights.astype(float) @ _features(decisions, rival, knows_cards)).astype(
            np.float32
        )
        gains *= has_seat(decisions.rivals, rival)
        return Gains(*gains.reshape(2, CHOICES, len(decisions)))


def fit_value_model(decisions: Decisions, situations: Situations, calls: CallModel) -> ValueModel:
    """Fit the regression to the full valuation of these decisions, each with one of its rivals."""
    rows, seat = np.arange(len(decisions)), situations.seat.astype(np.int64)
    turn = rows % situations.rivals.sum(1)
    rival = (situations.rivals.cumsum(1) > turn[:, None]).argmax(1)
    payments, pot = standard_payments(situations), np.maximum(situations.pot + situations.owed, 1)

    def fit(knows_cards: bool) -> Floats:
        known = 1 << seat | knows_cards << rival
        chips = value_actions(situations, payments, known, calls, _SCENARIOS).chips
        gains = (chips - chips[:, PASS, None]) / pot[:, None, None]
        targets = np.hstack([gains[rows, :, seat], gains[rows, :, rival]])
        features = _features(decisions, rival, knows_cards)
        normal = features @ features.T + _RIDGE * np.eye(len(features))
        return np.linalg.solve(normal, features @ targets).T.astype(np.float32)

    return ValueModel(hidden=fit(True), visible=fit(False))


def without_stakes(situations: Situations) -> Situations:
    """Return the situations in units of chips that do not depend on the table's stakes.

    Raises are rounded to whole chips, so the values would otherwise vary with the stakes.
    """
    names = "stacks", "sunk", "bets", "owes"
    amounts = np.column_stack([situations.pot, *(getattr(situations, name) for name in names)])
    unit = np.maximum(np.gcd.reduce(amounts, 1), 1)
    by_seat = {
        name: getattr(situations, name) // unit[:, None] * _PARTS_OF_A_UNIT for name in names
    }
    return replace(situations, pot=situations.pot // unit * _PARTS_OF_A_UNIT, **by_seat)


def _features(decisions: Decisions, rival: Ints, knows_cards: bool) -> Floats:
    """Return the product of each measure of the cards with each measure of the betting.

    A value is a sum of chances times amounts, so these products describe it well.
    """
    rows, ones = np.arange(len(decisions)), np.ones(len(decisions), np.float32)
    rivals = np.bitwise_count(decisions.rivals).astype(np.float32)
    seems = decisions.seems[rows, rival]
    beats_others = np.minimum(decisions.strength**rivals / np.maximum(seems, 0.01), 1)
    beats_rival = decisions.ahead[rows, rival] if knows_cards else seems
    own_hand = decisions.holding[rows, decisions.seat]
    rival_hand = decisions.holding[rows, rival] if knows_cards else (1 - seems + own_hand) / 2
    rival_beats_others = rival_hand ** (rivals - 1)
    wins, rival_wins = beats_rival * beats_others, (1 - beats_rival) * rival_beats_others
    cards = [ones, beats_rival, wins, rival_wins, rival_beats_others, rival_hand]
    cards += [wins * rival_hand, rival_wins * rival_hand]

    has_matched = has_seat(decisions.acted, rival) | (decisions.bettor < 0)
    raises = [np.minimum(decisions.depth, size) * decisions.can_raise for size in RAISE_SIZES]
    in_crowd = rivals > 1
    betting = [ones, decisions.price, in_crowd, decisions.price * ~has_matched, *raises]
    betting += [raises[1] * in_crowd, raises[2] * in_crowd, decisions.price * in_crowd]
    products = np.array(cards, float)[:, None] * np.array(betting, float)
    return np.asarray(products.reshape(len(cards) * len(betting), len(decisions)))
