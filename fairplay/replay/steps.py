"""This module steps through a table's play, in either form of record.

The viewer, the walkthrough and everything else that shows one table start from here.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import seotda
from fairplay.records.play import LoggedPlay, Play, RuledPlay
from fairplay.replay.payouts import Payout, Taking, payouts_by_move
from fairplay.replay.positions import (
    AnyTable,
    LoggedPresence,
    Position,
    position_of,
    presence_under_rules,
)

LEAVING = ("die", "timeout", "quit")
BETTING = ("check", "call", "raise", *LEAVING)


@dataclass(frozen=True, slots=True)
class SpecialAtWork:
    """A special hand that decided a showdown. A gusa decides one by forcing a rematch."""

    seat: int
    name: str

    @property
    def voids(self) -> bool:
        return self.name.endswith("gusa")


@dataclass(frozen=True, slots=True)
class Step:
    """One move. The ``verb`` of a bet is "raise" or "call", whatever word the log uses.

    ``amount`` is what a raise brings the bet to, or the chips of a win, a rake or a direct payment.
    ``specials`` and ``payouts`` are those that this move brings about.
    """

    move: int
    event: str
    seat: int | None  # This is None for a rake, and for the start of a rematch.
    verb: str
    before: Position
    after: Position
    cards: tuple[seotda.Card | None, ...]
    spent: int  # What the move paid into the pot.
    amount: int
    word: str | None  # The site's own word for the size of the bet, such as 하프.
    to: int | None
    seconds: float | None
    specials: Sequence[SpecialAtWork] = ()
    payouts: Sequence[Payout] = ()

    @property
    def all_in(self) -> bool:
        return self.seat is not None and self.spent == self.before.places[self.seat].chips > 0

    @property
    def adds_cards(self) -> bool:
        """Whether the move deals to a seat that already has cards from this deck."""
        if self.verb != "deal" or self.seat is None:
            return False
        return len(self.after.places[self.seat].cards) > len(self.cards)


@dataclass(frozen=True, slots=True)
class Round:
    """One round and its steps.

    ``end`` is None if the round breaks off. ``known`` is false if its hands cannot be judged.
    """

    number: int
    logged: seotda.LoggedRound | None
    lead: int | None  # This is None for a logged round.
    start: Position
    end: Position | None
    steps: Sequence[Step]
    known: bool
    discrepancies: Sequence[seotda.Discrepancy]

    @property
    def paid_by_us(self) -> bool:
        """Whether the log names no winner, so that our own showdown has paid the pot."""
        last = self.steps[-1] if self.steps and self.logged else None
        return bool(last and last.payouts and last.verb != "win")

    def has_stack(self, seat: int) -> bool:
        """Return whether the seat is at the table in this round."""
        return not self.logged or self.logged.stacks[seat] is not None


def step_through(play: Play, seats: int, first_round: int = 1) -> Iterator[Round]:
    """Yield each round from ``first_round`` on. Earlier rounds are played quickly, without steps.

    Raises `seotda.SeotdaError` at a move that is not allowed, after yielding the steps before it.
    """
    table = _new_table(play, seats)
    for number, events in enumerate(play.events, 1):
        if number < first_round:
            _play_round(table, play, events)
        else:
            yield from _step_round(table, play, events)


def net_by_round(play: Play, seats: int) -> Iterator[list[int]]:
    """Yield what each seat won or lost in each round. Raises `seotda.SeotdaError`."""
    table = _new_table(play, seats)
    for events in play.events:
        yield _play_round(table, play, events)


def first_moves(play: Play) -> list[int]:
    """Return the number of each round's first move, and then the number after the last move."""
    firsts = [1]
    for events in play.events:
        firsts.append(firsts[-1] + len(events))
    return firsts


def round_at(play: Play, seats: int, move: int) -> Round:
    """Return the round of a move, which must be one of the table's. Raises `seotda.SeotdaError`."""
    number = sum(first <= move for first in first_moves(play))
    return next(step_through(play, seats, number))


def _new_table(play: Play, seats: int) -> AnyTable:
    if isinstance(play, RuledPlay):
        return seotda.Table(seats, play.rules)
    return seotda.LoggedTable(seats)


def _start_round(table: AnyTable, play: Play) -> seotda.LoggedRound | None:
    if isinstance(table, seotda.Table):
        table.start_round()
        return None
    assert isinstance(play, LoggedPlay)
    table.start_round(logged := play.rounds[table.round])
    return logged


