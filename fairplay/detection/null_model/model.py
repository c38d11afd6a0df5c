"""What is ordinary on a site, and what a worker needs in order to judge play by it."""

from dataclasses import dataclass

from fairplay.detection.null_model.quits import QuitHazard
from fairplay.detection.null_model.store import DecisionStore, Play, unpack
from fairplay.detection.stats.arrays import Floats, Ints
from fairplay.detection.stats.logistic import Gaussian
from fairplay.detection.stats.populations import Likelihoods
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel


@dataclass(frozen=True, slots=True)
class Styles:
    """How some players play: what is known of their effects, and their raises counted by size."""

    players: list[int]  # By `Site.key`.
    effects: Likelihoods
    sizes: Floats


@dataclass(frozen=True, slots=True)
class NullModel:
    """How the site's players differ from its average one."""

    population: Gaussian  # Of player effects.
    quits: QuitHazard
    sizes: Floats  # A Dirichlet distribution over a player's shares of each size of raise.
    reference: Styles  # A sample of players, to show how common a look-alike is.


@dataclass(frozen=True, slots=True)
class JudgedPlay:
    """A site's decisions, each with the network's view of it."""

    store: DecisionStore
    knots: Floats
    calls: CallModel = DEFAULT_CALL_MODEL

    def at(self, places: Ints) -> Play:
        return unpack(*self.store.fetch(places), self.knots)


@dataclass(frozen=True, slots=True)
class FittedModel:
    """``without`` names families of schemes to leave out, to measure what the rest can find."""

    play: JudgedPlay
    null: NullModel
    without: frozenset[str] = frozenset()
