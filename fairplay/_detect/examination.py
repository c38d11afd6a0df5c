"""Running every test on one pair."""

from dataclasses import dataclass

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.logistic import fit
from fairplay._detect.norms import Lab
from fairplay._detect.pair_files import Excuse, PairFile
from fairplay._detect.quits import read_quits
from fairplay._detect.readings import Reading, independent_sides
from fairplay._detect.scheme_fit import promise, read_scheme
from fairplay._detect.schemes import (
    HIDDEN_CARDS,
    QUITTING,
    SCHEME_ACTS,
    SCHEMES,
    UNLISTED,
)
from fairplay._detect.situations import cells_of
from fairplay._detect.spots import QUIT, Bools, Spots
from fairplay._detect.spread import Likelihoods
from fairplay._detect.unlisted import read_hidden_cards, read_unlisted

_MOST_REFITS = 5
_WORTH_REFITTING = 2.5  # Nats promised.


@dataclass(frozen=True, slots=True)
class Examination:
    conducts: list[Conduct]  # By side.
    elsewhere: list[Spots]
    readings: dict[int, Reading]  # By test. Leaving one out can only lower the evidence.


def examine(lab: Lab, file: PairFile) -> Examination:
    manner = lab.norms.acquaintances if file.acquainted else lab.norms.strangers
    conducts, elsewhere = [], []
    for side in file.sides:
        apart, (spots, design) = lab.play(side.elsewhere), lab.play(side.together)
        judged = file.judged[spots.table]
        for excuse in side.excuses:
            judged &= ~_excused(spots, excuse)
        if not judged.all():
            spots, design = spots.take(judged), design.take(judged)
        population = lab.norms.population
        seen = Likelihoods.between([population], [fit(apart.design, population)])
        habit = lab.norms.types.given(seen)
        conducts.append(Conduct(spots, design, side.partner_seats, habit, manner))
        elsewhere.append(apart.spots)

    enabled = lab.enabled
    promised = np.where(enabled[: len(SCHEMES)], promise(conducts, SCHEME_ACTS), 0)
    readings = {
        test: read_scheme(conducts, SCHEMES[test], SCHEME_ACTS[test])
        for test in np.argsort(-promised, kind="stable")[:_MOST_REFITS].tolist()
        if promised[test] > _WORTH_REFITTING
    }
    if enabled[QUITTING] and any((conduct.spots.choice == QUIT).any() for conduct in conducts):
        sides = (
            read_quits(*both, lab.norms.quitting) for both in zip(conducts, elsewhere, strict=True)
        )
        readings[QUITTING] = independent_sides(*zip(*sides, strict=True))
    if enabled[UNLISTED] and (unlisted := read_unlisted(conducts)):
        readings[UNLISTED] = unlisted
    if enabled[HIDDEN_CARDS]:
        readings[HIDDEN_CARDS] = read_hidden_cards(conducts)
    return Examination(conducts, elsewhere, readings)


def _excused(spots: Spots, excuse: Excuse) -> Bools:
    """By situation and never by choice, so that what is left is still a fair sample."""
    excused = np.isin(spots.table, excuse.tables)
    if excuse.swaps:
        seats = excuse.partner_seats[np.searchsorted(excuse.tables, spots.table[excused])]
        cells = np.any([situation.cells() for situation, _ in excuse.swaps], axis=0)
        excused[excused] = cells[cells_of(spots.take(excused), seats)]
    return excused
