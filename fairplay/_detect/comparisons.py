"""A suspect's play with the partner, beside its play with everyone else."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairplay._detect.conduct import Conduct
from fairplay._detect.flags import Comparison
from fairplay._detect.gates import answers_of
from fairplay._detect.situations import FORCED, Act, Swap, When, facts_of, holds
from fairplay._detect.spots import QUIT, Bools, Ints, Spots
from fairplay._messages.catalog import Message, message

# What is shown where no swap was found: whether the play follows the hidden cards.
OVERVIEW: tuple[Swap, ...] = tuple(
    (When.IN_ROUND | cards, act)
    for cards in (When.BEHIND, When.AHEAD)
    for act in (Act.RAISE, Act.DIE)
)


@dataclass(frozen=True, slots=True)
class Tally:
    """Times and chances. With no swap, it counts quits and tables."""

    swap: Swap | None
    together: tuple[int, int]
    elsewhere: tuple[int, int]


def tally_play(conduct: Conduct, apart: Spots, swaps: Sequence[Swap], tables: Ints) -> list[Tally]:
    """``tables`` are the suspect ones. The pair's other tables count on neither side."""
    suspect = np.isin(conduct.table, tables)
    # Elsewhere, each other seat takes the partner's part in turn.
    seats = np.arange(apart.ahead.shape[1])
    rows, seat = np.nonzero((seats < apart.seated[:, None]) & (seats != apart.seat[:, None]))
    apart = apart.take(rows)
    facts = facts_of(apart, seat)
    tallies = (
        Tally(
            (situation, act),
            _count(conduct.spots, suspect & holds(situation, conduct.facts), act),
            _count(apart, holds(situation, facts), act),
        )
        for situation, act in swaps
    )
    return [tally for tally in tallies if tally.together[1]]


def tally_quits(conduct: Conduct, apart: Spots) -> Tally:
    together, elsewhere = (
        (int(np.sum(spots.choice == QUIT)), len(np.unique(spots.table)))
        for spots in (conduct.spots, apart)
    )
    return Tally(None, together, elsewhere)


def comparison(tally: Tally, who: str, partner: str) -> Comparison:
    behaviour = message("act.quit", who=who)
    if tally.swap:
        situation, act = tally.swap
        behaviour = message(f"act.{act.name.lower()}", who=who, when=_when(situation))
    return Comparison(who, partner, behaviour, tally.together, tally.elsewhere)


def _count(spots: Spots, rows: Bools, act: Act) -> tuple[int, int]:
    """How many decisions did the act, and how many could have."""
    answers, forced = answers_of(spots.choice[rows], spots.can_raise[rows]), FORCED[act]
    could = (np.abs(forced) @ np.abs(answers) > 0) & (spots.can_raise[rows] | (act < Act.RAISE))
    did = could & (forced @ answers == np.abs(forced) @ np.abs(answers))
    return int(did.sum()), int(could.sum())


def _when(situation: When) -> Message:
    parts = [message(f"when.{fact.name}".lower()) for fact in situation]
    return message("when.all", parts=parts)
