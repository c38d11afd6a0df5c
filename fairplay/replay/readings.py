"""This module explains a move's value to a person: what it cost, and what else was possible."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

import seotda
from fairplay.records.moves import Moves, MovesRecorder
from fairplay.records.play import Play, RuledPlay
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel
from fairplay.replay.chances import Cards, Chance, chance_of
from fairplay.replay.deals import ACTIONS, Floats, cards_of, seats_in
from fairplay.replay.situations import Situations, read_situations
from fairplay.replay.standings import Standings, read_standings
from fairplay.replay.valuation import (
    EVERY_SEAT,
    FOLD,
    PRECISE_SCENARIOS,
    QUIT,
    chosen_payments,
    standard_payments,
    value_actions,
)

_DECIMALS = 6  # Differences of chips are rounded, so that a move which costs nothing shows 0.


class Transfers(NamedTuple):
    """What each move did to each seat's expected chips, with every card known."""

    gains: Floats  # By decision and seat.
    cost: Floats  # By decision: what the actor lost. It is negative for a move that gained.
    exact: Sequence[bool]


def read_transfers(situations: Situations, calls: CallModel = DEFAULT_CALL_MODEL) -> Transfers:
    """Compare each move with the plain alternative to it.

    The alternative to a fold is to check or call, and the alternative to a call is to fold.
    A raise is compared with the better of the two. A free check is compared with itself.
    """
    chosen, rows = chosen_payments(situations), np.arange(len(situations))
    payments = np.column_stack([standard_payments(situations, ()), chosen])
    values = value_actions(situations, payments, EVERY_SEAT, calls, PRECISE_SCENARIOS)
    fold, call, made = range(3)
    own = values.chips[rows, :, situations.seat]
    alternative = np.select(
        [chosen < 0, situations.action == ACTIONS.index("raise"), chosen > 0],
        [call, np.where(own[:, fold] > own[:, call], fold, call), fold],
        made,
    )
    gains = (values.chips[:, made] - values.chips[rows, alternative]).round(_DECIMALS)
    return Transfers(gains, 0 - gains[rows, situations.seat], values.exact.tolist())


@dataclass(frozen=True, slots=True)
class MoveReading:
    """One betting move, with every card known. `read_transfers` defines its cost."""

    seat: int
    verb: str
    spent: int
    risked: int  # What was spent, less any part that no rival could match.
    owed: int
    pot: int
    stack: int
    bettor: int  # The last seat to raise on this street, or -1.
    live: tuple[int, ...]
    chance: Chance  # The seat's chance at a showdown against all the live seats.
    cost: float
    gains: dict[int, float]  # What the move did to each live rival's expected chips.
    exact: bool  # False if the cost and the gains come from a sample of the scenarios.
    _cards: Sequence[Cards]  # By seat.
    _variant: seotda.Variant

    def cards(self, seat: int) -> Cards:
        return self._cards[seat]

    def hand(self, seat: int) -> seotda.Hand | None:
        """Return the seat's hand, or None until the seat has two cards."""
        cards = self.cards(seat)
        return seotda.hand_of(cards, self._variant) if len(cards) > 1 else None

    def deciding_special(self) -> tuple[int, str] | None:
        """Return the seat and name of the special that would decide a showdown with these cards."""
        hands = {seat: hand for seat in self.live if (hand := self.hand(seat))}
        if len(hands) < len(self.live) or len({len(self.cards(seat)) for seat in hands}) > 1:
            return None
        remaining = seotda.showdown([self.cards(seat) for seat in hands], self._variant)
        seats, top = [self.live[at] for at in remaining], max(hand.rank for hand in hands.values())
        if seats == [seat for seat, hand in hands.items() if hand.rank == top]:
            return None
        in_effect = seotda.specials_against(top)
        held = [
            (seat, name) for seat in seats for name in hands[seat].specials if name in in_effect
        ]
        # A gusa comes before the other specials, and a seat with the top hand needs no special.
        return max(held, key=lambda each: (each[1].endswith("gusa"), -hands[each[0]].rank))

    def shares(self) -> dict[int, float]:
        """Return each rival's share of what the rivals gained. Without a gain, all are equal."""
        gained = {seat: max(gain, 0) for seat, gain in self.gains.items()}
        total = sum(gained.values())
        return {seat: gain / total if total else 1 / len(gained) for seat, gain in gained.items()}


def read_move(
    moves: Moves, table: int, move: int, calls: CallModel = DEFAULT_CALL_MODEL
) -> MoveReading | None:
    """Read a move of the table at this position, or return None if it cannot be weighed."""
    return _read_moves(read_situations(moves, table=table), [(table, move)], calls)[0]


def read_moves(
    moves: Moves, wanted: Sequence[tuple[int, int]], calls: CallModel = DEFAULT_CALL_MODEL
) -> list[MoveReading | None]:
    """Return `read_move` for each table position and move. This is much quicker than one by one."""
    return _read_moves(read_situations(moves), wanted, calls)


def _read_moves(
    situations: Situations, wanted: Sequence[tuple[int, int]], calls: CallModel
) -> list[MoveReading | None]:
    keys = zip(situations.table.tolist(), situations.move.tolist(), strict=True)
    row_of = {key: row for row, key in enumerate(keys)}
    found = [key for key in dict.fromkeys(wanted) if key in row_of]
    at = situations.take(np.array([row_of[key] for key in found], np.intp))
    transfers = read_transfers(at, calls)
    readings = {key: _reading_of(at, transfers, row) for row, key in enumerate(found)}
    return [readings.get(key) for key in wanted]


