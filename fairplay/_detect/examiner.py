"""Running every test on one pair."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.logistic import Belief, fit
from fairplay._detect.play import Play
from fairplay._detect.quits import Quitting, read_quits
from fairplay._detect.readings import Reading, independent_sides
from fairplay._detect.scheme_fit import promise, read_scheme
from fairplay._detect.schemes import SCHEMES
from fairplay._detect.site import Meetings, Site
from fairplay._detect.spots import QUIT, Bools, Floats, Ints, Spots
from fairplay._detect.spread import Mixture
from fairplay._detect.unlisted import read_hidden_cards, read_unlisted

# The tests, in order: each listed scheme, and then these.
QUITTING, UNLISTED, HIDDEN_CARDS = range(len(SCHEMES), len(SCHEMES) + 3)
FAMILIES = (*(scheme.family for scheme in SCHEMES), "quitting", "unlisted", "hidden_cards")
SCHEME_ACTS = np.array([scheme.acts() for scheme in SCHEMES])
NO_SUPPORT = -1e3  # For a test that was not worth running: leaving it out only lowers the evidence.

_MOST_REFITS = 5
_WORTH_REFITTING = 2.5  # Nats promised.
_SMALL_PART = 0.03  # Of a player's decisions: too few to have shaped its habits.


@dataclass(frozen=True, slots=True)
class Norms:
    """What is ordinary on this site, beyond the model of an average player."""

    population: Belief  # Habits.
    strangers: Mixture  # Changes of manner at the tables shared with someone.
    acquaintances: Mixture
    quitting: Quitting


@dataclass(frozen=True, slots=True)
class Excused:
    """Play of one player that a likelier partner already accounts for."""

    tables: Ints
    decisions: Bools  # For each of the player's decisions.


@dataclass(frozen=True, slots=True)
class Examination:
    players: tuple[int, int]
    tables: Ints
    conducts: list[Conduct]
    readings: dict[int, Reading]  # By test.

    @property
    def support(self) -> Floats:
        """Log Bayes factors by test and direction."""
        support = np.full((len(FAMILIES), 3), NO_SUPPORT)
        for test, reading in self.readings.items():
            support[test] = reading.support
        return support


class Examiner:
    """``without`` names families of tests to leave out, to measure what the rest can find."""

    def __init__(
        self,
        site: Site,
        meetings: Meetings,
        play: Play,
        norms: Norms,
        without: Collection[str] = (),
    ) -> None:
        self.site, self.meetings, self.play, self.norms = site, meetings, play, norms
        self.enabled = np.array([family not in without for family in FAMILIES])
        self._seat = site.seats["seat"].to_numpy()
        self._habits: dict[int, Belief] = {}

    def habit(self, player: int) -> Belief:
        """The player's habits, from all of its tables."""
        if player not in self._habits:
            self._habits[player] = fit(self.play.of(player)[1], self.norms.population)
        return self._habits[player]

    def examine(
        self, pair: int, skip: Ints | None = None, excused: Mapping[int, Excused] | None = None
    ) -> Examination:
        """Test a pair of `Meetings`, leaving out the tables in ``skip``."""
        meetings = self.meetings
        entries = meetings.entries(pair)
        shared = meetings.table[entries]
        kept = meetings.open[entries] & ~np.isin(shared, [] if skip is None else skip)
        manner = self.norms.acquaintances if meetings.acquainted[pair] else self.norms.strangers
        players = int(meetings.a[pair]), int(meetings.b[pair])
        conducts, elsewhere = [], []
        for player, partner_rows in zip(players, (meetings.row_b, meetings.row_a), strict=True):
            spots, design = self.play.of(player)
            judged, apart = _at(spots, shared[kept]), ~_at(spots, shared)
            if excused and player in excused:
                judged &= ~excused[player].decisions
                apart &= ~_at(spots, excused[player].tables)
            habit = self.habit(player)
            if (~apart).sum() > _SMALL_PART * len(apart):
                habit = fit(design.take(apart), self.norms.population, habit.mean)
            seats = self._seat[partner_rows[entries]]
            conducts.append(
                Conduct(spots.take(judged), design.take(judged), shared, seats, habit, manner)
            )
            elsewhere.append((spots, apart))
        return Examination(players, shared, conducts, self._read(conducts, elsewhere))

    def _read(
        self, conducts: list[Conduct], elsewhere: list[tuple[Spots, Bools]]
    ) -> dict[int, Reading]:
        promised = np.where(self.enabled[: len(SCHEMES)], promise(conducts, SCHEME_ACTS), 0)
        best = np.argsort(-promised, kind="stable")[:_MOST_REFITS].tolist()
        readings = {
            test: read_scheme(conducts, SCHEMES[test])
            for test in best
            if promised[test] > _WORTH_REFITTING
        }
        if self.enabled[QUITTING] and any((c.spots.choice == QUIT).any() for c in conducts):
            sides = (
                read_quits(conduct, spots.take(apart), self.norms.quitting)
                for conduct, (spots, apart) in zip(conducts, elsewhere, strict=True)
            )
            readings[QUITTING] = independent_sides(*zip(*sides, strict=True))
        if self.enabled[UNLISTED] and (unlisted := read_unlisted(conducts)):
            readings[UNLISTED] = unlisted
        if self.enabled[HIDDEN_CARDS]:
            readings[HIDDEN_CARDS] = read_hidden_cards(conducts)
        return readings


def _at(spots: Spots, tables: Ints) -> Bools:
    """Which of a player's decisions were made at these tables, which must be sorted."""
    return np.asarray(
        np.searchsorted(tables, spots.table, "right") > np.searchsorted(tables, spots.table)
    )
