"""This module holds the tactics of a blind test. If you work on detection, do not read on.

The families are named after birds and trees, so that a report of recall gives nothing away.
"""

from fairplay.simulator.play.plots import Turn
from fairplay.simulator.play.policy import (
    BIG,
    FOLDING,
    PASS,
    PASSING,
    QUITTING,
    SHOVE,
    SMALL,
    USUAL,
    Choice,
    mix,
)
from fairplay.simulator.play.tactics import AHEAD, BETTING, STRONG, feed

_SMALL_BET = mix({SMALL: 1})
_MODEST_BET = mix({SMALL: 0.5, USUAL: 0.5})
_HEAVY_BET = mix({USUAL: 0.35, BIG: 0.65})
_PLUNGE = mix({BIG: 0.4, SHOVE: 0.6})
_SHORT_STACK = 0.85  # A share of the starting chips.
_NEARLY_SURE = 0.8  # A chance of winning.
_SMALL_POT = 8  # In antes.


def avocet(turn: Turn) -> Choice | None:
    """The partners answer every outsider's raise, and only the better hand pays to do so."""
    if not turn.partners or not turn.view.owed or turn.bettor not in turn.outsiders:
        return None
    if turn.chance_against(turn.partners[0]) < AHEAD:
        return FOLDING
    if turn.view.owed > turn.view.stack / 2:
        return None
    return mix({PASS: 0.6, USUAL: 0.4}) if turn.view.raises == 1 else PASSING


def dunlin(turn: Turn) -> Choice | None:
    """The helper bluffs the outsiders off a weak gainer's pot, then leaves the pot to it."""
    if not turn.partners:
        return None
    if not turn.outsiders:
        if turn.can_feed and turn.bettor == turn.seat:
            return FOLDING if turn.table.street else PASSING
        return PASSING if turn.seat == turn.gainer and turn.bettor in turn.partners else None
    if turn.bettor in turn.outsiders or turn.chance_against_outsiders(turn.gainer) >= AHEAD:
        return None
    if turn.can_feed:
        return _HEAVY_BET if turn.view.raises < 2 else None
    return PASSING


def linnet(turn: Turn) -> Choice | None:
    """One partner bets in odd rounds and the other in even ones. The other plays only a fine
    hand."""
    if not turn.partners or not turn.outsiders or turn.table.street:
        return None
    if (turn.seat < turn.partners[0]) == bool(turn.table.round % 2):
        return None if turn.view.raises else BETTING
    if turn.view.chance > STRONG:
        return None
    return FOLDING if turn.view.owed else PASSING


def pipit(turn: Turn) -> Choice | None:
    """Whatever the cards, the donor opens, the gainer raises back and the donor backs down."""
    if not turn.partners:
        return None
    if not turn.can_feed:
        return _MODEST_BET if turn.view.owed and turn.bettor in turn.partners else None
    if not turn.view.raises:
        return BETTING
    return FOLDING if turn.view.raises > 1 and turn.bettor == turn.gainer else None


def siskin(turn: Turn) -> Choice | None:
    """Gamble the two stacks into one early on, so that either partner leads the table."""
    table = turn.table
    if not turn.partners or 2 * table.round > table.rules.rounds:
        return None
    partner = turn.partners[0]
    if max(turn.holding(turn.seat), turn.holding(partner)) > 1.5 * table.rules.chips:
        return None
    if turn.outsiders and max(map(turn.chance_against_outsiders, (turn.seat, partner))) < STRONG:
        return None
    return PASSING if turn.view.owed and turn.bettor == partner else _PLUNGE


def wren(turn: Turn) -> Choice | None:
    """The helper's opening is a code: a small bet means a strong hand, and a pass means a weak
    one."""
    table = turn.table
    if not turn.partners or not turn.outsiders or table.street:
        return None
    if turn.can_feed:
        if turn.view.raises:
            return None
        return _SMALL_BET if turn.view.chance > 1 / (turn.view.rivals + 1) else PASSING
    if turn.bettor in turn.partners and turn.view.raises == 1:
        return FOLDING if turn.view.chance < STRONG else PASSING
    lead = table.lead
    has_spoken = (turn.partners[0] - lead) % table.seats < (turn.seat - lead) % table.seats
    return BETTING if has_spoken and not turn.view.raises else None


def alder(turn: Turn) -> Choice | None:
    """The gainer overbets a nearly sure winner, and the donor pays it off.

    The donor never folds a winner and never bets a loser.
    """
    if not turn.partners or turn.chance_against_outsiders(turn.gainer) < STRONG:
        return None
    chance = turn.chance_against(turn.partners[0])
    if turn.can_feed:
        return PASSING if chance < 1 - _NEARLY_SURE and turn.bettor == turn.gainer else None
    return _HEAVY_BET if chance > _NEARLY_SURE else None


def birch(turn: Turn) -> Choice | None:
    """Gang up on a short stack: the better hand bets at it, and the other stays as a backstop."""
    short = _SHORT_STACK * turn.table.rules.chips
    if not turn.partners or all(turn.holding(seat) >= short for seat in turn.outsiders):
        return None
    has_better_hand = turn.chance_against(turn.partners[0]) > AHEAD
    return _HEAVY_BET if has_better_hand and not turn.view.raises else PASSING


def elm(turn: Turn) -> Choice | None:
    """The donor plays to win, but quits in the last round if it would finish above the gainer.

    No chips pass between the two.
    """
    is_last_round = turn.table.round == turn.table.rules.rounds
    is_above = turn.holding(turn.seat) > turn.holding(turn.gainer) > 0
    return QUITTING if is_last_round and is_above else None


def hazel(turn: Turn) -> Choice | None:
    """A donor who is above the gainer sinks below it, by losing to the poorest outsider.

    No chips pass between the two.
    """
    if turn.partners or not turn.holding(turn.seat) > turn.holding(turn.gainer) > 0:
        return None
    if min(range(turn.table.seats), key=turn.holding) not in turn.outsiders:
        return None
    return FOLDING if turn.is_last_street or turn.view.raises > 1 else _MODEST_BET


def rowan(turn: Turn) -> Choice | None:
    """Stage bad luck: go all in only with a good hand that is known to be second best."""
    if not turn.partners or not turn.is_last_street:
        return None
    donor, gainer = (turn.seat, turn.gainer) if turn.can_feed else (turn.partners[0], turn.seat)
    is_beaten = (turn.chance_against(turn.partners[0]) < AHEAD) == turn.can_feed
    if not is_beaten or turn.chance_against_outsiders(gainer) < STRONG:
        return None
    if turn.chance_against_anyone(donor) < AHEAD:
        return None
    return _PLUNGE


def willow(turn: Turn) -> Choice | None:
    """Hide the direction of the chips: small pots go to the donor, and large ones to the gainer."""
    if not turn.partners or turn.outsiders:
        return None
    is_small = turn.view.pot <= _SMALL_POT * turn.table.rules.ante
    if turn.can_feed:
        return None if is_small else feed(turn, turn.gainer, _HEAVY_BET)
    if is_small:
        return FOLDING if turn.view.owed else PASSING
    return PASSING if turn.view.owed else BETTING
