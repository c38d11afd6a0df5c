"""This module holds what cheats do at the table, including their signals.

Each tactic returns what its scheme calls for at one turn, or None to leave the move to honest play.
`plots` defines the terms gainer, donor and outsider.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import prod

from fairplay.simulator.people.characters import month_of, starts_well
from fairplay.simulator.play.plots import Turn
from fairplay.simulator.play.policy import (
    BIG,
    FOLD,
    FOLDING,
    PASS,
    PASSING,
    QUIT,
    QUITTING,
    SHOVE,
    SMALL,
    USUAL,
    Choice,
    honest_choice,
    mix,
)
from seotda import Card

BETTING = mix({SMALL: 0.15, USUAL: 0.6, BIG: 0.25})
_BAITING = mix({SMALL: 1})
_OVERBETTING = mix({USUAL: 0.2, BIG: 0.55, SHOVE: 0.25})

_HOPELESS = 0.2  # With a lower chance of winning, a donor can bet without fear of winning.
AHEAD = 0.5  # A hand with a higher chance of winning is ahead.
STRONG = 0.6  # A hand with a higher chance against the outsiders is worth building a pot for.
# A careful booster stops losing on purpose once the gainer has this multiple of the starting chips.
_SAFE_LEAD = 1.25
_LAST_ROUNDS = 3  # A handover takes place in this many last rounds.
_MOST_SQUEEZES = 4  # Partners stop raising each other once the round has had this many raises.
_UNEVEN = 1.15  # A partner with this multiple of the other's chips passes chips to the other.
_WORTH_A_SHOT = 0.2  # A helper attacks the gainer's rival only with a higher chance of winning.
_DUMPED_SHARE = 0.9  # The share of the shorter stack that a stack dumper bets.
_POT_BUILDING_RAISES = 2  # A pot builder stops raising once the round has had this many raises.
_CAREFUL_PEEK = 0.4  # The weight that a careful superuser gives to the true chance of winning.


def _without_raises(choice: Choice) -> Choice:
    return mix({QUIT: choice[QUIT], FOLD: choice[FOLD], PASS: sum(choice[PASS:])})


def raise_by(turn: Turn, chips: float) -> str | None:
    """Return the move that raises the bet by this many chips, or None if that is not legal."""
    table, step = turn.table, max(int(chips), 1)
    can_be_called = any(table.chips[seat] for seat in table.live if seat != turn.seat)
    can_pay = turn.view.owed + step <= turn.view.stack
    return f"raise {table.bet + step}" if can_be_called and can_pay else None


def _lose_to(turn: Turn, partner: int, bet: Choice) -> Choice:
    """Put chips in when behind the partner, and never reach a showdown when ahead."""
    chance = turn.chance_against(partner)
    if chance < AHEAD:
        # With a fair chance the last card could still win, so the donor does not bet.
        return bet if chance < _HOPELESS else PASSING
    if turn.view.owed or turn.is_last_street:
        return FOLDING
    return PASSING


def give_up(turn: Turn) -> Choice | None:
    """Throw a table the lazy way: the donor folds whatever it holds."""
    return FOLDING if turn.can_feed else None


def throw(turn: Turn) -> Choice | None:
    """Throw a table the fast way: the donor bets big with the worse hand, and the gainer calls."""
    if turn.can_feed:
        return _lose_to(turn, turn.gainer, _OVERBETTING)
    if turn.view.owed and turn.partners and turn.chance_against(turn.partners[0]) > AHEAD:
        return PASSING
    return None


def throw_carefully(turn: Turn) -> Choice | None:
    """Leak chips only until the gainer is safely ahead."""
    return None if turn.holding(turn.gainer) >= _SAFE_LEAD * turn.table.rules.chips else leak(turn)


def leak(turn: Turn) -> Choice | None:
    """Lose only in ways that a poor player might."""
    if not turn.can_feed:
        return None
    if turn.chance_against(turn.gainer) > AHEAD:
        return FOLDING if turn.view.owed else _without_raises(turn.honest)
    return PASSING if turn.view.owed else None


def forfeit(turn: Turn) -> Choice | None:
    """Play the first round honestly, and then quit the table."""
    return QUITTING if turn.can_feed and turn.table.round > 1 else None


def feed(turn: Turn, partner: int, bet: Choice = BETTING) -> Choice | None:
    """Pass chips to a partner, where the outsiders are unlikely to take them instead."""
    if not turn.outsiders:
        return _lose_to(turn, partner, bet)
    if turn.chance_against_outsiders(partner) < STRONG:
        return None
    if turn.chance_against(partner) < AHEAD:
        return PASSING if turn.view.owed else bet
    return FOLDING if turn.bettor == partner and turn.view.owed else None


def dump(turn: Turn) -> Choice | None:
    """Feed the gainer whenever both are in the pot."""
    return feed(turn, turn.gainer) if turn.can_feed else None


def hand_over(turn: Turn) -> Choice | None:
    """Play to win until the last rounds, then give the gainer what it lacks for first place."""
    table = turn.table
    if table.rules.rounds - table.round >= _LAST_ROUNDS or not turn.can_feed:
        return None
    if all(turn.holding(turn.gainer) >= turn.holding(seat) for seat in range(table.seats)):
        return None
    return feed(turn, turn.gainer, _OVERBETTING) or PASSING


def give_at_the_end(turn: Turn) -> Choice | None:
    """Play to win until the very last round, and then give the gainer all one can."""
    if turn.table.round < turn.table.rules.rounds or not turn.partners:
        return None
    if turn.can_feed:
        return feed(turn, turn.gainer, _OVERBETTING) or PASSING
    return PASSING if turn.seat == turn.gainer and turn.bettor in turn.partners else None


def fold_to_everyone(turn: Turn) -> Choice:
    """Sandbag by folding every hand."""
    return FOLDING


def misplay_on_purpose(turn: Turn) -> Choice:
    """Sandbag by paying with poor hands and folding good ones."""
    if turn.view.chance < AHEAD / turn.view.rivals:
        return PASSING if turn.view.owed else BETTING
    return FOLDING if turn.view.owed or turn.is_last_street else PASSING


def play_softly(turn: Turn) -> Choice | None:
    """Never raise while a partner is in the pot."""
    return _without_raises(turn.honest) if turn.partners else None


def check_down(turn: Turn) -> Choice | None:
    """Bet as usual against outsiders, but never raise when only partners are left."""
    return None if turn.outsiders else _without_raises(turn.honest)


def share_cards(turn: Turn) -> Choice | None:
    """Play one's own game, knowing the partners' cards."""
    if not turn.partners:
        return None
    chance = turn.chance_against_outsiders(turn.seat)
    for partner in turn.partners:
        chance *= turn.chance_against(partner)
    return honest_choice(turn.style, replace(turn.view, chance=chance))


def squeeze(turn: Turn) -> Choice | None:
    """Raise each other until the outsiders fold, and then stop betting."""
    if not turn.partners:
        return None
    if not turn.outsiders:
        return PASSING if turn.view.raises else None
    if turn.bettor in turn.partners:
        return BETTING if turn.view.raises < _MOST_SQUEEZES else PASSING
    return None


def shill(turn: Turn) -> Choice | None:
    """Build the pot with the donor's small bets, while the gainer hides a strong hand."""
    if not turn.partners or not turn.outsiders:
        return None
    if turn.chance_against_outsiders(turn.gainer if turn.can_feed else turn.seat) < STRONG:
        return None
    if turn.can_feed:
        return PASSING if turn.view.owed else _BAITING
    return PASSING if turn.seat == turn.gainer and not turn.table.street else None


