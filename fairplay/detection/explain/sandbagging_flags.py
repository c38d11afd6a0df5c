"""This module words the flags on accounts that lose on purpose to every rival."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import logit

from fairplay.core.messages.catalog import Message, message
from fairplay.detection import priors
from fairplay.detection.collusion.sandbagging import Sandbagger
from fairplay.detection.data.decisions import FOLD, QUIT, Decisions
from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.citations import Candidate, Claim, cite_moves
from fairplay.detection.explain.comparisons import comparison
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import (
    chance_reading,
    stated_probability,
    with_undivided_members,
)
from fairplay.detection.explain.questions import Answer, Question, Spots
from fairplay.detection.flags import Flag, FlagSignal
from fairplay.detection.null_model.logits import usual_chances
from fairplay.detection.runner import Runner

# A summary mentions dying with nothing to pay only above this share of such turns.
_NOTABLE_FREE_FOLDS = 0.02
# The two ways to throw a hand away when facing a raise, by the class of the hand.
_QUESTIONS = {
    "good": Question("die", ("bet_any", "good")),
    "poor": Question("stay", ("bet_any", "bad")),
}


def sandbagging_flags(runner: Runner, load: MovesLoader, found: Sequence[Sandbagger]) -> list[Flag]:
    """Return a flag for each sandbagger. It names none of the rivals who gained."""
    return [_flag(runner, load, each) for each in found]


def _flag(runner: Runner, load: MovesLoader, found: Sandbagger) -> Flag:
    site = runner.site
    who, tables = site.accounts[found.player], site.table[found.thrown]
    decisions, design = runner.fitted.play.at(runner.places[found.thrown])
    usual = usual_chances(design.logits, decisions)
    may_waste = (decisions.choice == FOLD) | ((decisions.bettor >= 0) & (decisions.choice != QUIT))
    # A rare move shows most if it gives up a good hand, or pays for a poor one.
    wrongness = np.where(decisions.choice == FOLD, decisions.strength, 1 - decisions.strength)
    ranks = (1 - usual) * wrongness
    columns = ranks, tables[decisions.table], decisions.move, decisions.main_rival, usual
    candidates = (
        Candidate(rank, table, move, found.player, rival, chance, Claim.WASTE)
        for rank, table, move, rival, chance in zip(
            *(x[may_waste].tolist() for x in columns), strict=True
        )
    )
    [cited] = cite_moves(runner, load, [candidates])
    key = "summary.sandbagging" if found.queued else "suspicion.sandbagging"
    spots = Spots(decisions, design.logits)
    answers = {name: spots.answer(each.act, each.when) for name, each in _QUESTIONS.items()}
    flag = Flag(
        kind="sandbagging",
        scheme="sandbagging",
        roles={who: "sandbagger"},
        queued=found.queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=message(key, who=who, tables=len(tables), turns=_thrown_turns(decisions, answers)),
        signals=[FlagSignal(message("signal.sandbagging"), found.evidence, "behaviour")],
        evidence=[each.evidence for each in cited],
        comparisons=[
            comparison(_QUESTIONS[name], who, None, [answer])
            for name, answer in answers.items()
            if answer.chances
        ],
        innocent=[message("innocent.beginner"), *chance_reading(found.queued)],
        harm=harm_at(site, tables, [found.player]),
        members=[],
        links=[],
    )
    log_odds = found.evidence + logit(priors.USUALLY_SANDBAGGING)
    return with_undivided_members(site, flag, stated_probability(log_odds))


def _thrown_turns(decisions: Decisions, answers: Mapping[str, Answer]) -> Message:
    """Say how many turns of each kind in `_QUESTIONS` the player threw away.

    Turns with nothing to pay are added if the player died at enough of them to matter.
    """
    is_free = decisions.price == 0
    free = Answer(int(np.sum(is_free & (decisions.choice == FOLD))), int(is_free.sum()), None)
    key = "summary.thrown_to_raises"
    if free.times > _NOTABLE_FREE_FOLDS * free.chances:
        key, answers = "summary.thrown_turns", {**answers, "free": free}
    counts: dict[str, int] = {}
    for name, answer in answers.items():
        counts |= {name: answer.chances, f"{name}_lost": answer.times}
    return message(key, **counts)
