"""This module describes one move in plain words: what was done, how usual it is, and its cost."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import seotda
from fairplay.core.messages.catalog import Message, message
from fairplay.detection.data.decisions import FOLD, PASS, QUIT, Decisions
from fairplay.detection.stats.arrays import Bools, Floats
from fairplay.replay.readings import MoveReading

# The message key of each special, by the name that the engine gives it.
_SPECIAL_KEYS = {
    "gusa": "special.gusa",
    "meongteongguri-gusa": "special.meongteongguri_gusa",
    "ttaengjabi": "special.ttaengjabi",
    "amhaengeosa": "special.amhaengeosa",
}
# Hidden cards explain a move only if they change the chance against their holder by this much.
_SURPRISE = 0.25


class Sight(NamedTuple):
    """A player's chance against one rival, by the open cards and by that rival's real ones."""

    seems: float
    real: float


class Sign(NamedTuple):
    """What a signaller did, and the class of its hand. Both are the last parts of message keys."""

    act: str
    hand: str


class Replies(NamedTuple):
    """The outsiders who answered a raise by dying, and those who answered it by paying."""

    died: list[int]
    paid: list[int]


def fits_hidden_cards(decisions: Decisions, seems: Floats, real: Floats) -> Bools:
    """Return whether each decision is what someone who knew a rival's hidden cards would choose.

    It backs off from a hand that is better than it looks, or presses one that is worse.
    """
    backs_off = (decisions.choice == FOLD) | ((decisions.choice == PASS) & (decisions.price == 0))
    fits = np.where(backs_off, _is_worse(seems, real), _is_worse(1 - seems, 1 - real))
    return np.asarray(fits & (decisions.choice != QUIT))


def _is_worse(seems: Floats | float, real: Floats | float) -> Bools:
    """Return whether the hidden cards leave the player behind, and far worse off than it looks."""
    return np.logical_and(real < 0.5, seems - real >= _SURPRISE)


def move_note(
    move: MoveReading,
    names: Sequence[str],
    partner_seat: int,
    usual: float | None,
    sight: Sight | None = None,
    replies: Replies | None = None,
) -> Message:
    """Describe a move beside one other seat's cards. ``names`` are the accounts by seat.

    ``usual`` is the chance that an average player takes the same action, if that is known. With a
    ``sight``, the note says how the other seat's hidden cards explain the move, if they do.
    """
    action = _action(move, names)
    cards = sight and _hidden_cards(move, names, partner_seat, sight)
    cards = cards or _open_cards(move, names, partner_seat)
    if decider := _special(move, names) or _best_outsider(move, names, partner_seat):
        cards = message("note.decided", cards=cards, decider=decider)
    if replies and (replies.died or replies.paid):
        died, paid = ([names[seat] for seat in seats] for seats in replies)
        form = "died_and_paid" if died and paid else "died" if died else "paid"
        cards = message(f"note.then_{form}", cards=cards, died=died, paid=paid)
    if move.verb in ("quit", "timeout") or usual is None:
        return message("note.bare", did=action, cards=cards)
    return message("note.move", did=action, usual=how_usual(usual), cards=cards)


def sign_note(move: MoveReading, names: Sequence[str], sign: Sign) -> Message:
    """Describe a shown card or a raise that told the partner how good the hand was.

    A shown card has a key of its own, by which the scan moves its citation to the showing.
    """
    return message(
        "note.shown" if sign.act.endswith("show_low") else "note.sign",
        who=names[move.seat],
        cards=seotda.format_cards(move.cards(move.seat)),
        hand=_hand(move, move.seat),
        sign=message(f"sign.{sign.act}"),
        meaning=message(f"meaning.{sign.hand}"),
    )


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
    # A cost covers one round, so it would understate a quit, which gives up the whole table.
    key = "note.open_cards_cost" if cost > 0 and move.verb != "quit" else "note.open_cards"
    return message(key, who=who, partner=partner, hand=hand, chance=move.chance.value, cost=cost)


def _hidden_cards(
    move: MoveReading, names: Sequence[str], partner_seat: int, sight: Sight
) -> Message | None:
    """Say how the partner's hidden cards explain the move, or return None if they do not."""
    if partner_seat not in move.live or move.verb in ("quit", "timeout"):
        return None
    is_worse, is_better = _is_worse(*sight), _is_worse(1 - sight.seems, 1 - sight.real)
    if is_worse and not move.spent:
        form = "backed_off"
    elif is_better and move.spent:
        form = "pressed"
    elif is_worse and move.verb == "raise" and len(move.live) > 2:
        form = "built_pot"
    else:
        return None
    seems, real = (round(chance, 2) for chance in sight)
    partner, hand = names[partner_seat], _hand(move, partner_seat)
    return message(f"note.{form}", partner=partner, hand=hand, seems=seems, real=real)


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
