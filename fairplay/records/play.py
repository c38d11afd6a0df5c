"""A table's moves, in either form, and what replaying them comes to."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import seotda

_MOST_NET = 10**18  # What a database's integer holds.


class ReplayResult(NamedTuple):
    """Lists are by seat. The last four are a log's: under the rule book ``net`` is None.

    ``chips`` is None for a seat that never had a stack. ``unjudged`` counts the rounds whose
    cards are not all known.
    """

    places: list[int]
    chips: Sequence[int | None]
    net: list[int] | None = None
    unpaid: int = 0
    unjudged: int = 0
    discrepancies: Sequence[seotda.Discrepancy] = ()


@dataclass(frozen=True, slots=True)
class RuledPlay:
    """Rounds under the full rule book."""

    rules: seotda.Rules
    rounds: tuple[list[str], ...]

    @property
    def events(self) -> Sequence[Sequence[str]]:
        """By round."""
        return self.rounds

    def replay(self, seats: int, trace: seotda.Trace | None = None) -> ReplayResult:
        """Raises `seotda.SeotdaError`."""
        table = seotda.replay(seats, self.rules, self.rounds, trace)
        return ReplayResult(table.places(), table.chips)


@dataclass(frozen=True, slots=True)
class LoggedPlay:
    """Rounds as a site's log has them."""

    rounds: tuple[seotda.LoggedRound, ...]

    @property
    def events(self) -> Sequence[Sequence[str]]:
        """By round."""
        return [logged.events for logged in self.rounds]

    @property
    def variants(self) -> list[str]:
        played = {logged.variant for logged in self.rounds}
        return [variant for variant in seotda.VARIANTS if variant in played]

    def replay(self, seats: int, trace: seotda.Trace | None = None) -> ReplayResult:
        """Raises `seotda.SeotdaError`."""
        table = seotda.replay_logged(seats, self.rounds, trace)
        if max(table.unpaid, *map(abs, table.net)) > _MOST_NET:
            raise seotda.SeotdaError(
                "more than 10^18 chips are won or lost at one table", code="too_large"
            )
        chips = [
            last if any(logged.stacks[seat] is not None for logged in self.rounds) else None
            for seat, last in enumerate(table.chips)
        ]
        found = table.net, table.unpaid, table.unjudged, table.discrepancies
        return ReplayResult(table.places(), chips, *found)


Play: TypeAlias = RuledPlay | LoggedPlay
