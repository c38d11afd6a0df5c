"""This module replays a table from a log that says who acted and who was paid.

It refuses only the events that no house's rules could allow.
"""

from collections.abc import Iterable, Sequence
from typing import NoReturn

from seotda._cards import Card, cards_in, format_cards
from seotda._discrepancies import Discrepancy, Kind, disputed_hands
from seotda._errors import ErrorCode, IllegalMoveError, NotationError, SeotdaError
from seotda._hands import STRENGTHS
from seotda._logged_notation import (
    ANTE,
    BET,
    LOGGED_CODES,
    PAY,
    PICK,
    PUT,
    RAKE,
    REJOIN,
    UNCHECKED_CODES,
    WHAT_IS_OWED,
    WIN,
)
from seotda._logged_round import LoggedRound
from seotda._notation import CALL, CHECK, DEAL, QUIT, RAISE, SHOW, TIMEOUT
from seotda._pots import cut_pots
from seotda._rules import (
    HAND_SIZE,
    MAX_LOGGED_SEATS,
    MIN_SEATS,
    OTHER,
    SEATS_IN,
    THREE_CARD,
    TWO_CARD,
    VARIANTS,
)
from seotda._showdown import survivors
from seotda._state import Presence, TableState
from seotda._trace import Trace

_ANY_SIZE = 1 << 30  # The variant "other" has no limit on the cards in a hand.
_BETS = frozenset((CHECK, CALL, BET, RAISE, PUT))
# This gives each variant's number, its event parser, and the most cards that a hand may have.
_VARIANT_TERMS = {
    name: (
        number,
        UNCHECKED_CODES if number == OTHER else LOGGED_CODES,
        HAND_SIZE.get(name, _ANY_SIZE),
    )
    for number, name in enumerate(VARIANTS)
}