def attack_rival(turn: Turn) -> Choice | None:
    """Make the donor attack the richest outsider, in pots that the gainer has left."""
    table = turn.table
    if turn.seat == turn.gainer:
        return None
    if turn.can_feed:
        return FOLDING if turn.view.owed and turn.bettor == turn.gainer else None
    others = [seat for seat in range(table.seats) if seat not in (turn.seat, turn.gainer)]
    if max(others, key=turn.holding) in turn.outsiders and turn.view.chance > _WORTH_A_SHOT:
        return BETTING if turn.view.raises < 2 else PASSING
    return None


def prop_up(turn: Turn) -> Choice | None:
    """Make the richer partner feed the poorer one, so that neither finishes last."""
    for partner in turn.partners:
        if turn.holding(turn.seat) > _UNEVEN * turn.holding(partner):
            return feed(turn, partner)
    return None


def lose_to_main(turn: Turn) -> Choice | None:
    """Fold better hands to the gainer and bet worse ones, whoever else is in the pot."""
    return _lose_to(turn, turn.gainer, BETTING) if turn.can_feed else None


def throw_by_timeout(turn: Turn) -> Choice | str | None:
    """Bet big with the worse hand, as `throw` does, but time out in place of each fold."""
    intent = throw(turn)
    return "timeout" if intent == FOLDING else intent


