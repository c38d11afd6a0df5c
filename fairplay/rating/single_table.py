"""This module rates one table by itself, to show what its places are worth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairplay.core.settings import RatingSettings
from fairplay.rating.elo import NO_ADJUSTMENTS, Floats, rate


def changes_among_equals(places: Sequence[int], settings: RatingSettings) -> Floats:
    """Return each seat's change of rating, if all are established players with the same rating.

    >>> changes_among_equals([2, 1], RatingSettings()).tolist()
    [-10.0, 10.0]
    """
    _, established_k = settings.k[-1]
    established = settings.model_copy(update={"k": ((0, established_k),)})
    table = {"table_id": "", "game": "", "rated": True, "ended_at": np.datetime64(0, "us")}
    seats = {"table": 0, "account": list(map(str, range(len(places)))), "rank": list(places)}
    return rate(pd.DataFrame([table]), pd.DataFrame(seats), established, NO_ADJUSTMENTS).change
