"""What is ordinary on a site, and what a worker needs in order to judge play by it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fairplay._detect.logistic import Belief
from fairplay._detect.play import Play, Shelf, unpack
from fairplay._detect.quits import Quitting
from fairplay._detect.schemes import FAMILIES, SCHEMES, LocalScheme, Playbook
from fairplay._detect.spots import Bools, Floats, Ints
from fairplay._detect.spread import Likelihoods, Mixture


@dataclass(frozen=True, slots=True)
class Styles:
    """How some players play: what is known of their habits, and their raises counted by size."""

    players: list[int]
    habits: Likelihoods
    sizes: Floats


@dataclass(frozen=True, slots=True)
class Norms:
    """What is ordinary beyond the model of an average player."""

    population: Belief  # Habits.
    types: Mixture  # The same, more finely.
    strangers: Mixture  # Changes of manner at the tables shared with someone.
    acquaintances: Mixture
    quitting: Quitting
    sizes: Floats  # A Dirichlet distribution over a player's shares of each size of raise.
    decoys: Styles  # A sample of players, to show how common a look-alike is.
    local_schemes: tuple[LocalScheme, ...] = ()

    @property
    def families(self) -> tuple[str, ...]:
        """By test."""
        return FAMILIES + tuple(local.scheme.family for local in self.local_schemes)


@dataclass(frozen=True, slots=True)
class Lab:
    """``without`` names families of tests to leave out, to measure what the rest can find."""

    shelf: Shelf
    knots: Floats
    norms: Norms
    without: frozenset[str] = frozenset()

    @property
    def enabled(self) -> Bools:
        """By test."""
        return np.array([family not in self.without for family in FAMILIES])

    @property
    def playbook(self) -> Playbook:
        """The listed schemes, and then the site's own."""
        return _playbook(self.norms.local_schemes)

    def play(self, places: Ints) -> Play:
        return unpack(*self.shelf.fetch(places), self.knots)


@lru_cache(maxsize=1)
def _playbook(local_schemes: tuple[LocalScheme, ...]) -> Playbook:
    return Playbook((*SCHEMES, *(local.scheme for local in local_schemes)))
