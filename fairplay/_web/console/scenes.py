"""A table at one move, as all or as one seat saw it. A hidden card never leaves this module."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import seotda
from fairplay._records.play import RuledPlay
from fairplay._records.record import TableRecord

Cards = tuple[seotda.Card, ...]


class Step(NamedTuple):
    """One move. ``cards`` are those dealt or shown, with None for each that is hidden."""

    move: int
    seat: int
    verb: str  # The event's, or "third" or "rematch" for those deals.
    cards: list[str | None]
    spent: int
    amount: int
    all_in: bool


class Place(NamedTuple):
    cards: list[str | None]
    shown: str | None
    hand: seotda.Hand | None
    chips: int
    paid: int
    live: bool
    last: Step | None  # Its latest bet in this round.


@dataclass(frozen=True, slots=True)
class Scene:
    """Just after ``step``. ``steps`` are all those of its round."""

    step: Step
    steps: list[Step]
    round: int
    first_moves: list[int]  # By round.
    last_move: int
    places: list[Place]
    pot: int
    awards: list[seotda.Award]
    sight: tuple[Cards, tuple[Cards, ...], Cards] | None  # For `chance_as_seen`, at a bet.


def scene_at(record: TableRecord, play: RuledPlay, move: int, eye: int | None) -> Scene:
    """``eye`` is the seat whose view it is. ``move`` must be one of the table's."""
    first_moves = [1]
    for events in play.rounds:
        first_moves.append(first_moves[-1] + len(events))
    number = sum(first <= move for first in first_moves)
    table = seotda.Table(len(record.seats), play.rules)
    for events in play.rounds[: number - 1]:
        table.start_round()
        table.play(events)
    table.start_round()
    steps: list[Step] = []
    for text in play.rounds[number - 1]:
        sight = _sight(table) if table.phase == "bet" else None
        steps.append(_take_step(table, text, eye))
        if table.move == move:
            places = [_place(table, seat, eye, steps) for seat in range(table.seats)]
            then = places, sum(table.paid), table.awards.copy(), sight
    step = steps[move - first_moves[number - 1]]
    return Scene(step, steps, number, first_moves[:-1], first_moves[-1] - 1, *then)


@lru_cache(maxsize=1024)
def chance_as_seen(own: Cards, rivals: tuple[Cards, ...], dead: Cards) -> float:
    """This takes up to a second where there are several rivals."""
    return float(seotda.win_chance(own, rivals, dead))


def _take_step(table: seotda.Table, text: str, eye: int | None) -> Step:
    event, phase = seotda.parse_event(text), table.phase
    seat, paid, chips = event.seat, table.paid[event.seat], table.chips[event.seat]
    table.apply(text)
    spent, verb = table.paid[seat] - paid, phase if phase in ("third", "rematch") else event.verb
    seen = event.cards if eye in (None, seat) or verb == "show" else ()
    cards = _faces(event.cards, seen)
    return Step(table.move, seat, verb, cards, spent, event.amount, spent == chips > 0)


def _place(table: seotda.Table, seat: int, eye: int | None, steps: list[Step]) -> Place:
    held, shown, is_open = table.cards(seat), table.shown(seat), eye in (None, seat)
    # Held cards come in the deck's order, which would hint at the hidden one.
    cards = _faces(sorted(held, key=lambda card: card != shown), held if is_open else [shown])
    bets = (s for s in reversed(steps) if s.seat == seat and not s.cards)
    return Place(
        cards,
        None if shown is None else seotda.DECK[shown],
        seotda.hand_of(held) if is_open and held else None,
        table.chips[seat],
        table.paid[seat],
        seat in table.live,
        next(bets, None),
    )


def _faces(cards: Iterable[seotda.Card], seen: Iterable[seotda.Card | None]) -> list[str | None]:
    visible = set(seen)
    return [seotda.DECK[card] if card in visible else None for card in cards]


def _sight(table: seotda.Table) -> tuple[Cards, tuple[Cards, ...], Cards]:
    """What the seat to act can see: its cards, each rival's shown one, and those of the dead."""
    (mover,) = table.waiting
    shown = {seat: table.shown(seat) for seat in range(table.seats) if seat != mover}
    known = {seat: card for seat, card in shown.items() if card is not None}
    rivals = tuple((card,) for seat, card in known.items() if seat in table.live)
    dead = tuple(card for seat, card in known.items() if seat not in table.live)
    return table.cards(mover), rivals, dead
