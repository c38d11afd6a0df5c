"""This module measures the luck of the cards, with the valuation of actions.

Whenever cards are dealt, a seat's *luck* is its expected result with the new cards known, less its
expected result without them. A fair deal makes that zero on average, however the seat plays.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fairplay.records.moves import Moves
from fairplay.replay.calling import DEFAULT_CALL_MODEL, CallModel
from fairplay.replay.deals import Floats, Ints, can_be_weighed, columns_of, read_deals
from fairplay.replay.situations import Situations, read_situations
from fairplay.replay.valuation import EVERY_SEAT, chosen_payments, standard_payments, value_actions

_SCENARIOS = 256  # With this many samples for each value, sampling error is small beside the luck.
_NO_SEAT = 0  # As a bit mask of known hands, this leaves only the face-up cards known.


class RoundLuck(NamedTuple):
    """One row for each round that was bet on and whose cards are known. Columns are seats."""

    table: Ints  # A position in `Moves.table_ids`.
    was_dealt: Ints  # 1 if the seat had cards in the round.
    net: Ints  # The chips that the seat won.
    luck: Floats  # The chips that the cards gave the seat.


def read_luck(moves: Moves, seats: int, calls: CallModel = DEFAULT_CALL_MODEL) -> RoundLuck:
    """Return each seat's result and luck in each round. ``seats`` must fit the largest table."""
    decisions, deals = columns_of(moves.decisions), read_deals(columns_of(moves.hands), seats)
    deal = deals.row_of(decisions)
    weighed = can_be_weighed(decisions, deals, deal)
    situations, deal, dealt = (
        read_situations(moves, seats),
        deal[weighed],
        decisions["dealt"][weighed],
    )
    first_deals, round_of = np.unique(deals.opening[deal], return_inverse=True)
    last_deals = deals.opening.searchsorted(first_deals, "right") - 1
    net = deals.after[last_deals] - deals.before[first_deals]
    luck = np.zeros(net.shape)

    # New cards are valued at the first decision after them, as if its seat checked or called.
    earlier_cards = np.roll(dealt, 1) * (np.diff(deal, prepend=-1) == 0)
    after_cards = np.flatnonzero(dealt & ~earlier_cards)
    seen = situations.take(after_cards)
    unseen = replace(seen, face_up=earlier_cards[after_cards])
    stays = standard_payments(seen, ())[:, 1]
    gained = _values(seen, stays, EVERY_SEAT, calls) - _values(unseen, stays, _NO_SEAT, calls)
    np.add.at(luck, round_of[after_cards], gained)

    # If a round's last decision leads to a showdown, whatever follows it is luck too: the cards
    # that are dealt after an all-in, and a rematch that nobody bets on.
    last = np.flatnonzero(np.diff(round_of, append=-1))
    chosen = chosen_payments(situations)
    last = last[np.bitwise_count(situations.live[last]) - (chosen[last] < 0) > 1]
    expected = _values(situations.take(last), chosen[last], EVERY_SEAT, calls)
    luck[round_of[last]] += net[round_of[last]] - expected
    return RoundLuck(deals.table[first_deals], np.sign(deals.cards[first_deals]), net, luck)


def _values(situations: Situations, payments: Ints, known: int, calls: CallModel) -> Floats:
    """Return each seat's expected result for the round, after one action at each decision."""
    return value_actions(situations, payments[:, None], known, calls, _SCENARIOS).chips[:, 0]
