"""This module reads the state of the whole table before each betting decision."""

from dataclasses import dataclass

import numpy as np

import seotda
from fairplay.records.moves import Moves
from fairplay.replay.deals import (
    ArrayRows,
    Bools,
    Deals,
    Floats,
    Ints,
    Rows,
    can_be_weighed,
    columns_of,
    earlier_sums,
    read_deals,
    seats_in,
)

_PICK_VARIANT = seotda.VARIANTS.index("three-card-pick")
_TWO_CARD_VARIANT = seotda.VARIANTS.index("two-card")
# The largest share of a pot that is taken to be rake. Houses take up to about 10%, so a larger loss
# is a pot that was left unpaid.
_HIGHEST_RAKE = 0.25


@dataclass(frozen=True, slots=True)
class Situations(ArrayRows):
    """One row for each decision, with everything that the valuation needs.

    The *actor* is the seat that decides. Sets of seats and of cards are bit masks.
    """

    table: Ints  # A position in `Moves.table_ids`.
    move: Ints
    seat: Ints  # The actor.
    action: Ints  # What the actor did, as a position in `ACTIONS`.
    spent: Ints  # What that action paid.
    pot: Ints
    live: Ints  # The seats that are still in the round.
    bettor: Ints  # The last seat to raise on this street, or -1.
    variant: Ints  # A position in `seotda.VARIANTS`.
    face_up: Ints
    discarded: Ints  # The cards that were not picked, once every live seat has picked two.
    rake: Floats  # The share of a pot that the house takes at this table.
    # The other fields have a column for each seat.
    cards: Ints  # The cards dealt so far.
    stacks: Ints
    sunk: Ints  # What the seat has paid other than by betting on these cards, such as its ante.
    bets: Ints  # What the seat has bet on these cards, on all streets.
    owes: Ints  # What the seat needs to match the bet on this street. It may have fewer chips.

    @property
    def owed(self) -> Ints:
        """What the actor needs to match the bet."""
        return self.of_actor(self.owes)

    @property
    def stack(self) -> Ints:
        """The actor's chips."""
        return self.of_actor(self.stacks)

    @property
    def rivals(self) -> Bools:
        """Whether each seat is live and is not the actor."""
        return seats_in(self.live & ~(1 << self.seat.astype(np.int64)), self.cards.shape[1])

    def of_actor(self, by_seat: Ints) -> Ints:
        """Return the actor's column of each row."""
        return by_seat[np.arange(len(self)), self.seat]


def read_situations(
    moves: Moves, seats: int = seotda.MAX_LOGGED_SEATS, table: int | None = None
) -> Situations:
    """Return a row for each decision that can be valued, in order of table and move.

    ``seats`` is the number of columns, which must be enough for the largest table. ``table`` limits
    the rows to the table at that position.
    """
    decisions = columns_of(moves.decisions, table)
    deals = read_deals(columns_of(moves.hands, table), seats)
    deal = deals.row_of(decisions)
    is_actor = decisions["seat"][:, None] == np.arange(seats)
    spent = is_actor * decisions["spent"][:, None]

    bets = earlier_sums(spent, deal)
    starts_street = (np.diff(deal, prepend=-1) != 0) | (np.diff(decisions["street"], prepend=0) > 0)
    street_bets = earlier_sums(spent, np.cumsum(starts_street))
    bet_to_match = street_bets[is_actor] + decisions["owed"]
    # A direct payment between seats leaves no row, so the computed stacks may be wrong. The
    # engine's own figures replace them where it has any.
    stacks = np.maximum(deals.before[deal] - deals.sunk[deal] - bets, 0)
    stacks *= seats_in(decisions["funded"] | ~decisions["live"], seats)
    stacks[is_actor] = decisions["stack"]

    # Once every live seat has picked, the engine drops the other cards from those in play.
    is_two_card = decisions["variant"] == _TWO_CARD_VARIANT
    have_picked = is_two_card & (deals.variant[deal] != _TWO_CARD_VARIANT)
    have_picked &= decisions["rematch"] == 0
    discarded = np.bitwise_or.reduce(deals.cards, 1)[deal] & ~decisions["dealt"] * have_picked
    copied = ("table", "move", "seat", "action", "spent", "pot", "live", "bettor", "face_up")
    return Situations(
        **{name: decisions[name] for name in copied},
        variant=np.where(discarded != 0, _PICK_VARIANT, decisions["variant"]),
        discarded=discarded,
        rake=_rake_rates(decisions, deals, deal)[deal],
        cards=deals.cards[deal] & (decisions["dealt"] | discarded)[:, None],
        stacks=stacks,
        sunk=deals.sunk[deal],
        bets=bets,
        owes=bet_to_match[:, None] - street_bets,
    ).take(can_be_weighed(decisions, deals, deal))


def _rake_rates(decisions: Rows, deals: Deals, deal: Ints) -> Floats:
    """Return, for each deal, the share of its table's pots that went to no seat.

    A bet that nobody called is no part of a pot.
    """
    bets = np.zeros(deals.sunk.shape)
    np.add.at(bets, (deal, decisions["seat"]), decisions["spent"])
    bets.sort(1)
    uncalled = bets[:, -1] - bets[:, -2]
    pot = deals.sunk.sum(1) + bets.sum(1) - uncalled
    raked = (deals.before - deals.after).sum(1)
    ends_round = np.roll(deals.rematch, -1) == 0
    counts = ends_round & (raked >= 0) & (raked <= _HIGHEST_RAKE * pot)
    all_raked = np.bincount(deals.table, raked * counts)
    all_pots = np.bincount(deals.table, pot * counts)
    return np.asarray(all_raked / np.maximum(all_pots, 1))[deals.table]
