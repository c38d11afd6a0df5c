"""Building a site's arrays directly, for tests that need no database."""

import numpy as np
import pandas as pd

from fairplay.detection.data.site import NO_EXCLUSIONS, SiteArrays

START = pd.Timestamp("2026-03-01", tz="UTC")


def site_of(tables, minutes=None, exclusions=NO_EXCLUSIONS) -> SiteArrays:
    """Each table is a list of seats, the winner first. A seat is an account or a dict of columns.

    ``minutes`` gives each table's start, or None, and its end. By default they follow each other.
    """
    minutes = minutes or [(None, i) for i in range(len(tables))]
    started, ended = (
        pd.to_timedelta(np.array(x, float), "min") for x in zip(*minutes, strict=True)
    )
    listed = pd.DataFrame({"started_at": START + started, "ended_at": START + ended}).assign(
        table_id=[f"t{i}" for i in range(len(tables))],
        row=range(len(tables)),
        **{"game": "seotda", "rated": True, "cash": False, "batch": None, "variants": None},
        **{"rounds": 0, "unjudged": 0},
    )
    seats = [
        {"table": table, "rank": rank, "net": 0, "address": None, "device": None, "identity": None}
        | (seat if isinstance(seat, dict) else {"account": seat})
        for table, seated in enumerate(tables)
        for rank, seat in enumerate(seated, 1)
    ]
    return SiteArrays(listed, pd.DataFrame(seats), pd.Series(dtype=float), exclusions)
