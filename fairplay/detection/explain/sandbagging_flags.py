"""This module writes the flags on accounts that lose on purpose to every rival."""

from collections.abc import Sequence

from fairplay.core.messages.catalog import message
from fairplay.detection import priors
from fairplay.detection.collusion.sandbagging import Sandbagger
from fairplay.detection.data.decisions import FOLD, QUIT
from fairplay.detection.data.site import MovesLoader
from fairplay.detection.explain.citations import CitedDecision, best_citations, in_words
from fairplay.detection.explain.harm import harm_at
from fairplay.detection.explain.members import with_undivided_members
from fairplay.detection.flags import Flag, FlagSignal
from fairplay.detection.null_model.logits import FOLDS, usual_chances
from fairplay.detection.runner import Runner


def sandbagging_flags(runner: Runner, load: MovesLoader, found: Sequence[Sandbagger]) -> list[Flag]:
    """Return a flag for each sandbagger, with its most wasteful moves."""
    return [_flag(runner, load, each) for each in found]


def _flag(runner: Runner, load: MovesLoader, found: Sandbagger) -> Flag:
    site = runner.site
    who, tables = site.accounts[found.player], site.table[found.thrown]
    decisions, design = runner.fitted.play.at(runner.places[found.thrown])
    usual = usual_chances(design.logits, decisions)
    folds, facing = decisions.choice == FOLD, decisions.bettor >= 0
    wasteful = folds | (facing & (decisions.choice != QUIT) & (design.logits[FOLDS] > 0))
    columns = tables[decisions.table], decisions.move, decisions.main_rival, usual
    citations = (
        (1 - chance, CitedDecision(table, move, found.player, rival, chance))
        for table, move, rival, chance in zip(*(x[wasteful].tolist() for x in columns), strict=True)
    )
    good, poor = decisions.strength > priors.GOOD, decisions.strength < priors.BAD
    turns = {
        "good": (facing & good, folds),
        "poor": (facing & poor, ~folds),
        "free": (~facing, folds),
    }
    counts = {name: int(rows.sum()) for name, (rows, _) in turns.items()}
    counts |= {f"{name}_lost": int(did[rows].sum()) for name, (rows, did) in turns.items()}
    flag = Flag(
        kind="sandbagging",
        scheme="sandbagging",
        roles={who: "sandbagger"},
        queued=found.queued,
        moves_checked=True,
        tables=[site.table_ids[table] for table in tables],
        summary=message("summary.sandbagging", who=who, tables=len(tables), **counts),
        signals=[FlagSignal(message("signal.sandbagging"), found.evidence, "behaviour")],
        evidence=in_words(runner, load, best_citations(citations)),
        comparisons=[],
        innocent=[message("innocent.beginner")],
        harm=harm_at(site, tables, [found.player]),
        members=[],
        links=[],
    )
    return with_undivided_members(site, flag, None)
