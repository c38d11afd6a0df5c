"""This module describes what one suspect did: at which tables, by which moves, and how often."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from fairplay.detection.collusion import side_tests
from fairplay.detection.collusion.bet_signals import likeliest_code
from fairplay.detection.collusion.findings import PlayerFinding
from fairplay.detection.collusion.schemes import YES, Act, Scheme
from fairplay.detection.collusion.shown_card import count_shown
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.decisions import CLASS_NAMES, HIGH, LOW, QUIT, SITUATIONS, Condition
from fairplay.detection.null_model.baseline import (
    Baseline,
    Expected,
    Side,
    baseline_of,
    like_situations,
)
from fairplay.detection.null_model.logits import FOLDS, RAISES, usual_chances
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Bools, Floats

# A move is cited only if it was made for the partner with more than this chance.
_WORTH_CITING = 0.1
_MOST_MOVES = 25  # The citations are chosen from at most this many moves.
_MOST_TALLIES = 4  # A moderator can take in this many comparisons for one player.


class SuspectMove(NamedTuple):
    """A move that may be cited. ``table`` is a position among the tested tables."""

    table: int
    move: int
    rank: float  # Higher for a move that is likelier to be collusive, and rarer.
    usual: float  # The chance that an average player of the site makes such a move.


class ActionCount(NamedTuple):
    """How many times a player did something and could have, beside its partner and elsewhere.

    ``act`` and ``when`` are the last parts of message keys.
    """

    act: str
    when: list[str]
    together: tuple[int, int]
    elsewhere: tuple[int, int]


class Description(NamedTuple):
    """What one suspect did. Tables are positions among those that were tested."""

    # For each table, the expected number of moves made for the partner.
    collusive_moves: list[float]
    tables: list[int]  # The suspect tables.
    moves: list[SuspectMove]
    tallies: list[ActionCount]


def describe(sides: Sides, parts: Iterable[PlayerFinding]) -> dict[PlayerFinding, Description]:
    """Return the description of each finding, from the cache where possible."""
    by_scheme, found = defaultdict(list), dict[PlayerFinding, Description]()
    for part in parts:
        by_scheme[part.scheme].append(part)
    for scheme, own in by_scheme.items():
        work, requests = partial(_describe, scheme), [part.request for part in own]
        told = sides.run(Description, work, requests, "writing up the findings", scheme)
        found |= zip(own, told, strict=True)
    return found


def overview(fitted: FittedModel, task: Side) -> list[ActionCount]:
    """Return the comparisons for a pair with no finding: whether its play follows the hidden
    cards."""
    side = baseline_of(fitted, task)
    tallies = []
    for cards, name in CLASS_NAMES[Condition.AHEAD].items():
        for act in (Act.RAISE, Act.DIE):
            here, there = (
                _count(play, (play.situation >= 0) & (play.classes[Condition.AHEAD] == cards), act)
                for play in (side.together, side.elsewhere)
            )
            tallies.append(ActionCount(act.name.lower(), ["in_round", name], here, there))
    return [tally for tally in tallies if tally.together[1]]


def _describe(scheme: int, fitted: FittedModel, task: Side) -> Description:
    side, played = baseline_of(fitted, task), side_tests.SCHEMES[scheme]
    play, collusive = side.together, side_tests.collusive_chances(side, scheme)
    decisions, by_table = play.decisions, side.by_table(collusive)
    suspect = (by_table > 0) & (by_table >= min(0.5, by_table.max(initial=0)))
    usual = usual_chances(play.usual, decisions)
    # If two moves are equally likely to be collusive, the more unusual one ranks higher.
    rank = collusive * (1 - usual / 2)
    moves = [
        SuspectMove(decisions.table[i], decisions.move[i], rank[i], usual[i])
        for i in np.argsort(-rank, kind="stable")[:_MOST_MOVES]
        if collusive[i] > _WORTH_CITING
    ]
    if played.family == "quitting":
        here, there = (
            (int(np.sum(each.leaves)), len(np.unique(each.table)))
            for each in (decisions, side.elsewhere.decisions)
        )
        tallies = [ActionCount("quit", [], here, there)]
    elif played.family == "signalling":
        tallies = _shown_cards(side)
    elif played.family == "bet_signalling":
        code = likeliest_code(side)
        both = code.together.astype(int), code.elsewhere.astype(int)
        tallies = [
            ActionCount(code.name, [name], *((each[hand, 1], each[hand].sum()) for each in both))
            for hand, name in enumerate(CLASS_NAMES[Condition.OWN].values())
        ]
    else:
        tallies = _commonest_acts(side, collusive, played)
    return Description(by_table.round(2).tolist(), np.flatnonzero(suspect).tolist(), moves, tallies)


def _shown_cards(side: Baseline) -> list[ActionCount]:
    """Return how often the player shows its lower card, with poor and with strong hands."""
    both = [count_shown(play.decisions).astype(int) for play in (side.together, side.elsewhere)]
    return [
        ActionCount("show_low", [name], *((each[cards, 1], each[cards].sum()) for each in both))
        for cards, name in CLASS_NAMES[Condition.OWN].items()
    ]


def _commonest_acts(side: Baseline, collusive: Floats, scheme: Scheme) -> list[ActionCount]:
    """Return comparisons for the acts that the collusive decisions most often were.

    All shared tables are counted, because picking the suspect ones would flatter the comparison.
    """
    here, there, condition = side.together, side.elsewhere, scheme.condition
    in_stage = [play.decisions.is_late | (not scheme.late) for play in (here, there)]
    # A decision answers two questions: whether to fold, and whether to raise. It is counted under
    # the question whose answer was less expected.
    strangest = np.abs(here.residuals[[FOLDS, RAISES]]).argmax(0)
    alike, found = like_situations(there) & in_stage[1], []
    for situation, (company, bet) in enumerate(SITUATIONS):
        rows = (here.situation == situation) & in_stage[0]
        for act in Act:
            told = collusive * (rows & (strangest == act.logit) & _did(here, act))
            by_class = np.bincount(here.classes[condition], told, 3)
            when, both = [company.name.lower(), f"bet_{bet.name.lower()}"], [rows, alike[situation]]
            cards = LOW if by_class[LOW] > by_class[HIGH] else HIGH
            if by_class[cards] > 4 * by_class[HIGH - cards]:
                when.append(CLASS_NAMES[condition][cards])
                both[0] = rows & (here.classes[condition] == cards)
                both[1] = alike[situation] & (there.classes[condition] == cards)
            when += ["late"] if scheme.late else []
            counts = _count(here, both[0], act), _count(there, both[1], act)
            found.append((by_class.sum(), ActionCount(act.name.lower(), when, *counts)))
    found.sort(key=lambda each: -each[0])
    return [tally for told, tally in found[:_MOST_TALLIES] if told > found[0][0] / 5]


def _did(play: Expected, act: Act) -> Bools:
    return np.asarray(play.answers[act.logit] == (1 if act.answer == YES else -1))


def _count(play: Expected, rows: Bools, act: Act) -> tuple[int, int]:
    """Return how many of the decisions did the act, and how many could have."""
    could = (play.decisions.choice != QUIT) & (play.decisions.can_raise | (act.logit == FOLDS))
    return int(np.sum(rows & _did(play, act))), int(np.sum(rows & could))
