"""This module enforces the rule book: whose turn it is, what the seat may do, and who takes each
pot.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NoReturn, TypeAlias

from seotda._cards import Card, cards_in, format_cards
from seotda._errors import ErrorCode, IllegalMoveError, NotationError, SeotdaError
from seotda._hands import STRENGTH_BY_MASK
from seotda._notation import CALL, CHECK, DEAL, EVENT_CODES, QUIT, RAISE, SHOW, VERBS
from seotda._pots import cut_pots
from seotda._rules import MAX_SEATS, MIN_SEATS, SEATS_IN, THREE_CARD, Rules
from seotda._showdown import survivors
from seotda._state import Presence, TableState
from seotda._trace import Trace

Phase: TypeAlias = Literal["between", "deal", "show", "bet", "third", "rematch", "over"]

# For each starting seat and bit mask of seats, this gives the next of those seats around the table.
_FIRST_FROM = [
    [
        min(seats, key=lambda seat: (seat - start) % MAX_SEATS, default=-1)
        for seats in SEATS_IN[: 1 << MAX_SEATS]
    ]
    for start in range(MAX_SEATS + 1)
]
_CARDS_DUE = {"deal": 2, "third": 1, "rematch": 2}

# The error code of a refused deal or bet depends on what the table's phase expected instead.
_CODE_OF_WRONG_DEAL: dict[Phase, ErrorCode] = {
    "deal": "card_count",
    "third": "card_count",
    "rematch": "card_count",
    "show": "showing",
}
_CODE_OF_WRONG_BET: dict[Phase, ErrorCode] = {
    "deal": "card_count",
    "third": "card_count",
    "show": "showing",
    "bet": "out_of_turn",
}


@dataclass(frozen=True, slots=True)
class LegalActions:
    """The choices of the seat whose turn it is. ``raise_to`` holds each legal N of ``raise N``."""

    seat: int
    verbs: tuple[str, ...]
    owed: int
    raise_to: range


class Table(TableState):
    """One table of Seotda under the rule book. A refused event does not change the table.

    Read its attributes, but change it only through `start_round`, `apply` and `play`.

    >>> table = Table(2, Rules(chips=50, ante=1, rounds=1))
    >>> table.start_round()
    >>> table.play(["0 deal 3G 7Y", "1 deal 1T 2Y", "0 show 3G", "1 show 2Y"])
    >>> table.legal_actions()
    LegalActions(seat=0, verbs=('die', 'check', 'raise', 'quit'), owed=0, raise_to=range(1, 50))
    >>> table.apply("0 die")
    >>> table.phase, table.chips, table.places()
    ('over', [49, 51], [2, 1])
    """

    __slots__ = (
        *("_exits", "_first_deal", "_playing", "_pots", "_rematch", "_turn", "_waiting"),
        *("lead", "phase", "rules"),
    )

    def __init__(self, seats: int, rules: Rules, trace: Trace | None = None) -> None:
        if not MIN_SEATS <= seats <= MAX_SEATS:
            raise SeotdaError(
                f"Seotda has {MIN_SEATS} to {MAX_SEATS} seats, not {seats}", code="seat_count"
            )
        super().__init__([rules.chips] * seats, trace)
        self.rules = rules
        self.phase: Phase = "between"
        self.lead = self._waiting = 0
        self._playing = (1 << seats) - 1  # These seats still have chips and have not quit.
        # This maps each seat that has left to how and when it left. A higher value gives a better
        # finishing place.
        self._exits: dict[int, tuple[int, int]] = {}
        self._first_deal = self._held, self._third, 0

    @property
    def waiting(self) -> tuple[int, ...]:
        """Return the seats whose event may come next: the seat to act, or all that must still be
        dealt or show.
        """
        return (self._turn,) if self.phase == "bet" else SEATS_IN[self._waiting]

    def cards(self, seat: int) -> tuple[Card, ...]:
        """Return the seat's cards in this round, with the third card last. Use `holding` for the
        cards of a rematch.
        """
        held, third = self._first_deal[:2] if self.rematches else (self._held, self._third)
        return cards_in(held[seat] ^ third[seat]) + cards_in(third[seat])

    def shown(self, seat: int) -> Card | None:
        """Return the card that the seat has shown in this round."""
        held, face_up = self._first_deal[::2] if self.rematches else (self._held, self._face_up)
        shown = held[seat] & face_up
        return shown.bit_length() - 1 if shown else None

    def presence(self, seat: int) -> Presence:
        presence = super().presence(seat)
        return "out_of_chips" if presence == "sits_out" else presence

    def legal_actions(self) -> LegalActions | None:
        """Return the choices of the seat to act, or None when nobody is betting."""
        if self.phase != "bet":
            return None
        seat = self._turn
        raise_to = range(self.bet + 1, self._raise_limit(seat) + 1)
        verbs = ("die", VERBS[self._pass_verb()], *(("raise",) if raise_to else ()), "quit")
        return LegalActions(seat, verbs, self.bet - self._put[seat], raise_to)

    def places(self) -> list[int]:
        """Return each seat's place if the table ended now. Equal seats share a place, as in 1, 1,
        3.
        """
        merit = [self._exits.get(seat, (2, chips)) for seat, chips in enumerate(self.chips)]
        best_first = sorted(merit, reverse=True)
        return [best_first.index(own) + 1 for own in merit]

    def expected(self) -> str:
        """Return a phrase that says what may happen next."""
        legal = self.legal_actions()
        if legal:
            raises = f"raise {legal.raise_to.start} to {legal.raise_to.stop - 1}"
            choices = [raises if verb == "raise" else verb for verb in legal.verbs]
            return f"seat {legal.seat} to {', '.join(choices[:-1])} or {choices[-1]}"
        seats = " or ".join(map(str, self.waiting))
        return {
            "between": f"round {self.round + 1} to start",
            "deal": f"a deal of two cards to seat {seats}",
            "show": f"seat {seats} to show a card",
            "third": f"a deal of a third card to seat {seats}",
            "rematch": f"a rematch deal of two cards to seat {seats}",
            "over": "nothing more, since the table is over",
        }[self.phase]

    def start_round(self) -> None:
        """Take the antes and wait for the deal."""
        if self.phase != "between":
            self._refuse("round_count", f"round {self.round + 1} starts")
        playing, chips, ante = self._playing, self.chips, self.rules.ante
        self._clear_round(THREE_CARD, playing, playing)
        for seat in SEATS_IN[playing]:
            # House rule: a seat that cannot pay the whole ante pays what it has.
            self._pay_without_betting(seat, ante if ante < chips[seat] else chips[seat])
        self._waiting = playing
        self.round += 1
        self.phase = "deal"

    def apply(self, event: str) -> None:
        """Apply one event, or raise `NotationError` or `IllegalMoveError` with its move number."""
        self.play((event,))

    def play(self, events: Iterable[str]) -> None:
        """Apply events in order. The events before a refused one stay applied."""
        for text in events:
            try:
                seat, verb, argument = EVENT_CODES[text]
            except NotationError as error:
                reason = f"{error.reason}; expected {self.expected()}"
                raise NotationError(reason, self.move + 1, error.code) from None
            except TypeError:
                raise NotationError(
                    f"{text!r:.60} is not text", self.move + 1, "logged_event"
                ) from None
            if verb == DEAL:
                self._deal(seat, argument)
            elif verb == SHOW:
                self._show(seat, argument)
            else:
                self._act(seat, verb, argument)
            self.move += 1

    def _refuse(self, code: ErrorCode, what: str) -> NoReturn:
        raise IllegalMoveError(f"{what}; expected {self.expected()}", self.move + 1, code)

    def _deal(self, seat: int, cards: int) -> None:
        phase = self.phase
        if not self._waiting >> seat & 1 or _CARDS_DUE.get(phase) != cards.bit_count():
            code = _CODE_OF_WRONG_DEAL.get(phase, "out_of_place")
            self._refuse(code, f"seat {seat} is dealt {format_cards(cards_in(cards))}")
        if phase == "rematch" and not self._rematch:
            self._start_rematch()
        if cards & self._dealt:
            self._refuse(
                "card_twice",
                f"{format_cards(cards_in(cards & self._dealt))} is dealt a second time",
            )
        self._give(seat, cards)
        self._waiting = waiting = self._waiting ^ 1 << seat
        if phase == "rematch":
            self._rematch[seat] = STRENGTH_BY_MASK[cards]
            if not waiting:
                self._decide_pot(list(self._rematch), list(self._rematch.values()), False)
                self._settle()
        elif waiting:
            return
        elif phase == "deal":
            self.phase = "show"
            self._waiting = self._live
        else:
            self.street = 1
            self._start_street()

    def _start_rematch(self) -> None:
        if not self.rematches:
            self._first_deal = self._held, self._third, self._face_up
        street = self.street
        self._gather_cards(was_bet_on=False)
        self.street = street

    def _show(self, seat: int, card: int) -> None:
        if self.phase != "show" or not self._waiting >> seat & 1:
            self._refuse("showing", f"seat {seat} shows {format_cards(cards_in(card))}")
        if not card & self._held[seat]:
            self._refuse(
                "card_not_held",
                f"seat {seat} shows {format_cards(cards_in(card))} but does not hold it",
            )
        self._face_up |= card
        self._waiting ^= 1 << seat
        if not self._waiting:
            self._start_street()

    def _start_street(self) -> None:
        self._clear_street(0)
        funded = self._live & self._solvent
        if funded & (funded - 1):
            self.phase = "bet"
            self._waiting = funded
            self._turn = _FIRST_FROM[self.lead][funded]
        else:
            self._end_street()

    def _pass_verb(self) -> int:
        """Return the verb with which the seat to act stays in without raising."""
        # House rule: whoever acts first may check, and later seats pass with a call.
        return CALL if self._acted else CHECK

    def _raise_limit(self, seat: int) -> int:
        """Return the highest total to which a seat may raise, or 0 if no rival has chips."""
        alone = self._live & self._solvent == 1 << seat
        return 0 if alone else self._put[seat] + self.chips[seat]

    def _act(self, seat: int, verb: int, amount: int) -> None:
        """Check and apply a betting action, and then pass the turn or end the street."""
        if self.phase != "bet" or seat != self._turn:
            code = _CODE_OF_WRONG_BET.get(self.phase, "out_of_place")
            self._refuse(code, f"seat {seat} may not {VERBS[verb]} now")
        waiting, spent = self._waiting, 0
        if verb == RAISE:
            if not self.bet < amount <= self._raise_limit(seat):
                self._refuse("raise_size", f"seat {seat} may not raise to {amount}")
            spent, waiting = amount - self._put[seat], self._live & self._solvent
        elif verb in (CALL, CHECK):
            if verb != self._pass_verb():
                when = "after" if self._acted else "as"
                self._refuse(
                    "passing", f"seat {seat} may not {VERBS[verb]} {when} a street's first action"
                )
            owed, stack = self.bet - self._put[seat], self.chips[seat]
            spent = owed if owed < stack else stack
        elif verb == QUIT:
            self._playing ^= 1 << seat
            self._quit |= 1 << seat
            self._exits[seat] = 0, self.move
        self._decide(seat, verb, spent)
        self._waiting = waiting = waiting ^ 1 << seat
        funded = self._live & self._solvent
        # With no bet to answer, a seat acts only while another live seat has chips.
        if waiting and (self.bet or funded & (funded - 1)):
            self._turn = _FIRST_FROM[seat + 1][waiting]
        else:
            self._end_street()

    def _end_street(self) -> None:
        live = SEATS_IN[self._live]
        self._waiting = 0
        if len(live) == 1:
            self._award(self.pot, live[0])
            self._end_round()
        elif self.street == 0:
            self.phase = "third"
            self._waiting = self._live
        else:
            self._pots = cut_pots(self.paid, self._sunk, live, self._solvent)
            self._settle()

    def _settle(self) -> None:
        """Decide pots from the main pot upward, until one needs a rematch."""
        held = self._first_deal[0] if self.rematches else self._held
        while self._pots and not self._waiting:
            contenders = self._pots[0][1]
            strengths = [STRENGTH_BY_MASK[held[seat]] for seat in contenders]
            self._decide_pot(contenders, strengths, True)
        if not self._pots:
            self._end_round()

    def _decide_pot(self, seats: Sequence[int], strengths: list[int], three_cards: bool) -> None:
        """Award the next pot to the winner of a showdown, or start a rematch for it."""
        left = survivors(strengths, three_cards)
        self._showdowns.append((seats, strengths, three_cards))
        if len(left) == 1:
            self._award(self._pots.pop(0)[0], seats[left[0]])
            return
        # House rule: a rematch is dealt from a fresh deck, and nobody bets.
        self.phase = "rematch"
        self._rematch: dict[int, int] = {}
        self._waiting = sum(1 << seats[position] for position in left)

    def _end_round(self) -> None:
        chips = self.chips
        self.lead = self.awards[0].winner
        if 0 in chips:
            for seat in SEATS_IN[self._playing]:
                if not chips[seat]:
                    self._playing ^= 1 << seat
                    self._exits[seat] = 1, self.round
        if self._trace is not None:
            self._trace_hands(self._trace, was_bet_on=False, known=True)
        more = self.round < self.rules.rounds and self._playing & (self._playing - 1)
        self.phase = "between" if more else "over"
