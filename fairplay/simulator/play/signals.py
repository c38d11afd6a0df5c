"""Signalling by the shown card: partners tell each other whether their first two cards are good."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from fairplay.simulator.people.showing import month_of, starts_well
from fairplay.simulator.play.plots import Turn
from fairplay.simulator.play.policy import Choice, honest_choice
from fairplay.simulator.play.tactics import raise_by
from seotda import Card

# The powers to which a partner's signal raises the win chance.
_WARNED, _ENCOURAGED = 2.5, 0.4
_SMALL_SIGNAL = 0.3  # A signalling bet, in pots.
_LARGE_SIGNAL = 0.9  # The other signalling bet, in pots.
_BETWEEN_SIGNALS = 0.7  # The value of `Turn.pressure` that tells those two bets apart.
_WORST_SIGNALLED = 0.3  # A hand with a lower chance against one rival is not worth a bet.
_GOOD_HAND = 0.6  # A hand with a higher chance against one rival is signalled as good.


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


def _signal_by_size(turn: Turn, *, small_is_good: bool) -> Choice | str | None:
    """Open the betting with a size that tells the hand, or act on the partner's opening bet."""
    if not turn.partners or not turn.outsiders:
        return None
    if size := turn.pressure[turn.partners[0]]:
        says_good = (size < _BETWEEN_SIGNALS) == small_is_good
        power = _WARNED if says_good else _ENCOURAGED
        return honest_choice(turn.style, replace(turn.view, chance=turn.view.chance**power))
    strength = turn.view.chance ** (1 / turn.view.rivals)
    if turn.view.raises or turn.is_last_street or strength < _WORST_SIGNALLED:
        return None
    is_small = (strength > _GOOD_HAND) == small_is_good
    return raise_by(turn, round(turn.view.pot * (_SMALL_SIGNAL if is_small else _LARGE_SIGNAL)))


def bet_small_when_good(turn: Turn) -> Choice | str | None:
    return _signal_by_size(turn, small_is_good=True)


def bet_large_when_good(turn: Turn) -> Choice | str | None:
    return _signal_by_size(turn, small_is_good=False)
