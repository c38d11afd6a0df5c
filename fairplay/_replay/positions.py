"""A table between two moves, in the same terms under the rule book and in a log."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

import seotda
from fairplay._replay.chances import Cards

AnyTable: TypeAlias = seotda.Table | seotda.LoggedTable
Presence: TypeAlias = Literal["live", "died", "quit", "sits_out", "out_of_chips", "not_in_rematch"]


class Place(NamedTuple):
    """One seat. ``cards`` are those in front of it, with None for each that the log lacks."""

    cards: tuple[seotda.Card | None, ...]
    face_up: Cards
    picked: Cards
    presence: Presence
    chips: int
    paid: int  # Into this round's pot.

    @property
    def known(self) -> Cards:
        return tuple(card for card in self.cards if card is not None)

    def hand(self, variant: seotda.Variant) -> seotda.Hand | None:
        """What the cards that play make, if they are known and are enough."""
        playing = self.picked or self.known
        is_whole = len(self.picked) == 2 or (not self.picked and None not in self.cards)
        if variant == "other" or not is_whole or len(playing) < 2:
            return None
        return seotda.hand_of(playing, variant)


class Sight(NamedTuple):
    """The arguments of `chance_of`."""

    hand: Cards
    rivals: tuple[Cards, ...]
    dead: Cards
    variant: seotda.Variant


class Position(NamedTuple):
    """``first_deal`` has the places as they were before the round's first rematch, if it had one.

    A log has no turns, so its ``to_act`` is None, and its ``phase`` is "play" until a round ends.
    """

    variant: seotda.Variant
    places: tuple[Place, ...]
    first_deal: tuple[Place, ...]
    live: tuple[int, ...]
    pot: int
    street: int
    rematches: int
    phase: str
    to_act: int | None

    def as_seen_by(self, seat: int) -> Sight | None:
        """Its own cards and those that are face up. None where they give no chance."""
        own, variant = self.places[seat], self._odds_variant()
        # Rivals are taken to play their best two cards, and so must the seat be.
        if own.picked and own.hand(variant) != own._replace(picked=()).hand(variant):
            return None
        seen = [own.known if place is own else place.face_up for place in self.places]
        return self._sight(seat, seen, (), variant)

    def all_known(self, seat: int) -> Sight | None:
        """Every card dealt so far. None where they give no chance."""
        if any(None in place.cards for place in self.places):
            return None
        if not all(self.places[each].picked for each in self.live):
            held = [place.known for place in self.places]
            return self._sight(seat, held, (), self._odds_variant())
        playing = [place.picked or place.known for place in self.places]
        left = (c for p in self.places if p.picked for c in p.known if c not in p.picked)
        return self._sight(seat, playing, left, "two-card")

    def _odds_variant(self) -> seotda.Variant:
        """A rematch is of two cards, until a house shows otherwise."""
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
    """As a log writes them.

    >>> faces_of([0, None])
    ['1G', '?']
    """
    return ["?" if card is None else seotda.DECK[card] for card in cards]


def position_of(table: AnyTable, presence: Sequence[Presence], last: Position | None) -> Position:
    """``last`` is the position before, in the same round."""
    first_deal = (last.first_deal or last.places) if last and table.rematches else ()
    if isinstance(table, seotda.LoggedTable):
        live = tuple(seat for seat, status in enumerate(presence) if status == "live")
        picks, phase, to_act = list(map(table.picked, range(table.seats))), "play", None
    else:
        # A seat that is not in one pot's rematch may still contend for another pot.
        live, legal = table.live, table.legal_actions()
        picks, phase, to_act = [()] * table.seats, table.phase, legal.seat if legal else None
    places = tuple(
        Place(table.holding(at), table.face_up(at), picks[at], status, table.chips[at], paid)
        for at, (status, paid) in enumerate(zip(presence, table.paid, strict=True))
    )
    counts = table.pot, table.street, table.rematches
    return Position(table.variant, places, first_deal, live, *counts, phase, to_act)
