"""This module chooses and groups the sittings for the tests on single accounts.

A *sitting* is one seat at one table.
"""

import numpy as np

from fairplay.detection.data.site import SiteArrays
from fairplay.detection.stats.arrays import Ints

# Results are remembered for this many stored tables together. A night changes only the last group.
_GROUP_SIZE = 500


def table_groups(site: SiteArrays, tables: Ints) -> list[Ints]:
    """Group the tables by when they were stored, keeping their order within each group."""
    group = site.tables["row"].to_numpy()[tables] // _GROUP_SIZE
    order = np.argsort(group, kind="stable")
    groups = np.split(tables[order], np.flatnonzero(np.diff(group[order])) + 1)
    return groups if len(tables) else []


def undecided(site: SiteArrays, seats: Ints) -> Ints:
    """Return those of the seats that no decision of a moderator covers."""
    return seats[~np.isin(seats, np.concatenate([seats[:0], *site.settled_seats]))]
