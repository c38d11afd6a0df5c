"""This module prepares a table at one move for the viewer, with every card or as one seat saw it.

In one seat's view, no hidden card leaves this module.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import seotda
from fairplay.core.messages.catalog import Message
from fairplay.records.play import Play, RuledPlay
from fairplay.records.record import TableRecord
from fairplay.records.summary import title_of_discrepancy
from fairplay.replay.payouts import Payout
from fairplay.replay.positions import Position, Presence, SeatState, Sight, faces_of
from fairplay.replay.steps import (
    BETTING,
    LEAVING,
    Round,
    SpecialAtWork,
    Step,
    first_moves,
    round_at,
)
from fairplay.web.console.translator import Phrase

ONLOOKER = -1  # The view of someone without a seat, who sees only the cards that are face up.


class Face(NamedTuple):
    """One card to draw. ``card`` is None if it is hidden, and "?" if the log lacks it."""

    card: str | None
    shown: bool
    discarded: bool


class Move(NamedTuple):
    """One move in words. ``did`` has the phrases that describe it, and none of them names a card.

    ``is_plain`` is true of the antes, deals and shows that open a round.
    """

    move: int
    seat: int | None
    verb: str
    did: list[Phrase]
    seconds: float | None
    is_plain: bool


class SeatView(NamedTuple):
    """One seat to draw.

    ``chips`` is None for a seat without a stack. ``presence`` is None if the seat is live, or if
    its last move already says why it is out.
    """

    faces: list[Face]
    hand: seotda.Hand | None
    first_hand: seotda.Hand | None  # The hand that the seat held before a rematch.
    chips: int | None
    paid: int
    live: bool
    presence: Presence | None
    # The seat's latest bet on these cards, or the move by which it left the round.
    last: Move | None
    payouts: list[Payout]
    direct: int  # The chips that other seats paid it directly, less what it paid them.


@dataclass(frozen=True, slots=True)
class Scene:
    """The table just after ``step``. ``steps`` has all the moves of that round.

    ``pot`` still counts what has been won or raked, but not a bet that was handed back.
    """

    step: Move
    steps: list[Move]
    round: int
    rounds: int
    previous_round: int | None  # The first move of the previous round.
    next_round: int | None
    last_move: int
    variant: seotda.Variant | None  # This is None under the rule book.
    opening_bet: int
    rematches: int
    places: list[SeatView]
    pot: int
    rake: int
    specials: list[tuple[int, SpecialAtWork]]  # Each special comes with the number of its move.
    paid_by_us: bool
    discrepancies: list[Message]
    is_bet: bool
    why_unjudged: str  # The reason to show for a bet that has no figures.
    # The cards that the betting seat could see. It is None in another seat's view.
    sight: Sight | None


def scene_at(record: TableRecord, play: Play, move: int, eye: int | None) -> Scene:
    """Return the scene after ``move``, which must be one of the table's.

    ``eye`` is the seat whose view is shown, or None to show every card.
    """
    played, firsts = round_at(play, len(record.seats), move), first_moves(play)
    first, following = firsts[played.number - 1 : played.number + 1]
    so_far = played.steps[: move - first + 1]
    step, now, logged = so_far[-1], so_far[-1].after, played.logged
    accounts = [seat.account for seat in record.seats]
    opening = len(list(takewhile(_opens_round, played.steps)))
    moves = [_move(each, accounts, at < opening) for at, each in enumerate(played.steps)]
    returned = sum(p.chips for each in so_far for p in each.payouts if p.kind == "uncalled")
    bettor = step.seat if step.verb in BETTING and eye in (None, step.seat) else None
    # How a showdown was decided would reveal the hands in it, so a seat's view leaves that out.
    specials = [(s.move, special) for s in so_far for special in s.specials if eye is None]
    found = [each for each in played.discrepancies if eye is None or each.kind != "showdown"]
    return Scene(
        step=moves[move - first],
        steps=moves,
        round=played.number,
        rounds=play.rules.rounds if isinstance(play, RuledPlay) else len(play.rounds),
        previous_round=max((each for each in firsts if each < first), default=None),
        next_round=following if following < firsts[-1] else None,
        last_move=firsts[-1] - 1,
        variant=logged.variant if logged else None,
        opening_bet=logged.opening_bet if logged else 0,
        rematches=now.rematches,
        places=[_seat(played, so_far, moves, seat, eye) for seat in range(len(accounts))],
        pot=sum(place.paid for place in now.places) - returned,
        rake=sum(each.amount for each in so_far if each.verb == "rake"),
        specials=specials,
        paid_by_us=played.paid_by_us and move + 1 == following,
        discrepancies=[title_of_discrepancy(each) for each in found],
        is_bet=step.verb in BETTING,
        why_unjudged=_why_unjudged(played, step),
        sight=None if bettor is None else step.before.as_seen_by(bettor),
    )


def _opens_round(step: Step) -> bool:
    return step.verb in ("ante", "deal", "show") and not (step.payouts or step.after.rematches)


def _move(step: Step, accounts: Sequence[str], is_plain: bool) -> Move:
    values = {"spent": step.spent, "amount": step.amount, "count": len(step.cards)}
    did = [Phrase(_phrase(step), {**values, "to": accounts[step.to or 0]})]
    if step.verb == "win" and step.payouts:
        did = [Phrase(each.kind, {"chips": each.chips}) for each in step.payouts]
    if step.word and not (step.all_in and step.word == "올인"):
        did.append(Phrase("word", {"word": step.word}))
    if step.all_in:
        did.append(Phrase("all_in", {}))
    return Move(step.move, step.seat, step.verb, did, step.seconds, is_plain)


def _phrase(step: Step) -> str:
    """Return the name of the phrase that describes the step."""
    if step.verb != "deal" or step.seat is None:
        return "pass" if step.verb == "call" and not step.spent else step.verb
    if step.after.rematches and not step.adds_cards:
        return "redeal"
    if len(step.cards) == 1:
        return "third" if len(step.after.places[step.seat].cards) == 3 else "deal_one"
    return "deal" if len(step.cards) == 2 else "deal_many"


def _seat(
    played: Round, so_far: Sequence[Step], moves: Sequence[Move], seat: int, eye: int | None
) -> SeatView:
    now, is_open = so_far[-1].after, eye in (None, seat)
    place, last = now.places[seat], _last_bet(so_far, moves, seat, now)
    first_deal = now.first_deal[seat] if now.first_deal else None
    is_told = place.presence == "live" or (last and last.verb in LEAVING)
    pays = [step for step in so_far if step.verb == "pay"]
    return SeatView(
        faces=_faces(place, is_open),
        hand=place.hand(now.variant) if is_open else None,
        first_hand=first_deal.hand(now.variant) if first_deal and is_open else None,
        chips=place.chips if played.has_stack(seat) else None,
        paid=place.paid,
        live=place.presence == "live",
        presence=None if is_told else place.presence,
        last=last,
        payouts=[payout for step in so_far for payout in step.payouts if payout.seat == seat],
        direct=sum(pay.amount * ((pay.to == seat) - (pay.seat == seat)) for pay in pays),
    )


def _last_bet(
    so_far: Sequence[Step], moves: Sequence[Move], seat: int, now: Position
) -> Move | None:
    """Return the seat's latest bet on the present cards, or the move by which it left the round."""
    for step, move in reversed(list(zip(so_far, moves, strict=False))):
        if step.seat == seat and step.verb in (*BETTING, "rejoin"):
            is_still_out = step.verb in LEAVING and now.places[seat].presence != "live"
            return move if is_still_out or step.after.rematches == now.rematches else None
    return None


def _faces(place: SeatState, is_open: bool) -> list[Face]:
    # Held cards come in the deck's order, which would hint at the hidden ones.
    cards = sorted(place.cards, key=lambda card: card not in place.face_up)
    chose = is_open and len(place.picked) == 2
    faces = []
    for card, face in zip(cards, faces_of(cards), strict=True):
        shown, discarded = card in place.face_up, chose and card not in place.picked
        faces.append(Face(face if is_open or shown else None, shown, discarded))
    return faces


def _why_unjudged(played: Round, step: Step) -> str:
    if step.after.variant == "other":
        return "other"
    if not played.known:
        return "unknown"
    if step.verb == "timeout":
        return "timeout"
    return "forced" if step.verb in ("check", "call") and not step.spent else "no_stake"
