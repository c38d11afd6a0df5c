"""This module holds the fitted null model, in the form that is sent to workers."""

from dataclasses import dataclass

from fairplay.detection.null_model.network import ChoiceNetwork
from fairplay.detection.null_model.quits import QuitHazard
from fairplay.detection.null_model.store import DecisionStore, Play, unpack
from fairplay.detection.stats.arrays import Floats, Ints
from fairplay.detection.stats.logistic import Gaussian
from fairplay.detection.stats.populations import Likelihoods


@dataclass(frozen=True, slots=True)
class Styles:
    """How some players play: the likelihoods of their effects, and their raises counted by size."""

    players: list[int]  # Each is a `SiteArrays.key`.
    effects: Likelihoods
    sizes: Floats


@dataclass(frozen=True, slots=True)
class NullModel:
    """How the site's players differ from the average player that the network describes."""

    population: Gaussian  # The distribution of player effects.
    quits: QuitHazard
    sizes: Floats  # A Dirichlet distribution over a player's shares of each size of raise.
    reference: Styles  # A sample of players, to show how often strangers have similar styles.


@dataclass(frozen=True, slots=True)
class JudgedPlay:
    """A site's stored decisions, and the network that gave them their log-odds."""

    store: DecisionStore
    network: ChoiceNetwork

    def at(self, places: Ints) -> Play:
        """Return the stored decisions at these locations. Each location is one seat at one
        table."""
        return unpack(*self.store.fetch(places), self.network.knots)


@dataclass(frozen=True, slots=True)
class FittedModel:
    """The fitted null model and the stored decisions, which every statistical test of moves needs.

    ``without`` names families of schemes whose own tests are switched off. An evaluation uses it to
    measure what the general tests can find.
    """

    play: JudgedPlay
    null: NullModel
    without: frozenset[str] = frozenset()
