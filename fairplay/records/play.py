"""This module holds a table's moves, under the rule book or as logged, and the result of replaying
them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import seotda
from seotda import compiled

_MAX_WINNINGS = 10**18  # Winnings must fit in a database's 64-bit integer.


class ReplayResult(NamedTuple):
    """The result of a replay. Each list has one item for each seat.

    ``chips`` is None for a seat that never had a stack. ``net`` is each seat's winnings, and is set
    for logged rounds and for cash tables. The last three fields apply only to logged rounds:
    ``unpaid`` is the chips left in pots, and ``unjudged`` counts the rounds whose cards are not all
    known.
    """

    places: list[int]
    chips: Sequence[int | None]
    net: list[int] | None = None
    unpaid: int = 0
    unjudged: int = 0
    discrepancies: Sequence[seotda.Discrepancy] = ()


@dataclass(frozen=True, slots=True)
class RuledPlay:
    """The rounds of a table that was played under the rule book."""

    rules: seotda.Rules
    rounds: tuple[list[str], ...]

    @property
    def events(self) -> Sequence[Sequence[str]]:
        """Return the events of each round."""
        return self.rounds

    def replay(self, seats: int, trace: seotda.Trace | None = None) -> ReplayResult:
        """Replay the rounds, or raise `seotda.SeotdaError`."""
        table = compiled.replay(seats, self.rules, self.rounds, trace)
        return ReplayResult(table.places(), table.chips)


@dataclass(frozen=True, slots=True)
class LoggedPlay:
    """The rounds of a table as the site logged them."""

    rounds: tuple[seotda.LoggedRound, ...]

    @property
    def events(self) -> Sequence[Sequence[str]]:
        """Return the events of each round."""
        return [logged.events for logged in self.rounds]

    @property
    def variants(self) -> list[str]:
        played = {logged.variant for logged in self.rounds}
        return [variant for variant in seotda.VARIANTS if variant in played]

    def replay(self, seats: int, trace: seotda.Trace | None = None) -> ReplayResult:
        """Replay the rounds, or raise `seotda.SeotdaError`."""
        table = compiled.replay_logged(seats, self.rounds, trace)
        if max(table.unpaid, *map(abs, table.net)) > _MAX_WINNINGS:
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
