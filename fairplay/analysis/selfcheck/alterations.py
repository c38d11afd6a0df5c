"""This module alters one player's stored decisions, to remove any cheating or to add some."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairplay.detection.data.decisions import FOLD, PASS, QUIT, RAISE, SMALL_RAISE, has_seat
from fairplay.detection.null_model.store import Rows
from fairplay.detection.stats.arrays import Bools, Ints

# These schemes are played at tables of two. A "dedicated" account loses on purpose, and has no
# other tables.
IN_DUELS = ("throwing", "dedicated", "timeouts")
FAMILIES = (*IN_DUELS, "dumping", "pot_building", "card_sharing", "soft_play", "bet_signalling")
MUTUAL = ("card_sharing", "soft_play", "bet_signalling")  # Both players of the pair play these.
SUPERUSER = "superuser"  # This family is one account, which sees the cards of all its rivals.

_CERTAIN = 127  # Stored chances are whole numbers, and this one means a chance of 1.
_GOOD_HAND = 0.6  # A planted signaller calls its hand good above this win chance.
# `Redraw` takes hidden cards from at least this many decisions, adding near matches if need be.
_FEWEST_DONORS = 20


class Sittings(NamedTuple):
    """One player's stored decisions at the tables shared with a partner.

    ``table`` and ``partner`` give the table and the partner's seat for each row.
    """

    rows: Rows
    table: Ints
    partner: Ints

    def of_partner(self, column: str) -> Ints:
        """Return, for each row, the partner's value in a column that has a value for each seat."""
        return np.asarray(self.rows[column][np.arange(len(self.rows)), self.partner])

    @property
    def round(self) -> Ints:
        """The round of each row, numbered from 0 through all the tables."""
        is_new = np.diff(self.table, prepend=-1) | np.diff(self.rows["round"], prepend=-1)
        return np.asarray(np.cumsum(is_new != 0) - 1)


class Altered(NamedTuple):
    """The altered rows, which of them are still played, and how many choices were changed."""

    rows: Rows
    kept: Bools
    bent: int


@dataclass(frozen=True, slots=True)
class Redraw:
    """An alteration that replaces the partner's hidden cards, so that the player cannot know them.

    The new cards come from a *donor*, which is a real decision whose visible situation was the
    same. The donors are sorted by that situation, and then by how far ahead the player was.
    """

    seen: Ints
    ahead: Ints
    holding: Ints

    @classmethod
    def from_donors(cls, donors: Sittings) -> "Redraw":
        seen, ahead = _seen(donors), donors.of_partner("ahead")
        order = np.lexsort((ahead, seen))
        return cls(seen[order], ahead[order], donors.of_partner("holding")[order])

    def __call__(self, own: Sittings, random: np.random.Generator) -> Altered:
        rows, seen = own.rows.copy(), _seen(own)
        first, end = self.seen.searchsorted(seen), self.seen.searchsorted(seen, "right")
        wider = np.maximum(_FEWEST_DONORS - (end - first), 0) // 2
        first, end = np.maximum(first - wider, 0), np.minimum(end + wider, len(self.seen))
        luck = random.random(len(rows))[own.round]  # One hidden hand lasts a round.
        donor, at = (
            first + (luck * (end - first)).astype(np.intp),
            (np.arange(len(rows)), own.partner),
        )
        rows["ahead"][at], rows["holding"][at] = self.ahead[donor], self.holding[donor]
        return Altered(rows, np.ones(len(rows), np.bool_), 0)


def _seen(own: Sittings) -> Ints:
    """Return a code for each row's situation: what the player could see, and the partner's
    moves."""
    rows, partner = own.rows, own.partner
    did = [
        rows["bettor"] == partner,
        has_seat(rows["raisers"], partner),
        has_seat(rows["acted"], partner),
    ]
    holding = rows["holding"][np.arange(len(rows)), rows["seat"]]
    parts = own.of_partner("seems") // 8, rows["last_street"], np.sum(did, 0), holding // 16
    return np.asarray(
        np.ravel_multi_index([p.astype(np.intp) for p in parts], (16, 2, 4, 8)), np.int32
    )


@dataclass(frozen=True, slots=True)
class Plant:
    """An alteration that adds a cheating scheme to the player's decisions.

    ``strength`` is the share of opportunities at which the player follows the scheme.
    """

    family: str
    strength: float

    def __call__(self, own: Sittings, random: np.random.Generator) -> Altered:
        rows, choice = own.rows.copy(), own.rows["choice"]
        acts = random.random(len(rows)) < self.strength
        if self.family == "bet_signalling":
            return _signalled(rows, acts)
        wanted = self._wanted(own)
        bent = (wanted != choice) & (choice != QUIT) & acts
        rows["choice"] = np.where(bent, wanted, choice)
        rows["timed_out"] = np.where(bent, self.family == "timeouts", rows["timed_out"])
        rows["last_digit"][bent] = -1  # The amount of a planted raise is unknown.
        # A player who now folds makes no more moves in that round.
        folds, rounds = bent & (wanted == FOLD), own.round
        earlier = np.cumsum(folds) - folds
        kept = earlier == earlier[rounds.searchsorted(rounds)]
        return Altered(rows, kept, int(np.sum(bent & kept)))

    def _wanted(self, own: Sittings) -> Ints:
        """Return the choice that the scheme calls for at each decision."""
        rows, choice = own.rows, own.rows["choice"]
        chance, facing = own.of_partner("ahead") / _CERTAIN, rows["bettor"] >= 0
        applies = has_seat(rows["rivals"], own.partner)
        applies &= (rows["seated"] == 2) == (self.family in IN_DUELS)
        if self.family == SUPERUSER:
            in_round = has_seat(rows["rivals"][:, None], np.arange(rows["ahead"].shape[1]))
            chance = np.where(in_round, rows["ahead"] / _CERTAIN, 1).prod(1)
            applies = rows["rivals"] != 0
        raised = choice >= SMALL_RAISE
        quiet = np.where(raised, PASS, choice)
        yielding = np.where(facing, FOLD, quiet)
        pressing = np.where(raised, choice, np.where(rows["can_raise"], RAISE, PASS))
        if self.family == "soft_play":
            wanted = np.where(np.bitwise_count(rows["rivals"]) == 1, quiet, choice)
        elif self.family == "card_sharing":
            wanted = np.where(chance < 0.5, yielding, np.where(facing, choice, pressing))
        elif self.family == SUPERUSER:
            staying = np.where(facing, np.maximum(choice, PASS), pressing)
            wanted = np.where(chance < 0.5, yielding, staying)
        elif self.family == "timeouts":
            wanted = np.where(chance > 0.5, FOLD, choice)
        elif self.family == "pot_building":
            wanted = np.where(rows["last_street"], yielding, pressing)
        else:
            paying = np.where(facing, np.maximum(choice, PASS), pressing)
            wanted = np.where(chance > 0.5, yielding, paying)
        return np.where(applies, wanted, choice)


def _signalled(rows: Rows, acts: Bools) -> Altered:
    """Make the amounts of raises odd with a good hand, and even with a poor one.

    Only the rows where ``acts`` is true are changed.
    """
    is_good = rows["holding"][np.arange(len(rows)), rows["seat"]] > _GOOD_HAND * _CERTAIN
    digit = rows["last_digit"]
    bent = acts & (digit >= 0) & (rows["seated"] > 2) & (digit % 2 != is_good)
    digit[bent] ^= 1
    return Altered(rows, np.ones(len(rows), np.bool_), int(bent.sum()))