def dump_stack(turn: Turn) -> Choice | str | None:
    """Once the outsiders are gone, bet most of a stack, and fold after the gainer has called."""
    if turn.outsiders or not turn.partners:
        return None
    if not turn.can_feed:
        return PASSING
    if turn.is_last_street or turn.pressure[turn.seat]:
        return FOLDING
    shorter_stack = min(turn.view.stack, turn.table.chips[turn.gainer]) - turn.view.owed
    return raise_by(turn, _DUMPED_SHARE * shorter_stack)


def build_pot_and_fold(turn: Turn) -> Choice | None:
    """Build the pot on the first street with any cards, and fold to the gainer on the last."""
    if not turn.partners or turn.bettor in turn.outsiders:
        return None
    if not turn.is_last_street:
        if turn.can_feed and turn.view.raises < _POT_BUILDING_RAISES:
            return BETTING
        return PASSING if turn.view.raises else None
    if not turn.view.raises:
        return None
    if turn.can_feed:
        return FOLDING if turn.view.owed else PASSING
    return BETTING


def _see_every_card(turn: Turn, weight: float) -> Choice:
    """Play one's own style, with this weight on the chance against the rivals' actual cards."""
    true_chance = prod(turn.chance_against(rival) for rival in turn.outsiders)
    chance = weight * true_chance + (1 - weight) * turn.view.chance
    # A player who sees the cards has no need to read anything into a raise.
    pressure = (1 - weight) * turn.view.pressure
    return honest_choice(turn.style, replace(turn.view, chance=chance, pressure=pressure))


def peek_greedily(turn: Turn) -> Choice:
    """Play by the rivals' hidden cards, as a superuser who hides nothing."""
    return _see_every_card(turn, 1)


def peek_carefully(turn: Turn) -> Choice:
    """Play as a superuser who gives the rivals' hidden cards only a small weight."""
    return _see_every_card(turn, _CAREFUL_PEEK)


def play_honestly(turn: Turn) -> None:
    """Leave every move alone. The offence of a bot or a returning account is not in its moves."""


# If the partner signals a good hand, a player's own win chance is taken to this power, which lowers
# it.
_WARNED = 2.5
# If the partner signals a poor hand, a player's own win chance is taken to this power, which raises
# it.
_ENCOURAGED = 0.4
_SMALL_SIGNAL = 0.3  # The small signalling bet, as a share of the pot.
_LARGE_SIGNAL = 0.9  # The large signalling bet, as a share of the pot.
_BETWEEN_SIGNALS = 0.7  # The value of `Turn.pressure` that tells those two bets apart.
_WORST_SIGNALLED = 0.3  # A hand with a lower chance against one rival is not worth a bet.
_GOOD_HAND = 0.6  # A hand with a higher chance against one rival is signalled as good.


@dataclass(frozen=True, slots=True)
class CardCode:
    """A code by which the shown card tells a partner whether the first two cards are good.

    The partner sees one card, so the message must be in that card alone.
    """

    says_good: Callable[[Card], bool]

    def card_to_show(self, first: Card, second: Card) -> Card | None:
        """Return the card that tells the truth about the hand, or None if both cards say the
        same."""
        if self.says_good(first) == self.says_good(second):
            return None
        return first if self.says_good(first) == starts_well(first, second) else second

    def respond(self, turn: Turn) -> Choice | None:
        """Play timidly if a partner signals a good hand, and boldly if the signal is a poor
        hand."""
        cards = [card for seat in turn.partners if (card := turn.table.shown(seat)) is not None]
        if not cards:
            return None
        power = _WARNED if any(map(self.says_good, cards)) else _ENCOURAGED
        return honest_choice(turn.style, replace(turn.view, chance=turn.view.chance**power))


CARD_CODES = (
    CardCode(lambda card: month_of(card) % 2 == 1),
    CardCode(lambda card: month_of(card) > 5),
)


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
