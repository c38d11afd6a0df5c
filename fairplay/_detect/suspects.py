"""Pairs whose play leans toward some scheme, kept small so that many can be compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.examination import examine
from fairplay._detect.norms import Lab
from fairplay._detect.pair_files import PairFile
from fairplay._detect.readings import FIRST, SIDES
from fairplay._detect.schemes import FAMILIES, SCHEMES, UNLISTED
from fairplay._detect.search import gains_of
from fairplay._detect.situations import Swap
from fairplay._detect.spots import Floats, Ints
from fairplay._detect.studies import bare_study
from fairplay._detect.swaps import PATTERN_PRIOR, RATES, by_pattern, in_use, log_ratios, log_sum

_WORTH_HEARING = -1.0  # Nats of evidence, from the pair alone.


@dataclass(frozen=True, slots=True)
class Suspect:
    """Both sides' decisions are in one row."""

    family: str
    listed: Sequence[Swap]  # The likeliest listed scheme, if any is likely.
    found: Sequence[Swap]  # What a search of the pair's own play found, if anything.
    facts: Ints
    lifts: Floats  # By act.
    sitting: Ints  # The shared table, counted on through the second side's.
    tables: int

    @classmethod
    def of(
        cls, conducts: Sequence[Conduct], family: str, listed: Sequence[Swap], found: Sequence[Swap]
    ) -> "Suspect":
        one, other = conducts
        return cls(
            *(family, listed, found),
            np.concatenate([one.facts, other.facts]),
            np.concatenate([one.fair_lifts, other.fair_lifts], axis=1),
            np.concatenate([one.table, other.table + one.shared_tables]),
            one.shared_tables,
        )


class Fit(NamedTuple):
    nats: float
    rate: float
    in_use: Callable[[], Floats]  # By sitting.


def suspect_of(lab: Lab, file: PairFile) -> Suspect | None:
    examination = examine(lab, file, most_refits=1)
    study, readings = bare_study(examination), examination.readings
    if study.evidence < _WORTH_HEARING:
        return None
    first = min(readings)  # The listed schemes are the first tests.
    listed = SCHEMES[first].swaps if first < len(SCHEMES) else ()
    found = readings[UNLISTED].departures(FIRST)[0].swaps if UNLISTED in readings else ()
    return Suspect.of(examination.conducts, study.named_by(FAMILIES), listed, found)


def fit_to(suspect: Suspect, swaps: Sequence[Swap]) -> Fit:
    """How well a scheme explains the pair, whose offsets are taken as known."""
    ratios = log_ratios(gains_of(swaps, suspect.facts, suspect.lifts))
    sums = [np.bincount(suspect.sitting, each, 2 * suspect.tables) for each in ratios]
    one, other = np.split(np.array(sums, np.float32), 2, axis=1)
    tables = np.stack([one, other, one + other])
    support = by_pattern(tables) + PATTERN_PRIOR - np.log(len(SIDES) * len(RATES))
    way, rate, pattern = map(int, np.unravel_index(support.argmax(), support.shape))

    def by_sitting() -> Floats:
        used = in_use(tables[way, rate], pattern)
        return np.concatenate([used * (side in SIDES[way]) for side in (0, 1)])

    return Fit(float(log_sum(support)), float(RATES[rate]), by_sitting)
