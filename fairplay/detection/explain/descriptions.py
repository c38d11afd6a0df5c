"""This module describes what one suspect did: at which tables, by which moves, and how often."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from fairplay.detection.collusion import side_tests
from fairplay.detection.collusion.bet_signals import likeliest_code
from fairplay.detection.collusion.findings import PlayerFinding
from fairplay.detection.collusion.schemes import Act, Scheme
from fairplay.detection.collusion.sides import Sides
from fairplay.detection.data.decisions import CLASS_NAMES, HIGH, LOW, SITUATIONS
from fairplay.detection.explain.move_notes import Sight, Sign, fits_hidden_cards
from fairplay.detection.explain.questions import (
    BET_SIGNS,
    TALLIES,
    Question,
    Spots,
    card_contrasts,
    either_way,
)
from fairplay.detection.null_model.baseline import Baseline, Expected, Side, baseline_of
from fairplay.detection.null_model.logits import FOLDS, RAISES, usual_chances
from fairplay.detection.null_model.model import FittedModel
from fairplay.detection.stats.arrays import Bools, Floats

# A move is cited only if it was made for the partner with more than this chance.
_WORTH_CITING = 0.1
_MOST_MOVES = 25  # The citations are chosen from at most this many moves.
_MOST_ACTS = 3  # A moderator can take in this many kinds of suspect act for one player.
# Besides the clearest one, a count is shown only if it is this many standard errors from the model.
_CLEAR_SURPRISE = 2.5
# The facts about a partner's hidden cards that a choice may follow. See `card_contrasts`.
_HIDDEN_FACTS = ((), "behind", "ahead"), (("crowd",), "partner_poor", "partner_strong")
_THIRDS = "bottom_third", "top_third"

# The questions for a pair with no finding: whether its play follows the hidden cards.
OVERVIEW = [Question(act, (cards,)) for cards in ("behind", "ahead") for act in ("raise", "die")]


class SuspectMove(NamedTuple):
    """A move that may be cited. ``table`` is a position among the tested tables."""

    table: int
    move: int
    rank: float  # Higher for a move that is likelier to be collusive, and rarer.
    usual: float  # The chance that an average player of the site makes such a move.
    sight: Sight
    sign: Sign | None


class Description(NamedTuple):
    """What one suspect did. Tables are positions among those that were tested."""

    # For each table, the expected number of moves made for the partner.
    collusive_moves: list[float]
    tables: list[int]  # The suspect tables.
    moves: list[SuspectMove]
    questions: list[Question]  # These count the acts of the scheme.
    contrasts: list[Question]  # These show acts that follow the partner's hidden cards.
    tallies: list[float]  # The surprise of each of `TALLIES`, in standard errors.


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


def _describe(scheme: int, fitted: FittedModel, task: Side) -> Description:
    side, played = baseline_of(fitted, task), side_tests.SCHEMES[scheme]
    play, collusive = side.together, side_tests.collusive_chances(side, scheme)
    decisions, by_table = play.decisions, side.by_table(collusive)
    suspect = (by_table > 0) & (by_table >= min(0.5, by_table.max(initial=0)))
    # The player's own habits are allowed for, so that they do not decide what is shown.
    spots = Spots(decisions, play.logits, play.partner)
    seems, ahead = (spots.against_partner(each) for each in (decisions.seems, decisions.ahead))
    code, contrasts = _code(side, spots, played.family), list[Question]()
    citable = collusive > _WORTH_CITING
    if code:
        questions, citable = [code], citable & _follows(spots, code)
    elif played.family == "quitting":
        questions = [Question("quit")]
    else:
        questions = _commonest_acts(play, spots, collusive, played)
        contrasts = _clear(spots, card_contrasts(spots, _HIDDEN_FACTS))
    if played.family == "card_sharing":
        citable &= spots.where("in_round") & fits_hidden_cards(decisions, seems, ahead)
    elif played.family == "squeezing":
        citable &= spots.where("crowd") & spots.acts("raise")[0]

    usual = usual_chances(play.usual, decisions)
    # If two moves are equally likely to be collusive, the more unusual one ranks higher.
    rank = collusive * (1 - usual / 2) * citable
    if played.family == "bet_signalling":
        # The best and the worst hands show a code most plainly.
        rank *= np.abs(decisions.holding[np.arange(len(decisions)), decisions.seat] - 0.5)
    moves = [
        SuspectMove(
            *(decisions.table[i], decisions.move[i], rank[i], usual[i]),
            Sight(seems[i], ahead[i]),
            code and _sign(spots, code, i),
        )
        for i in np.argsort(-rank, kind="stable")[:_MOST_MOVES]
        if citable[i]
    ]
    tables = np.flatnonzero(suspect).tolist()
    tallies = [max(spots.surprise(Question(name)), 0) for name in TALLIES]
    return Description(by_table.round(2).tolist(), tables, moves, questions, contrasts, tallies)


def _code(side: Baseline, spots: Spots, family: str) -> Question | None:
    """Return the question that shows a signaller's code, or None for any other family."""
    if family == "signalling":
        return max(either_way("show_low", (), *_THIRDS), key=spots.surprise)
    if family != "bet_signalling":
        return None
    name = likeliest_code(side).name
    # The test has one name for all of its codes by size.
    acts = [name] if name in BET_SIGNS else [*BET_SIGNS][-3:]
    codes = (either_way(act, street, *_THIRDS) for act in acts for street in ((), ("early",)))
    return max((question for both in codes for question in both), key=spots.surprise)


def _follows(spots: Spots, code: Question) -> Bools:
    """Return whether each decision gave the sign that the code has for the player's hand."""
    (did, could), (signed, unsigned) = spots.acts(code.act), code.cases
    return could & np.where(did, spots.where(*signed), spots.where(*unsigned))


def _sign(spots: Spots, code: Question, decision: int) -> Sign:
    is_given = spots.where(code.when[-1])[decision]
    return Sign(code.act if is_given else f"not_{code.act}", code.cases[not is_given][-1])


def _commonest_acts(
    play: Expected, spots: Spots, collusive: Floats, scheme: Scheme
) -> list[Question]:
    """Return questions about the acts that the collusive decisions most often were.

    The acts that exceed the model's expectation most clearly come first.
    """
    condition, stage = scheme.condition, ("late",) if scheme.late else ()
    # A decision answers two questions: whether to fold, and whether to raise. It is counted under
    # the question whose answer was less expected.
    strangest, found = np.abs(play.residuals[[FOLDS, RAISES]]).argmax(0), []
    for act in Act:
        name = act.name.lower()
        told = collusive * (strangest == act.logit) * spots.acts(name)[0] * spots.where(*stage)
        for situation, (company, bet) in enumerate(SITUATIONS):
            by_class = np.bincount(play.classes[condition], told * (play.situation == situation), 3)
            when = [company.name.lower(), f"bet_{bet.name.lower()}"]
            cards = LOW if by_class[LOW] > by_class[HIGH] else HIGH
            if by_class[cards] > 4 * by_class[HIGH - cards]:
                when.append(CLASS_NAMES[condition][cards])
            found.append((by_class.sum(), Question(name, (*when, *stage))))
    found.sort(key=lambda each: -each[0])
    common = [question for told, question in found if told > found[0][0] / 5]
    return _clear(spots, sorted(common, key=spots.surprise, reverse=True))[:_MOST_ACTS]


def _clear(spots: Spots, best_first: list[Question]) -> list[Question]:
    """Return the first question, and those of the others whose answers stand out."""
    others = [each for each in best_first[1:] if spots.surprise(each) >= _CLEAR_SURPRISE]
    return best_first[:1] + others