def _reading_of(at: Situations, transfers: Transfers, row: int) -> MoveReading:
    seat, live = int(at.seat[row]), int(at.live[row])
    stacks, owes = at.stacks[row].tolist(), at.owes[row].tolist()
    rivals = [other for other in range(len(stacks)) if live >> other & 1 and other != seat]
    largest_callable = max(0, *(stacks[rival] - owes[rival] for rival in rivals))
    cards, variant = _cards_in_play(at, row)
    return MoveReading(
        seat=seat,
        verb=ACTIONS[at.action[row]],
        spent=int(at.spent[row]),
        risked=min(int(at.spent[row]), owes[seat] + largest_callable),
        owed=owes[seat],
        pot=int(at.pot[row]),
        stack=stacks[seat],
        bettor=int(at.bettor[row]),
        live=tuple(sorted([seat, *rivals])),
        chance=showdown_chance(at, row),
        cost=float(transfers.cost[row]),
        gains={rival: float(transfers.gains[row, rival]) for rival in rivals},
        exact=transfers.exact[row],
        _cards=cards,
        _variant=variant,
    )


def showdown_chance(situations: Situations, row: int) -> Chance:
    """Return the actor's chance at a showdown against every live seat, with every card known."""
    cards, variant = _cards_in_play(situations, row)
    seat, live = int(situations.seat[row]), int(situations.live[row])
    rivals = tuple(held for at, held in enumerate(cards) if live >> at & 1 and at != seat)
    dead = tuple(card for at, held in enumerate(cards) if not live >> at & 1 for card in held)
    # Where the deck cannot fill every hand, no seat is favoured.
    even = Chance(1 / (len(rivals) + 1), exact=False)
    return chance_of(cards[seat], rivals, dead, variant) or even


def seen_chances(situations: Situations, scenarios: int = PRECISE_SCENARIOS) -> Floats:
    """Return each actor's chance at a showdown against every live seat, from what the actor saw.

    The chance is the actor's share of a pot in which every live seat has one chip, and owes none.
    """
    live = seats_in(situations.live, situations.cards.shape[1]).astype(np.int64)
    pot, nothing = live.sum(1), np.zeros_like(live)
    level = replace(
        situations, pot=pot, rake=0.0 * pot, stacks=live, sunk=live, bets=nothing, owes=nothing
    )
    values = value_actions(level, nothing[:, :1], 1 << situations.seat, scenarios=scenarios)
    return np.asarray((values.chips[np.arange(len(level)), 0, level.seat] + 1) / pot)


def _cards_in_play(situations: Situations, row: int) -> tuple[list[Cards], seotda.Variant]:
    """Return each seat's cards without its discard, and the variant by which they are ranked."""
    discarded = int(situations.discarded[row])
    cards = [cards_of(mask & ~discarded) for mask in situations.cards[row].tolist()]
    return cards, "two-card" if discarded else seotda.VARIANTS[situations.variant[row]]


def moves_of(play: Play, seats: int) -> Moves:
    """Replay one table, and return its rows. Raises `seotda.SeotdaError`."""
    recorder = MovesRecorder()
    recorder.replay(play, seats)
    recorder.keep("")
    return recorder.moves()


def planned_rounds(play: Play) -> int:
    """Return the rounds that the table was to have. A log knows only those that were played."""
    return play.rules.rounds if isinstance(play, RuledPlay) else len(play.rounds)


def read_play(play: Play, seats: int) -> tuple[Situations, Standings]:
    """Replay one table, and return its decisions. Raises `seotda.SeotdaError`."""
    moves = moves_of(play, seats)
    terms = np.array([planned_rounds(play)]), np.array([isinstance(play, RuledPlay)])
    return read_situations(moves, seats), read_standings(moves, *terms, seats)


class Option(NamedTuple):
    """One action that was open to the actor, and what it was worth to the actor."""

    kind: Literal["fold", "quit", "check", "call", "raise"]
    pays: int
    chosen: bool
    chips: float  # The expected result from here on, so a fold is worth 0.
    place: float  # The expected final place.


def read_options(
    play: Play, seats: int, move: int, calls: CallModel = DEFAULT_CALL_MODEL, *, every_card: bool
) -> list[Option]:
    """Value the move that was made and the standard actions, in order of what they pay.

    The values use every card, or else only what the actor saw. The list is empty if the move
    cannot be weighed.
    """
    situations, standings = read_play(play, seats)
    rows = situations.move == move
    if not rows.any():
        return []
    at = situations.take(rows)
    chosen, seat = int(chosen_payments(at)[0]), int(at.seat[0])
    payments = np.union1d(standard_payments(at), [chosen])
    known = EVERY_SEAT if every_card else 1 << seat
    values = value_actions(
        at, payments[None], known, calls, PRECISE_SCENARIOS, standings.take(rows)
    )
    already_paid = at.sunk[0, seat] + at.bets[0, seat]
    chips = (values.chips[0, :, seat] + already_paid).round(_DECIMALS).tolist()
    places = values.places[0, :, seat].tolist()
    return [
        Option(_kind_of(payment, at.owed[0]), max(payment, 0), payment == chosen, worth, place)
        for payment, worth, place in zip(payments.tolist(), chips, places, strict=True)
    ]


def _kind_of(payment: int, owed: int) -> Literal["fold", "quit", "check", "call", "raise"]:
    if payment in (FOLD, QUIT):
        return "fold" if payment == FOLD else "quit"
    if payment > owed:
        return "raise"
    return "call" if payment else "check"
