"""This module describes one move in plain words: what was done, how usual it is, and its cost."""

from collections.abc import Sequence

import seotda
from fairplay.core.messages.catalog import Message, message
from fairplay.replay.readings import MoveReading

# The message key of each special, by the name that the engine gives it.
_SPECIAL_KEYS = {
    "gusa": "special.gusa",
    "meongteongguri-gusa": "special.meongteongguri_gusa",
    "ttaengjabi": "special.ttaengjabi",
    "amhaengeosa": "special.amhaengeosa",
}


def move_note(
    move: MoveReading, names: Sequence[str], partner_seat: int, usual: float | None
) -> Message:
    """Describe a move beside one other seat's cards. ``names`` are the accounts by seat.

    ``usual`` is the chance that an average player takes the same action, if that is known.
    """
    action, cards = _action(move, names), _open_cards(move, names, partner_seat)
    if decider := _special(move, names) or _best_outsider(move, names, partner_seat):
        cards = message("note.decided", cards=cards, decider=decider)
    if move.verb in ("quit", "timeout") or usual is None:
        return message("note.bare", did=action, cards=cards)
    return message("note.move", did=action, usual=how_usual(usual), cards=cards)


def shown_note(move: MoveReading, names: Sequence[str]) -> Message:
    """Describe the choice of a card to show."""
    cards = seotda.format_cards(move.cards(move.seat))
    return message("note.shown", who=names[move.seat], cards=cards, hand=_hand(move, move.seat))


def how_usual(chance: float) -> Message:
    """Word the chance of an action as the percentage that the table viewer shows for it.

    >>> how_usual(0.0052)["key"], how_usual(0.431)["values"]
    ('note.rare', {'share': 0.43})
    """
    return message("note.rare") if chance < 0.01 else message("note.share", share=round(chance, 2))


def _action(move: MoveReading, names: Sequence[str]) -> Message:
    """Say what the seat did, and with which hand."""
    if move.verb in ("raise", "quit", "timeout"):
        form = move.verb
    elif move.verb == "die":
        form = "die_to" if move.owed else "die_free"
    else:
        form = "call" if move.spent else "pass"
    bettor = names[move.bettor] if move.bettor >= 0 else None
    if bettor is None and form in ("die_to", "call"):
        form += "_opening"
    chips = {"owed": move.owed, "spent": move.spent, "pot": move.pot, "stack": move.stack}
    who, hand = names[move.seat], _hand(move, move.seat)
    return message(f"did.{form}", who=who, hand=hand, bettor=bettor, **chips)


def _open_cards(move: MoveReading, names: Sequence[str], partner_seat: int) -> Message:
    """Say what the partner held, and the mover's chance and cost with every card known."""
    who, partner = names[move.seat], names[partner_seat]
    if partner_seat not in move.live:
        return message("note.partner_out", partner=partner)
    cost, hand = round(move.cost), _hand(move, partner_seat)
    key = "note.open_cards_cost" if cost > 0 else "note.open_cards"
    return message(key, who=who, partner=partner, hand=hand, chance=move.chance.value, cost=cost)


def _special(move: MoveReading, names: Sequence[str]) -> Message | None:
    """Name the special that would decide a showdown between the hands as they stand."""
    if not (found := move.deciding_special()):
        return None
    seat, name = found
    key = "note.special_voids" if name.endswith("gusa") else "note.special_wins"
    return message(key, who=names[seat], special=message(_SPECIAL_KEYS[name]))


def _best_outsider(move: MoveReading, names: Sequence[str], partner_seat: int) -> Message | None:
    """Name the third seat whose hand is at least as good as the mover's and the partner's."""
    ranks = {seat: hand.rank for seat in move.live if (hand := move.hand(seat))}
    best = max(ranks.values(), default=None)
    for seat, rank in ranks.items():
        if rank == best and seat not in (move.seat, partner_seat):
            return message("note.outsider_holds", who=names[seat], hand=_hand(move, seat))
    return None


def _hand(move: MoveReading, seat: int) -> Message:
    if hand := move.hand(seat):
        return message("hand.name", name=hand.name, korean=hand.korean)
    return message("hand.card", card=seotda.format_cards(move.cards(seat)) or "-")
