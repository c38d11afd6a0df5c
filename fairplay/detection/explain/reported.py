"""This module analyses a reported move: its cost, who gained from it, and how usual it is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from fairplay.core.messages.catalog import message
from fairplay.detection import priors
from fairplay.detection.data.decisions import QUIT, Decisions
from fairplay.detection.data.seotda_game import read_decisions
from fairplay.detection.explain.move_notes import move_note
from fairplay.detection.flags import MoveReport
from fairplay.detection.null_model.logits import FOLDS, RAISES, usual_chances
from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.stats.arrays import Floats
from fairplay.records.moves import Moves
from fairplay.replay.calling import DEFAULT_CALL_MODEL
from fairplay.replay.readings import MoveReading, read_move


@dataclass(frozen=True, slots=True)
class MoveStudy:
    """One decision with every card known. Chips are expected values."""

    chance: float
    cost: float
    gains: dict[int, float]  # By seat.
    # The share of players who fold, pass and raise. It is empty without a model.
    ordinary: dict[str, float]
    exact: bool  # False where the chance comes from a sample of the deals.


def read_reported(
    moves: Moves, table: pd.DataFrame, names: Sequence[str], move: int, model: ChoiceNetwork | None
) -> MoveReport | None:
    """Return the analysis of a move, or None if it is not a betting decision.

    ``moves`` and ``table`` hold one table, and ``names`` are its accounts by seat.
    """
    makers = moves.decisions["seat"][moves.decisions["move"] == move]
    if makers.empty:
        return None
    judged = _judge(moves, table, move, model)
    if judged is None:
        who = names[makers.iloc[0]]
        return MoveReport(who, 0, None, 0, None, False, message("note.not_judged", who=who))
    reading, decisions, logits = judged
    usual = None
    if logits is not None and decisions.choice[0] != QUIT:
        usual = float(usual_chances(logits.T, decisions)[0])
    shares = reading.shares()
    gainer = max(shares, key=shares.__getitem__)
    cost = max(reading.cost, 0)
    pays_one = cost > 0 and shares[gainer] >= priors.MOST_OF_IT
    seems = float(decisions.strength[0] ** np.bitwise_count(decisions.rivals[0]))
    return MoveReport(
        account=names[reading.seat],
        cost=cost,
        paid=names[gainer] if pays_one else None,
        gain=reading.gains[gainer] if pays_one else 0,
        usual=usual,
        thrown=pays_one and _is_plain(reading, seems, usual),
        note=move_note(reading, names, gainer, usual),
    )


def study_move(
    moves: Moves, table: pd.DataFrame, move: int, model: ChoiceNetwork | None
) -> MoveStudy | None:
    """Return the figures behind `read_reported`, or None if the move is not judged."""
    judged = _judge(moves, table, move, model)
    if judged is None:
        return None
    reading, decisions, logits = judged
    ordinary = {}
    if logits is not None:
        folds, raises = expit(logits[0, [FOLDS, RAISES]]).tolist()
        raises *= bool(decisions.can_raise[0])
        ordinary = {"die": folds, "pass": (1 - folds) * (1 - raises), "raise": (1 - folds) * raises}
    cost = max(reading.cost, 0)
    exact = reading.chance.exact and reading.exact
    return MoveStudy(reading.chance.value, cost, reading.gains, ordinary, exact)


def _judge(
    moves: Moves, table: pd.DataFrame, move: int, model: ChoiceNetwork | None
) -> tuple[MoveReading, Decisions, Floats | None] | None:
    """Return the move's analysis, its decision, and the network's log-odds for it.

    The log-odds are None if no network knows the table's setting. The whole result is None for a
    timeout, or for a move that cannot be valued.
    """
    reading = read_move(moves, 0, move, model.calls if model else DEFAULT_CALL_MODEL)
    if reading is None or reading.verb == "timeout":
        return None
    decisions, inputs = read_decisions(moves, table)
    rows = decisions.move == move
    known = model and inputs.setting[rows][0] in model.settings
    logits = model.logits(inputs.values[rows]) if model and known else None
    return reading, decisions.take(rows), logits


def _is_plain(move: MoveReading, seems: float, usual: float | None) -> bool:
    """Return whether the seat could see for itself that the move gave chips away."""
    if move.verb in ("die", "quit"):
        rare = usual is not None and usual < priors.RARE_MOVE
        return seems >= (priors.FAVOURITE if rare or not move.owed else priors.SURE_WINNER)
    unbet = max(move.pot - move.owed, 0)
    ruinous = 2 * move.risked >= move.stack and move.risked >= priors.RECKLESS_POTS * unbet
    return seems <= priors.HOPELESS and ruinous
