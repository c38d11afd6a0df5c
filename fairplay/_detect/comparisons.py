"""A suspect's play with the partner, beside its play with everyone else."""

from collections.abc import Sequence

import numpy as np

from fairplay._detect.examiner import Examination, Examiner
from fairplay._detect.flags import Comparison
from fairplay._detect.gates import answers_of
from fairplay._detect.schemes import Swap
from fairplay._detect.situations import AXES, FORCED, Act, Situation, cells_of
from fairplay._detect.spots import QUIT, Ints, Spots
from fairplay._messages.catalog import Message, message

_IN_ROUND = ("crowd", "alone", "duel")
# What is shown where no swap was found: whether the play follows the hidden cards.
_OVERVIEW: tuple[Swap, ...] = tuple(
    (Situation(_IN_ROUND, cards=(cards,)), act)
    for cards in ("behind", "ahead")
    for act in (Act.RAISE, Act.DIE)
)


def compare_play(
    examiner: Examiner, examination: Examination, side: int, swaps: Sequence[Swap], tables: Ints
) -> list[Comparison]:
    """``tables`` are the suspect ones. The pair's other tables count on neither side."""
    who, partner, apart = _apart(examiner, examination, side)
    conduct = examination.conducts[side]
    suspect = np.isin(conduct.spots.table, tables)
    # Elsewhere, each other seat takes the partner's part in turn.
    seats = np.arange(apart.ahead.shape[1])
    rows, seat = np.nonzero((seats < apart.seated[:, None]) & (seats != apart.seat[:, None]))
    apart = apart.take(rows)
    views = (conduct.spots.take(suspect), conduct.cells[suspect]), (apart, cells_of(apart, seat))
    comparisons = []
    for situation, act in swaps or _OVERVIEW:
        together, elsewhere = (
            _count(spots.take(situation.cells()[cells]), act) for spots, cells in views
        )
        if together[1]:
            behaviour = message(f"act.{act.name.lower()}", who=who, when=_when(situation))
            comparisons.append(Comparison(who, partner, behaviour, together, elsewhere))
    return comparisons


def compare_quits(examiner: Examiner, examination: Examination, side: int) -> Comparison:
    who, partner, apart = _apart(examiner, examination, side)
    together, elsewhere = (
        (int(np.sum(spots.choice == QUIT)), len(np.unique(spots.table)))
        for spots in (examination.conducts[side].spots, apart)
    )
    return Comparison(who, partner, message("act.quit", who=who), together, elsewhere)


def _apart(examiner: Examiner, examination: Examination, side: int) -> tuple[str, str, Spots]:
    player, partner = examination.players[side], examination.players[1 - side]
    spots = examiner.play.of(player)[0]
    names = examiner.site.accounts
    return names[player], names[partner], spots.take(~np.isin(spots.table, examination.tables))


def _count(spots: Spots, act: Act) -> tuple[int, int]:
    """How many decisions did the act, and how many could have."""
    answers, forced = answers_of(spots.choice, spots.can_raise), FORCED[act]
    could = (np.abs(forced) @ np.abs(answers) > 0) & (spots.can_raise | (act < Act.RAISE))
    did = could & (forced @ answers == np.abs(forced) @ np.abs(answers))
    return int(did.sum()), int(could.sum())


def _when(situation: Situation) -> Message:
    company, bet = situation.company, situation.bet
    keys = [company[0] if len(company) == 1 else "present" if "gone" in company else "in_round"]
    if bet:
        keys.append(f"bet_{bet[0]}" if len(bet) == 1 else "bet_any")
    # A stage is named by its earliest round.
    keys += [values[-1] for axis in list(AXES)[2:] if (values := getattr(situation, axis))]
    return message("when.all", parts=[message(f"when.{key}") for key in keys])
