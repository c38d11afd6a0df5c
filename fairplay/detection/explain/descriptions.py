"""What one suspect did: where, by which moves, and how often beside its play elsewhere."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from fairplay.detection.collusion import side_tests
from fairplay.detection.collusion.findings import PlayerFinding
from fairplay.detection.collusion.overrides import in_stage
from fairplay.detection.collusion.schemes import YES, Act, Stage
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

_WORTH_CITING = 0.1  # The chance that the move was made for the partner.
_MOST_MOVES, _MOST_TALLIES = 25, 4


class TellingMove(NamedTuple):
    table: int
    move: int
    telling: float
    usual: float  # The chance that an average player of the site does the like.


class ActionCount(NamedTuple):
    """Times and chances. ``act`` and ``when`` end the keys of messages."""

    act: str
    when: list[str]
    together: tuple[int, int]
    elsewhere: tuple[int, int]


class Description(NamedTuple):
    """Tables are positions among those that were judged."""

    telling: list[float]  # By table: how many of its moves were for the partner.
    tables: list[int]  # The suspect ones.
    moves: list[TellingMove]
    tallies: list[ActionCount]


def describe(sides: Sides, parts: Iterable[PlayerFinding]) -> dict[PlayerFinding, Description]:
    by_scheme, found = defaultdict(list), dict[PlayerFinding, Description]()
    for part in parts:
        by_scheme[part.scheme].append(part)
    for scheme, own in by_scheme.items():
        work, requests = partial(_describe, scheme), [part.request for part in own]
        told = sides.run(Description, work, requests, "writing up the findings", scheme)
        found |= zip(own, told, strict=True)
    return found


def overview(fitted: FittedModel, task: Side) -> list[ActionCount]:
    """What is shown where nothing was found: whether the play follows the hidden cards."""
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
    play, telling = side.together, side_tests.telling(side, scheme)
    decisions, by_table = play.decisions, side.by_table(telling)
    suspect = (by_table > 0) & (by_table >= min(0.5, by_table.max(initial=0)))
    usual = usual_chances(play.usual, decisions)
    # Of two moves as likely made for the partner, a moderator wants the stranger one.
    rank = telling * (1 - usual / 2)
    moves = [
        TellingMove(decisions.table[i], decisions.move[i], rank[i], usual[i])
        for i in np.argsort(-rank, kind="stable")[:_MOST_MOVES]
        if telling[i] > _WORTH_CITING
    ]
    if played.family == "quitting":
        here, there = (
            (int(np.sum(each.choice == QUIT)), len(np.unique(each.table)))
            for each in (decisions, side.elsewhere.decisions)
        )
        tallies = [ActionCount("quit", [], here, there)]
    elif played.family == "signalling":
        tallies = _shown_cards(side)
    else:
        tallies = _commonest_acts(side, telling, played.condition, played.stage)
    return Description(by_table.round(2).tolist(), np.flatnonzero(suspect).tolist(), moves, tallies)


def _shown_cards(side: Baseline) -> list[ActionCount]:
    both = [count_shown(play.decisions).astype(int) for play in (side.together, side.elsewhere)]
    return [
        ActionCount("show_low", [name], *((each[cards, 1], each[cards].sum()) for each in both))
        for cards, name in CLASS_NAMES[Condition.OWN].items()
    ]


def _commonest_acts(
    side: Baseline, telling: Floats, condition: Condition, stage: Stage
) -> list[ActionCount]:
    """All shared tables count, since picking the suspect ones would flatter the comparison."""
    here, there = side.together, side.elsewhere
    # A decision tells by whichever of its two answers was the less expected.
    strangest = np.abs(here.residuals[[FOLDS, RAISES]]).argmax(0)
    alike, found = like_situations(there) & in_stage(there.decisions, stage), []
    for situation, (company, bet) in enumerate(SITUATIONS):
        rows = (here.situation == situation) & in_stage(here.decisions, stage)
        for act in Act:
            told = telling * (rows & (strangest == act.logit) & _did(here, act))
            by_class = np.bincount(here.classes[condition], told, 3)
            when, both = [company.name.lower(), f"bet_{bet.name.lower()}"], [rows, alike[situation]]
            cards = LOW if by_class[LOW] > by_class[HIGH] else HIGH
            if by_class[cards] > 4 * by_class[HIGH - cards]:
                when.append(CLASS_NAMES[condition][cards])
                both[0] = rows & (here.classes[condition] == cards)
                both[1] = alike[situation] & (there.classes[condition] == cards)
            when += [stage.value] if stage.value else []
            counts = _count(here, both[0], act), _count(there, both[1], act)
            found.append((by_class.sum(), ActionCount(act.name.lower(), when, *counts)))
    found.sort(key=lambda each: -each[0])
    return [tally for told, tally in found[:_MOST_TALLIES] if told > found[0][0] / 5]


def _did(play: Expected, act: Act) -> Bools:
    return np.asarray(play.answers[act.logit] == (1 if act.answer == YES else -1))


def _count(play: Expected, rows: Bools, act: Act) -> tuple[int, int]:
    """How many decisions did the act, and how many could have."""
    could = play.answers[act.logit] != 0
    return int(np.sum(rows & _did(play, act))), int(np.sum(rows & could))
