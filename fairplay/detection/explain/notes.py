"""One move, in plain words."""

from collections.abc import Sequence

import seotda
from fairplay.core.messages.catalog import Message, message
from fairplay.replay.readings import MoveReading

_RARE = 0.25


def move_note(
    move: MoveReading, names: Sequence[str], partner_seat: int, usual: float | None
) -> Message:
    """``names`` are the table's accounts, by seat."""
    who, partner = names[move.seat], names[partner_seat]
    if move.verb in ("raise", "quit", "timeout"):
        form = move.verb
    elif move.verb == "die":
        form = "die_to" if move.owed else "die_free"
    else:
        form = "call" if move.spent else "pass"
    bettor = names[move.bettor] if move.bettor >= 0 else None
    if bettor is None and form in ("die_to", "call"):
        form += "_opening"
    sums = {"owed": move.owed, "spent": move.spent, "pot": move.pot, "stack": move.stack}
    did = message(f"did.{form}", who=who, hand=_hand(move, move.seat), bettor=bettor, **sums)

    cards = message("note.partner_out", partner=partner)
    if partner_seat in move.live:
        cost, hand = round(move.cost), _hand(move, partner_seat)
        chance = move.chance.value
        key = "note.open_cards_cost" if cost > 0 else "note.open_cards"
        cards = message(key, who=who, partner=partner, hand=hand, chance=chance, cost=cost)
    if move.verb in ("quit", "timeout") or usual is None:
        return message("note.bare", did=did, cards=cards)
    return message("note.move", did=did, usual=how_usual(usual), cards=cards)


def shown_note(move: MoveReading, names: Sequence[str]) -> Message:
    cards = seotda.format_cards(move.cards(move.seat))
    return message("note.shown", who=names[move.seat], cards=cards, hand=_hand(move, move.seat))


def _hand(move: MoveReading, seat: int) -> Message:
    if hand := move.hand(seat):
        return message("hand.name", name=hand.name, korean=hand.korean)
    return message("hand.card", card=seotda.format_cards(move.cards(seat)) or "-")


def how_usual(chance: float) -> Message:
    """Rounded to what the model can vouch for.

    >>> how_usual(0.0052)["values"], how_usual(1e-6)["values"], how_usual(0.43)["values"]
    ({'players': 200}, {'players': 1000}, {'share': 0.43})
    """
    if chance > _RARE:
        return message("note.share", share=round(chance, 2))
    return message("note.one_in", players=int(float(f"{1 / max(chance, 0.001):.1g}")))