def _play_round(table: AnyTable, play: Play, events: Sequence[str]) -> list[int]:
    """Play the next round without recording steps, and return what each seat won in it."""
    # A log's stacks change between rounds as people buy chips, so its net winnings are used.
    winnings = table.chips if isinstance(table, seotda.Table) else table.net
    before = winnings.copy()
    _start_round(table, play)
    table.play(events)
    if isinstance(table, seotda.LoggedTable):
        table.end_round()
    return [now - then for now, then in zip(winnings, before, strict=True)]


def _step_round(table: AnyTable, play: Play, events: Sequence[str]) -> Iterator[Round]:
    stepper = _Stepper(table, _start_round(table, play))
    try:
        for text in events:
            stepper.step(text)
    except seotda.SeotdaError:
        yield stepper.so_far()
        raise
    yield stepper.finish(is_last=table.round == len(play.events))


class _Stepper:
    """Records the steps of one round, which has just been started."""

    def __init__(self, table: AnyTable, logged: seotda.LoggedRound | None) -> None:
        self._table, self._logged = table, logged
        self._lead = table.lead if isinstance(table, seotda.Table) else None
        self._presence = logged and LoggedPresence(logged)
        self._steps: list[Step] = []
        self._takings: list[Taking] = []
        self._specials: list[SpecialAtWork] = []
        self._start = self._now = self._position(None)

    def step(self, text: str) -> None:
        table, before, bet = self._table, self._now, self._table.bet
        table.apply(text)
        # The notation of logs includes that of the rule book.
        seat, verb, amount, cards, to, seconds = seotda.parse_logged_event(text, any_cards=True)
        word = text.split(" ")[1] if verb == "put" else None
        if verb in ("bet", "put"):
            verb, amount = ("raise", table.bet) if table.bet > bet else ("call", amount)
        self._now = self._position(before, seat if verb in LEAVING else None)
        spent = 0 if seat is None else table.paid[seat] - before.places[seat].paid
        step = table.move, text, seat, verb, before, self._now, cards, spent, amount or 0
        self._steps.append(Step(*step, word, to, seconds, self._new_specials()))
        self._note_awards()

    def so_far(self) -> Round:
        """Return the round as far as it has been played."""
        payouts = payouts_by_move(self._takings, logged=self._logged is not None)
        steps = [
            replace(step, payouts=payouts[step.move]) if step.move in payouts else step
            for step in self._steps
        ]
        known = self._table.variant != "other"
        return Round(
            self._table.round, self._logged, self._lead, self._start, None, steps, known, ()
        )

    def finish(self, *, is_last: bool) -> Round:
        """End the round, and return it with its final position, payouts and discrepancies."""
        table, steps = self._table, self._steps
        if isinstance(table, seotda.Table):
            ended = table.phase in ("between", "over")
            return replace(self.so_far(), end=self._now if ended else None)
        unjudged, noted = table.unjudged, len(table.discrepancies)
        table.end_round()
        self._note_awards()
        end = self._position(self._now)._replace(phase="over" if is_last else "between")
        if steps:
            steps[-1] = replace(steps[-1], after=end)
            at = self._showdown_at()
            steps[at] = replace(steps[at], specials=[*steps[at].specials, *self._new_specials()])
        known, discrepancies = table.unjudged == unjudged, table.discrepancies[noted:]
        return replace(self.so_far(), end=end, known=known, discrepancies=discrepancies)

    def _position(self, last: Position | None, leaver: int | None = None) -> Position:
        table = self._table
        if isinstance(table, seotda.Table):
            return position_of(table, presence_under_rules(table), last)
        assert self._presence
        was = [place.presence for place in last.places] if last else []
        return position_of(table, self._presence.after(table, was, leaver), last)

    def _new_specials(self) -> list[SpecialAtWork]:
        """Return the specials that have decided a showdown since the last call."""
        told, self._specials = self._specials, [SpecialAtWork(*s) for s in self._table.specials()]
        return [special for special in self._specials if special not in told]

    def _note_awards(self) -> None:
        table = self._table
        for award in table.awards[len(self._takings) :]:
            self._takings.append(Taking(table.move, award, table.uncalled()))

    def _showdown_at(self) -> int:
        """Return the index of the first step that pays out at the end of a logged round.

        If no step does, return the index of the last step.
        """
        steps, found = self._steps, len(self._steps) - 1
        for at in reversed(range(len(steps))):
            if steps[at].verb in ("deal", "pick", "check", "call", "raise", "rematch"):
                break
            if steps[at].verb == "win":
                found = at
        return found
