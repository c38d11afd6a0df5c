"""One move that a player reported: what it cost, whom it paid, and how usual it is."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairplay._detect.flags import MoveReport
from fairplay._detect.gates import usual_chances
from fairplay._detect.model import OrdinaryPlay
from fairplay._detect.notes import move_note
from fairplay._detect.seotda_game import MoveReading, read_move, read_spots
from fairplay._detect.spots import QUIT
from fairplay._records.moves import Moves

_MOST_OF_IT = 2 / 3
# Win chances as the seat could see them. Being bluffed, or unlucky, is not throwing.
_SURE_WINNER, _FAVOURITE, _HOPELESS = 0.8, 0.6, 0.15
_RARE = 0.03
_RECKLESS_POTS = 3


def read_reported(
    moves: Moves, table: pd.DataFrame, names: Sequence[str], move: int, model: OrdinaryPlay | None
) -> MoveReport | None:
    """``moves`` and ``table`` are of one table. None if that move is no betting decision."""
    spots, inputs = read_spots(moves, table)
    rows = spots.move == move
    if not rows.any():
        return None
    spots, reading = spots.take(rows), read_move(moves, 0, move)
    usual = None
    if model and spots.choice[0] != QUIT:
        usual = float(usual_chances(model.logits(inputs[rows]).T, spots)[0])
    shares = reading.rivals_chances()
    gainer = max(shares, key=shares.__getitem__)
    cost = max(reading.cost, 0)
    pays_one = cost > 0 and shares[gainer] >= _MOST_OF_IT
    seems = float(spots.strength[0] ** np.bitwise_count(spots.rivals[0]))
    return MoveReport(
        account=names[reading.seat],
        cost=cost,
        paid=names[gainer] if pays_one else None,
        gain=cost * shares[gainer] if pays_one else 0,
        usual=usual,
        thrown=pays_one and _is_plain(reading, seems, usual is not None and usual < _RARE),
        note=move_note(reading, names, gainer, usual),
    )


def _is_plain(move: MoveReading, seems: float, rare: bool) -> bool:
    """Whether the seat could see for itself that the move gave chips away."""
    if move.verb in ("die", "quit"):
        return seems >= (_FAVOURITE if rare or not move.owed else _SURE_WINNER)
    ruinous = 2 * move.spent >= move.stack and move.spent >= _RECKLESS_POTS * (move.pot - move.owed)
    return seems <= _HOPELESS and ruinous
