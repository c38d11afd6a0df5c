"""Altering one player's stored decisions beside a partner: to clear it, or to make it cheat."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairplay.detection.data.decisions import FOLD, PASS, QUIT, RAISE, SMALL_RAISE, has_seat
from fairplay.detection.null_model.store import Rows
from fairplay.detection.stats.arrays import Bools, Ints

FAMILIES = ("throwing", "dumping", "card_sharing", "soft_play")
MUTUAL = ("card_sharing", "soft_play")  # Both of the pair play these.

_CERTAIN = 127  # A stored chance of 1.
_FEWEST_DONORS = 20


class Sittings(NamedTuple):
    """``table`` and ``partner`` are by row."""

    rows: Rows
    table: Ints
    partner: Ints

    def of_partner(self, column: str) -> Ints:
        return np.asarray(self.rows[column][np.arange(len(self.rows)), self.partner])

    @property
    def round(self) -> Ints:
        """Numbered from 0 through all the tables."""
        is_new = np.diff(self.table, prepend=-1) | np.diff(self.rows["round"], prepend=-1)
        return np.asarray(np.cumsum(is_new != 0) - 1)


class Altered(NamedTuple):
    rows: Rows
    kept: Bools
    bent: int


@dataclass(frozen=True, slots=True)
class Redraw:
    """Gives the partner the hidden cards of someone else of whom the same could be seen.

    The donors are in order of what could be seen, and then of how far ahead the player was.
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
    """A number for both hands as they could be seen, and for what the partner had done."""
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
    """Plays a family's scheme at a share of the turns that offer it."""

    family: str
    strength: float

    def __call__(self, own: Sittings, random: np.random.Generator) -> Altered:
        rows, choice = own.rows.copy(), own.rows["choice"]
        wanted = self._wanted(own)
        bent = (wanted != choice) & (choice != QUIT) & (random.random(len(rows)) < self.strength)
        rows["choice"] = np.where(bent, wanted, choice)
        # Whoever now dies makes no more moves in that round.
        dies, rounds = bent & (wanted == FOLD), own.round
        earlier = np.cumsum(dies) - dies
        kept = earlier == earlier[rounds.searchsorted(rounds)]
        return Altered(rows, kept, int(np.sum(bent & kept)))

    def _wanted(self, own: Sittings) -> Ints:
        rows, choice = own.rows, own.rows["choice"]
        chance, facing = own.of_partner("ahead") / _CERTAIN, rows["bettor"] >= 0
        applies = has_seat(rows["rivals"], own.partner)
        applies &= (rows["seated"] == 2) == (self.family == "throwing")
        raised = choice >= SMALL_RAISE
        quiet = np.where(raised, PASS, choice)
        yielding = np.where(facing, FOLD, quiet)
        pressing = np.where(raised, choice, np.where(rows["can_raise"], RAISE, PASS))
        if self.family == "soft_play":
            wanted = np.where(np.bitwise_count(rows["rivals"]) == 1, quiet, choice)
        elif self.family == "card_sharing":
            wanted = np.where(chance < 0.5, yielding, np.where(facing, choice, pressing))
        else:
            paying = np.where(facing, np.maximum(choice, PASS), pressing)
            wanted = np.where(chance > 0.5, yielding, paying)
        return np.where(applies, wanted, choice)
