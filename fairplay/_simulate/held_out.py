"""Tactics that no detector was designed for. Whoever works on detection should not read on.

Their families go by birds' names, so that a report of recall gives nothing away.
"""

from fairplay._simulate.plots import Turn
from fairplay._simulate.policy import SMALL, Choice
from fairplay._simulate.tactics import BETTING, DYING, PASSING, STRONG, feed, mix

_BAITING = mix({SMALL: 1})
_UNEVEN = 1.15  # One partner's chips over the other's.
_WORTH_A_SHOT = 0.2


def magpie(turn: Turn) -> Choice | None:
    """A shill: it builds the pot with small bets, while the gainer hides a strong hand."""
    if not turn.partners or not turn.outsiders:
        return None
    if turn.chance_against_outsiders(turn.gainer if turn.can_feed else turn.seat) < STRONG:
        return None
    if turn.can_feed:
        return PASSING if turn.view.owed else _BAITING
    return PASSING if turn.seat == turn.gainer and not turn.table.street else None


def heron(turn: Turn) -> Choice | None:
    """A hired hand: it attacks the gainer's closest rival, in pots that the gainer has left."""
    table = turn.table
    if turn.seat == turn.gainer:
        return None
    if turn.can_feed:
        return DYING if turn.view.owed and turn.bettor == turn.gainer else None
    others = [seat for seat in range(table.seats) if seat not in (turn.seat, turn.gainer)]
    if max(others, key=turn.holding) in turn.outsiders and turn.view.chance > _WORTH_A_SHOT:
        return BETTING if turn.view.raises < 2 else PASSING
    return None


def cuckoo(turn: Turn) -> Choice | None:
    """Insurance: the richer partner props up the poorer, so that neither finishes last."""
    for partner in turn.partners:
        if turn.holding(turn.seat) > _UNEVEN * turn.holding(partner):
            return feed(turn, partner)
    return None
