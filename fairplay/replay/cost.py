"""What one betting move cost its maker, with every card face up, and who gained by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import seotda
from fairplay.records.moves import Moves
from fairplay.replay.chances import Cards, Chance, chance_of
from fairplay.replay.deals import ACTIONS, can_be_weighed, cards_of, columns_of, read_deals


class _Pot(NamedTuple):
    chips: float
    rivals: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class _Showdown:
    cards: Sequence[Cards]  # By seat.
    variant: seotda.Variant

    def chance(self, seat: int, rivals: Sequence[int]) -> Chance:
        if not rivals:
            return Chance(1, exact=True)
        out = (held for at, held in enumerate(self.cards) if at != seat and at not in rivals)
        theirs = tuple(self.cards[rival] for rival in rivals)
        found = chance_of(self.cards[seat], theirs, sum(out, ()), self.variant)
        # Where the deck cannot fill every hand, no seat is favoured.
        return found or Chance(1 / (len(rivals) + 1), exact=False)


@dataclass(frozen=True, slots=True)
class MoveReading:
    """``cost`` is in chips, against just passing (or against dying, for a call), if nobody bets
    again. It counts only chips that the seat could win, or that a rival could call."""

    seat: int
    verb: str
    spent: int
    risked: int  # What was spent, less any part that no rival could match.
    owed: int
    pot: int
    stack: int
    bettor: int  # -1 if nobody has raised on this street.
    live: tuple[int, ...]
    chance: Chance  # Against all the live seats.
    cost: float
    _showdown: _Showdown
    _given: Sequence[_Pot]  # What the move gives away, in proportion, and to whom.

    def cards(self, seat: int) -> Cards:
        return self._showdown.cards[seat]

    def hand(self, seat: int) -> seotda.Hand | None:
        """None until the seat has two cards."""
        cards = self.cards(seat)
        return seotda.hand_of(cards, self._showdown.variant) if len(cards) > 1 else None

    def shares(self) -> dict[int, float]:
        """How the rivals share what the move gives away."""
        shares = dict.fromkeys((seat for seat in self.live if seat != self.seat), 0.0)
        total = sum(pot.chips for pot in self._given if pot.rivals)
        for chips, rivals in self._given:
            for seat in rivals:
                chance = self._showdown.chance(seat, [other for other in rivals if other != seat])
                shares[seat] += chance.value * (chips / total if total else 1 / len(self._given))
        return shares


def read_move(moves: Moves, table: int, move: int) -> MoveReading | None:
    """``table`` is a position in ``moves.table_ids``. None for a move that cannot be weighed."""
    decisions = columns_of(moves.decisions, table)
    deals = read_deals(columns_of(moves.hands, table))
    deal, this = deals.row_of(decisions), decisions["move"] == move
    if not can_be_weighed(decisions, deals, deal)[this].any():
        return None
    d, row = {name: int(column[this][0]) for name, column in decisions.items()}, deal[this][0]
    earlier = (deal == row) & (decisions["move"] < move)
    bets = np.zeros_like(deals.sunk[row])
    np.add.at(bets, decisions["seat"][earlier], decisions["spent"][earlier])

    seat, verb = d["seat"], ACTIONS[d["action"]]
    cards = [cards_of(mask & d["dealt"]) for mask in deals.cards[row].tolist()]
    showdown = _Showdown(cards, seotda.VARIANTS[d["variant"]])
    live = tuple(at for at in range(len(cards)) if d["live"] >> at & 1)
    rivals = tuple(at for at in live if at != seat)
    funded = tuple(at for at in rivals if d["funded"] >> at & 1)
    to_call = d["spent"] if verb in ("check", "call") else min(d["owed"], d["stack"])
    bets[seat] += to_call

    risked = d["spent"]
    if verb == "raise":
        # A raise is taken to be called by one rival, as far as the richest can.
        reach = max((deals.before[row, at] - deals.sunk[row, at] for at in funded), default=0)
        extra = int(np.clip(reach - bets[seat], 0, d["spent"] - to_call))
        risked, given = to_call + extra, [_Pot(1, funded or rivals)]
        cost = extra * (1 - 2 * showdown.chance(seat, funded).value)
    else:
        solvent = d["funded"] ^ (to_call == d["stack"]) << seat
        sunk = deals.sunk[row].tolist()
        given = _pots_in_reach(seat, bets.tolist(), sunk, live, solvent, d["pot"] + to_call)
        won = [_Pot(chips * showdown.chance(seat, at).value, at) for chips, at in given]
        staying = sum(pot.chips for pot in won) - to_call
        if verb in ("check", "call"):
            cost = -staying if to_call else 0
        else:
            cost, given = staying, won if any(pot.chips for pot in won) else given
    return MoveReading(
        *(seat, verb, d["spent"], risked, d["owed"], d["pot"], d["stack"], d["bettor"], live),
        *(showdown.chance(seat, rivals), cost, showdown, given),
    )


def _pots_in_reach(
    seat: int, bets: list[int], sunk: list[int], live: Sequence[int], solvent: int, pot: int
) -> list[_Pot]:
    """The pots that the seat would contend for. A rival with chips left is in all of them."""
    paid = [bet + forced for bet, forced in zip(bets, sunk, strict=True)]
    kept = pot / max(sum(paid), 1)  # The house may have raked already.
    return [
        _Pot(
            chips * kept,
            tuple(at for at in live if at != seat and (at in ins or solvent >> at & 1)),
        )
        for chips, ins in seotda.cut_pots(paid, sunk, live, solvent)
        if seat in ins or solvent >> seat & 1
    ]
