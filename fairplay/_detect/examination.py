"""Running every test on one pair."""

from dataclasses import dataclass

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.hidden_cards import WORTH_FITTING, read_hidden_cards
from fairplay._detect.logistic import fit
from fairplay._detect.norms import Lab
from fairplay._detect.pair_files import Excuse, PairFile
from fairplay._detect.quits import read_quits
from fairplay._detect.readings import Reading, independent_sides
from fairplay._detect.scheme_fit import promise, read_local_scheme, read_scheme
from fairplay._detect.schemes import (
    FIRST_LOCAL,
    HIDDEN_CARDS,
    QUITTING,
    SCHEMES,
    UNLISTED,
)
from fairplay._detect.situations import acts_of, facts_of
from fairplay._detect.spots import QUIT, Bools, Floats, Spots
from fairplay._detect.spread import Likelihoods
from fairplay._detect.unlisted import read_unlisted

_MOST_REFITS, _MOST_LOCAL_REFITS = 5, 2
_WORTH_REFITTING = 2.5  # Nats promised.
_PLAIN = 40.0  # Nats. After that, other schemes would add nothing.


@dataclass(frozen=True, slots=True)
class Examination:
    conducts: list[Conduct]  # By side.
    elsewhere: list[Spots]
    readings: dict[int, Reading]  # By test. Leaving one out can only lower the evidence.


def examine(
    lab: Lab, file: PairFile, *, most_refits: int = _MOST_REFITS, thorough: bool = False
) -> Examination:
    """A ``thorough`` examination has a reading, however little the play shows."""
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

    enabled, local = lab.enabled, lab.norms.local_schemes
    promised = promise(conducts, lab.playbook)
    readings: dict[int, Reading] = {}
    for test in _likeliest(promised[: len(SCHEMES)] * enabled[: len(SCHEMES)], most_refits):
        if not _is_plain(readings):
            readings[test] = read_scheme(conducts, SCHEMES[test])
    for i in _likeliest(promised[len(SCHEMES) :], _MOST_LOCAL_REFITS):
        readings[FIRST_LOCAL + i] = read_local_scheme(conducts, local[i])
    if enabled[QUITTING] and any((conduct.spots.choice == QUIT).any() for conduct in conducts):
        sides = (
            read_quits(*both, lab.norms.quitting) for both in zip(conducts, elsewhere, strict=True)
        )
        readings[QUITTING] = independent_sides(*zip(*sides, strict=True))
    if enabled[UNLISTED] and not _is_plain(readings) and (unlisted := read_unlisted(conducts)):
        readings[UNLISTED] = unlisted
    if enabled[HIDDEN_CARDS]:
        hidden = read_hidden_cards(conducts, -np.inf if thorough else WORTH_FITTING)
        readings |= {test: reading for test, reading in hidden.items() if enabled[test]}
    return Examination(conducts, elsewhere, readings)


def _likeliest(promised: Floats, most: int) -> list[int]:
    order = np.argsort(-promised, kind="stable")[:most]
    return [i for i in order.tolist() if promised[i] > _WORTH_REFITTING]


def _is_plain(readings: dict[int, Reading]) -> bool:
    return any(reading.support.max() > _PLAIN for reading in readings.values())


def _excused(spots: Spots, excuse: Excuse) -> Bools:
    """By situation and never by choice, so that what is left is still a fair sample."""
    excused = np.isin(spots.table, excuse.tables)
    if excuse.swaps:
        seats = excuse.partner_seats[np.searchsorted(excuse.tables, spots.table[excused])]
        excused[excused] = acts_of(excuse.swaps, facts_of(spots.take(excused), seats))
    return excused
