"""A cheap first look at pairs of strangers, to spare nearly all of them the full tests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fairplay._detect.logistic import fit
from fairplay._detect.norms import Lab
from fairplay._detect.pair_files import PairFiles
from fairplay._detect.schemes import LISTED, SCHEMES
from fairplay._detect.site import ranges
from fairplay._detect.situations import facts_of
from fairplay._detect.spots import QUIT, Floats, Ints
from fairplay._detect.swaps import lifts

_RATES = np.array([0.3, 0.8], np.float32)
# A pair needs far more than this to be flagged, and the full tests only take nats away.
# A devoted account may be one of a ring, and then needs less.
_WORTH_A_LOOK, _DEVOTED_WORTH_A_LOOK = 8.0, 4.5
_FEW_TABLES = 6  # So few cannot show a habit and a departure from it as well.
_ROUGH_HABIT_TABLES = 40
_SITTINGS_AT_ONCE = 2000


class _Glance(NamedTuple):
    nats: float
    quits: int


class _Round(NamedTuple):
    """Some of one player's sittings, and for each the partner and a number for the pair."""

    habit: Ints
    places: Ints
    partner_seats: Ints
    pairs: Ints


def shortlist(files: PairFiles, pairs: Ints) -> Ints:
    """Those of ``pairs`` whose play some scheme fits, or who quit on each other repeatedly."""
    glances = files.bench.recall(_Glance, files.stamps(pairs), lambda new: _look(files, pairs[new]))
    nats, quits = np.array(glances).reshape(-1, 2).T
    devoted = files.meetings.devoted[pairs]
    enough = np.where(devoted, _DEVOTED_WORTH_A_LOOK, _WORTH_A_LOOK)
    return np.asarray(pairs[(nats > enough) | (quits + devoted >= 2)])


def _look(files: PairFiles, pairs: Ints) -> list[_Glance]:
    bench, meetings, site = files.bench, files.meetings, files.bench.site
    entries = ranges(meetings.starts[pairs], meetings.starts[pairs + 1])
    own = np.concatenate([meetings.row_a[entries], meetings.row_b[entries]])
    partner = np.concatenate([meetings.row_b[entries], meetings.row_a[entries]])
    position = np.tile(np.repeat(np.arange(len(pairs)), meetings.met[pairs]), 2)
    order = np.lexsort((position, site.player[own]))
    by_player = np.split(order, np.flatnonzero(np.diff(site.player[own[order]])) + 1)

    def rounds() -> Iterator[_Round]:
        for rows in by_player:
            known = bench.sittings(int(site.player[own[rows[0]]]), site.learned)
            habit = known[-_ROUGH_HABIT_TABLES:] if len(known) > _FEW_TABLES else known[:0]
            places = bench.places
            yield _Round(
                places[habit], places[own[rows]], site.seat_number(partner[rows]), position[rows]
            )

    totals = np.zeros((len(pairs), 2))
    count = len(by_player) if len(pairs) else 0
    for met, sums in bench.run(_glance, rounds(), count, "a first look at strangers"):
        totals[met] += sums
    return [_Glance(nats, int(quits)) for nats, quits in totals.tolist()]


def _glance(lab: Lab, task: _Round) -> tuple[Ints, Floats]:
    """The pairs, and this player's part of each one's nats and quits."""
    habit = fit(lab.play(task.habit).design, lab.norms.population).mean
    met, pair = np.unique(task.pairs, return_inverse=True)
    by_scheme, quits = np.zeros((len(met), len(_RATES), len(SCHEMES))), np.zeros(len(met))
    for start in range(0, len(pair), _SITTINGS_AT_ONCE):
        spots, design = lab.play(task.places[start : start + _SITTINGS_AT_ONCE])
        sitting = start + spots.table
        lift = lifts(design.answers, design.log_chances(habit))
        acts = LISTED.acts(facts_of(spots, task.partner_seats[sitting])).astype(np.intp)
        ratios = np.log(1 + _RATES[:, None, None] * (lift - 1)).reshape(len(_RATES), -1)
        ratios = ratios.take(acts * len(spots) + np.arange(len(spots)), axis=1)
        seen, firsts = np.unique(pair[sitting], return_index=True)
        by_scheme[seen] += np.moveaxis(np.add.reduceat(ratios, firsts, -1), -1, 0)
        quits += np.bincount(pair[sitting], spots.choice == QUIT, len(met))
    by_scheme *= lab.enabled[: len(SCHEMES)]
    # Rounded, so that the last bits do not depend on which other pairs were looked at.
    return met, np.stack([by_scheme.max((1, 2), initial=0).round(2), quits], axis=1)
