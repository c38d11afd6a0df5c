"""A cheap first look at pairs of strangers, to spare nearly all of them the full tests."""

import numpy as np

from fairplay._detect.examiner import SCHEME_ACTS, Examiner
from fairplay._detect.site import ranges
from fairplay._detect.situations import cells_of
from fairplay._detect.spots import QUIT, Bools, Ints
from fairplay._detect.swaps import lifts

_RATES = np.array([0.3, 0.8], np.float32)
# A pair needs far more than this to be flagged, and the full tests only take nats away.
# A devoted account may be one of a ring, and then needs less.
_WORTH_A_LOOK, _DEVOTED_WORTH_A_LOOK = 8.0, 4.5
_FEW_TABLES = 6  # So few cannot show a habit and a departure from it as well.


def shortlist(examiner: Examiner, pairs: Bools) -> Ints:
    """Those of ``pairs`` whose play some scheme fits, or who quit on each other repeatedly."""
    meetings = examiner.meetings
    entries = np.flatnonzero(pairs[meetings.pair])
    own_row = np.concatenate([meetings.row_a[entries], meetings.row_b[entries]])
    partner_row = np.concatenate([meetings.row_b[entries], meetings.row_a[entries]])
    pair, table = np.tile(meetings.pair[entries], 2), np.tile(meetings.table[entries], 2)
    partner_seat = partner_row - examiner.site.first_seat[table]
    player = examiner.site.player[own_row]
    order = np.lexsort((pair, player))
    nats, quits = np.zeros(len(pairs)), np.zeros(len(pairs))

    for own in np.split(order, np.flatnonzero(np.diff(player[order])) + 1) if len(order) else []:
        who = int(player[own[0]])
        spots, design = examiner.play.of(who)
        first = np.searchsorted(spots.table, table[own])
        counts = np.searchsorted(spots.table, table[own], "right") - first
        rows = ranges(first, first + counts)
        if not len(rows):
            continue
        spots, design = spots.take(rows), design.take(rows)
        known = meetings.played[who] > _FEW_TABLES
        habit = examiner.habit(who) if known else examiner.norms.population
        lift = lifts(design.answers, design.log_chances(habit.mean))
        acts = SCHEME_ACTS[:, cells_of(spots, np.repeat(partner_seat[own], counts))]
        ratios = np.log1p(_RATES[:, None, None] * (lift - 1))[:, acts, np.arange(len(rows))]
        met, starts = np.unique(np.repeat(pair[own], counts), return_index=True)
        nats[met] += np.maximum(np.add.reduceat(ratios, starts, -1).max((0, 1)), 0)
        quits[met] += np.add.reduceat(spots.choice == QUIT, starts, dtype=np.int64)
    enough = np.where(meetings.devoted, _DEVOTED_WORTH_A_LOOK, _WORTH_A_LOOK)
    return np.flatnonzero((nats > enough) | (quits + meetings.devoted >= 2))
