"""Betting decisions in terms that no particular game owns."""

from dataclasses import dataclass

import numpy as np

from fairplay.detection.stats.arrays import Bools, Columns, Floats, Ints

# A player's choices. A timeout counts as a quit. Raises are sized against the pot, so the stakes
# do not matter.
DIE, PASS, SMALL_RAISE, RAISE, BIG_RAISE, QUIT = range(6)
SIZE_CLASSES = 14  # Counting 0.
SHOWN_CLASSES = 7  # Likewise.


@dataclass(frozen=True, slots=True)
class Decisions(Columns):
    """One row for each decision. Sets of seats are bit masks."""

    table: Ints  # A row of `Site.tables`; in a `Play`, a position among its tables.
    move: Ints
    round: Ints
    seat: Ints
    choice: Ints
    size_class: Ints  # A finer size of raise, from 1; 0 for other choices and for going all in.
    # At its first decision after showing one of two cards: 1, 3 or 5 for a poor, middling or
    # strong hand, and one more if it showed the lower card. Otherwise 0.
    shown_class: Ints
    can_raise: Bools
    seated: Ints  # How many seats the table has.
    rivals: Ints  # The other seats still in the round.
    raisers: Ints  # The seats that have raised in this round.
    acted: Ints  # The seats that have acted on this street.
    bettor: Ints  # The seat whose raise is to be answered, or -1.
    last_street: Bools
    last_round: Bools
    progress: Floats  # The share of the table's rounds that have begun.
    price: Floats  # What a call costs, over the pot that it would make.
    standing: Floats  # The seat's starting chips and its winnings so far, over the former.
    safety: Floats  # From -1, far behind, to 1, with a lead that dying every round would keep.
    strength: Floats  # Its chance against a typical rival, going by what it can see.
    # With a column for each seat at the table.
    seems: Floats  # Its chance against that seat alone, going by what it can see.
    ahead: Floats  # The same with that seat's hidden cards in view.
    holding: Floats  # That seat's own chance against unknown cards.

    @property
    def main_rival(self) -> Ints:
        """The bettor, or else the first of the rivals."""
        first = np.bitwise_count((self.rivals & -self.rivals) - 1)
        return np.where(self.bettor >= 0, self.bettor, first)


@dataclass(frozen=True, slots=True)
class Inputs(Columns):
    """What each seat could see, free of stakes, and the number of the *setting* that it played in:
    in Seotda its variant, whether it is a rematch, and whether the table is a cash one."""

    values: Floats
    setting: Ints


def has_seat(seats: Ints, seat: Ints) -> Bools:
    return (seats >> seat & 1).astype(np.bool_)
