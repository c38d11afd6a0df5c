"""This module tracks a round's chips and cards. The two table classes add the rules for what is
allowed.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

from seotda._cards import Card, cards_in
from seotda._notation import CALL, CHECK, RAISE
from seotda._pots import Award
from seotda._rules import SEATS_IN, THREE_CARD, TWO_CARD, VARIANTS, Variant
from seotda._showdown import deciding_special
from seotda._trace import Trace

Presence: TypeAlias = Literal["live", "died", "quit", "sits_out", "out_of_chips"]


class Special(NamedTuple):
    """A special that decided a showdown, and the seat that held it."""

    seat: int
    name: str


class TableState:
    """The state that `Table` and `LoggedTable` share. Each list has one item for each seat."""

    __slots__ = (
        *("_acted", "_before", "_bettor", "_dealt", "_decks", "_face_up", "_held", "_live"),
        *("_odds_variant", "_put", "_quit", "_raisers", "_raises", "_seated", "_showdowns"),
        *("_solvent", "_sunk", "_third", "_trace", "_variant", "awards", "bet", "chips", "move"),
        *("paid", "pot", "rematches", "round", "seats", "street"),
    )

    def __init__(self, chips: list[int], trace: Trace | None) -> None:
        self.seats = len(chips)
        self.chips = chips
        self.round = 0  # The number of rounds that have started.
        self.move = 0  # The number of events that have been applied.
        self._trace = trace
        self._quit = 0  # Sets of seats and of cards are bit masks.
        self._clear_round(THREE_CARD, 0, 0)

    @property
    def variant(self) -> Variant:
        """Return the variant of the current round."""
        return VARIANTS[self._variant]

    @property
    def live(self) -> tuple[int, ...]:
        """Return the seats in this round that have not folded or quit."""
        return SEATS_IN[self._live]

    def holding(self, seat: int) -> tuple[Card | None, ...]:
        """Return the seat's cards, with the third card last. In a rematch they are the new
        cards."""
        return cards_in(self._held[seat] ^ self._third[seat]) + cards_in(self._third[seat])

    def face_up(self, seat: int) -> tuple[Card, ...]:
        """Return the cards that the seat has shown."""
        return cards_in(self._held[seat] & self._face_up)

    def presence(self, seat: int) -> Presence:
        """Return whether the seat still contends for this round's pot, or else why it does not."""
        if self._quit >> seat & 1:
            return "quit"
        if self._live >> seat & 1:
            return "live"
        return "died" if self._seated >> seat & 1 else "sits_out"

    def specials(self) -> list[Special]:
        """Return the specials that have decided a showdown since the round or the rematch began."""
        found = (
            Special(seats[special[0]], special[1])
            for seats, strengths, three_cards in self._showdowns
            if (special := deciding_special(strengths, three_cards))
        )
        return list(dict.fromkeys(found))

    def uncalled(self) -> Award | None:
        """Return the chips that a live seat has paid and nobody has matched. The seat gets them
        back without winning them.
        """
        live = self.live
        if not live:
            return None
        seat = max(live, key=self.paid.__getitem__)
        rivals = self._live ^ 1 << seat
        bets = [paid - sunk for paid, sunk in zip(self.paid, self._sunk, strict=True)]
        # Against seats that are all in without a bet, even part of an ante may go unmatched.
        at_risk = self.paid
        if not rivals or rivals & self._solvent or any(bets[each] for each in SEATS_IN[rivals]):
            at_risk, seat = bets, max(live, key=bets.__getitem__)
        excess = at_risk[seat] - max(at_risk[:seat] + at_risk[seat + 1 :])
        return Award(excess, seat) if excess > 0 else None

    def _clear_round(self, variant: int, seated: int, solvent: int) -> None:
        seats = self.seats
        self.paid = [0] * seats
        self.awards: list[Award] = []  # The pots that were won, with the main pot first.
        self.pot = self.rematches = self.bet = 0
        self._variant = self._odds_variant = variant
        self._live = self._seated = seated
        self._solvent = solvent  # These seats have chips to bet.
        self._before = self.chips.copy()
        self._sunk = [0] * seats  # These chips were paid, but not bet on these cards.
        self._decks: list[tuple[int, list[int], list[int], int, list[int]]] = []
        self._clear_cards()

    def _clear_cards(self) -> None:
        self._held = [0] * self.seats
        self._third = [0] * self.seats
        self._showdowns: list[tuple[Sequence[int], list[int], bool]] = []
        self._dealt = self._face_up = self._raisers = self.street = 0

    def _gather_cards(self, *, was_bet_on: bool) -> None:
        """Take the cards back for a rematch."""
        if was_bet_on or not self.rematches:
            self._set_deck_aside()
        self.rematches += 1
        self._clear_cards()
        self._odds_variant = TWO_CARD

    def _set_deck_aside(self) -> None:
        """Save the current cards, so that the trace can list them when the round ends."""
        self._decks.append((self.rematches, self._held, self._third, self._face_up, self._sunk))

    def _clear_street(self, bet: int) -> None:
        self._put = [0] * self.seats
        self.bet = bet
        self._acted = self._raises = 0
        self._bettor = -1

    def _pay_without_betting(self, seat: int, chips: int) -> None:
        """Move a seat's chips into the pot without counting them as a bet."""
        self.chips[seat] = left = self.chips[seat] - chips
        self.paid[seat] += chips
        self._sunk[seat] += chips
        self.pot += chips
        if not left:
            self._solvent &= ~(1 << seat)

    def _give(self, seat: int, cards: int) -> None:
        held = self._held[seat]
        self._held[seat] = held | cards
        self._dealt |= cards
        if held and held.bit_count() == 2:
            self._third[seat] = cards

    def _decide(self, seat: int, action: int, spent: int) -> None:
        """Carry out a betting decision that has already been checked, and add it to the trace."""
        stack, put, bit = self.chips[seat], self._put[seat], 1 << seat
        if self._trace is not None:
            self._trace.decisions += (
                self.move + 1, self.round - 1, self.street, seat, action, spent, self.bet - put,
                self.pot, stack, self.paid[seat], self._live, self._live & self._solvent,
                self._acted, self._raisers, self._raises, self._bettor,
                self.rematches, self._odds_variant, self._dealt, self._face_up,
            )  # fmt: skip
        self._acted |= bit
        if spent:
            self.chips[seat] = stack - spent
            self._put[seat] = put = put + spent
            self.paid[seat] += spent
            self.pot += spent
            if spent == stack:
                self._solvent &= ~bit
            if put > self.bet:
                self.bet = put
            if action == RAISE:
                self._bettor = seat
                self._raisers |= bit
                self._raises += 1
        elif action != CALL and action != CHECK:
            self._live ^= bit

    def _award(self, chips: int, winner: int) -> None:
        self.chips[winner] += chips
        self.pot -= chips
        self.awards.append(Award(chips, winner))

    def _trace_hands(self, trace: Trace, *, was_bet_on: bool, known: bool) -> None:
        """Add each seat's hands in this round to the trace."""
        if was_bet_on or not self.rematches:
            self._set_deck_aside()
        number, before, after, variant = self.round - 1, self._before, self.chips, self._variant
        is_known = int(known)
        for rematch, held, third, face_up, sunk in self._decks:
            for seat, cards in enumerate(held):
                trace.hands += (
                    number, seat, cards ^ third[seat], cards & face_up, third[seat],
                    before[seat], after[seat], rematch, variant, sunk[seat], is_known,
                )  # fmt: skip
