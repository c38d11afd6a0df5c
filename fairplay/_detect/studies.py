"""What is kept of a pair's examination. Tables are positions among those that the pair shared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairplay._detect.comparisons import OVERVIEW, Tally, tally_play, tally_quits
from fairplay._detect.examination import Examination, examine
from fairplay._detect.gates import usual_chances
from fairplay._detect.norms import Lab
from fairplay._detect.pair_files import PairFile
from fairplay._detect.readings import BOTH, SIDES, Departure
from fairplay._detect.schemes import FAMILIES, HIDDEN_CARDS, QUITTING, TEST_PRIOR, UNLISTED
from fairplay._detect.situations import Swap
from fairplay._detect.spots import Floats
from fairplay._detect.swaps import log_sum

_NO_SUPPORT = -1e3
_WORTH_WRITING_UP = -1.5  # Nats. No prior could make a lead of less.
_WORTH_CITING = 0.1  # The chance that the move was made for the partner.
_MOST_MOVES = 25
_MUCH, _CLEAR = 0.4, 15.0  # A share; and nats, for a finding that has fewer.


@dataclass(frozen=True, slots=True)
class TellingMove:
    table: int
    move: int
    telling: float
    usual: float  # The chance that an average player of the site does the like.


@dataclass(frozen=True, slots=True)
class Part:
    """What one of the pair did, under the likeliest reading."""

    swaps: list[Swap]
    tables: list[int]  # The suspect ones.
    telling: list[float]  # For each shared table, how many of its moves were for the partner.
    moves: list[TellingMove]
    tallies: list[Tally]


@dataclass(frozen=True, slots=True)
class Study:
    supports: dict[int, list[float]]  # Log Bayes factors, by test and direction.
    family: str = FAMILIES[HIDDEN_CARDS]  # Of the likeliest reading.
    way: int = BOTH
    parts: dict[int, Part] | None = None  # By side. None where there is too little to tell of.

    @property
    def support(self) -> Floats:
        support = np.full(TEST_PRIOR.shape, _NO_SUPPORT)
        for test, by_direction in self.supports.items():
            support[test] = by_direction
        return support

    @property
    def evidence(self) -> float:
        """Under the default prior over tests."""
        return float(log_sum(self.support + np.log(TEST_PRIOR)))

    @property
    def likeliest(self) -> tuple[int, int]:
        """A test and a direction."""
        return divmod(int((self.support + np.log(TEST_PRIOR)).argmax()), len(SIDES))

    def named_by(self, families: Sequence[str]) -> str:
        """The likeliest test's family. What a search found is named for a listed scheme that
        explains much of it."""
        family, support = families[self.likeliest[0]], self.support.max(1)
        listed = int(support[:QUITTING].argmax())
        alike = support[listed] > _MUCH * max(support.max(), _CLEAR)
        return families[listed] if family == FAMILIES[UNLISTED] and alike else family


def bare_study(examination: Examination) -> Study:
    return Study({test: r.support.tolist() for test, r in examination.readings.items()})


def study(lab: Lab, file: PairFile) -> Study:
    examination = examine(lab, file)
    bare = bare_study(examination)
    return _written_up(lab, examination, bare) if bare.evidence > _WORTH_WRITING_UP else bare


def study_in_full(lab: Lab, file: PairFile) -> tuple[Study, list[list[Tally]]]:
    """A study however little it shows, and for each side an overview of its play."""
    examination = examine(lab, file, thorough=True)
    tables = np.arange(len(file.judged))
    sides = zip(examination.conducts, examination.elsewhere, strict=True)
    overview = [tally_play(conduct, apart, OVERVIEW, tables) for conduct, apart in sides]
    return _written_up(lab, examination, bare_study(examination)), overview


def _written_up(lab: Lab, examination: Examination, bare: Study) -> Study:
    test, way = bare.likeliest
    departures = examination.readings[test].departures(way)
    parts = {side: _part(examination, side, departures[side], test) for side in departures}
    return Study(bare.supports, bare.named_by(lab.norms.families), way, parts)


def _part(examination: Examination, side: int, departure: Departure, test: int) -> Part:
    conduct, apart = examination.conducts[side], examination.elsewhere[side]
    spots, used = conduct.spots, departure.in_use
    tables = np.flatnonzero((used > 0) & (used >= min(0.5, used.max())))
    usual = usual_chances(conduct.design.logits, spots)
    # Of two moves as likely made for the partner, a moderator wants the stranger one.
    telling = departure.telling * (1 - usual / 2)
    moves = [
        TellingMove(int(spots.table[i]), int(spots.move[i]), float(telling[i]), float(usual[i]))
        for i in np.argsort(-telling, kind="stable")[:_MOST_MOVES]
        if departure.telling[i] > _WORTH_CITING
    ]
    if test == QUITTING:
        tallies = [tally_quits(conduct, apart)]
    else:
        tallies = tally_play(conduct, apart, departure.swaps or OVERVIEW, tables)
    by_table = conduct.by_table(departure.telling).tolist()
    return Part(list(departure.swaps), tables.tolist(), by_table, moves, tallies)