class LoggedTable(TableState):
    """One table of any house's Seotda. A refused event does not change the table.

    ``net`` is each seat's winnings over the rounds that have ended. ``chips`` is its stack, or its
    last stack if it has left. ``unjudged`` counts the rounds whose cards are not all known.

    >>> table = LoggedTable(3)
    >>> table.start_round(LoggedRound("two-card", [3000, 2000, None], []))
    >>> table.play(["0 ante 50", "1 ante 50", "0 deal 9T 9Y", "1 deal 5Y 7T", "0 하프 50", "1 콜"])
    >>> table.end_round()
    >>> table.net, table.places()
    ([100, -100, 0], [1, 3, 2])
    """

    __slots__ = (
        *(
            "_betting",
            "_codes",
            "_dealt_seats",
            "_in_round",
            "_is_known",
            "_most_cards",
            "_opening_bet",
        ),
        *("_paid_out", "_picked", "_pickers", "_unknown", "_was_bet_on", "_winners"),
        *("discrepancies", "net", "unjudged", "unpaid"),
    )

    def __init__(self, seats: int, trace: Trace | None = None) -> None:
        if not MIN_SEATS <= seats <= MAX_LOGGED_SEATS:
            raise SeotdaError(
                f"logged rounds have {MIN_SEATS} to {MAX_LOGGED_SEATS} seats, not {seats}",
                code="too_large",
            )
        super().__init__([0] * seats, trace)
        self.net = [0] * seats
        self.unpaid = self.unjudged = self._opening_bet = 0
        self.discrepancies: list[Discrepancy] = []
        self._in_round = False
        self._start_deck()

    def holding(self, seat: int) -> tuple[Card | None, ...]:
        """Return the seat's cards, with None for each card that the log does not give."""
        return super().holding(seat) + (None,) * self._unknown.get(seat, 0)

    def picked(self, seat: int) -> tuple[Card, ...]:
        """Return the two cards that the seat has chosen to play, if it has chosen."""
        return cards_in(self._held[seat] & self._picked)

    def presence(self, seat: int) -> Presence:
        presence = super().presence(seat)
        never_in = presence == "died" and not self.paid[seat] and not self.rematches
        return (
            "sits_out"
            if never_in and self._dealt_seats and not self._dealt_seats >> seat & 1
            else presence
        )

    def places(self) -> list[int]:
        """Return each seat's place by net chips. Equal seats share a place, as in 1, 1, 3."""
        best_first = sorted(self.net, reverse=True)
        return [best_first.index(own) + 1 for own in self.net]

    def start_round(self, logged: LoggedRound) -> None:
        """Start a round with the given stacks. Pass its events to `play` or `apply` afterwards."""
        if self._in_round:
            self._refuse("round_count", f"round {self.round} has not ended")
        if len(logged.stacks) != self.seats:
            counts = f"{len(logged.stacks)} stacks for {self.seats} seats"
            raise SeotdaError(f"round {self.round + 1} has {counts}", code="stacks")
        chips, seated, solvent = self.chips, 0, 0
        for seat, stack in enumerate(logged.stacks):
            if stack is not None:
                chips[seat] = stack
                seated |= 1 << seat
                if stack:
                    solvent |= 1 << seat
        variant, self._codes, self._most_cards = _VARIANT_TERMS[logged.variant]
        self._clear_round(variant, seated, solvent)
        self._quit &= ~seated
        self._opening_bet = logged.opening_bet
        self._is_known = variant != OTHER
        self._start_deck()
        self._in_round = True
        self.round += 1

    def apply(self, event: str) -> None:
        """Apply one event, or raise `NotationError` or `IllegalMoveError` with its move number."""
        self.play((event,))

    def play(self, events: Iterable[str]) -> None:
        """Apply events in order. The events before a refused one stay applied."""
        if not self._in_round:
            self._refuse("round_count", "no round has started")
        codes, seated, chips = self._codes, self._seated, self.chips
        for text in events:
            try:
                seat, verb, first, second = codes[text]
            except NotationError as error:
                raise NotationError(error.reason, self.move + 1, error.code) from None
            except TypeError:
                raise NotationError(
                    f"{text!r:.60} is not text", self.move + 1, "logged_event"
                ) from None
            if not seated >> seat & 1 and verb < RAKE:
                self._refuse("no_stack", f"seat {seat} has no stack in round {self.round}")
            if verb == DEAL:
                self._deal(seat, first, second)
            elif verb == ANTE:
                if first > chips[seat]:
                    self._refuse_payment(seat, first)
                self._pay_without_betting(seat, first)
            elif verb in _BETS:
                if not self._live >> seat & 1:
                    self._refuse("not_in_round", f"seat {seat} bets, but is not in the round")
                if first or verb != CALL:
                    verb, first = self._read_bet(seat, verb, first)
                self._betting = self._was_bet_on = True
                self._decide(seat, verb, first)
            elif verb == SHOW:
                if first & ~self._held[seat] or second:
                    self._identify(seat, "shows", first, second)
                self._face_up |= first
            elif verb <= TIMEOUT:
                self._leave(seat, verb)
            elif verb == WIN:
                self._win(seat, first)
            elif verb == PICK:
                self._pick(seat, first, second)
            elif verb == PAY:
                self._pay(seat, second, first)
            elif verb == RAKE:
                self._check_taking("the rake", first)
                self.pot -= first
            elif verb == REJOIN:
                self._rejoin(seat, first)
            else:
                self._rematch()
            self.move += 1

    def end_round(self) -> None:
        """End the round and record its discrepancies. If the log named no winner, pay the pot by
        our own showdown.
        """
        if not self._in_round:
            self._refuse("round_count", "no round has started")
        self._in_round = False
        if not self.awards:
            self._pay_by_showdown()
        elif self._winners:
            self._check_showdown()
        if self.pot:
            self.unpaid += self.pot
            self._note("undecided" if self._live and not self.awards else "unpaid", self.pot)
        net, before = self.net, self._before
        for seat, chips in enumerate(self.chips):
            net[seat] += chips - before[seat]
        known = self._is_known and bool(self._dealt_seats or self.rematches)
        self.unjudged += not known
        if self._trace is not None:
            self._trace_hands(self._trace, was_bet_on=self._was_bet_on, known=known)

    def _refuse(self, code: ErrorCode, reason: str) -> NoReturn:
        raise IllegalMoveError(reason, self.move + 1, code)

    def _refuse_payment(self, seat: int, chips: int) -> NoReturn:
        self._refuse("overspent", f"seat {seat} pays {chips}, but has only {self.chips[seat]}")

    def _start_deck(self) -> None:
        """Reset the state that belongs to one deck, at the start of a round or a rematch."""
        self._dealt_seats = self._picked = self._pickers = self._winners = 0
        self._unknown: dict[int, int] = {}  # Each seat's number of unknown cards.
        self._betting = self._was_bet_on = self._paid_out = False
        self._clear_street(self._opening_bet)

    def _deal(self, seat: int, cards: int, unknown: int) -> None:
        """Give a seat the cards of a bit mask, and ``unknown`` further cards that the log does not
        name.
        """
        count = (self._held[seat] | cards).bit_count()
        if unknown or self._unknown:
            count += unknown + self._unknown.get(seat, 0)
        # A card that was not picked is out of play, but it is not back in the deck.
        again = cards & (sum(self._held) if self._pickers else self._dealt)
        if again and self._variant != OTHER:
            self._refuse("card_twice", f"{format_cards(cards_in(again))} is dealt a second time")
        if count > self._most_cards:
            self._refuse(
                "too_many_cards",
                f"seat {seat} is dealt {count} cards, but the variant is {self.variant}",
            )
        if self._betting:
            self._betting = self._paid_out = False
            self.street += 1
            self._clear_street(self._opening_bet)
        given, bit = self._dealt_seats, 1 << seat
        if not given & bit:
            self._quit &= ~bit  # A seat that had quit has returned.
            if given:
                self._live |= bit
            else:  # Any seat may bet before the first deal, but afterwards only dealt seats may.
                self._live, self._showdowns = bit, []
            self._dealt_seats = given | bit
        if count == 3:
            self._odds_variant = self._variant
        if unknown:
            self._unknown[seat] = self._unknown.get(seat, 0) + unknown
            self._is_known = False
        self._give(seat, cards)

    def _identify(self, seat: int, does: str, cards: int, unknown: int) -> None:
        """Give a seat the cards that it shows or picks, in place of its unknown cards.

        Refuse the event if the seat cannot hold those cards.
        """
        new, lacking = cards & ~self._held[seat], self._unknown.get(seat, 0)
        if self._variant != OTHER and (new & sum(self._held) or new.bit_count() > lacking):
            self._refuse(
                "card_not_held",
                f"seat {seat} {does} {format_cards(cards_in(new))} but does not hold it",
            )
        self._is_known = False
        self._unknown[seat] = max(lacking - new.bit_count(), 0)
        self._held[seat] |= new
        self._dealt |= new

    def _pick(self, seat: int, cards: int, unknown: int) -> None:
        if cards & ~self._held[seat] or unknown:
            self._identify(seat, "picks", cards, unknown)
        self._picked = self._picked & ~self._held[seat] | cards
        self._pickers |= 1 << seat
        if not self._live & ~self._pickers:  # All have picked, so further bets are on two cards.
            self._odds_variant = TWO_CARD
            for each in SEATS_IN[self._live]:
                self._dealt &= ~self._held[each] | self._picked

    def _read_bet(self, seat: int, verb: int, amount: int) -> tuple[int, int]:
        """Return the action that a betting event amounts to, and the chips that it pays."""
        if verb == CHECK:
            return CHECK, 0
        put, stack = self._put[seat], self.chips[seat]
        if verb == CALL:
            if amount == WHAT_IS_OWED:
                amount = min(self.bet - put, stack)
        elif verb == PUT:
            verb = RAISE if put + amount > self.bet else CALL
        else:
            total = amount if verb == RAISE else put + amount
            if total <= self.bet:
                what = f"seat {seat} raises to {total}"
                self._refuse("low_raise", f"{what}, which does not top the bet of {self.bet}")
            verb, amount = RAISE, total - put
        if amount > stack:
            self._refuse_payment(seat, amount)
        return verb, amount

    def _leave(self, seat: int, verb: int) -> None:
        """Take a seat out of the round by a fold, a timeout or a quit."""
        if verb == QUIT:
            self._quit |= 1 << seat
        # A seat that is out already, or leaves once the pot is paid, gives nothing up.
        if self._live >> seat & 1 and not self._paid_out:
            self._betting |= verb != QUIT  # A quit during a deal does not start the betting.
            self._was_bet_on = True
            self._decide(seat, verb, 0)

    def _check_taking(self, taker: str, chips: int) -> None:
        if chips > self.pot:
            self._refuse("overdrawn", f"{taker} takes {chips} from a pot of {self.pot}")

    def _win(self, seat: int, chips: int) -> None:
        """Pay chips from the pot to a seat, either as winnings or as the return of an uncalled
        bet."""
        handed_back = False
        if chips != self.pot or self.awards:
            self._check_taking(f"seat {seat}", chips)
            # An uncalled bet is returned only once, so a second payment of the same sum is a win.
            may_be_returned = self._live != 1 << seat and (chips, seat) not in self.awards
            handed_back = may_be_returned and self.uncalled() == (chips, seat)
        if chips and not handed_back:  # A returned bet does not end the round or name a winner.
            self._paid_out = True
            self._winners |= 1 << seat
        self._award(chips, seat)

    def _pay(self, seat: int, to: int, chips: int) -> None:
        if not self._seated >> to & 1:
            self._refuse("no_stack", f"seat {to} has no stack in round {self.round}")
        if chips > self.chips[seat]:
            self._refuse_payment(seat, chips)
        self.chips[seat] -= chips
        self.chips[to] += chips

    def _rejoin(self, seat: int, chips: int) -> None:
        if chips > self.chips[seat]:
            self._refuse_payment(seat, chips)
        self._pay_without_betting(seat, chips)
        if not self._dealt_seats:
            self._live |= 1 << seat

    def _rematch(self) -> None:
        live = self.live
        found = self._hands(live) if len(live) > 1 else None
        self._gather_cards(was_bet_on=self._was_bet_on)
        if found and len(survivors(*found[1:])) > 1:  # This showdown explains the rematch.
            self._showdowns.append((live, *found[1:]))
        self._sunk = self.paid.copy()
        self._solvent = sum(1 << seat for seat in SEATS_IN[self._seated] if self.chips[seat])
        self._start_deck()

    def _hands(self, seats: Sequence[int]) -> tuple[list[int], list[int], bool] | None:
        """Return the cards that play for each seat, their strengths, and whether three cards play.

        Return None if a hand is unknown.
        """
        if self._variant == OTHER:
            return None
        hands, picked, strength = [], self._picked, STRENGTHS[VARIANTS[self._variant]]
        for seat in seats:
            chose = self._pickers >> seat & 1
            hand = self._held[seat] & picked if chose else self._held[seat]
            if hand not in strength or (not chose and self._unknown.get(seat)):
                return None
            hands.append(hand)
        three_cards = self._variant == THREE_CARD and hands[0].bit_count() == 3
        return hands, [strength[hand] for hand in hands], three_cards

    def _check_showdown(self) -> None:
        """Record a discrepancy if the seats that were paid are not those that our ranking
        favours."""
        live, winners = SEATS_IN[self._live], self._winners
        if live and not winners & self._live:
            self._note("dead_seat", sum(self.paid))
        elif len(live) > 1 and (found := self._hands(live)):
            hands, strengths, three_cards = found
            left = survivors(strengths, three_cards)
            if len(left) > 1 or not winners >> live[left[0]] & 1:
                paid = [at for at, seat in enumerate(live) if winners >> seat & 1]
                if sorts := disputed_hands(hands, strengths, three_cards, paid):
                    self._note("showdown", sum(self.paid), *sorts)
                    return
            self._showdowns.append((live, strengths, three_cards))

    def _note(self, kind: Kind, chips: int, *sorts: str) -> None:
        self.discrepancies.append(Discrepancy(self.round, self.move, kind, chips, *sorts))

    def _pay_by_showdown(self) -> None:
        """Pay each pot by our own ranking. The pot stays unpaid if a contender's cards are
        unknown."""
        live = SEATS_IN[self._live]
        if not live or (len(live) > 1 and not self._hands(live)):
            return
        raked = sum(self.paid) - self.pot  # The rake comes out of the main pot first.
        for chips, seats in cut_pots(self.paid, self._sunk, live, self._solvent):
            chips, raked = max(chips - raked, 0), max(raked - chips, 0)
            if len(seats) > 1 and (found := self._hands(seats)):
                self._showdowns.append((seats, *found[1:]))
                seats = [seats[at] for at in survivors(*found[1:])]
            share, odd = divmod(chips, len(seats))
            for turn, seat in enumerate(seats if chips else ()):
                self._award(share + (turn < odd), seat)
