"""One move, in plain words."""

from collections.abc import Sequence

from fairplay._detect.seotda_game import MoveReading
from fairplay._messages.catalog import Message, message

_RARE = 0.25


def move_note(
    move: MoveReading, names: Sequence[str], partner_seat: int, usual: float | None
) -> Message:
    """``names`` are the table's accounts, by seat."""
    who, partner = names[move.seat], names[partner_seat]
    if move.verb in ("raise", "quit"):
        form = move.verb
    elif move.verb == "die":
        form = "die_to" if move.owed else "die_free"
    else:
        form = "call" if move.owed else "pass"
    bettor = names[move.bettor] if move.owed else None
    sums = {"owed": move.owed, "spent": move.spent, "pot": move.pot, "stack": move.stack}
    did = message(f"did.{form}", who=who, hand=move.hands[move.seat], bettor=bettor, **sums)

    cards = message("note.partner_out", partner=partner)
    if partner_seat in move.hands:
        cost, hand = round(move.cost), move.hands[partner_seat]
        key = "note.open_cards_cost" if cost > 0 else "note.open_cards"
        cards = message(key, who=who, partner=partner, hand=hand, chance=move.chance, cost=cost)
    if move.verb == "quit" or usual is None:
        return message("note.bare", did=did, cards=cards)
    return message("note.move", did=did, usual=how_usual(usual), cards=cards)


def how_usual(chance: float) -> Message:
    """Rounded to what the model can vouch for.

    >>> how_usual(0.0052)["values"], how_usual(1e-6)["values"], how_usual(0.43)["values"]
    ({'players': 200}, {'players': 1000}, {'share': 0.43})
    """
    if chance > _RARE:
        return message("note.share", share=round(chance, 2))
    return message("note.one_in", players=int(float(f"{1 / max(chance, 0.001):.1g}")))
