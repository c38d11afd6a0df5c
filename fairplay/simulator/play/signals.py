"""Signalling by the shown card: partners tell each other whether their first two cards are good."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fairplay.simulator.people.showing import month_of, starts_well
from fairplay.simulator.play.plots import Turn
from fairplay.simulator.play.policy import Choice, honest_choice
from seotda import Card

# The powers to which a partner's signal raises the win chance.
_WARNED, _ENCOURAGED = 2.5, 0.4


@dataclass(frozen=True, slots=True)
class Code:
    """The partner sees one card, so the message must be in that card alone."""

    says_good: Callable[[Card], bool]

    def card_to_show(self, first: Card, second: Card) -> Card | None:
        """None where both cards say the same."""
        if self.says_good(first) == self.says_good(second):
            return None
        return first if self.says_good(first) == starts_well(first, second) else second

    def heed(self, turn: Turn) -> Choice | None:
        """Make way for a partner who signals a good hand, and play up beside one who does not."""
        cards = [card for seat in turn.partners if (card := turn.table.shown(seat)) is not None]
        if not cards:
            return None
        power = _WARNED if any(map(self.says_good, cards)) else _ENCOURAGED
        return honest_choice(turn.style, replace(turn.view, chance=turn.view.chance**power))


CODES = (Code(lambda card: month_of(card) % 2 == 1), Code(lambda card: month_of(card) > 5))
