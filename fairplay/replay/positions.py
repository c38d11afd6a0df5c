"""This module describes the state of a table between two moves, and which seats are in the round.

The terms are the same for a rule-book table and for a logged one.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

import seotda
from fairplay.replay.chances import Cards

AnyTable: TypeAlias = seotda.Table | seotda.LoggedTable
Presence: TypeAlias = Literal["live", "died", "quit", "sits_out", "out_of_chips", "not_in_rematch"]


class SeatState(NamedTuple):
    """The state of one seat. ``cards`` has None for each card that the log lacks."""

    cards: tuple[seotda.Card | None, ...]
    face_up: Cards
    picked: Cards
    presence: Presence
    chips: int
    paid: int  # What the seat has paid into this round's pot.

    @property
    def known(self) -> Cards:
        """The seat's cards, without those that the log lacks."""
        return tuple(card for card in self.cards if card is not None)

    def hand(self, variant: seotda.Variant) -> seotda.Hand | None:
        """Return the hand that the playing cards make, or None if they are unknown or too few."""
        playing = self.picked or self.known
        is_whole = len(self.picked) == 2 or (not self.picked and None not in self.cards)
        if variant == "other" or not is_whole or len(playing) < 2:
            return None
        return seotda.hand_of(playing, variant)


class Sight(NamedTuple):
    """The cards from which a seat's chance is worked out. These are the arguments of
    `chance_of`."""

    hand: Cards
    rivals: tuple[Cards, ...]
    dead: Cards
    variant: seotda.Variant


class Position(NamedTuple):
    """The state of the table between two moves.

    ``first_deal`` has the seats as they were before the round's first rematch, if it had one. A log
    has no turns, so its ``to_act`` is None, and its ``phase`` is "play" until a round ends.
    """

    variant: seotda.Variant
    places: tuple[SeatState, ...]
    first_deal: tuple[SeatState, ...]
    live: tuple[int, ...]
    pot: int
    street: int
    rematches: int
    phase: str
    to_act: int | None

    def as_seen_by(self, seat: int) -> Sight | None:
        """Return the cards that a seat can see: its own, and those that are face up.

        Return None if no chance of winning can be worked out from them.
        """
        own, variant = self.places[seat], self._odds_variant()
        # The chance assumes that every seat plays its best two cards. If this seat picked others,
        # it would be wrong.
        if own.picked and own.hand(variant) != own._replace(picked=()).hand(variant):
            return None
        seen = [own.known if place is own else place.face_up for place in self.places]
        return self._sight(seat, seen, (), variant)

    def all_known(self, seat: int) -> Sight | None:
        """Return every card dealt so far, or None if no chance of winning can be worked out."""
        if any(None in place.cards for place in self.places):
            return None
        if not all(self.places[each].picked for each in self.live):
            held = [place.known for place in self.places]
            return self._sight(seat, held, (), self._odds_variant())
        playing = [place.picked or place.known for place in self.places]
        left = (c for p in self.places if p.picked for c in p.known if c not in p.picked)
        return self._sight(seat, playing, left, "two-card")

    def _odds_variant(self) -> seotda.Variant:
        """Return the variant whose odds hold. A rematch has two cards, until a third is dealt."""
        has_third = any(len(place.cards) > 2 for place in self.places)
        return "two-card" if self.rematches and not has_third else self.variant

    def _sight(
        self, seat: int, cards: Sequence[Cards], left: Iterable[int], variant: seotda.Variant
    ) -> Sight | None:
        rivals = tuple(cards[each] for each in self.live if each != seat)
        if self.variant == "other" or seat not in self.live or not (cards[seat] and rivals):
            return None
        dead = (card for each, own in enumerate(cards) if each not in self.live for card in own)
        return Sight(cards[seat], rivals, (*dead, *left), variant)


def faces_of(cards: Iterable[seotda.Card | None]) -> list[str]:
    """Return the cards as a log writes them.

    >>> faces_of([0, None])
    ['1G', '?']
    """
    return ["?" if card is None else seotda.DECK[card] for card in cards]


def position_of(table: AnyTable, presence: Sequence[Presence], last: Position | None) -> Position:
    """Return the table's present position. ``last`` is the previous position of the same round."""
    first_deal = (last.first_deal or last.places) if last and table.rematches else ()
    if isinstance(table, seotda.LoggedTable):
        live = tuple(seat for seat, status in enumerate(presence) if status == "live")
        picks, phase, to_act = list(map(table.picked, range(table.seats))), "play", None
    else:
        # A seat that is not in one pot's rematch may still contend for another pot.
        live, legal = table.live, table.legal_actions()
        picks, phase, to_act = [()] * table.seats, table.phase, legal.seat if legal else None
    places = tuple(
        SeatState(table.holding(at), table.face_up(at), picks[at], status, table.chips[at], paid)
        for at, (status, paid) in enumerate(zip(presence, table.paid, strict=True))
    )
    counts = table.pot, table.street, table.rematches
    return Position(table.variant, places, first_deal, live, *counts, phase, to_act)


_IN_THE_HAND = ("deal", "check", "call", "bet", "put", "raise", "die", "timeout")


def presence_under_rules(table: seotda.Table) -> list[Presence]:
    """Return whether each seat of a rule-book table is in the round, or else why it is not."""

    def is_left_out(seat: int) -> bool:
        is_in = table.holding(seat) or seat in table.waiting
        return table.rematches > 0 and seat in table.live and not is_in

    return [
        "not_in_rematch" if is_left_out(seat) else table.presence(seat)
        for seat in range(table.seats)
    ]


class LoggedPresence:
    """Tracks which seats are in a logged round.

    The engine learns who is in only as the cards are dealt. This class reads the round to its end
    first, so it can tell a seat that sits out from one whose cards are still to come.
    """

    def __init__(self, logged: seotda.LoggedRound) -> None:
        self._stacks = logged.stacks
        self._players = _players_by_deck(logged.events)

    def after(
        self, table: seotda.LoggedTable, was: Sequence[Presence], leaver: int | None = None
    ) -> list[Presence]:
        """Return each seat's presence after a move, given its presence before.

        ``leaver`` is the seat that has just folded, timed out or quit.
        """
        players = self._players[table.rematches]
        presence: list[Presence] = []
        for seat, stack in enumerate(self._stacks):
            now: Presence = table.presence(seat)
            before = was[seat] if was else now
            if now == "quit" or stack is None:
                pass
            elif players and seat not in players:
                if not table.rematches:
                    now = "sits_out" if stack else "out_of_chips"
                else:
                    now = "not_in_rematch" if before == "live" else before
            elif seat == leaver:
                now = "died" if before == "live" else before
            elif now != "live" and not table.holding(seat):
                now = before  # The seat's cards are still to come.
            presence.append(now)
        return presence


def _players_by_deck(events: Iterable[str]) -> list[set[int | None]]:
    """Return the seats that play the round's first deal, and those that play each rematch.

    The set is empty if the log has no deal for that part of the round.
    """
    decks: list[list[tuple[int | None, str]]] = [[]]
    with suppress(seotda.NotationError):  # The replay also stops at a malformed event.
        for text in events:
            seat, verb, *_ = seotda.parse_logged_event(text, any_cards=True)
            if verb == "rematch":
                decks.append([])
            elif verb in _IN_THE_HAND:
                decks[-1].append((seat, verb))
    return [
        {seat for seat, _ in deck} if any(verb == "deal" for _, verb in deck) else set()
        for deck in decks
    ]
