"""Tactics for a blind test of detection. Whoever works on detection should not read on.

Their families go by birds' names, so that a report of recall gives nothing away.
"""

from fairplay.simulator.play.plots import Turn
from fairplay.simulator.play.policy import BIG, PASS, SHOVE, SMALL, USUAL, Choice, mix
from fairplay.simulator.play.tactics import AHEAD, BETTING, DYING, PASSING, STRONG

_SMALL_BET = mix({SMALL: 1})
_MODEST_BET = mix({SMALL: 0.5, USUAL: 0.5})
_HEAVY_BET = mix({USUAL: 0.35, BIG: 0.65})
_PLUNGE = mix({BIG: 0.4, SHOVE: 0.6})


def avocet(turn: Turn) -> Choice | None:
    """No outsider's raise goes unanswered, and only the better hand pays to answer it."""
    if not turn.partners or not turn.view.owed or turn.bettor not in turn.outsiders:
        return None
    if turn.chance_against(turn.partners[0]) < AHEAD:
        return DYING
    if turn.view.owed > turn.view.stack / 2:
        return None
    return mix({PASS: 0.6, USUAL: 0.4}) if turn.view.raises == 1 else PASSING


def dunlin(turn: Turn) -> Choice | None:
    """The helper bluffs the outsiders off a weak gainer's pot, then leaves the pot to it."""
    if not turn.partners:
        return None
    if not turn.outsiders:
        if turn.can_feed and turn.bettor == turn.seat:
            return DYING if turn.table.street else PASSING
        return PASSING if turn.seat == turn.gainer and turn.bettor in turn.partners else None
    if turn.bettor in turn.outsiders or turn.chance_against_outsiders(turn.gainer) >= AHEAD:
        return None
    if turn.can_feed:
        return _HEAVY_BET if turn.view.raises < 2 else None
    return PASSING


def linnet(turn: Turn) -> Choice | None:
    """One partner works the odd rounds, the other the even. Off shift, only a fine hand plays."""
    if not turn.partners or not turn.outsiders or turn.table.street:
        return None
    if (turn.seat < turn.partners[0]) == bool(turn.table.round % 2):
        return None if turn.view.raises else BETTING
    if turn.view.chance > STRONG:
        return None
    return DYING if turn.view.owed else PASSING


def pipit(turn: Turn) -> Choice | None:
    """Whatever the cards, the donor opens, the gainer raises back and the donor backs down."""
    if not turn.partners:
        return None
    if not turn.can_feed:
        return _MODEST_BET if turn.view.owed and turn.bettor in turn.partners else None
    if not turn.view.raises:
        return BETTING
    return DYING if turn.view.raises > 1 and turn.bettor == turn.gainer else None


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
    """With no side channel, the helper's opening is a code: a small bet is strong, a pass weak."""
    table = turn.table
    if not turn.partners or not turn.outsiders or table.street:
        return None
    if turn.can_feed:
        if turn.view.raises:
            return None
        return _SMALL_BET if turn.view.chance > 1 / (turn.view.rivals + 1) else PASSING
    if turn.bettor in turn.partners and turn.view.raises == 1:
        return DYING if turn.view.chance < STRONG else PASSING
    lead = table.lead
    has_spoken = (turn.partners[0] - lead) % table.seats < (turn.seat - lead) % table.seats
    return BETTING if has_spoken and not turn.view.raises else None
